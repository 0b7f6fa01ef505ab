package workload

import "github.com/joulegym/joulegym/env/gpu"

// Grains is the demand of a batch job as the equal parts that its pieces are made of. A grain is one of its GPUs or,
// if it has none, one of its cores, and the other resources go with those. CPU that is not whole cores divides freely.
type Grains struct {
	Count int64

	whole Resources
	cpu   int64 // of each, if the job has no GPU
}

// GrainsOf divides a demand.
func GrainsOf(demand Resources, inMIPS bool) Grains {
	switch {
	case demand.GPU > 0:
		return Grains{Count: int64(gpu.Count(demand.GPU)), whole: demand}
	case !inMIPS && demand.CPU%Core == 0:
		return Grains{Count: demand.CPU / Core, whole: demand, cpu: Core}
	}
	return Grains{Count: demand.CPU, whole: demand, cpu: 1}
}

// Size returns that of a piece of so many grains.
func (g *Grains) Size(n int64) Resources {
	if g.whole.Memory|g.whole.Network|g.whole.GPU == 0 {
		return Resources{CPU: n * g.cpu}
	}
	return g.whole.Scale(float64(n) / float64(g.Count))
}

// Within returns the most grains that a piece can have, by the CPU, the memory and the GPUs of a host.
func (g *Grains) Within(host Resources) int64 {
	within := func(limit, whole int64) int64 {
		if whole <= limit {
			return g.Count
		}
		return int64(float64(limit) * float64(g.Count) / float64(whole))
	}
	if g.whole.GPU > 0 {
		return min(host.GPU/gpu.Whole, within(host.CPU, g.whole.CPU), within(host.Memory, g.whole.Memory))
	}
	return min(host.CPU/g.cpu, within(host.Memory, g.whole.Memory))
}
