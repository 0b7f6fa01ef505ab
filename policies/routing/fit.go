package routing

import (
	"math"
	"math/bits"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
)

// EvenFit takes the host that is left with the least, and most even, room: the least sum of the mean
// and the range of its free resources. Each is a share of the most that any host of the pool has.
// It ignores power, and ties go to the lowest-numbered host.
func EvenFit() env.Policy { return &evenFit{} }

type evenFit struct{ pools sidetable.ByID[*byFreeCPU] } // by site

func (*evenFit) Clone() env.Policy { return EvenFit() }

func (f *evenFit) Act(o *env.Observation) env.Action {
	known := f.pools.At(o.Site())
	if *known == nil || !(*known).changes.Follows(o.Pool) {
		*known = newByFreeCPU(o.Pool)
	}
	best := (*known).best(o.Pool, o.VM())
	if best == env.Refuse { // It takes an idle VM, or spans NUMA nodes.
		best = o.NextFit(o.VM(), 0, grid.AllHosts)
	}
	return env.Action{Candidate: best}
}

// byFreeCPU sorts a pool's candidates into bins by their free CPU. No score is less than the share of CPU
// that is left, so a search goes up from the tightest bin and soon stops.
type byFreeCPU struct {
	scale
	changes grid.Changes
	bins    [bins][]room
	filled  uint64 // a bit for each bin that is not empty
	shift   int    // turns CPU into a bin
	places  []place
}

const bins = 64

type room struct {
	cpu, memory, network int64
	candidate            int
}

// place is where a candidate is among the bins.
type place struct{ bin, index int32 }

func newByFreeCPU(p *grid.Pool) *byFreeCPU {
	b := &byFreeCPU{scale: newScale(p.Hosts()), changes: grid.NewChanges(p), places: make([]place, p.Size()), filled: 1}
	for c := range p.Size() {
		b.shift = max(b.shift, bits.Len64(uint64(p.Host(c).NodeLimit().CPU/bins)))
		b.places[c], b.bins[0] = place{0, int32(c)}, append(b.bins[0], room{candidate: c})
	}
	return b
}

func (b *byFreeCPU) binOf(cpu int64) int32 { return int32(min(max(cpu, 0)>>b.shift, bins-1)) }

func (b *byFreeCPU) set(c int, free grid.Resources) {
	at, bin := &b.places[c], b.binOf(free.CPU)
	if at.bin != bin {
		old := b.bins[at.bin]
		last := old[len(old)-1]
		old[at.index], b.places[last.candidate].index, b.bins[at.bin] = last, at.index, old[:len(old)-1]
		if len(old) == 1 {
			b.filled &^= 1 << at.bin
		}
		*at, b.bins[bin] = place{bin, int32(len(b.bins[bin]))}, append(b.bins[bin], room{})
		b.filled |= 1 << bin
	}
	b.bins[bin][at.index] = room{free.CPU, free.Memory, free.Network, c}
}

// best returns the candidate with the least score that has the room on one node, or env.Refuse.
func (b *byFreeCPU) best(p *grid.Pool, vm *env.VM) int {
	for _, c := range b.changes.Read() {
		b.set(int(c), p.Free(int(c)))
	}
	best := b.search(p, vm, false) // Room alone mostly decides, and is much quicker to test.
	if best != env.Refuse && !p.Fits(vm, best) {
		best = b.search(p, vm, true)
	}
	return best
}

func (b *byFreeCPU) search(p *grid.Pool, vm *env.VM, exact bool) int {
	const rounding = 1 - 1e-12
	want, best, least := p.Want(vm), env.Refuse, math.Inf(1)
	first := b.binOf(want.CPU)
	for rest := b.filled >> first << first; rest != 0; rest &= rest - 1 {
		bin := bits.TrailingZeros64(rest)
		if float64(int64(bin)<<b.shift-want.CPU)*b.cpu*rounding > least {
			break
		}
		for i := range b.bins[bin] {
			r := &b.bins[bin][i]
			cpu, memory, network := r.cpu-want.CPU, r.memory-want.Memory, r.network-want.Network
			if cpu|memory|network < 0 {
				continue
			}
			if score := b.score(cpu, memory, network); score <= least && (score < least || r.candidate < best) && (!exact || p.Fits(vm, r.candidate)) {
				best, least = r.candidate, score
			}
		}
	}
	return best
}

// scale is one over the most of each resource, or 0 for one that some host does not limit.
type scale struct{ cpu, memory, network, mean float64 }

func newScale(hosts []*env.Host) scale {
	most, least := hosts[0].Capacity(), hosts[0].Capacity()
	for i := range hosts {
		most, least = most.Max(hosts[i].Capacity()), least.Min(hosts[i].Capacity())
	}
	limited := 0.0
	over := func(most, least int64) float64 {
		if least == 0 {
			return 0
		}
		limited++
		return 1 / float64(most)
	}
	s := scale{cpu: over(most.CPU, least.CPU), memory: over(most.Memory, least.Memory), network: over(most.Network, least.Network)}
	s.mean = 1 / limited
	return s
}

func (s *scale) score(cpu, memory, network int64) float64 {
	sum := float64(float64(cpu) * s.cpu)
	low, high := sum, sum
	if s.memory > 0 {
		share := float64(float64(memory) * s.memory)
		sum, low, high = sum+share, min(low, share), max(high, share)
	}
	if s.network > 0 {
		share := float64(float64(network) * s.network)
		sum, low, high = sum+share, min(low, share), max(high, share)
	}
	return high - low + float64(sum*s.mean)
}
