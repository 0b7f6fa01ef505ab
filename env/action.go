package env

import (
	"errors"

	"github.com/joulegym/joulegym/env/grid"
)

var (
	errMasked = errors.New("the mask rules it out")
	errExtra  = errors.New("it carries a plan that this decision does not take")
)

// apply carries out the answer to the open decision, which it closes or replaces with the one that
// follows from it.
func (e *Env) apply(a *Action) error {
	o := &e.decision
	kind := o.kind
	var err error
	switch {
	case len(a.Moves) > 0 && (kind&(Place|Migrate) == 0 || a.Candidate == Refuse),
		len(a.Sites)+len(a.Shares) > 0 && kind != Route:
		err = errExtra
	case kind == Place:
		err = e.place(a)
	case kind == Route:
		err = e.route(a)
	case !o.Allowed(a.Candidate):
		err = errMasked
	case kind == Admit:
		e.admit(a.Candidate)
	default:
		err = e.migrate(a)
	}
	if err != nil {
		return &ActionError{kind, a.Candidate, err}
	}
	if o.kind == kind {
		o.kind = None
	}
	return nil
}

func (e *Env) place(a *Action) error {
	o := &e.decision
	switch {
	case !o.Migrating() && a.Candidate == Refuse:
		e.grid.Reject(o.vm, grid.JobsRefused)
	case !o.Migrating():
		return e.grid.Place(o.vm, a.Candidate, a.Moves)
	case a.Candidate != Refuse:
		o.moves = append(append(o.moves[:0], a.Moves...), Move{VM: o.vm, To: a.Candidate})
		return e.grid.Migrate(o.Pool, o.moves)
	}
	return nil
}

func (e *Env) admit(candidate int) {
	if o := &e.decision; candidate < o.QueueLen() {
		o.show(Place, o.site, o.Queued(candidate))
	} else {
		e.agenda.queues.done()
	}
}

func (e *Env) migrate(a *Action) error {
	o := &e.decision
	if a.Candidate != o.Pass().Candidate {
		if len(a.Moves) > 0 {
			return errExtra
		}
		e.agenda.reviewed++
		o.show(Place, o.site, o.Movable(a.Candidate))
		return nil
	}
	if err := e.grid.Migrate(o.Pool, a.Moves); err != nil {
		return err
	}
	e.agenda.endReview()
	return nil
}
