package trace

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// Shape sums up a workload's jobs. One that never ends counts until the trace does. CPU is in the
// workload's own unit.
type Shape struct {
	From, To                   time.Duration // the first arrival and the last end
	Endless                    int           // jobs that never end
	JobHours, CPUHours         float64
	GPUHours                   float64 // in thousandths
	CPU, Memory, GPU, Lifetime Spread  // of a job
}

// Load is what a workload reserves if no job ever waits. Each resource has its own peak.
type Load struct {
	Largest, Peak workload.Resources // of one job, and of all at one instant
	PeakJobs      int
}

// Spread is the distribution of a quantity over jobs.
type Spread struct{ Min, Median, P90, P99, Max int64 }

// Shape measures the trace.
func (t *Trace) Shape() Shape {
	s := Shape{From: t.Jobs[0].Arrival}
	lifetime := func(j *workload.Job) int64 {
		if j.Duration == workload.Forever {
			return int64(t.End - j.EarliestStart())
		}
		return int64(j.Duration)
	}
	for i := range t.Jobs {
		j := &t.Jobs[i]
		life := time.Duration(lifetime(j))
		s.To, s.CPUHours = max(s.To, j.EarliestStart()+life), s.CPUHours+float64(j.Demand.CPU)*life.Hours()
		s.GPUHours += float64(j.Demand.GPU) * life.Hours()
		if s.JobHours += life.Hours(); j.Duration == workload.Forever {
			s.Endless++
		}
	}
	values := make([]int64, len(t.Jobs))
	spread := func(of func(*workload.Job) int64) Spread {
		for i := range t.Jobs {
			values[i] = of(&t.Jobs[i])
		}
		slices.Sort(values)
		rank := func(percent int) int64 { return values[(len(values)*percent+99)/100-1] }
		return Spread{values[0], rank(50), rank(90), rank(99), rank(100)}
	}
	s.CPU = spread(func(j *workload.Job) int64 { return j.Demand.CPU })
	s.Memory = spread(func(j *workload.Job) int64 { return j.Demand.Memory })
	if workload.AskForGPUs(t.Jobs) {
		s.GPU = spread(func(j *workload.Job) int64 { return j.Demand.GPU })
	}
	s.Lifetime = spread(lifetime)
	return s
}

// Changes yields each job as it arrives, with 1, and as it ends, with -1, if no job ever waits. Jobs
// that end make room for those that arrive at the same instant. It stops at the last arrival.
type Changes iter.Seq2[*workload.Job, int]

// Changes puts the trace's arrivals and ends in order. The result may be gone through many times.
func (t *Trace) Changes() Changes {
	jobs := t.Jobs
	if t.Report.Dependencies > 0 {
		jobs = slices.Clone(jobs)
		for i := range jobs {
			jobs[i].Arrival = jobs[i].EarliestStart()
		}
		slices.SortStableFunc(jobs, func(a, b workload.Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
	}
	type ending struct {
		at  time.Duration
		job int
	}
	ends := make([]ending, 0, len(jobs))
	for i, j := range jobs {
		if j.Duration != workload.Forever {
			ends = append(ends, ending{j.Arrival + j.Duration, i})
		}
	}
	slices.SortFunc(ends, func(a, b ending) int { return cmp.Compare(a.at, b.at) })
	return func(yield func(*workload.Job, int) bool) {
		ended := 0
		for i := range jobs {
			for ; ended < len(ends) && ends[ended].at <= jobs[i].Arrival; ended++ {
				if !yield(&jobs[ends[ended].job], -1) {
					return
				}
			}
			if !yield(&jobs[i], 1) {
				return
			}
		}
	}
}

// Load measures the load.
func (c Changes) Load() (l Load) {
	var load workload.Resources
	jobs := 0
	for j, change := range c {
		if jobs += change; change < 0 {
			load = load.Minus(j.Demand)
			continue
		}
		load = load.Plus(j.Demand)
		l = Load{l.Largest.Max(j.Demand), l.Peak.Max(load), max(l.PeakJobs, jobs)}
	}
	return l
}
