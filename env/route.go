package env

import (
	"cmp"
	"errors"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/queue"
	"github.com/joulegym/joulegym/internal/units"
)

// route is the Route decision.
type route struct{}

// receive takes in a job that has been submitted at a site, or forwarded to it.
func (e *Env) receive(vm *VM) {
	routes, here := e.needs.Kinds&Route != 0, e.world.Workflow.CanRun(vm.Site(), vm)
	switch {
	case e.episode.Workload.Fill && e.fill(vm) && here:
		e.reject(vm, ledger.JobsExpired)
	case here && !(routes && e.needs.RouteOnArrival):
		e.world.Workflow.Enqueue(vm)
		if routes {
			e.agenda.leftovers.Push(vm.Ref())
		}
	case here || routes && (e.needs.Spreads && vm.IsApp() || e.runsSomewhere(vm)):
		e.agenda.submitted.Push(vm.Ref())
	default:
		e.reject(vm, ledger.JobsUnfit)
	}
}

// reach takes in a job that has come from another site.
func (e *Env) reach(vm *VM) {
	switch pool := e.grid.Pool(vm.Site()); {
	case !e.needs.RouteOnArrival || e.needs.Kinds&Route == 0:
		e.receive(vm)
	case e.needs.Reroutes && e.world.Network.Hops(vm) < e.config.Grid.Routing.MaxHops && (pool.QueueLen() > 0 || !pool.HasRoom(vm)):
		e.agenda.submitted.Push(vm.Ref())
	default:
		e.world.Workflow.Enqueue(vm)
	}
}

func (e *Env) runsSomewhere(vm *VM) bool {
	for site := range e.grid.Sites {
		if e.world.Workflow.CanRun(site, vm) {
			return true
		}
	}
	return false
}

// retry follows the wait that a route decision asked for.
func (e *Env) retry(vm *VM) {
	switch routes := e.needs.Kinds&Route != 0; { // a policy that does not may have taken over since
	case vm.State() == workload.Pending && !routes:
		e.receive(vm)
	case vm.State() == workload.Pending:
		e.agenda.submitted.Push(vm.Ref())
	case vm.State() == workload.Queued && routes:
		e.agenda.queues.add(vm.Site())
		e.agenda.leftovers.Push(vm.Ref())
	}
}

// openRoute asks about the next listed VM that is pending, or queued with somewhere to go.
func (e *Env) openRoute(list *queue.Queue[grid.Ref]) bool {
	for list.Len() > 0 {
		vm := e.grid.Find(list.Pop())
		if vm == nil {
			continue
		}
		if vm.State() == workload.Pending {
			e.decision.show(Route, vm.Site(), vm)
			e.agenda.knownRoute = Refuse
			return true
		}
		for _, to := range e.world.Network.Paths.Neighbours(vm.Site()) {
			if vm.State() == workload.Queued && e.mayRoute(vm, to) {
				e.decision.show(Route, vm.Site(), vm)
				e.agenda.knownRoute = to
				return true
			}
		}
	}
	return false
}

func (route) candidates(o *Observation) int { return len(o.env.grid.Sites) + 1 }

func (route) allowed(o *Observation, c int) bool {
	known := &o.env.agenda.knownRoute
	if c != *known && o.env.mayRoute(o.vm, c) {
		*known = c
	}
	return c == *known
}

// mayRoute is the mask. A job that its own site cannot run may go to any site that can, however far it has come.
func (e *Env) mayRoute(vm *VM, to int) bool {
	w, rules, now, from := &e.world, &e.config.Grid.Routing, e.grid.Clock.Now, vm.Site()
	switch {
	case to == len(e.grid.Sites):
		return vm.Expiry() != workload.Forever || now < vm.Arrival()+rules.MaxDefer
	case to == from:
		return w.Workflow.CanRun(from, vm)
	case now+w.Network.Paths.Path(from, to).Latency >= vm.Expiry() || !w.Workflow.CanRun(to, vm):
		return false
	}
	return w.Network.Hops(vm) < rules.MaxHops && (e.needs.RouteOnArrival || w.Network.Paths.Linked(from, to)) || !w.Workflow.CanRun(from, vm)
}

func (route) apply(e *Env, a *Action) error {
	w, o := &e.world, &e.decision
	switch vm := o.vm; {
	case len(a.Sites)+len(a.Shares) > 0 && (vm.State() != workload.Pending || len(a.Sites) > 0 && len(a.Shares) > 0):
		return errors.New("only a job that is routed on arrival takes sites or shares, and not both")
	case len(a.Sites) > 0:
		return w.Workflow.Spread(vm, a.Sites)
	case len(a.Shares) > 0:
		return w.Workflow.Split(vm, a.Shares)
	case a.Candidate == Refuse && e.runsSomewhere(vm):
		e.reject(vm, ledger.JobsRefused)
	case a.Candidate == Refuse:
		e.reject(vm, ledger.JobsUnfit)
	case !o.Allowed(a.Candidate) || a.Wait < 0:
		return errMasked
	case a.Candidate == len(e.grid.Sites):
		e.grid.Clock.Schedule(o.Now()+min(cmp.Or(a.Wait, e.config.Grid.Routing.Retry, 1), units.MaxTime), retryDue, int64(vm.Ref()))
	case a.Candidate != vm.Site():
		w.Network.Forward(vm, a.Candidate)
	case vm.State() == workload.Pending:
		w.Workflow.Enqueue(vm)
	}
	return nil
}
