package env

import (
	"fmt"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// advance runs until the caller must decide or the episode ends. Decisions open only once all that is
// due in an instant has happened.
func (e *Env) advance() error {
	o := &e.decision
	for {
		if o.kind == None { // else the last action opened the next decision itself
			e.spread()
			if e.grid.Tick() {
				continue
			}
			if !e.open() {
				if e.grid.Unjam() || e.grid.Displace() {
					continue
				}
				if next, _ := e.grid.Next(); e.replaying && next >= e.episode.To {
					return nil
				} else if e.replaying {
					e.grid.Advance(next)
					continue
				}
				if err := e.passTime(); err != nil || e.Done() {
					return err
				}
				continue
			}
		}
		if e.control.Kinds&o.kind != 0 {
			return nil
		}
		action := e.deputy.Act(o)
		if err := e.apply(&action); err != nil {
			// Not an ActionError, which would tell the caller that nothing has changed.
			return fmt.Errorf("the scenario's default policy failed: %s", err.Error())
		}
	}
}

// spread tells everyone what has happened, and what has happened because they were told.
func (e *Env) spread() {
	for event := e.grid.Notice(); event != nil; event = e.grid.Notice() {
		if event.Kind == grid.TimerFired {
			e.onTimer(event)
			continue
		}
		for _, l := range e.listeners {
			e.view.show(None, event.Site, event.VM)
			l.Listen(&e.view, event)
		}
		for i, a := range e.agents {
			e.world.owner = firstAgent + i
			a.Notice(&e.world, event)
		}
		e.note(event)
	}
}

// passTime moves the clock to the next event, or ends the episode.
func (e *Env) passTime() error {
	g, a, to := e.grid, e.grid.Account(), e.episode.To
	next, live := g.Next()
	waiting, running := a.Level(grid.JobsWaiting), a.Level(grid.JobsRunning)
	switch {
	case g.Coming() == 0 && waiting == 0 && (e.episode.UntilPlaced || running == 0 && to == workload.Forever):
		e.finish(Result{Terminated: true})
	case to == workload.Forever && !live:
		for vm := range e.jobs {
			if vm.State() != grid.Busy || g.RunTime(vm) != workload.Forever {
				e.chargeUnserved(vm)
			}
		}
		e.finish(Result{Terminated: true})
	case g.Err() != nil:
		return g.Err()
	case next > to || next == to && g.Coming() == 0:
		e.runTo(to)
		for g.TickEnd() {
			e.spread()
		}
		for vm := range e.jobs {
			e.chargeBehind(vm)
		}
		e.finish(Result{Truncated: true})
	case to == workload.Forever && g.Coming() == 0 && g.Futile() != nil:
		return g.Futile()
	case next > units.MaxTime:
		return fmt.Errorf("the run goes past the limit on simulated time, %v", units.Duration(units.MaxTime))
	default:
		e.runTo(next)
	}
	return nil
}

func (e *Env) finish(how Result) {
	e.chargeShortening()
	e.ended = how
	e.decision.show(None, 0, nil)
	if e.journal.log != nil {
		e.logEnd()
	}
}

// jobs yields the jobs that are waiting or running.
func (e *Env) jobs(yield func(*VM) bool) {
	for vm := range e.grid.VMs() {
		if _, isPart := vm.Parent(); !isPart && vm.State() != grid.Idle && !yield(vm) {
			return
		}
	}
}
