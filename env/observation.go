package env

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sites"
)

// Observation is a read-only view from the site that acts. It computes only what it is asked for, and
// shows no future. It also has the methods of [grid.Pool]: the site's hosts (Host, Hosts, Powered, Residents),
// its queue (QueueLen, Queued), and searches for room (Fits, NextFit, Fitting, HasRoom).
type Observation struct {
	*grid.Pool
	env  *Env
	kind Kind
	site int
	vm   *VM

	movable []*VM // the candidates of Migrate
	listed  bool
	moves   []Move // scratch
	numbers []int  // 0, 1, 2 and so on, for Features.Fill
}

func (o *Observation) show(kind Kind, site int, vm *VM) {
	o.Pool, o.kind, o.site, o.vm, o.listed = o.env.grid.Pool(site), kind, site, vm, false
}

// Kind returns the kind of the open decision.
func (o *Observation) Kind() Kind { return o.kind }

// Now returns the simulated time.
func (o *Observation) Now() time.Duration { return o.env.grid.Clock.Now }

// Site returns the number of the site that acts.
func (o *Observation) Site() int { return o.site }

// Sites returns what it knows of all the sites.
func (o *Observation) Sites() sites.View { return sites.From(&o.env.world, o.site) }

// VM returns the VM that the decision is about, or nil.
func (o *Observation) VM() *VM { return o.vm }

// Inherits reports whether a VM's job came before the span, and was taken over from the default policy.
func (o *Observation) Inherits(vm *VM) bool { return o.env.inherits(vm) }

// Rand returns the policy's own random generator, which follows from the episode's seed.
func (o *Observation) Rand() *rand.Rand { return o.env.rand }

// Candidates returns how many there are, the pass included.
func (o *Observation) Candidates() int {
	if o.kind == None {
		return 0
	}
	return o.kind.rules().candidates(o)
}

// Allowed reports whether Step would accept a candidate.
func (o *Observation) Allowed(candidate int) bool {
	if o.kind == Place {
		return place{}.allowed(o, candidate)
	}
	return candidate >= 0 && candidate < o.Candidates() && o.kind.rules().allowed(o, candidate)
}

// Mask appends Allowed for every candidate to mask.
func (o *Observation) Mask(mask []bool) []bool {
	n := o.Candidates()
	mask = slices.Grow(mask, n)[:len(mask)+n]
	added := mask[len(mask)-n:]
	if o.kind == Place {
		fillByHost(o, added, 1, func(c int) { added[c] = place{}.allowed(o, c) })
		return mask
	}
	for c := range n {
		added[c] = o.kind.rules().allowed(o, c)
	}
	return mask
}

// Pass returns the action that does nothing now: wait, admit none, or stop migrating. For Place, which
// has no pass, it is Refuse.
func (o *Observation) Pass() Action {
	if o.kind == Place {
		return Action{Candidate: Refuse}
	}
	return Action{Candidate: o.Candidates() - 1}
}

// Lifetime returns all the time that a VM will run at full speed, if the scenario grants true lifetimes.
func (o *Observation) Lifetime(vm *VM) (time.Duration, bool) {
	if !o.env.config.TrueLifetimes {
		return 0, false
	}
	return o.env.grid.RunTime(vm), true
}
