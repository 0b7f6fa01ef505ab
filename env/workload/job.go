// Package workload describes the jobs that a grid is asked to run, and generates them.
// Its subpackage trace reads them from files.
package workload

import (
	"math"
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/internal/units"
)

// Forever is the duration of a job that never ends, such as a VM that a trace never deletes.
const Forever time.Duration = math.MaxInt64

// After adds a length to a time that is not negative. Either may be Forever, and so then is the result.
func After(at, length time.Duration) time.Duration { return at + min(length, Forever-at) }

// Core is one core in CPU units, unless the workload counts CPU in MIPS.
const Core = 1000

// Resources is an amount of CPU, memory, network and GPU. A fifth field would keep it out of registers, and slow runs by a quarter.
type Resources struct {
	CPU     int64 // thousandths of a core, or MIPS where Workload.InMIPS is set
	Memory  int64 // bytes
	Network int64 // bits a second
	GPU     int64 `json:",omitempty"` // thousandths: below gpu.Whole a share of one GPU, else a multiple of that
}

// Plus returns r + o.
func (r Resources) Plus(o Resources) Resources {
	return Resources{r.CPU + o.CPU, r.Memory + o.Memory, r.Network + o.Network, r.GPU + o.GPU}
}

// Minus returns r - o.
func (r Resources) Minus(o Resources) Resources {
	return Resources{r.CPU - o.CPU, r.Memory - o.Memory, r.Network - o.Network, r.GPU - o.GPU}
}

// Times returns r times n.
func (r Resources) Times(n int64) Resources {
	return Resources{r.CPU * n, r.Memory * n, r.Network * n, r.GPU * n}
}

// Covers reports whether r is at least o in every resource.
func (r Resources) Covers(o Resources) bool {
	return r.CPU >= o.CPU && r.Memory >= o.Memory && r.Network >= o.Network && r.GPU >= o.GPU
}

// Min returns the lesser of r and o in each resource.
func (r Resources) Min(o Resources) Resources {
	return Resources{min(r.CPU, o.CPU), min(r.Memory, o.Memory), min(r.Network, o.Network), min(r.GPU, o.GPU)}
}

// Max returns the greater of r and o in each resource.
func (r Resources) Max(o Resources) Resources {
	return Resources{max(r.CPU, o.CPU), max(r.Memory, o.Memory), max(r.Network, o.Network), max(r.GPU, o.GPU)}
}

// ShareOf returns the greatest share that r is of any resource in whole, or 0. Those that whole lacks
// are not limited, and do not count.
func (r Resources) ShareOf(whole Resources) float64 {
	share := func(part, whole int64) float64 {
		if part <= 0 || whole <= 0 {
			return 0
		}
		return float64(part) / float64(whole)
	}
	return max(share(r.CPU, whole.CPU), share(r.Memory, whole.Memory), share(r.Network, whole.Network), share(r.GPU, whole.GPU))
}

// Scale returns r times f, rounded to the nearest unit.
func (r Resources) Scale(f float64) Resources {
	by := func(v int64) int64 { return int64(math.Round(float64(v) * f)) }
	return Resources{by(r.CPU), by(r.Memory), by(r.Network), by(r.GPU)}
}

// Job is a request to run one VM, or an application of several. It takes 72 bytes, so that traces
// of many millions fit in memory: what most jobs lack is in Detail.
type Job struct {
	ID       int64 // the trace's id where that is a number, else the row
	Arrival  time.Duration
	Duration time.Duration // run time from its start, or Forever
	Demand   Resources
	Origin   int32   // the site where it is submitted
	Utility  float32 // earned each second that it runs
	Detail   *Detail // may be nil, and may be shared between jobs
}

// Detail holds the optional properties of a job.
type Detail struct {
	Type      int           // the class that learners group it by, from 0
	MaxWait   time.Duration // it expires unless placed less than this long after arrival; 0 is no limit
	Slack     time.Duration // it misses its deadline if it starts later than this after arrival; 0 is none
	Estimate  time.Duration // how long its user expects it to run; 0 if not known. It is not stopped then
	User      int64         // who submitted it: the trace's number, or a hash of the name; 0 if not known
	MinMIPS   int64         // it needs a core at least this fast
	GPUModels gpu.Models    // that it allows, if it asks for a GPU
	Work      float64       // million instructions; if set, the host's speed decides the duration
	Usage     []Usage       // CPU in use over its life; without it, all of its demand
	Resizes   []Resize

	Tags      []string // it runs only at sites that have all of these
	Sites     []int    // it runs only at these, if there are any
	Inputs    []string // data sets staged to its host before it starts
	Output    int64    // bytes returned to its origin when it ends
	Divisible bool     // a broker may split it into shares that run side by side

	FixedDeadline bool   // its deadline is an instant, which does not move if its parents hold it back
	Stage         *Stage // its place in a workflow

	App *App // its components; Job.Demand is then their sum
}

// AnyHost reports whether the job asks nothing of a host but room.
func (d *Detail) AnyHost() bool {
	return len(d.Tags) == 0 && d.Sites == nil && d.MinMIPS == 0 && d.GPUModels.Any()
}

// Usage sets the CPU that a job uses from After its start until the next Usage.
type Usage struct {
	After time.Duration
	CPU   int64
}

// Resize changes a job's demand, After its start. Its GPUs stay as they are.
type Resize struct {
	After  time.Duration
	Demand Resources
}

// Workload is a list of jobs in order of arrival, then of id or row. Environments share it and never change it.
type Workload struct {
	Jobs   []Job
	InMIPS bool          // CPU is counted in MIPS rather than in thousandths of a core
	Batch  bool          // jobs are batch jobs, which may span hosts, rather than VMs
	End    time.Duration // the last instant that the source covers; 0 if it does not say
	Epoch  time.Time     // the date of time 0; zero if unknown
	Sites  []string      // names of the origins, if the source has any
	Fill   bool          // see Fill
	Mix    Mix           // of the whole list or trace that the jobs are from; if nil, it is theirs
}

// ComputeTime returns how long work, in million instructions, takes with this much CPU on cores of this speed.
func ComputeTime(work float64, cpu, mips int64, inMIPS bool) time.Duration {
	if inMIPS {
		return units.Seconds(work / float64(cpu))
	}
	return units.Seconds(work / (float64(cpu) / Core * float64(mips)))
}

// Length returns how long the job computes on cores of this speed.
func (j *Job) Length(mips int64, inMIPS bool) time.Duration {
	if j.Detail == nil || j.Detail.Work == 0 {
		return j.Duration
	}
	return ComputeTime(j.Detail.Work, j.Demand.CPU, mips, inMIPS)
}

// AskForGPUs reports whether any of the jobs does.
func AskForGPUs(jobs []Job) bool {
	return slices.ContainsFunc(jobs, func(j Job) bool { return j.Demand.GPU > 0 })
}

// ArrivedBefore returns how many of some jobs, which are in order of arrival, come before a time.
func ArrivedBefore(jobs []Job, at time.Duration) int {
	return sort.Search(len(jobs), func(i int) bool { return jobs[i].Arrival >= at })
}
