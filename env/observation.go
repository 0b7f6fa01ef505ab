package env

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
)

// Observation is a read-only view from the site that acts. It computes only what it is asked for, and
// shows no future. Through Pool it has the site's hosts and queue, and indexed searches over them.
type Observation struct {
	*grid.Pool
	env  *Env
	kind Kind
	site int
	vm   *VM

	movable []grid.VMID // the candidates of Migrate
	listed  bool
	moves   []Move // scratch
}

func (o *Observation) show(kind Kind, site int, vm *VM) {
	o.Pool, o.kind, o.site, o.vm, o.listed = o.env.grid.Pool(site), kind, site, vm, false
}

// Kind returns the kind of the open decision.
func (o *Observation) Kind() Kind { return o.kind }

// Now returns the simulated time.
func (o *Observation) Now() time.Duration { return o.env.grid.Now() }

// Site returns the site that acts.
func (o *Observation) Site() *grid.Site { return &o.env.grid.Sites()[o.site] }

// VM returns the VM to place or route, or nil.
func (o *Observation) VM() *VM { return o.vm }

// Migrating reports whether a Place decision is for a running VM that was chosen to move.
func (o *Observation) Migrating() bool { return o.kind == Place && o.vm.State() == grid.Busy }

// Rand returns the policy's own random generator, which follows from the episode's seed.
func (o *Observation) Rand() *rand.Rand { return o.env.rand }

// Candidates returns how many there are: nodes for Place; and sites, queued VMs or movable VMs, then
// the pass, for Route, Admit and Migrate.
func (o *Observation) Candidates() int {
	switch o.kind {
	case Place:
		return o.Size()
	case Route:
		return o.Sites() + 1
	case Admit:
		return o.QueueLen() + 1
	case Migrate:
		return o.Movables() + 1
	}
	return 0
}

// Allowed reports whether Step would accept a candidate.
func (o *Observation) Allowed(candidate int) bool {
	if o.kind == Place {
		return o.Fits(o.vm, candidate) && (!o.Migrating() || o.MigrationsLeft() > 0)
	}
	switch last := o.Candidates() - 1; {
	case candidate < 0 || candidate > last:
		return false
	case o.kind == Route:
		return o.env.mayRoute(o.vm, candidate)
	case candidate == last:
		return true
	case o.kind == Admit:
		return o.Startable(candidate)
	}
	return o.MigrationsLeft() > 0 && o.HasRoom(o.Movable(candidate))
}

// Mask appends Allowed for every candidate to mask.
func (o *Observation) Mask(mask []bool) []bool {
	n := o.Candidates()
	mask = slices.Grow(mask, n)[:len(mask)+n]
	added := mask[len(mask)-n:]
	allow := func(c int) { added[c] = o.Allowed(c) }
	if o.kind == Place {
		fillByHost(o, added, 1, allow)
		return mask
	}
	for c := range n {
		allow(c)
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

// Plan returns the action that carries out moves and ends a Migrate review.
func (o *Observation) Plan(moves []Move) Action {
	return Action{Candidate: o.Pass().Candidate, Moves: moves}
}

// Movable returns the VM that a candidate of Migrate stands for. They are in host order.
func (o *Observation) Movable(candidate int) *VM { return o.env.grid.VM(o.list()[candidate]) }

func (o *Observation) list() []grid.VMID {
	if !o.listed {
		o.movable, o.listed = o.movable[:0], true
		for h := range o.Powered() {
			for vm := range o.Residents(h) {
				if vm.Movable() {
					o.movable = append(o.movable, vm.ID())
				}
			}
		}
	}
	return o.movable
}

// MigrationsLeft returns how many more migrations the budget allows now.
func (o *Observation) MigrationsLeft() int { return o.env.grid.MigrationsLeft() }

// Migration returns the scenario's rules for migration.
func (o *Observation) Migration() grid.MigrationConfig { return o.env.config.Grid.Migration }

// MigrationCost returns how long moving a VM takes, and the energy that it costs.
func (o *Observation) MigrationCost(vm *VM) (time.Duration, float64) {
	return o.env.grid.MigrationCost(vm)
}

// ReviewEvery returns the time between timed Migrate decisions.
func (o *Observation) ReviewEvery() time.Duration { return o.env.config.ReviewEvery }

// Lifetime returns all the time that a VM will run, if the scenario grants true lifetimes.
func (o *Observation) Lifetime(vm *VM) (time.Duration, bool) {
	if !o.env.config.TrueLifetimes {
		return 0, false
	}
	return o.env.grid.RunTime(vm), true
}
