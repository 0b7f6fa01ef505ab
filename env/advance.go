package env

import (
	"fmt"
	"time"

	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/precedence"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// The environment's own events.
const (
	expiryDue = clock.Env + 0 + clock.Timers // the key is a job's Ref
	retryDue  = clock.Env + 1 + clock.Timers // likewise
	reviewDue = clock.Env + 2 + clock.Timers + clock.Routine
)

// advance runs until the caller must decide or the episode ends. Decisions open only once all that is
// due in an instant has happened.
func (e *Env) advance() error {
	o := &e.decision
	for {
		for o.kind == None { // else the last action opened the next decision itself
			e.announce()
			if e.tick() || e.open() || e.world.Unblock() {
				continue
			}
			if over, err := e.passTime(); over || err != nil {
				return err
			}
		}
		if e.control.Kinds&o.kind != 0 {
			return nil
		}
		action := e.fallback.Act(o)
		if err := e.apply(&action); err != nil {
			// Not an ActionError, which would tell the caller that nothing has changed.
			return fmt.Errorf("the scenario's default policy failed: %s", err.Error())
		}
	}
}

// announce tells everyone what has happened, and what has happened because they were told.
func (e *Env) announce() {
	for event := e.grid.Notice(); event != nil; event = e.grid.Notice() {
		for i := 0; i < len(e.listeners) && e.listened.Has(event.Kind); i++ {
			e.view.show(None, event.Site, event.VM)
			e.told.Kind, e.told.Site, e.told.VM, e.told.Host = event.Kind, event.Site, event.VM, event.Host // quicker than as a whole
			e.listeners[i].Listen(&e.view, &e.told)
		}
		for i := range e.agents {
			e.agents[i].tell(event)
		}
		e.note(event)
	}
}

// tick carries out one event that is due now, and reports whether there was one. Within an instant
// the order is ends, timers, jobs from other sites, jobs whose parents have ended, then new jobs.
func (e *Env) tick() bool {
	switch c := &e.grid.Clock; {
	case c.Next() <= c.Now:
		e.handle(c.Pop())
	case e.precedence.Due():
		e.release()
	case len(e.coming) > 0 && e.coming[0].Arrival <= c.Now:
		e.submit(&e.coming[0])
		e.coming = e.coming[1:]
	default:
		return e.precedence.Held() > 0 && e.precedence.CountParents()
	}
	return true
}

// runEnds is for the last instant of a span, in which things end and nothing begins.
func (e *Env) runEnds() {
	for e.grid.Clock.EndDue() {
		e.handle(e.grid.Clock.Pop())
		e.announce()
	}
}

// enter returns a pending VM for a job, at its origin.
func (e *Env) enter(job *workload.Job) *VM {
	site := 0
	if sites := len(e.grid.Sites); sites > 1 {
		site = int(job.Origin) % sites
	}
	return e.grid.Submit(job, site, nil)
}

func (e *Env) arrive(job *workload.Job) {
	vm := e.enter(job)
	if expiry := vm.Expiry(); expiry != workload.Forever {
		e.grid.Clock.ScheduleIn(clock.Expiries, expiry, expiryDue, int64(vm.Ref()))
	}
	e.journal.hasUtility = e.journal.hasUtility || job.Utility != 0
}

// handle gives an event to its owner.
func (e *Env) handle(due clock.Event) {
	switch owner := due.Kind().Owner(); {
	case owner == clock.Grid:
		e.grid.Handle(due)
	case owner >= clock.FirstAgent:
		e.timer = Event{Kind: agent.TimerFired, Key: due.Key}
		e.agents[(owner-clock.FirstAgent)/clock.OwnerStep].tell(&e.timer)
	case owner == clock.Powering:
		e.powering.Handle(due)
	case owner == clock.Precedence:
		e.precedence.Handle(due)
	case owner != clock.Env:
		e.world.Handle(due)
	case due.Kind() == reviewDue:
		e.review()
	default:
		vm := e.grid.Find(grid.Ref(due.Key))
		if vm == nil {
			return
		}
		if _, started := vm.Started(); due.Kind() == retryDue {
			e.retry(vm)
		} else if !started && !placed(vm) {
			e.reject(vm, ledger.JobsExpired)
		}
	}
}

// placed reports whether a job that has not started has its hosts.
func placed(vm *VM) bool {
	return vm.State() == workload.Booting || vm.State() == workload.Divided && vm.Wide()
}

// reject turns away a waiting VM's job, all of it if the VM is a part.
func (e *Env) reject(vm *VM, reason ledger.Count) {
	e.rejectAfter(e.world.Workflow.Whole(vm), reason, precedence.Fate{})
}

// rejectAfter turns away a job that could have started only after its parents.
func (e *Env) rejectAfter(vm *VM, reason ledger.Count, parents precedence.Fate) {
	fate := e.chargeUnserved(vm, parents)
	fate.Rejected = reason
	e.world.Workflow.Reject(vm, reason)
	e.closeJob(vm, reason)
	e.handOn(vm, fate)
}

// passTime moves the clock to the next event, or ends the episode and reports that it is over.
func (e *Env) passTime() (over bool, err error) {
	if e.journal.fill.unmeasured {
		e.measureFill()
	}
	next, to, allCame := e.grid.Clock.Next(), e.episode.To, len(e.coming) == 0
	if !allCame {
		next = min(next, e.coming[0].Arrival)
	}
	waiting, running := e.books.Level(ledger.JobsWaiting), e.books.Level(ledger.JobsRunning)
	switch untilDone := allCame && to == workload.Forever; {
	case e.replaying:
		if next >= to {
			return true, nil
		}
	case allCame && waiting == 0 && e.precedence.Held() == 0 && (e.episode.UntilPlaced || running == 0 && untilDone):
		if e.precedence.Used() {
			e.leaveUnfinished(func(*VM, precedence.Fate) precedence.Fate { return precedence.Fate{} })
		}
		e.finish(Result{Terminated: true})
		return true, nil
	case untilDone && !e.world.Live():
		e.leaveUnfinished(e.chargeStranded)
		e.finish(Result{Terminated: true})
		return true, nil
	case e.world.Signals.Err != nil:
		return true, e.world.Signals.Err
	case next > to || next == to && allCame:
		e.runOut(to)
		return true, nil
	case untilDone && e.world.Faults.Futile() != nil:
		return true, e.world.Faults.Futile()
	case next > units.MaxTime:
		return true, fmt.Errorf("the run goes past the limit on simulated time, %v", units.Duration(units.MaxTime))
	}
	e.runTo(next)
	return false, nil
}

// runOut ends an episode whose time is up.
func (e *Env) runOut(to time.Duration) {
	e.runTo(to)
	e.runEnds()
	e.leaveUnfinished(e.chargeBehind)
	e.finish(Result{Truncated: true})
}

func (e *Env) finish(how Result) {
	e.chargeShortening()
	for vm := range e.jobs {
		e.grid.Ledger.AddOther(vm.Site(), e.grid.Stay(vm))
	}
	e.ended = how
	e.decision.show(None, 0, nil)
	if e.journal.log != nil {
		e.logEnd()
	}
}

// jobs yields the jobs that are waiting or running.
func (e *Env) jobs(yield func(*VM) bool) {
	for vm := range e.grid.VMs() {
		if _, isPart := vm.Parent(); !isPart && vm.State() != workload.Idle && !yield(vm) {
			return
		}
	}
}
