package env

import (
	"errors"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/migration"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
)

// place is the Place decision.
type place struct{}

// openQueue asks about the next queue that may move: what to admit, or else where its head goes.
func (e *Env) openQueue() bool {
	for ; ; e.endPass() {
		site, ok := e.agenda.queues.first()
		if !ok {
			return false
		}
		pool := e.grid.Pool(site)
		if pool.QueueLen() == 0 {
			continue
		}
		if pool.QueuedParts() > 0 && e.goesFirst(pool.Queued(0)) && e.makeRoom(pool) {
			e.decision.show(Place, site, pool.Queued(0))
			return true
		}
		if e.needs.Kinds&Admit != 0 {
			if e.openAdmit(site) {
				return true
			}
			continue
		}
		for i := range min(pool.QueueLen(), 1+e.config.Backfill) {
			if e.startable(pool, i) {
				e.openPlace(site, pool.Queued(i))
				return true
			}
		}
	}
}

// goesFirst reports whether a VM at the front of a queue is placed without being admitted. The others of its gang hold
// room meanwhile, which a reservation for another job might wait for in vain.
func (e *Env) goesFirst(vm *VM) bool {
	return wide.IsPiece(e.grid, vm) || e.needs.Queue != Fitting && e.world.Workflow.Coupled(vm)
}

// notePlaced follows the placing of a queued VM.
func (e *Env) notePlaced(vm *VM) {
	if e.expects() {
		e.expectEnd(vm)
	}
}

// expectEnd adds a VM to the running jobs. A wide job counts once its last piece has a host.
func (e *Env) expectEnd(vm *VM) {
	if wide.IsPiece(e.grid, vm) || vm.Wide() {
		_, again := vm.Started()
		whole, pool := e.world.Workflow.Whole(vm), e.grid.Pool(vm.Site())
		if again && vm != whole || pool.QueuedParts() > 0 && e.world.Workflow.Whole(pool.Queued(0)) == whole {
			return
		}
		vm = whole
	}
	e.backfill.Placed(vm)
}

// openPlace asks where a queued VM goes. If a wide job is to be placed piece by piece, its pieces go to the front of
// the queue, and are asked about next. That is also how they come to take the place of idle VMs.
func (e *Env) openPlace(site int, vm *VM) {
	if vm.Wide() && (e.needs.EachPiece || e.needs.Kinds&Migrate != 0 || e.config.Grid.VMs.Reuse) {
		e.world.Workflow.Launch(vm, nil, 0)
	} else {
		e.decision.show(Place, site, vm)
	}
}

// makeRoom reports whether the head of a queue has room, once idle VMs have given way to it.
func (e *Env) makeRoom(p *grid.Pool) bool {
	for !p.HasRoom(p.Queued(0)) {
		if !e.config.Grid.VMs.Reuse || !e.grid.Displace() {
			return false
		}
		e.announce()
	}
	return true
}

// Migrating reports whether a Place decision is for a running VM that was chosen to move.
func (o *Observation) Migrating() bool { return o.kind == Place && o.vm.State() == workload.Busy }

func (place) candidates(o *Observation) int { return o.Size() }

func (place) allowed(o *Observation, c int) bool {
	return o.Fits(o.vm, c) && (!o.Migrating() || o.MigrationsLeft() > 0)
}

func (place) apply(e *Env, a *Action) error {
	o := &e.decision
	switch migrating := o.Migrating(); {
	case migrating && a.Candidate == Refuse:
	case migrating:
		o.moves = append(append(o.moves[:0], a.Moves...), Move{VM: o.vm, To: a.Candidate})
		return e.world.Migration.CarryOut(migration.Plan{Site: o.site, Moves: o.moves})
	case a.Candidate == Refuse:
		e.reject(o.vm, ledger.JobsRefused)
	case o.vm.Wide():
		return e.placeWide(a)
	case len(a.Moves) > 0:
		err := e.world.Migration.CarryOut(migration.Plan{Site: o.site, Moves: a.Moves, Newcomer: o.vm, Candidate: a.Candidate})
		if err == nil {
			e.notePlaced(o.vm)
		}
		return err
	case !e.grid.Place(o.vm, a.Candidate, a.GPUs):
		return migration.ErrNoFit
	default:
		e.notePlaced(o.vm)
	}
	return nil
}

// placeWide places all the pieces of a wide job, the first on the action's candidate.
func (e *Env) placeWide(a *Action) error {
	o := &e.decision
	switch {
	case len(a.Moves) > 0:
		return errors.New("a policy that moves VMs to make room for a wide job needs EachPiece")
	case !o.Fits(o.vm, a.Candidate):
		return migration.ErrNoFit
	}
	first := o.Host(a.Candidate)
	e.seating.Choose(e.grid, o.vm, first, a.InOrder)
	e.world.Workflow.Launch(o.vm, e.seating.Hosts(), a.Candidate-first.Candidate())
	e.notePlaced(o.vm)
	return nil
}
