// Package heuristic holds the classic placement rules. Ties always go to the lowest-numbered host.
package heuristic

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
)

// FirstFit takes the lowest-numbered host that fits.
type FirstFit struct {
	PreferOn bool `yaml:"prefer_on"` // tries the powered hosts before the others
}

// Clone returns f, which has no state.
func (f FirstFit) Clone() env.Policy { return f }

// Act chooses a host.
func (f FirstFit) Act(o *env.Observation) env.Action {
	if f.PreferOn {
		if c := o.NextFit(o.VM(), 0, grid.PoweredHosts); c >= 0 {
			return env.Action{Candidate: c}
		}
	}
	return env.Action{Candidate: o.NextFit(o.VM(), 0, grid.AllHosts), InOrder: !f.PreferOn}
}

// RoundRobin takes the first host that fits after the one that its site took last, powered or not.
func RoundRobin() env.Policy { return &roundRobin{} }

type roundRobin struct{ next sidetable.ByID[int] } // the candidate that each site tries first

func (r *roundRobin) Clone() env.Policy { return &roundRobin{slices.Clone(r.next)} }

func (*roundRobin) Needs() env.Needs { return eachPiece }

func (r *roundRobin) Act(o *env.Observation) env.Action {
	from := r.next.At(o.Site())
	c := o.NextFit(o.VM(), *from, grid.AllHosts)
	if c < 0 {
		c = o.NextFit(o.VM(), 0, grid.AllHosts)
	}
	*from = o.Host(c).Candidate() + o.Host(c).Nodes()
	return env.Action{Candidate: c}
}

type random struct{}

// Random takes any candidate that fits, each as likely as another.
func Random() env.Policy { return random{} }

func (r random) Clone() env.Policy { return r }

func (random) Needs() env.Needs { return env.Needs{Kinds: env.Place, EachPiece: true, Random: true} }

// Act guesses while that is cheap, and lists what fits only where little does.
func (random) Act(o *env.Observation) env.Action {
	for range 8 + o.Size()/64 {
		if c := o.Rand().IntN(o.Size()); o.Fits(o.VM(), c) {
			return env.Action{Candidate: c}
		}
	}
	chosen, seen := env.Refuse, 0
	for c := range o.Fitting(o.VM(), grid.AllHosts) {
		seen++
		if o.Rand().IntN(seen) == 0 {
			chosen = c
		}
	}
	return env.Action{Candidate: chosen}
}
