package routing

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
)

// EvenFit takes the host that is left with the least, and most even, room: the least sum of the mean
// and the range of its free resources. Each is a share of the most that any host of the pool has.
// It ignores power, and ties go to the lowest-numbered host.
func EvenFit() env.Policy { return &evenFit{} }

type evenFit struct{ scales sidetable.ByID[*scale] } // by site

func (*evenFit) Clone() env.Policy { return EvenFit() }

func (f *evenFit) Act(o *env.Observation) env.Action {
	known := f.scales.At(o.Site())
	if *known == nil {
		*known = newScale(o.Hosts())
	}
	s, vm := *known, o.VM()
	want, best, least := o.Want(vm), env.Refuse, math.Inf(1)
	for c := range o.Size() {
		left := o.Free(c).Minus(want)
		if left.CPU|left.Memory|left.Network < 0 {
			continue
		}
		if score := s.score(left); score < least && o.Fits(vm, c) {
			best, least = c, score
		}
	}
	if best == env.Refuse { // It takes an idle VM, or spans NUMA nodes.
		best = o.NextFit(vm, 0, grid.AllHosts)
	}
	return env.Action{Candidate: best}
}

// scale is one over the most of each resource, or 0 for one that some host does not limit.
type scale struct{ cpu, memory, network, mean float64 }

func newScale(hosts []*env.Host) *scale {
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
	s := &scale{cpu: over(most.CPU, least.CPU), memory: over(most.Memory, least.Memory), network: over(most.Network, least.Network)}
	s.mean = 1 / limited
	return s
}

func (s *scale) score(left grid.Resources) float64 {
	sum := float64(float64(left.CPU) * s.cpu)
	low, high := sum, sum
	if s.memory > 0 {
		share := float64(float64(left.Memory) * s.memory)
		sum, low, high = sum+share, min(low, share), max(high, share)
	}
	if s.network > 0 {
		share := float64(float64(left.Network) * s.network)
		sum, low, high = sum+share, min(low, share), max(high, share)
	}
	return high - low + float64(sum*s.mean)
}
