package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// A trace does not say what GPUs it ran on, so the starter assumes these. Caps were measured on this model.
const assumedModel, assumedGPUs = "V100", 8

// coveredTime is the share of the time in which a batch trace's hosts hold its load.
const coveredTime = 0.9

// gpuPlan gives a trace with GPUs a group of hosts for each model, after one for its jobs without a GPU.
func (s *Starter) gpuPlan() plan {
	p := plan{description: "the whole trace, on assumed GPU hosts for its peak load and a quarter more",
		compare: []string{"first-fit", "gpu-best-fit", "gpu-packing", "fgd", "pwr"}}
	if s.Trace.Batch {
		p.description = "the whole trace, on assumed GPU hosts that hold its load for 90% of the time"
		p.compare = append(p.compare, "fcfs", "sjf")
	}
	byModel := s.jobsByModel()
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		part := *s.Trace
		part.Jobs = byModel[model]
		p.hosts = append(p.hosts, gpuHosts(&part, model))
	}
	return p
}

// jobsByModel files each job under the first model that it names, and those without a GPU under "". Those that allow
// any model go with the one that most jobs are filed under.
func (s *Starter) jobsByModel() map[string][]workload.Job {
	first := func(j *workload.Job) string {
		name, _, _ := strings.Cut(j.Details().GPUModels.String(), "|")
		return name
	}
	usual, counts := assumedModel, map[string]int{}
	for i := range s.Trace.Jobs {
		if name := first(&s.Trace.Jobs[i]); name != "" {
			counts[name]++
			if counts[name] > counts[usual] {
				usual = name
			}
		}
	}
	byModel := map[string][]workload.Job{}
	for _, job := range s.Trace.Jobs {
		model := ""
		if job.Demand.GPU > 0 {
			model = cmp.Or(first(&job), usual)
		}
		byModel[model] = append(byModel[model], job)
	}
	return byModel
}

// gpuHosts returns the text of a group of hosts for some jobs, with GPUs of a model or, for "", with none.
func gpuHosts(t *trace.Trace, model string) string {
	changes := t.Changes()
	load := changes.Load()
	host := hostFor(t, load)
	count := math.Ceil(spare * load.Peak.ShareOf(host))
	if t.Batch {
		count = usualHosts(changes, host)
	}
	for i := range t.Jobs {
		n, _ := pieces(t.Jobs[i].Demand, host, t.InMIPS)
		count = max(count, float64(n))
	}
	text := fmt.Sprintf("count: %.0f, cores: %d", min(count, MaxHosts), host.CPU/workload.Core)
	if host.Memory > 0 {
		text += fmt.Sprint(", memory: ", units.Bytes(host.Memory))
	}
	sockets := listedPower.Sockets
	text += fmt.Sprintf(", power: {socket_cores: %g, idle_w: %g, busy_w: %g}", sockets.Cores, sockets.Idle, sockets.Busy)
	if model == "" {
		return "{type: cpu, " + text + "}"
	}
	gpus := fmt.Sprintf("count: %d, model: %s", host.GPU/gpu.Whole, flow(model))
	if _, known := power.FindGPU(model); !known {
		like, _ := power.FindGPU(assumedModel)
		gpus += fmt.Sprintf(", idle_w: %g, busy_w: %g", like.Idle, like.Busy)
	}
	return "{" + text + ", gpus: {" + gpus + "}}"
}

// hostFor returns a host of two sockets or more that holds the least piece of any job. It has as much CPU and memory for
// each GPU, or without GPUs as much memory for each core, as the load at its peak.
func hostFor(t *trace.Trace, load trace.Load) workload.Resources {
	var host workload.Resources
	for i := range t.Jobs {
		piece := t.Jobs[i].Demand
		if grains := workload.GrainsOf(piece, t.InMIPS); t.Batch && grains.Count > 0 {
			piece = grains.Size(1)
		}
		host = host.Max(piece)
	}
	socket := int64(listedPower.Sockets.Cores * workload.Core)
	share := float64(max(host.CPU, 2*socket)) / float64(max(load.Peak.CPU, 1)) // of the peak load that one host takes
	if load.Peak.GPU > 0 {
		host.GPU = min(max(host.GPU, assumedGPUs*gpu.Whole), gpu.MostPerHost*gpu.Whole)
		share = float64(host.GPU) / float64(load.Peak.GPU)
	}
	even := load.Peak.Scale(min(share, 1))
	host.CPU = min(max((max(host.CPU, even.CPU)+socket-1)/socket, 2)*socket, 1e6*workload.Core)
	if memory := max(host.Memory, even.Memory); memory > 0 {
		host.Memory = int64(min(math.Exp2(math.Ceil(math.Log2(float64(memory)))), units.MaxAmount))
	}
	return host
}

// usualHosts returns how many hosts the load stays within for coveredTime, if no job waits. Only the time counts in which a
// job runs, up to the last arrival. If there is none, they are those for the peak.
func usualHosts(changes trace.Changes, host workload.Resources) float64 {
	var load workload.Resources
	var last time.Duration
	seconds, total := map[float64]float64{}, 0.0 // by the number of hosts
	for job, change := range changes {
		now := job.Arrival
		if change < 0 {
			now += job.Duration
		}
		if hosts := math.Ceil(load.ShareOf(host)); hosts > 0 {
			seconds[hosts] += (now - last).Seconds()
			total += (now - last).Seconds()
		}
		load, last = load.Plus(job.Demand.Times(int64(change))), now
	}
	covered := 0.0
	for _, hosts := range slices.Sorted(maps.Keys(seconds)) {
		covered += seconds[hosts]
		if total > 0 && covered >= coveredTime*total {
			return hosts
		}
	}
	return math.Ceil(changes.Load().Peak.ShareOf(host))
}

// noteAssumedGPUs says which GPUs a run of the starter scenario has.
func (s *Scenario) noteAssumedGPUs() {
	var groups []string
	for _, g := range s.config.Grid.Sites[0].Hosts {
		if g.GPUs > 0 {
			groups = append(groups, fmt.Sprintf("%d with %d %s of %g to %g W", g.Count, g.GPUs, g.GPUModel, g.Power.GPU.Idle, g.Power.GPU.Busy))
		}
	}
	if groups != nil && s.source.SourceName() == starterOrigin && !s.overrides("sites.0.hosts.0.file") {
		s.Notes = append(s.Notes, "the hosts and their GPUs are assumed: "+strings.Join(groups, ", ")+
			". To edit them, write the scenario with joulegym inspect TRACE --scenario FILE")
	}
}
