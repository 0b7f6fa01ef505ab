package scenario

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
)

// Batch is the scenario that a trace gets when it has none, and states the machine that it comes from.
const Batch = "batch"

// processors returns the size of the machine that a log states, or 0.
func processors(t *trace.Trace) int {
	return cmp.Or(t.Report.Machine.Processors, t.Report.Machine.Nodes)
}

// fitBatchLog gives a first group of hosts that has no count the processors of a batch log's machine. It then
// leaves out the jobs that are wider than the whole grid.
func (s *Scenario) fitBatchLog() error {
	const key = "sites.0.hosts.0.count"
	sites := s.File.Sites
	if !s.File.Workload.BatchLog || s.Trace == nil || len(sites) == 0 || len(sites[0].Hosts) == 0 || sites[0].PerOrigin != nil {
		return nil
	}
	if first := &sites[0].Hosts[0]; !s.source.Has(key) && first.File == "" {
		count := math.Ceil(float64(processors(s.Trace)) / first.Cores)
		if count == 0 {
			return fmt.Errorf("%s does not say how large its machine is: give the number of nodes, as in --set %s=128", s.Trace.Report.Path, key)
		}
		first.Count = int(min(count, MaxHosts+1))
	}
	cores, gpus := 0.0, 0
	for _, site := range sites {
		groups, _ := site.hostGroups()
		for _, g := range groups {
			cores, gpus = cores+float64(g.Count)*g.Cores, gpus+g.Count*g.GPUs
		}
	}
	size := fmt.Sprintf("%g cores", cores)
	if gpus > 0 {
		size += fmt.Sprintf(" or %d GPUs", gpus)
	}
	tooWide := func(j workload.Job) bool {
		return float64(j.Demand.CPU) > cores*workload.Core || gpus > 0 && gpu.Count(j.Demand.GPU) > gpus // with none, checkGPUs refuses
	}
	if s.jobs.InMIPS || !slices.ContainsFunc(s.jobs.Jobs, tooWide) {
		return nil
	}
	all := len(s.jobs.Jobs)
	s.jobs.Jobs = slices.DeleteFunc(slices.Clone(s.jobs.Jobs), tooWide)
	if len(s.jobs.Jobs) == 0 {
		return s.Errorf(key, "every job of %s is wider than the machine's %s", s.Trace.Report.Path, size)
	}
	s.Notes = append(s.Notes, fmt.Sprintf("%d jobs are wider than the machine's %s, and are left out", all-len(s.jobs.Jobs), size))
	return nil
}
