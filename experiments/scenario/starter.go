package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// starterOrigin stands for a file's name in what is said of the starter scenario.
const starterOrigin = "the starter scenario"

// spare is the hosts' share of the peak load, at the least, where jobs should not wait.
const spare = 1.25

// Starter is a scenario in the making for a trace that has none.
type Starter struct {
	Trace   *trace.Trace
	options trace.Options
}

// NewStarter reads o.Trace as a scenario would. Of its overrides, only the keys under workload matter.
func NewStarter(o Options) (*Starter, error) {
	blank, err := yamlfile.Parse("starter", []byte("workload: {}"))
	if err != nil {
		return nil, err
	}
	s := &Scenario{options: o}
	if s.source, err = o.Override(blank); err != nil {
		return nil, err
	}
	if err := s.source.At("workload").Decode(&s.File.Workload); err != nil {
		return nil, err
	}
	if o.Files == nil {
		s.options.Files = &Files{}
	}
	if err := s.loadTrace(); err != nil {
		return nil, err
	}
	return &Starter{s.Trace, s.File.Workload.Options}, nil
}

// readStarter stands in for a scenario when there is only a trace. One that states its machine runs on that.
func readStarter(o Options) (name string, source *yamlfile.Value, err error) {
	starter, err := NewStarter(o)
	if err != nil {
		return "", nil, err
	}
	if processors(starter.Trace) > 0 {
		return read(Batch)
	}
	source, err = yamlfile.Parse(starterOrigin, starter.Text("."))
	return "starter", source, err
}

// plan is what a starter scenario says that depends on the trace.
type plan struct {
	description string
	hosts       []string // the text of each group
	compare     []string // policies, if not the default ones
}

func (s *Starter) plan() plan {
	if workload.AskForGPUs(s.Trace.Jobs) {
		return s.gpuPlan()
	}
	return plan{description: "the whole trace, on so many hosts that no job waits", hosts: []string{s.hosts()}}
}

// Text returns a scenario file, to be kept in a folder, that runs the whole trace on one site.
func (s *Starter) Text(folder string) []byte {
	var text strings.Builder
	p := s.plan()
	fmt.Fprintf(&text, `version: %d
description: %s
sites:
  - name: lab
    hosts:
      - %s
workload:
  trace: %s
`, Version, p.description, strings.Join(p.hosts, "\n      - "), flow(relative(folder, s.Trace.Report.Path)))
	var options map[string]json.RawMessage
	_ = json.Unmarshal(flow(s.options), &options) // they are an object
	for _, key := range slices.Sorted(maps.Keys(options)) {
		fmt.Fprintf(&text, "  %s: %s\n", key, options[key])
	}
	text.WriteString("agents:\n  idle_shutdown: {after: 300s}\n")
	if p.compare != nil {
		fmt.Fprintf(&text, "policies:\n  compare: [%s]\n", strings.Join(p.compare, ", "))
	}
	return []byte(text.String())
}

// hosts starts from the host of the huawei scenario, and grows it until it holds the largest VM, or
// one core's share of any batch job, and has as much memory for each core as the load at its peak.
func (s *Starter) hosts() string {
	const gib = 1 << 30
	changes := s.Trace.Changes()
	load := changes.Load()
	server, cores, memory := "huawei-rh2288h-v3", 80.0, 180.0*gib
	core, mips := float64(workload.Core), ""
	if s.Trace.InMIPS {
		core, mips = float64(load.Largest.CPU), fmt.Sprint(" mips: ", load.Largest.CPU, ",")
	}
	widest := math.Ceil(float64(load.Largest.CPU) / core)
	if !s.Trace.Batch && widest > cores {
		server, cores = "lenovo-sr665", max(256, widest) // its 128 cores run 256 threads
	}
	peakCores := max(float64(load.Peak.CPU)/core, cores)
	needed := float64(load.Peak.Memory) / peakCores * cores
	if !s.Trace.Batch {
		needed = max(needed, float64(load.Largest.Memory))
	} else {
		for i := range s.Trace.Jobs {
			demand := s.Trace.Jobs[i].Demand
			needed = max(needed, float64(demand.Memory)/float64(max(demand.CPU/workload.Core, 1)))
		}
	}
	if needed > memory {
		memory = math.Exp2(math.Ceil(math.Log2(needed)))
	}
	host := workload.Resources{CPU: int64(cores * core), Memory: int64(min(memory, units.MaxAmount))}
	count := min(max(int64(math.Ceil(spare*peakCores/cores)), hostsForNoWait(changes, host, s.Trace.InMIPS)), MaxHosts)
	return fmt.Sprintf("{count: %d, cores: %.0f,%s memory: %v, power: %s}", count, cores, mips, units.Bytes(host.Memory), server)
}

// hostsForNoWait returns a number of hosts on which each job finds room as it arrives, however the
// jobs before it were placed. A host that has no room for it holds at least one VM, and more than
// all but the job's share of its CPU or memory, so the load bounds the number of such hosts.
func hostsForNoWait(changes trace.Changes, host workload.Resources, inMIPS bool) (count int64) {
	var load workload.Resources
	var vms int64
	for job, change := range changes {
		n, piece := pieces(job.Demand, host, inMIPS)
		if change < 0 {
			load, vms = load.Minus(job.Demand), vms-n
			continue
		}
		room := host.Minus(piece)
		full := load.CPU / (max(room.CPU, 0) + 1)
		if piece.Memory > 0 {
			full += load.Memory / (max(room.Memory, 0) + 1)
		}
		count = max(count, min(full, vms)+n)
		load, vms = load.Plus(job.Demand), vms+n
	}
	return count
}

// pieces returns how many VMs a job runs as on such hosts, and the size of the largest.
func pieces(demand, host workload.Resources, inMIPS bool) (n int64, largest workload.Resources) {
	if host.Covers(demand) || demand.CPU|demand.GPU == 0 {
		return 1, demand
	}
	grains := workload.GrainsOf(demand, inMIPS)
	most := max(grains.Within(host), 1)
	n = (grains.Count + most - 1) / most
	return n, grains.Size((grains.Count + n - 1) / n)
}

// relative returns path as seen from a folder, unless it is absolute.
func relative(folder, path string) string {
	from, _ := filepath.Abs(folder) // without a working folder, nothing was read
	to, _ := filepath.Abs(path)
	if short, err := filepath.Rel(from, to); err == nil && !filepath.IsAbs(path) {
		return filepath.ToSlash(short)
	}
	return to
}

// flow writes a value on one line. JSON is YAML, and keeps any name a name.
func flow(v any) []byte {
	text, _ := json.Marshal(v) // it takes any text
	return text
}
