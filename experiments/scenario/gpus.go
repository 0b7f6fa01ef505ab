package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
)

// checkGPUs refuses a grid that lacks the GPUs which its jobs or its caps need.
func (s *Scenario) checkGPUs() error {
	var models []string
	for _, site := range s.config.Grid.Sites {
		for _, g := range site.Hosts {
			if g.GPUs > 0 && !slices.Contains(models, g.GPUModel) {
				models = append(models, g.GPUModel)
			}
		}
	}
	for i := 0; i < len(s.File.Sites) && models == nil; i++ {
		if j := slices.IndexFunc(s.File.Sites[i].Hosts, func(h Hosts) bool { return h.gpus().onlyCaps() }); j >= 0 {
			return s.Errorf(fmt.Sprintf("sites.%d.hosts.%d.gpus", i, j), "no host has GPUs to cap: %s", giveGPUs)
		}
	}
	s.noteAssumedGPUs()
	if s.Trace != nil {
		return s.checkTraceGPUs(models)
	}
	for _, size := range s.File.Workload.sizes() {
		if wanted := size.GPUModels(); size.GPUs > 0 && !slices.ContainsFunc(models, wanted.Allows) {
			return s.Errorf("workload", "jobs ask for %s, and no host has any: %s", strings.TrimSpace(wanted.String()+" GPUs"), giveGPUs)
		}
	}
	return nil
}

const giveGPUs = "give the hosts some, as in gpus: {count: 8, model: V100}"

// checkTraceGPUs refuses a trace if the hosts' models suit none of its jobs with a GPU, and notes it if they suit only some.
func (s *Scenario) checkTraceGPUs(models []string) error {
	if s.jobs.Mix == nil { // no job asks for a GPU
		return nil
	}
	asking, unsuited, suited := 0, 0, map[gpu.Models]bool{}
	var example gpu.Models
	for i := range s.jobs.Jobs {
		job := &s.jobs.Jobs[i]
		if job.Demand.GPU == 0 {
			continue
		}
		asking++
		wanted := job.Details().GPUModels
		if _, seen := suited[wanted]; !seen {
			suited[wanted] = slices.ContainsFunc(models, wanted.Allows)
		}
		if !suited[wanted] {
			unsuited, example = unsuited+1, wanted
		}
	}
	const without = "or run without them, with --set workload.columns.gpus=none"
	switch path := s.Trace.Report.Path; {
	case unsuited == 0:
		return nil
	case models == nil && s.File.Workload.BatchLog:
		return fmt.Errorf("%d jobs of %s ask for GPUs, and the nodes of the scenario %s have none: describe yours, as in "+
			"--set sites.0.hosts.0.cores=64 --set 'sites.0.hosts.0.gpus={count: 4, model: A100}', %s", asking, path, s.Name, without)
	case models == nil:
		return fmt.Errorf("%d jobs of %s ask for GPUs, and no host of the scenario %s has any: %s, %s", asking, path, s.Name, giveGPUs, without)
	case unsuited == asking:
		return fmt.Errorf("no job of %s allows the hosts' GPUs, %s: give them a model such as %s, or let jobs take any, with --set workload.columns.gpu_model=none",
			path, strings.Join(models, ", "), example)
	}
	s.Notes = append(s.Notes, fmt.Sprintf("%d jobs allow only models of GPU that no host has, such as %s, and will be rejected", unsuited, example))
	return nil
}

// sizes returns those of the generated jobs that may have GPUs.
func (g *Generators) sizes() (sizes []workload.Size) {
	for i := 0; g.Arrivals != nil && i < len(g.Arrivals.Flavours); i++ {
		sizes = append(sizes, g.Arrivals.Flavours[i].Size)
	}
	for i := 0; g.Tasks != nil && i < len(g.Tasks.Types); i++ {
		sizes = append(sizes, g.Tasks.Types[i].Size)
	}
	return sizes
}
