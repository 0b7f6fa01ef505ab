package env

import (
	"cmp"
	"errors"
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/queue"
	"github.com/joulegym/joulegym/internal/units"
)

// receive takes in a job that has been submitted at a site, or forwarded to it.
func (e *Env) receive(vm *VM) {
	routes, here := e.needs.Kinds&Route != 0, e.grid.CanRun(vm.Site(), vm)
	switch {
	case here && !(routes && e.needs.RouteOnArrival):
		e.grid.Enqueue(vm)
		if routes {
			e.agenda.leftovers.Push(vm.Ref())
		}
	case here || routes && (e.needs.Spreads && vm.App() != nil || e.runsSomewhere(vm)):
		e.agenda.submitted.Push(vm.Ref())
	default:
		e.grid.Reject(vm, grid.JobsUnfit)
	}
}

// reach takes in a job that has come from another site.
func (e *Env) reach(vm *VM) {
	switch pool := e.grid.Pool(vm.Site()); {
	case !e.needs.RouteOnArrival:
		e.receive(vm)
	case e.needs.Reroutes && vm.Hops() < e.config.Routing.MaxHops && (pool.QueueLen() > 0 || !pool.HasRoom(vm)):
		e.agenda.submitted.Push(vm.Ref())
	default:
		e.grid.Enqueue(vm)
	}
}

func (e *Env) runsSomewhere(vm *VM) bool {
	for site := range e.grid.Sites() {
		if e.grid.CanRun(site, vm) {
			return true
		}
	}
	return false
}

// retry follows the wait that a route decision asked for.
func (e *Env) retry(vm *VM) {
	switch vm.State() {
	case grid.Pending:
		e.agenda.submitted.Push(vm.Ref())
	case grid.Queued:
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
		if vm.State() == grid.Pending || vm.State() == grid.Queued &&
			slices.ContainsFunc(e.grid.Network().Neighbours(vm.Site()), func(to int) bool { return e.mayRoute(vm, to) }) {
			e.decision.show(Route, vm.Site(), vm)
			return true
		}
	}
	return false
}

// mayRoute is the mask of the route decision. A job that its own site cannot run may go to any site
// that can, however far it has come.
func (e *Env) mayRoute(vm *VM, to int) bool {
	g, rules, from := e.grid, &e.config.Routing, vm.Site()
	switch {
	case to == len(g.Sites()):
		return vm.Expiry() != workload.Forever || g.Now() < vm.Arrival()+rules.MaxDefer
	case to == from:
		return g.CanRun(from, vm)
	case g.Now()+g.Network().Path(from, to).Latency >= vm.Expiry() || !g.CanRun(to, vm):
		return false
	}
	return vm.Hops() < rules.MaxHops && (e.needs.RouteOnArrival || g.Network().Linked(from, to)) || !g.CanRun(from, vm)
}

func (e *Env) route(a *Action) error {
	g, o := e.grid, &e.decision
	switch vm := o.vm; {
	case len(a.Sites)+len(a.Shares) > 0 && (vm.State() != grid.Pending || len(a.Sites) > 0 && len(a.Shares) > 0):
		return errors.New("only a job that is routed on arrival takes sites or shares, and not both")
	case len(a.Sites) > 0:
		return g.Spread(vm, a.Sites)
	case len(a.Shares) > 0:
		return g.Split(vm, a.Shares)
	case a.Candidate == Refuse && e.runsSomewhere(vm):
		g.Reject(vm, grid.JobsRefused)
	case a.Candidate == Refuse:
		g.Reject(vm, grid.JobsUnfit)
	case !o.Allowed(a.Candidate) || a.Wait < 0:
		return errMasked
	case a.Candidate == len(g.Sites()):
		g.SetTimer(retryTimer, g.Now()+min(cmp.Or(a.Wait, e.config.Routing.Retry, 1), units.MaxTime), int64(vm.Ref()), false)
	case a.Candidate != vm.Site():
		g.Forward(vm, a.Candidate)
	case vm.State() == grid.Pending:
		g.Enqueue(vm)
	}
	return nil
}
