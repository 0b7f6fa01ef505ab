package workload

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env/gpu"
)

// Shape is what some jobs ask for, and how many they are.
type Shape struct {
	Demand Resources
	Models gpu.Models
	Jobs   int
}

// Mix is the shapes of a workload's jobs. It says nothing of their order or their times.
type Mix []Shape

// MixOf returns the mix of some jobs.
func MixOf(jobs []Job) Mix {
	counts := map[Shape]int{}
	for i := range jobs {
		counts[Shape{Demand: jobs[i].Demand, Models: jobs[i].Details().GPUModels}]++
	}
	return sorted(counts)
}

// ByCPUAndGPU returns the mix without memory and network, in which shapes that differ only in those are one.
func (m Mix) ByCPUAndGPU() Mix {
	counts := map[Shape]int{}
	for _, s := range m {
		counts[Shape{Demand: Resources{CPU: s.Demand.CPU, GPU: s.Demand.GPU}, Models: s.Models}] += s.Jobs
	}
	return sorted(counts)
}

// sorted puts the commonest shapes first, and then the largest.
func sorted(counts map[Shape]int) (m Mix) {
	for s, jobs := range counts {
		m = append(m, Shape{s.Demand, s.Models, jobs})
	}
	slices.SortFunc(m, func(b, a Shape) int {
		return cmp.Or(cmp.Compare(a.Jobs, b.Jobs), cmp.Compare(a.Demand.CPU, b.Demand.CPU), cmp.Compare(a.Demand.GPU, b.Demand.GPU),
			cmp.Compare(a.Models.String(), b.Models.String()), cmp.Compare(a.Demand.Memory, b.Demand.Memory), cmp.Compare(a.Demand.Network, b.Demand.Network))
	})
	return m
}

// Jobs returns the number of its jobs.
func (m Mix) Jobs() (n int) {
	for _, s := range m {
		n += s.Jobs
	}
	return n
}
