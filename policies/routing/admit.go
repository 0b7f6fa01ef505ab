package routing

import (
	"math/bits"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// chooser is one site's way to pick the next task to run among the offers, or nil to end the round.
type chooser func(o *env.Observation, b *backlog, all *offers) *env.VM

// admitter takes the admit decisions.
type admitter struct {
	newChooser func(site int) chooser
	desks      []desk // by site; nil until it is first asked, as it never is if another policy admits
	global     bool
	offers     offers // kept here, or each decision would allocate them
}

type desk struct {
	*backlog
	choose chooser
}

func (a *admitter) act(o *env.Observation) env.Action {
	if a.desks == nil {
		a.desks, a.global = make([]desk, o.Sites()), len(o.Hosts()) > o.Site().HostCount()
	}
	d := &a.desks[o.Site().ID()]
	if d.backlog == nil {
		*d = desk{newBacklog(o.Pool), a.newChooser(o.Site().ID())}
	}
	a.offers = d.offers(o.Pool)
	vm := d.choose(o, d.backlog, &a.offers)
	if vm == nil {
		return o.Pass()
	}
	if _, isPart := vm.Parent(); isPart {
		d.retry() // the components of other applications may have waited for it
	}
	return env.Action{Candidate: o.PlaceInQueue(vm)}
}

func (a *admitter) listen(o *env.Observation, e *env.Event) {
	if a.desks == nil {
		return
	}
	b := a.desks[0].backlog
	if !a.global {
		b = a.desks[e.Site].backlog
	}
	switch {
	case b == nil:
	case e.Kind == grid.Enqueued:
		b.add(o.Pool, e.VM, e.Site)
	case e.Kind == grid.Freed && e.Host != nil, e.Kind == grid.Rejected:
		b.retry()
	}
}

func bestFirst(_ *env.Observation, _ *backlog, all *offers) *env.VM { return all.best() }

// worthDeclining reports whether leaving the offers could pay. Tasks that never expire would only
// wait, perhaps for ever, and without utility there is nothing to keep room for.
func worthDeclining(b *backlog, all *offers) bool {
	for _, vm := range all {
		if vm != nil && vm.Expiry() == workload.Forever {
			return false
		}
	}
	return b.worth(b.richest(1<<types-1)) > 0
}

// richest returns the type of the highest mean utility in a set, which must not be empty.
func (b *backlog) richest(set uint) int {
	best := bits.TrailingZeros(set)
	for t := best + 1; t < b.used; t++ {
		if set>>t&1 == 1 && b.worth(t) > b.worth(best) {
			best = t
		}
	}
	return best
}

// utilization returns the reserved share of a site's CPU, and the greater of those of memory and network.
func utilization(s *grid.Site) (cpu, other float64) {
	free, all := s.Free(), s.Capacity()
	used := func(free, all int64) float64 { return min(float64(all-free)/float64(max(all, 1)), 1) }
	return used(free.CPU, all.CPU), max(used(free.Memory, all.Memory), used(free.Network, all.Network))
}

// above keeps what is left of a site that is fuller than a share for the richest type.
func above(share float64) chooser {
	return func(o *env.Observation, b *backlog, all *offers) *env.VM {
		if cpu, other := utilization(o.Site()); max(cpu, other) > share && worthDeclining(b, all) {
			return all[b.richest(1<<types-1)]
		}
		return all.best()
	}
}

// allocator is a site's learner of local allocation. Its state is the set of types on offer and the
// site's two utilizations in tenths. Its actions are those types in order, then declining them all.
type allocator struct {
	*Local
	update update
	rows   table

	last   *row
	action int
	reward float64
}

const localStates = 100 << types

func localState(set uint, cpu, other float64) int {
	return int(set)*100 + min(int(cpu*10), 9)*10 + min(int(other*10), 9)
}

// localActions returns the number of actions in a state.
func localActions(state int) int { return bits.OnesCount(uint(state/100)) + 1 }

func (a *allocator) choose(o *env.Observation, b *backlog, all *offers) *env.VM {
	if !worthDeclining(b, all) {
		return all.best()
	}
	var set uint
	choices := make([]*env.VM, 0, types+1)
	for t, vm := range all {
		if vm != nil {
			set, choices = set|1<<t, append(choices, vm)
		}
	}
	choices = append(choices, nil)
	cpu, other := utilization(o.Site())
	state := localState(set, cpu, other)
	r := a.rows[state]
	if r == nil {
		r = &row{Q: make([]float64, len(choices)), Pi: make([]float64, len(choices))}
		if a.rows[state] = r; set == 0 {
			r.Pi[0] = 1
		} else {
			r.Pi[bits.OnesCount(set&(1<<b.richest(set)-1))] = 1
		}
	}
	if last := a.last; last != nil {
		last.Q[a.action] += float64(a.Alpha * (a.reward + float64(a.Gamma*r.value()) - last.Q[a.action]))
		a.update(last, a.Zeta)
	}
	a.last, a.action, a.reward = r, a.pick(o, r, max(cpu, other)), 0
	if vm := choices[a.action]; vm != nil {
		a.reward = vm.Utility()
	}
	return choices[a.action]
}

// pick explores only at a busy site, where the choice matters, and declines for that reason only so often.
func (a *allocator) pick(o *env.Observation, r *row, busy float64) int {
	random, decline := o.Rand(), len(r.Pi)-1
	if busy > float64(a.ExploreAbove) && random.Float64() < a.Epsilon {
		if action := random.IntN(decline + 1); action != decline || random.Float64() < a.ExploreNil {
			return action
		}
	}
	return r.draw(random)
}
