package heuristic

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// BalanceFit is the NUMA baseline of SPANE (arXiv 2504.14946). A node's room is the lesser of its free
// CPU and memory shares. It takes the host whose nodes differ most in room, and there the roomiest node
// that fits. For a VM that spans nodes, or where all are even, it acts as first-fit.
func BalanceFit() env.Policy { return balanceFit{newRanked(mostUneven)} }

type balanceFit struct{ host env.Policy }

func (balanceFit) Clone() env.Policy { return BalanceFit() }

func (balanceFit) Needs() env.Needs { return eachPiece }

func (b balanceFit) Act(o *env.Observation) env.Action {
	a := b.host.Act(o)
	h := o.Host(a.Candidate)
	for c := a.Candidate + 1; c < h.Candidate()+h.Nodes(); c++ {
		if room(o.Pool, c) > room(o.Pool, a.Candidate) && o.Fits(o.VM(), c) {
			a.Candidate = c
		}
	}
	return a
}

func mostUneven() search {
	floor := &grid.Floor{
		Of:    func(p *grid.Pool, c int) [3]float64 { return [3]float64{evenness(p, p.Host(c))} },
		Under: func(_ grid.Resources, t *[3]float64) float64 { return t[0] },
	}
	return searchWithFloor(floor, func(p *grid.Pool, vm *env.VM, c int) float64 {
		if h := p.Host(c); !h.Splits(p.Want(vm)) {
			return evenness(p, h)
		}
		return math.Inf(1)
	})
}

// evenness returns the least room of a host's nodes less the most, or +Inf if all have the same.
func evenness(p *grid.Pool, h *env.Host) float64 {
	least, most := math.Inf(1), math.Inf(-1)
	for node := range h.Nodes() {
		r := room(p, h.Candidate()+node)
		least, most = min(least, r), max(most, r)
	}
	if least == most {
		return math.Inf(1)
	}
	return least - most
}

// room is left to floating point with no tolerance, since rounding settles near-ties in SPANE too.
func room(p *grid.Pool, c int) float64 {
	free, limit := p.Free(c), p.Host(c).NodeLimit()
	return min(float64(free.CPU)/float64(limit.CPU), float64(free.Memory)/float64(limit.Memory))
}
