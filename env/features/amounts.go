package features

import "github.com/joulegym/joulegym/env/grid"

// amounts holds one figure for each resource.
type amounts struct{ cpu, memory, network float32 }

// inverse returns the amounts that turn resources into shares of r.
func inverse(r grid.Resources) amounts {
	return amounts{1 / float32(max(r.CPU, 1)), 1 / float32(max(r.Memory, 1)), 1 / float32(max(r.Network, 1))}
}

// of multiplies each resource by its figure.
func (a amounts) of(r grid.Resources) amounts {
	return amounts{float32(r.CPU) * a.cpu, float32(r.Memory) * a.memory, float32(r.Network) * a.network}
}

func (a amounts) minus(b amounts) amounts {
	return amounts{a.cpu - b.cpu, a.memory - b.memory, a.network - b.network}
}

func (a amounts) most() float32  { return greater(a.cpu, greater(a.memory, a.network)) }
func (a amounts) least() float32 { return lesser(a.cpu, lesser(a.memory, a.network)) }
func (a amounts) skew() float32  { return ramp(a.cpu-a.memory) + ramp(a.memory-a.cpu) }

func greater(a, b float32) float32 { return a + ramp(b-a) }

func lesser(a, b float32) float32 {
	if a < b {
		return a
	}
	return b
}
