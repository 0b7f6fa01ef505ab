package routing

import (
	"math/bits"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// admitter takes the admit decisions.
type admitter struct {
	above    float64 // the utilization past which only the richest type is admitted
	learning *Local  // nil unless it learns what to admit
	update   update

	sites  []siteAdmitter // nil until it is first asked, as it never is if another policy admits
	global bool
	offers offers // kept here, or each decision would allocate them
}

// siteAdmitter is what one site keeps. It is zero until the site is first asked.
type siteAdmitter struct {
	*backlog
	rows table // what it has learned

	// Its last learned choice:
	last          *row
	state, action int
	reward        float64
}

func (s siteAdmitter) clone() siteAdmitter {
	if s.backlog != nil {
		s.backlog, s.rows = s.backlog.clone(), s.rows.clone()
	}
	if s.last != nil {
		s.last = s.rows[s.state]
	}
	return s
}

func (a *admitter) act(o *env.Observation, given *model) (candidate int) {
	if a.sites == nil {
		a.sites, a.global = make([]siteAdmitter, o.Sites().Count()), len(o.Hosts()) > o.Sites().HostCount(o.Site())
	}
	s := &a.sites[o.Site()]
	if s.backlog == nil {
		s.backlog, s.rows = newBacklog(o.Pool), given.site(o.Site()).Local.clone()
	}
	a.offers = s.offers(o)
	vm := a.choose(o, s)
	if vm == nil {
		return o.QueueLen()
	}
	if _, isPart := vm.Parent(); isPart {
		s.retry() // the components of other applications may have waited for it
	}
	return o.PlaceInQueue(vm)
}

func (a *admitter) listen(o *env.Observation, e *env.Event) {
	if a.sites == nil {
		return
	}
	b := a.sites[0].backlog
	if !a.global {
		b = a.sites[e.Site].backlog
	}
	switch {
	case b == nil:
	case e.Kind == grid.Enqueued:
		b.add(o.Pool, e.VM, e.Site)
	case e.Kind == grid.Freed, e.Kind == grid.Rejected:
		b.retry()
	}
}

// choose returns the next task to run among the offers, or nil to end the round.
func (a *admitter) choose(o *env.Observation, s *siteAdmitter) *env.VM {
	if a.learning == nil && a.above >= 1 || !worthDeclining(s.backlog, &a.offers) {
		return a.offers.best()
	}
	cpu, other := utilization(o)
	switch {
	case a.learning != nil:
		return a.learn(o, s, cpu, other)
	case max(cpu, other) > a.above:
		return a.offers[s.richest(1<<types-1)]
	}
	return a.offers.best()
}

// worthDeclining reports whether leaving the offers could pay. Tasks that never expire would only
// wait, perhaps for ever, and without utility there is nothing to keep room for.
func worthDeclining(b *backlog, all *offers) bool {
	earns := false
	for t, vm := range all[:b.used] {
		if vm != nil && vm.Expiry() == workload.Forever {
			return false
		}
		earns = earns || b.lists[t].utility > 0
	}
	return earns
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

// utilization returns the reserved share of a site's CPU, and the greatest of those of memory, network and GPU.
func utilization(o *env.Observation) (cpu, other float64) {
	all, free, _ := o.Sites().Own()
	used := func(free, all int64) float64 { return min(float64(all-free)/float64(max(all, 1)), 1) }
	return used(free.CPU, all.CPU), max(used(free.Memory, all.Memory), used(free.Network, all.Network), used(free.GPU, all.GPU))
}

// A state of local allocation is the set of types on offer, and the site's two utilizations in tenths. Its
// actions are those types in order, then declining them all.
const localStates = 100 << types

func localState(set uint, cpu, other float64) int {
	return int(set)*100 + min(int(cpu*10), 9)*10 + min(int(other*10), 9)
}

// localActions returns the number of actions in a state.
func localActions(state int) int { return bits.OnesCount(uint(state/100)) + 1 }

// learn updates a site's last choice by the state that it led to, and makes the next.
func (a *admitter) learn(o *env.Observation, s *siteAdmitter, cpu, other float64) *env.VM {
	var set uint
	choices := make([]*env.VM, 0, types+1)
	for t, vm := range a.offers[:s.used] {
		if vm != nil {
			set, choices = set|1<<t, append(choices, vm)
		}
	}
	choices = append(choices, nil)
	state := localState(set, cpu, other)
	r := s.rows[state]
	if r == nil {
		r = &row{Q: make([]float64, len(choices)), Pi: make([]float64, len(choices))}
		s.rows[state] = r
		if set == 0 {
			r.Pi[0] = 1
		} else {
			r.Pi[bits.OnesCount(set&(1<<s.richest(set)-1))] = 1
		}
	}
	if last := s.last; last != nil {
		last.Q[s.action] += float64(a.learning.Alpha * (s.reward + float64(a.learning.Gamma*r.value()) - last.Q[s.action]))
		a.update(last, a.learning.Zeta)
	}
	s.last, s.state, s.action, s.reward = r, state, a.learning.pick(o, r, max(cpu, other)), 0
	if vm := choices[s.action]; vm != nil {
		s.reward = vm.Utility()
	}
	return choices[s.action]
}

// pick draws an action. It explores only at a busy site, where the choice matters, and keeps only a share
// of the exploratory draws that would decline all tasks.
func (l *Local) pick(o *env.Observation, r *row, busy float64) int {
	random, decline := o.Rand(), len(r.Pi)-1
	if busy > float64(l.ExploreAbove) && random.Float64() < l.Epsilon {
		if action := random.IntN(decline + 1); action != decline || random.Float64() < l.ExploreNil {
			return action
		}
	}
	return r.draw(random)
}
