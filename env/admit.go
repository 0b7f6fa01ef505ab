package env

import (
	"time"

	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
)

// admit is the Admit decision. Env.openQueue opens it.
type admit struct{}

// QueueRule says which jobs the Admit decision offers.
type QueueRule uint8

// The rules. Under the last two, the decision opens only if some job could start.
const (
	// Fitting offers the jobs that have room.
	Fitting QueueRule = iota
	// EASY offers all jobs until one is picked that has no room. That one gets a reservation, and from then on
	// the jobs are offered that can start without delaying it. See package backfill.
	EASY
	// Strict offers all jobs too, but one that has no room leaves the rest queued.
	Strict
)

// expects reports whether the environment follows when jobs are expected to end.
func (e *Env) expects() bool { return e.needs.Queue != Fitting || e.needs.Planned }

// startable reports whether the VM at a place in a queue could be placed now.
func (e *Env) startable(p *grid.Pool, place int) bool {
	return (place == 0 || !e.world.Workflow.Overtakes(p, place)) && p.HasRoom(p.Queued(place))
}

// openAdmit asks about a site's queue, and reports whether there was anything to ask.
func (e *Env) openAdmit(site int) bool {
	if e.needs.Queue != Fitting {
		e.agenda.firstToStart = e.backfill.Next(site)
		if e.agenda.firstToStart < 0 {
			return false
		}
	}
	e.decision.show(Admit, site, nil)
	return true
}

// endPass takes the first site off the list of those whose queue may move.
func (e *Env) endPass() {
	e.agenda.queues.done()
	e.backfill.End()
}

// QueueRule returns the rule of the episode's Admit decisions.
func (o *Observation) QueueRule() QueueRule { return o.env.needs.Queue }

// Reservation returns the promise to the job that was picked and had no room, if the pass under way has come to one.
func (o *Observation) Reservation() (backfill.Reservation, bool) { return o.env.backfill.Reservation() }

// FirstAllowed returns the first candidate of an Admit decision that is allowed. It is quick however long the queue is.
func (o *Observation) FirstAllowed() (candidate int) {
	if o.env.backfill.Reserved() {
		return o.env.agenda.firstToStart
	}
	for !o.Allowed(candidate) {
		candidate++
	}
	return candidate
}

// AppendAllowed appends the first so many jobs of an Admit decision that are allowed. Under EASY it does not look at
// each job of a long queue.
func (o *Observation) AppendAllowed(candidates []int, most int) []int {
	if o.env.needs.Queue != Fitting {
		return o.env.backfill.AppendAllowed(candidates, o.site, most)
	}
	for c := 0; c < o.QueueLen() && most > 0; c++ {
		if o.Allowed(c) {
			candidates, most = append(candidates, c), most-1
		}
	}
	return candidates
}

// LeastAllowed returns the allowed job of an Admit decision that has the least key, the first of equals, without looking at
// each. It reports false where the queue is short or has no index, and is better looked through.
func (o *Observation) LeastAllowed(key backfill.Key) (candidate int, ok bool) {
	if o.env.needs.Queue == Fitting {
		return Refuse, false
	}
	candidate, ok = o.env.backfill.Least(o.site, key)
	return candidate, ok && candidate >= 0
}

// Estimate returns how long a job is expected to run, if its user says so. Under EASY, Strict or planned power
// every job has an estimate: where there is none its true run time stands in, and the results say so.
func (o *Observation) Estimate(vm *VM) (time.Duration, bool) {
	if o.env.expects() {
		return o.env.backfill.Estimate(vm), true
	}
	estimate := o.env.world.Workflow.Whole(vm).Estimate()
	return estimate, estimate > 0
}

// Breadth returns how wide a queued job is, in CPU: what it wants or, if that is more, its share of the site's GPUs
// as a share of the site's CPU.
func (o *Observation) Breadth(vm *VM) float64 { return o.BreadthOf(vm.Demand()) }

// BreadthOf is Breadth for any demand.
func (o *Observation) BreadthOf(wants grid.Resources) float64 {
	if wants.GPU == 0 {
		return float64(wants.CPU)
	}
	capacity, _, _ := o.Sites().Own()
	return max(float64(wants.CPU), float64(wants.GPU)*float64(capacity.CPU)/float64(max(capacity.GPU, 1)))
}

func (admit) candidates(o *Observation) int { return o.QueueLen() + 1 }

func (admit) allowed(o *Observation, c int) bool {
	switch e := o.env; {
	case c == o.QueueLen():
		return true
	case e.needs.Queue == Fitting:
		return e.startable(o.Pool, c)
	default:
		return c == e.agenda.firstToStart || e.backfill.Allowed(o.Pool, c)
	}
}

func (admit) apply(e *Env, a *Action) error {
	switch o := &e.decision; {
	case !o.Allowed(a.Candidate):
		return errMasked
	case a.Candidate == o.QueueLen():
		e.endPass()
	case e.needs.Queue == Fitting:
		e.openPlace(o.site, o.Queued(a.Candidate))
	default:
		e.pick(o.site, o.Queued(a.Candidate))
	}
	return nil
}

// pick starts a job that a policy has picked, or makes it the head of its queue. If only idle VMs keep it out, one
// of them gives way, and the policy picks again.
func (e *Env) pick(site int, vm *VM) {
	if e.grid.DisplaceFor(vm) {
		return
	}
	switch starts, hosts := e.backfill.Pick(vm); {
	case !starts && e.needs.Queue == Strict:
		e.endPass()
	case !starts:
	case len(hosts) > 0 && vm.Wide():
		e.world.Workflow.Launch(vm, hosts, 0)
		e.notePlaced(vm)
	case len(hosts) > 0 && e.world.Workflow.PlaceOn(vm, hosts[0], 0):
		e.notePlaced(vm)
	default:
		e.openPlace(site, vm)
	}
}
