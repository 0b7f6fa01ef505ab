package consolidate

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/env/workload"
)

// load is what is believed of the CPU use of a VM, or of several that vary independently.
type load struct {
	mean, variance float64
	now            float64
	peak           float64 // their demand, which use cannot pass
}

func (l load) plus(o load) load {
	return load{l.mean + o.mean, l.variance + o.variance, l.now + o.now, l.peak + o.peak}
}

func (l load) minus(o load) load {
	return load{l.mean - o.mean, l.variance - o.variance, l.now - o.now, l.peak - o.peak}
}

// weight orders VMs by how hard they are to place, and how much their leaving relieves a host.
func (l load) weight() float64 { return max(l.now, l.mean) + math.Sqrt(l.variance) }

// within reports whether use is within a capacity now, and stays so up to z standard deviations.
func (l load) within(capacity, z float64) bool {
	slack := capacity - l.mean
	return l.now <= capacity && (l.peak <= capacity || slack >= 0 && slack*slack >= z*z*l.variance)
}

// belief is a running mean and variance of one VM's use, as shares of its demand.
type belief struct {
	samples        float64
	mean, variance float64
}

// These, like the default options, were chosen on the PlanetLab days 20110303, 20110325 and 20110420.
const (
	memory      = 24   // reviews over which a sample fades from the mean; from the variance, twice as many
	priorSpread = 0.12 // standard deviation of a new VM's use, as a share of its demand
	priorWeight = 3    // samples that this is worth
)

func (b *belief) learn(share float64) {
	b.samples++
	miss := share - b.mean
	b.mean += miss / min(b.samples, memory)
	b.variance += (miss*miss - b.variance) / min(b.samples+priorWeight, 2*memory)
}

type beliefs struct{ sidetable.ByVM[belief] }

func shareUsed(vm *env.VM) float64 { return float64(vm.Used()) / float64(max(vm.Demand().CPU, 1)) }

// of returns the belief about a VM. For a new one, that is its present use, which is taken to vary unless
// it is all that the VM asked for.
func (bs *beliefs) of(vm *env.VM) *belief {
	b := bs.At(vm)
	if b.samples == 0 {
		b.samples, b.mean = 1, shareUsed(vm)
		if b.mean < 1 {
			b.variance = priorSpread * priorSpread
		}
	}
	return b
}

func (bs *beliefs) load(vm *env.VM) load {
	if vm.State() == workload.Idle {
		return load{}
	}
	b, demand, used := bs.of(vm), float64(vm.Demand().CPU), float64(vm.Used())
	return load{b.mean * demand, b.variance * demand * demand, used, max(demand, used)}
}
