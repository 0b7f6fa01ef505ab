package grid

import (
	"time"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
)

// setState is the only way that a VM's state or site changes, which keeps the books in balance.
func (g *Grid) setState(vm *VM, state workload.State, site int) {
	if vm.parent == none && (site != vm.Site() || !state.Waiting() || !vm.state.Waiting()) {
		if vm.state != workload.Gone {
			g.count(vm, vm.state, vm.Site(), -1)
		}
		if state != workload.Gone {
			g.count(vm, state, site, +1)
		}
	}
	vm.state, vm.site = state, int16(site)
	if state == workload.Gone {
		vm.epoch++
		g.vms.Retire(int32(vm.id)) // events about it may be unread
	}
}

func (g *Grid) count(vm *VM, state workload.State, site int, sign float64) {
	switch l := &g.Ledger; {
	case state.Waiting():
		l.Shift(site, ledger.JobsWaiting, sign)
		vm.waited -= time.Duration(sign) * g.Clock.Now
		if vm.Arrival() < l.Since {
			l.Shift(site, ledger.JobsInherited, sign)
		}
		if vm.job().Details().Slack > 0 {
			l.Shift(site, ledger.JobsDeferrable, sign)
		}
	case state.Running():
		l.Shift(site, ledger.JobsRunning, sign)
	}
}

// Submit returns a pending VM for a job that arrives at a site or, if whole is not nil, for a part of one.
func (g *Grid) Submit(job *workload.Job, site int, whole *VM) *VM {
	vm := g.addVM(job, site)
	vm.used = job.Demand.CPU
	if d := job.Detail; d != nil {
		vm.hooked = len(d.Inputs) > 0 || d.Output > 0
		if len(d.Usage) > 0 && d.Usage[0].After == 0 {
			vm.used, vm.usages = d.Usage[0].CPU, 1
		}
	}
	vm.reserved = g.want(vm)
	if whole != nil {
		vm.parent, vm.state, vm.hooked = whole.id, workload.Pending, true
		return vm
	}
	g.Ledger.Add(site, ledger.JobsArrived, 1)
	g.setState(vm, workload.Pending, site)
	g.notifyVM(Arrived, vm)
	return vm
}

// Enqueue takes a VM from wherever it is to the back or the front of a site's queue. It keeps its work.
func (g *Grid) Enqueue(vm *VM, site int, front bool) {
	from := vm.state
	if from != workload.Pending {
		g.lift(vm)
	}
	g.Pool(site).push(vm, front)
	g.setState(vm, workload.Queued, site)
	if g.Batch && !g.Pool(site).Holds(vm, vm.reserved) {
		if pieces, largest, used := g.hooks.Cut(vm, site); pieces > 1 {
			vm.pieces, vm.reserved, vm.used = int32(pieces), largest, used
		}
	}
	queued := &g.Sites[site].Queued
	*queued = queued.Plus(vm.Wants())
	g.notifyVM(Enqueued, vm)
	if vm.hooked {
		g.hooks.Changed(vm, from)
	}
}

// leaveQueue takes a VM out of its queue. A wide job is whole again.
func (g *Grid) leaveQueue(vm *VM) {
	g.Pool(vm.Site()).remove(vm)
	g.Sites[vm.site].Queued = g.Sites[vm.site].Queued.Minus(vm.Wants())
	if vm.Wide() {
		vm.pieces, vm.used = 0, vm.job().Demand.CPU
		vm.reserved = g.want(vm)
	}
}

// Hold takes a VM from wherever it is into a state in which it has neither a host nor a place in a queue. It
// keeps its work. Gone stops an idle VM.
func (g *Grid) Hold(vm *VM, state workload.State, site int) {
	from := vm.state
	g.lift(vm)
	g.setState(vm, state, site)
	if from != workload.Idle {
		vm.hooked = true
		g.hooks.Changed(vm, from)
	}
}

// lift takes a VM out of its queue or off its host.
func (g *Grid) lift(vm *VM) {
	switch {
	case vm.state == workload.Queued:
		g.leaveQueue(vm)
		if g.Heard.Has(Withdrawn) {
			g.addNotice(Withdrawn, vm.Site(), nil, none)
		}
	case vm.state == workload.Idle:
		g.mark(g.removeIdle(vm), freed)
	case vm.resident:
		vm.done = g.Progress(vm)
		if vm.state == workload.Busy {
			vm.end = g.Clock.Now
		}
		g.mark(g.leaveHost(vm), freed)
		vm.epoch++
		vm.reserved = g.want(vm)
	}
}

// Start runs a VM that is ready, for the first time or after it lost its host. For a job of several parts, it
// counts the job as running.
func (g *Grid) Start(vm *VM) {
	if vm.started == workload.Forever {
		vm.started = g.Clock.Now
		if vm.started > vm.LatestStart() {
			g.Ledger.Tally(vm.Site(), vm.Arrival(), ledger.DeadlinesMissed, 1)
		}
	}
	g.notifyVM(Started, vm)
	if !vm.resident {
		g.setState(vm, workload.Busy, vm.Site())
		return
	}
	g.carry(vm, -1)
	g.setState(vm, workload.Busy, vm.Site())
	g.carry(vm, +1)
	if vm.mobile() {
		g.Pool(vm.Site()).movable++
	}
	g.run(vm)
	if vm.job().Detail != nil {
		g.awaitUsage(vm)
		g.awaitResize(vm)
	}
	if vm.hooked {
		g.hooks.Changed(vm, workload.Booting)
	}
}

// end takes a VM whose job has run its course off its host, or keeps it there idle.
func (g *Grid) end(vm *VM) {
	vm.done = 1
	keep := g.Setup.VMs.Reuse && !vm.moving // the room of one that was leaving may be promised
	g.mark(g.leaveHost(vm), freed)
	if keep {
		g.addIdle(vm.job(), vm.seat, vm.reserved)
	}
	g.notifyVM(Ended, vm)
	g.Refresh()
	if vm.hooked || vm.parent != none {
		vm.epoch++
		g.hooks.Ended(vm)
	} else {
		g.Finish(vm, ledger.JobsCompleted)
	}
}

// Finish removes a VM with an outcome: JobsCompleted, or a reason to reject its job, which forfeits its work.
func (g *Grid) Finish(vm *VM, outcome ledger.Count) {
	site, kind := vm.Site(), Completed
	if outcome != ledger.JobsCompleted {
		kind = Rejected
		g.forfeit(vm, g.Progress(vm))
		g.lift(vm)
	}
	g.setState(vm, workload.Gone, site)
	if kind == Completed || vm.parent == none {
		g.notifyVM(kind, vm)
	}
	if vm.parent == none {
		g.Ledger.Close(site, outcome, g.Stay(vm))
	}
	if vm.parent == none && kind == Completed {
		g.Sites[site].Completed++
	}
}

// Stay returns a job's time in the grid so far. Its run time is its duration or, if its host decides that, what it has taken.
func (g *Grid) Stay(vm *VM) ledger.Stay {
	s := ledger.Stay{Arrival: vm.Arrival(), Turnaround: g.Clock.Now - vm.Arrival(), Waited: vm.Waited(g.Clock.Now), RunTime: vm.job().Duration}
	if vm.IsApp() || vm.Work() > 0 {
		s.RunTime = s.Turnaround - s.Waited
	}
	return s
}
