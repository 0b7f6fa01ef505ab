package env

import "github.com/joulegym/joulegym/env/grid"

// admit is the Admit decision. Env.openQueue opens it.
type admit struct{}

// startable reports whether the VM at a place in a queue could be placed now.
func (e *Env) startable(p *grid.Pool, place int) bool {
	return (place == 0 || !e.world.Workflow.Overtakes(p, place)) && p.HasRoom(p.Queued(place))
}

func (admit) candidates(o *Observation) int { return o.QueueLen() + 1 }

func (admit) allowed(o *Observation, c int) bool {
	return c == o.QueueLen() || o.env.startable(o.Pool, c)
}

func (admit) apply(e *Env, a *Action) error {
	switch o := &e.decision; {
	case !o.Allowed(a.Candidate):
		return errMasked
	case a.Candidate < o.QueueLen():
		e.openPlace(o.site, o.Queued(a.Candidate))
	default:
		e.agenda.queues.done()
	}
	return nil
}
