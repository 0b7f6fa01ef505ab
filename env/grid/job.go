package grid

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// setState is the only way that a VM's state or site changes, which keeps the books in balance.
func (g *Grid) setState(vm *VM, state VMState, site int32) {
	if vm.parent == none && (site != vm.site || !state.Waiting() || !vm.state.Waiting()) {
		g.count(vm, vm.state, vm.site, -1)
		g.count(vm, state, site, +1)
	}
	vm.state, vm.site = state, site
	if state == Gone {
		g.vms.retire(vm)
	} else if vm.parent != none && (state == Queued || state == Crashed) {
		g.doubt(vm)
	}
}

func (g *Grid) count(vm *VM, state VMState, site int32, sign float64) {
	switch {
	case state.Waiting():
		g.shift(site, JobsWaiting, sign)
		vm.waited -= time.Duration(sign) * g.clock.now
		if vm.inherited {
			g.shift(site, JobsInherited, sign)
		}
		if vm.detail().Slack > 0 {
			g.shift(site, JobsDeferrable, sign)
		}
	case state.Running():
		g.shift(site, JobsRunning, sign)
	}
}

// newVM returns a VM in no state yet, sized for the start of its job.
func (g *Grid) newVM(job *workload.Job, site int32) *VM {
	vm := g.vms.add(job, site)
	vm.used = job.Demand.CPU
	if usage := vm.detail().Usage; len(usage) > 0 && usage[0].After == 0 {
		vm.used, vm.usages = usage[0].CPU, 1
	}
	vm.reserved = g.Want(vm)
	return vm
}

func (g *Grid) arrive(job *workload.Job) {
	site := int32(0)
	if len(g.sites) > 1 {
		site = job.Origin % int32(len(g.sites))
	}
	vm := g.newVM(job, site)
	g.Add(int(site), JobsArrived, 1)
	g.setState(vm, Pending, site)
	if expiry := vm.Expiry(); expiry != workload.Forever {
		g.clock.schedule(expiry, vmExpires, int64(vm.Ref()))
	}
	g.notifyVM(Arrived, vm)
}

// Enqueue puts a pending VM into its site's queue, which CanRun must allow. An application, or a
// batch job that is wider than a host, is queued as its components.
func (g *Grid) Enqueue(vm *VM) {
	if vm.App() != nil || g.batch && !g.Pool(vm.Site()).holds(vm.job, vm.reserved) {
		g.divideAt(vm)
		return
	}
	g.Pool(vm.Site()).push(vm)
	g.joinedQueue(vm, vm.site)
}

// requeue puts a VM that has lost its host at the front of a site's queue.
func (g *Grid) requeue(vm *VM, site int32) {
	vm.reserved = g.Want(vm)
	g.Pool(int(site)).pushFront(vm)
	g.joinedQueue(vm, site)
}

func (g *Grid) joinedQueue(vm *VM, site int32) {
	g.setState(vm, Queued, site)
	g.sites[site].queued = g.sites[site].queued.Plus(vm.reserved)
	g.notifyVM(Enqueued, vm)
}

func (g *Grid) leaveQueue(vm *VM) {
	if vm.state == Queued {
		g.Pool(vm.Site()).remove(vm)
		g.sites[vm.site].queued = g.sites[vm.site].queued.Minus(vm.reserved)
	}
}

// withdraw takes a VM out of its queue, if it is in one, without placing it. Those behind it may then start.
func (g *Grid) withdraw(vm *VM) {
	if vm.state == Queued {
		g.leaveQueue(vm)
		g.notify(Event{Kind: Freed, Site: vm.Site()})
	}
}

func (g *Grid) expire(vm *VM) {
	if vm.state.Waiting() && vm.state != Booting && vm.started == workload.Forever {
		g.Reject(vm, JobsExpired)
	}
}

// Reject turns away a waiting VM's job, all of it if the VM is a component, for one of the reasons
// JobsUnfit, JobsRefused and JobsExpired.
func (g *Grid) Reject(vm *VM, reason Count) {
	if vm.parent != none {
		vm = g.VM(vm.parent)
	}
	g.tally(vm, reason, 1)
	g.forfeit(vm, g.Progress(vm))
	for part := range g.Parts(vm) {
		g.forfeit(part, g.Progress(part))
		g.drop(part)
	}
	delete(g.apps, vm.id)
	vm.rejection = reason
	g.drop(vm)
	g.notifyVM(Rejected, vm)
}

// drop removes a VM from wherever it is.
func (g *Grid) drop(vm *VM) {
	g.withdraw(vm)
	if vm.resident {
		g.vacated(g.leaveHost(vm))
	}
	g.setState(vm, Gone, vm.site)
}

// booted follows the wait between placing a VM and running it.
func (g *Grid) booted(vm *VM) {
	if vm.parent == none {
		g.start(vm)
	} else {
		g.partReady(vm)
	}
}

// start runs a placed VM, for the first time or after a crash.
func (g *Grid) start(vm *VM) {
	h := &g.hosts[vm.seat.host]
	g.carry(h, vm, -1)
	g.markStarted(vm)
	g.Pool(h.Site()).movable++
	g.carry(h, vm, +1)
	g.refresh(h)
	g.run(vm)
	if vm.job.Detail != nil {
		g.awaitUsage(vm)
		g.awaitResize(vm)
	}
}

func (g *Grid) markStarted(vm *VM) {
	if vm.started != workload.Forever {
		g.ranAgain(vm)
	} else if vm.started = g.clock.now; vm.started > vm.LatestStart() {
		g.Miss(vm)
	}
	g.setState(vm, Busy, vm.site)
	g.notifyVM(Started, vm)
}

// run sets the end of a busy VM from the work that it has left.
func (g *Grid) run(vm *VM) {
	left := g.RunTime(vm)
	if left == workload.Forever || vm.pauses > 0 {
		vm.end = workload.Forever
		return
	}
	if vm.done > 0 {
		left = time.Duration(math.Round(float64(left) * (1 - vm.done)))
	}
	vm.end = g.clock.now + left
	g.clock.schedule(vm.end, vmEnds, int64(vm.Ref()))
}

// RunTime returns how long all of a VM's work takes on its host. It is the future: no policy may
// see it unless the scenario says so.
func (g *Grid) RunTime(vm *VM) time.Duration {
	if vm.parent != none {
		return g.span(vm, g.computeTime(vm))
	}
	return g.computeTime(vm)
}

func (g *Grid) computeTime(vm *VM) time.Duration {
	if vm.Work() == 0 {
		return vm.job.Duration
	}
	mips := g.Pool(vm.Site()).slowest
	if vm.seat.host != none {
		mips = g.hosts[vm.seat.host].kind.MIPS
	}
	return g.ComputeTime(vm.Work(), vm.job.Demand.CPU, mips)
}

// ComputeTime returns how long work, in million instructions, takes with this much CPU on cores of
// this speed.
func (g *Grid) ComputeTime(work float64, cpu, mips int64) time.Duration {
	if g.inMIPS {
		return units.Seconds(work / float64(cpu))
	}
	return units.Seconds(work / (float64(cpu) / workload.Core * float64(mips)))
}

// end takes a VM whose job has run its course off its host, or keeps it there idle.
func (g *Grid) end(vm *VM) {
	vm.done = 1
	keep := g.config.VMs.Reuse && !vm.moving // the room of one that was leaving may be promised
	h := g.leaveHost(vm)
	if keep {
		g.addIdle(vm.job, vm.seat, vm.reserved)
	}
	g.notifyVM(Ended, vm)
	g.vacated(h)
	if delay := g.ReturnTime(vm, vm.Site(), 1); delay > 0 {
		g.setState(vm, Returning, vm.site)
		vm.epoch++
		g.clock.schedule(g.clock.now+delay, vmReturned, int64(vm.Ref()))
		return
	}
	g.complete(vm)
}

func (g *Grid) complete(vm *VM) {
	g.setState(vm, Gone, vm.site)
	g.notifyVM(Completed, vm)
	if vm.parent != none {
		g.partDone(vm)
		return
	}
	g.sites[vm.site].completed++
	g.tally(vm, JobsCompleted, 1)
	g.tally(vm, TurnaroundS, power.Seconds(g.clock.now-vm.job.Arrival))
}

// Miss counts a job's deadline as missed.
func (g *Grid) Miss(vm *VM) {
	if vm.late = vm.parent == none && vm.LatestStart() != workload.Forever; vm.late {
		g.tally(vm, DeadlinesMissed, 1)
	}
}
