package env

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/migration"
	"github.com/joulegym/joulegym/env/ledger"
)

// migrate is the Migrate decision.
type migrate struct{}

// planReview arranges the next timed review, if there are any.
func (e *Env) planReview() {
	e.agenda.nextReview = 0
	if e.needs.Kinds&Migrate != 0 && !e.needs.MigrateOnChange && e.config.Grid.Migration.Budget > 0 && e.config.ReviewEvery > 0 {
		e.agenda.nextReview = e.grid.Clock.Now + e.config.ReviewEvery
		e.grid.Clock.Schedule(e.agenda.nextReview, reviewDue, 0)
	}
}

func (e *Env) review() {
	if e.grid.Clock.Now != e.agenda.nextReview {
		return // it was arranged before a policy took over
	}
	for site := range e.grid.Sites {
		e.agenda.reviews.add(e.head(site))
	}
	e.planReview()
}

// openReview asks at most once for each VM, so that a policy that never stops still ends.
func (e *Env) openReview() bool {
	for a := &e.agenda; ; a.endReview() {
		site, ok := a.reviews.first()
		if !ok {
			return false
		}
		if e.books.Level(ledger.JobsRunning) > float64(a.reviewed) && (e.needs.Global || e.grid.Ledger.Site(site).Level(ledger.HostsOn) > 0) {
			e.decision.show(Migrate, site, nil)
			return true
		}
	}
}

func (a *agenda) endReview() {
	a.reviews.done()
	a.reviewed = 0
}

func (migrate) candidates(o *Observation) int { return o.Movables() + 1 }

func (migrate) allowed(o *Observation, c int) bool {
	return c == o.Movables() || o.MigrationsLeft() > 0 && o.HasRoom(o.Movable(c))
}

func (migrate) apply(e *Env, a *Action) error {
	o := &e.decision
	switch {
	case !o.Allowed(a.Candidate):
		return errMasked
	case a.Candidate < o.Movables() && len(a.Moves) > 0:
		return errExtra
	case a.Candidate < o.Movables():
		e.agenda.reviewed++
		o.show(Place, o.site, o.Movable(a.Candidate))
		return nil
	}
	if err := e.world.Migration.CarryOut(migration.Plan{Site: o.site, Moves: a.Moves}); err != nil {
		return err
	}
	e.agenda.endReview()
	return nil
}

// Movable returns the VM that a candidate of Migrate stands for. They are in host order.
func (o *Observation) Movable(candidate int) *VM {
	if !o.listed {
		o.movable, o.listed = o.movable[:0], true
		for h := range o.Powered() {
			for vm := range o.Residents(h) {
				if vm.Movable() {
					o.movable = append(o.movable, vm)
				}
			}
		}
	}
	return o.movable[candidate]
}

// Plan returns the action that carries out moves and ends a Migrate review.
func (o *Observation) Plan(moves []Move) Action {
	return Action{Candidate: o.Pass().Candidate, Moves: moves}
}

// Check returns the error that a plan would be refused with, if any. With a newcomer, the plan also
// places that queued VM on the candidate.
func (o *Observation) Check(moves []grid.Move, newcomer *VM, candidate int) error {
	if newcomer != nil && len(moves) == 0 && o.PlaceInQueue(newcomer) >= 0 {
		if o.Fits(newcomer, candidate) { // perhaps in place of an idle VM
			return nil
		}
		return migration.ErrNoFit
	}
	return o.env.world.Migration.Check(migration.Plan{Site: o.site, Moves: moves, Newcomer: newcomer, Candidate: candidate})
}

// MigrationsLeft returns how many more migrations the budget allows now.
func (o *Observation) MigrationsLeft() int { return o.env.world.Migration.Left() }

// MigrationCost returns how long moving a VM takes, and the energy that it costs.
func (o *Observation) MigrationCost(vm *VM) (time.Duration, float64) {
	return o.env.world.Migration.Cost(vm)
}

// ReviewEvery returns the time between timed Migrate decisions.
func (o *Observation) ReviewEvery() time.Duration { return o.env.config.ReviewEvery }
