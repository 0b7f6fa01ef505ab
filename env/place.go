package env

import (
	"github.com/joulegym/joulegym/env/internal/migration"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
)

// place is the Place decision.
type place struct{}

// openQueue asks about the next queue that may move: what to admit, or else where its head goes.
func (e *Env) openQueue() bool {
	for queues := &e.agenda.queues; ; queues.done() {
		site, ok := queues.first()
		if !ok {
			return false
		}
		pool := e.grid.Pool(site)
		if pool.QueueLen() == 0 {
			continue
		}
		if e.needs.Kinds&Admit != 0 {
			e.decision.show(Admit, site, nil)
			return true
		}
		for i := range min(pool.QueueLen(), 1+e.config.Backfill) {
			if e.startable(pool, i) {
				e.decision.show(Place, site, pool.Queued(i))
				return true
			}
		}
	}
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
	case len(a.Moves) > 0:
		return e.world.Migration.CarryOut(migration.Plan{Site: o.site, Moves: a.Moves, Newcomer: o.vm, Candidate: a.Candidate})
	case !e.grid.Place(o.vm, a.Candidate):
		return migration.ErrNoFit
	}
	return nil
}
