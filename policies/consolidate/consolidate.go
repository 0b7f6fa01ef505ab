// Package consolidate packs VMs by the mean and variance that it learns of each, onto the hosts that
// serve them for the fewest watts, and migrates only to end an overload or where the saving pays for it.
package consolidate

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/heuristic"
)

// Options are the settings of the policy.
type Options struct {
	Z       float64        `yaml:"z" min:"0" max:"10"`        // standard deviations of room that a host keeps
	PriceJ  float64        `yaml:"price_j" min:"0" max:"1e9"` // what a migration must save, beyond its own energy
	Horizon units.Duration `yaml:"horizon" above:"0"`         // the longest that a saving is expected to last
}

// Defaults returns the settings that docs/migration.md reports on.
func Defaults() Options { return Options{Z: 1.6, PriceJ: 5000, Horizon: units.Duration(time.Hour)} }

// These were chosen on the first 20 days of the Huawei trace.
const (
	wakeAbove = 1.7 // times its best watts for the CPU, which a VM must cost elsewhere for a host to be woken
	tightness = 0.1 // the discount on a full host, which leaves the others to empty by themselves
	choices   = 512 // hosts with room that are compared for a VM, so that a choice is quick in any pool
)

type policy struct {
	Options
	draft      grid.Draft
	beliefs    beliefs
	next       int // among the open hosts, where the last search ended
	pools      map[*grid.Pool]*pool
	leastPower env.Policy

	vms        []weighed // scratch, as are the rest
	overloaded []*slot
	drains     []drain
}

// New returns the policy.
func New(o Options) env.Policy { return (&policy{Options: o}).Clone() }

func (p *policy) Clone() env.Policy {
	return &policy{Options: p.Options, beliefs: beliefs{slices.Clone(p.beliefs.ByVM)}, next: p.next,
		pools: map[*grid.Pool]*pool{}, leastPower: heuristic.LeastPower()}
}

func (p *policy) Needs() env.Needs { return env.Needs{Kinds: env.Place | env.Migrate} }

func (p *policy) Act(o *env.Observation) env.Action {
	s := p.pools[o.Pool]
	if s == nil {
		s = newPool(&p.draft, o.Pool)
		p.pools[o.Pool] = s
	}
	p.draft.Begin(o.Pool)
	for h := range p.draft.Changed() {
		t := s.Of(h)
		p.measure(t)
		s.list(t)
	}
	if o.Kind() == env.Migrate {
		p.review(o, s)
		return o.Plan(p.draft.Moves())
	}
	if !o.Reuses(o.VM()) {
		if to, candidate := p.choose(s, o.VM(), true); to != nil {
			return env.Action{Candidate: candidate}
		}
	}
	return p.leastPower.Act(o)
}

// measure sums the VMs that a host is left with.
func (p *policy) measure(t *slot) {
	var sum load
	for vm := range p.draft.Residents(t.host) {
		sum = sum.plus(p.beliefs.load(vm))
	}
	t.set(sum)
	t.empty = p.draft.Empty(t.host)
}

// choose returns the cheapest host that has room to spare for a VM, or nil.
func (p *policy) choose(s *pool, vm *env.VM, mayOpen bool) (best *slot, candidate int) {
	l, want, least, seen := p.beliefs.load(vm), s.Want(vm), math.Inf(1), 0
	consider := func(t *slot) {
		if t.gives || t.empty && (!mayOpen || l.now > t.capacity) ||
			!t.empty && !t.plus(l).within(t.capacity, p.Z) || !p.draft.Free(t.host).Covers(want) {
			return
		}
		seen++
		if price := t.price(max(l.mean, 1)); price < least {
			if c := p.draft.Fit(vm, t.host); c >= 0 {
				best, candidate, least = t, c, price
			}
		}
	}
	open := s.open.All()
	for left := len(open); left > 0 && (seen < choices || best == nil); left-- {
		p.next++
		if p.next >= len(open) {
			p.next = 0
		}
		consider(s.At(open[p.next]))
	}
	if mayOpen && wakeAbove*s.bestRate*max(l.mean, 1) < least { // else no empty host can be cheaper
		for h := range p.draft.Spares() {
			consider(s.Of(h))
		}
	}
	return best, candidate
}
