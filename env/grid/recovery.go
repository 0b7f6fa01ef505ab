package grid

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// This file is what a failure does to a VM, and the means that agents have to recover it.

// evict sends a VM that has yet to start back to the queue. The caller refreshes the host.
func (g *Grid) evict(vm *VM) *Host {
	h := g.leaveHost(vm)
	vm.epoch++
	g.partUnready(vm)
	g.requeue(vm, vm.site)
	return h
}

// halt takes a busy VM off its host with its work unfinished. The caller refreshes the host.
func (g *Grid) halt(vm *VM) *Host {
	vm.done = g.Progress(vm)
	h := g.leaveHost(vm)
	vm.end = g.clock.now
	vm.epoch++
	g.setState(vm, Crashed, vm.site)
	if a := g.gangOf(vm); a != nil {
		a.parts[vm.rank].reached = max(a.parts[vm.rank].reached, vm.done)
		g.setLagging(a, vm, true)
	}
	return h
}

// Crash takes a busy VM off its host, where it stays until it is resubmitted. The parts that are
// coupled to it stall until it has regained what it had done.
func (g *Grid) Crash(vm *VM) {
	h := g.halt(vm)
	vm.crashed = true
	g.notifyVM(VMCrashed, vm)
	g.vacated(h)
}

// Claim says that an agent is recovering a crashed VM, so that others leave it alone.
func (g *Grid) Claim(vm *VM) { vm.claimed = true }

// Abandon gives up the claim to a VM, if there is one.
func (g *Grid) Abandon(vm *VM) {
	if vm.claimed {
		vm.claimed = false
		g.notifyVM(Abandoned, vm)
	}
}

// Claimed reports whether an agent is recovering it.
func (v *VM) Claimed() bool { return v.claimed }

// Resubmit queues a crashed VM first at a site that can run it, to go on from a share of its work. It
// does nothing to a VM that has been resubmitted already.
func (g *Grid) Resubmit(vm *VM, site int, kept float64) {
	if vm.state == Crashed {
		vm.claimed = false
		g.RollBack(vm, kept)
		g.requeue(vm, int32(site))
	}
}

// ranAgain follows each start of a VM but its first.
func (g *Grid) ranAgain(vm *VM) {
	if vm.crashed {
		vm.crashed = false
		g.Add(vm.Site(), Recoveries, 1)
		g.Add(vm.Site(), RecoveryDelayS, power.Seconds(g.clock.now-vm.end))
	}
}

// RollBack books what a VM has done beyond a share of its work as lost.
func (g *Grid) RollBack(vm *VM, kept float64) {
	if lost := g.Progress(vm) - kept; lost > 0 && vm.state != Returning && !g.config.Faults.KeepProgress {
		if seconds := lost * g.RunTime(vm).Seconds(); seconds > 1e-6 { // less is the rounding of its end
			g.Add(vm.Site(), LostWorkS, seconds)
		}
		g.forfeit(vm, lost)
		g.Pause(vm)
		vm.done = kept
		g.Resume(vm)
	}
}

// Restart makes a VM begin again, and with it the unfinished parts that are coupled to it.
func (g *Grid) Restart(vm *VM) {
	a := g.gangOf(vm)
	if a == nil {
		g.RollBack(vm, 0)
		return
	}
	for peer := range g.Parts(g.Whole(vm)) {
		a.parts[peer.rank].reached = 0
		g.RollBack(peer, 0)
	}
}

// Transplant stops a busy VM and starts it on another host, at any site, with its work kept. It does
// nothing, and returns false, unless the VM fits there. Moving its state is the caller's to pay for.
func (g *Grid) Transplant(vm *VM, to *Host) bool {
	p := g.Pool(to.Site())
	if !vm.Movable() || !p.Fits(vm, to.Candidate()) {
		return false
	}
	g.vacated(g.halt(vm))
	g.requeue(vm, to.kind.site)
	g.admit(vm, p.seat(to.Candidate(), vm.reserved))
	g.boot(vm, true)
	return true
}

// Redirect takes a queued VM to the queue of another site that can run it: to the front if its job
// has run before.
func (g *Grid) Redirect(vm *VM, site int) {
	g.withdraw(vm)
	g.tally(vm, Forwards, 1)
	vm.hops++
	if g.Whole(vm).started != workload.Forever {
		g.requeue(vm, int32(site))
		return
	}
	g.Pool(site).push(vm)
	g.joinedQueue(vm, int32(site))
}

// Serves reports whether the hosts that are working at a site will ever have room for a VM, beside the
// parts there that are coupled to it and the VMs that never end.
func (g *Grid) Serves(site int, vm *VM) bool {
	p, l := g.Pool(site), load{}
	l.add(vm.job, g.Want(vm), workload.Anywhere)
	if g.Coupled(vm) {
		for peer := range g.Parts(g.Whole(vm)) {
			if peer != vm && peer.state != Crashed && peer.state != Returning && g.Pool(peer.Site()) == p {
				l.add(peer.job, peer.reserved, workload.Anywhere)
			}
		}
	}
	return p.packs(l, p.roomWithout(func(other *VM) bool {
		return other.state == Idle || other.parent != none && other.parent == vm.parent || g.RunTime(other) != workload.Forever
	}))
}

// Progress returns the share of its work that a VM has done.
func (g *Grid) Progress(vm *VM) float64 {
	if vm.state != Busy || !vm.resident || vm.end == workload.Forever {
		return vm.done
	}
	return max(0, 1-float64(vm.end-g.clock.now)/float64(max(g.RunTime(vm), 1)))
}

// Pause keeps a VM from making progress until as many calls to Resume. It holds its room and keeps
// using its CPU meanwhile, as a process does that polls for a message.
func (g *Grid) Pause(vm *VM) {
	if vm.state == Busy {
		vm.done, vm.end = g.Progress(vm), workload.Forever
	}
	g.setPauses(vm, vm.pauses+1)
}

func (g *Grid) setPauses(vm *VM, pauses uint16) {
	if !vm.resident {
		vm.pauses = pauses
		return
	}
	h := &g.hosts[vm.seat.host]
	g.carry(h, vm, -1)
	vm.pauses = pauses
	g.carry(h, vm, +1)
	g.book(h)
}

// Resume undoes one Pause.
func (g *Grid) Resume(vm *VM) {
	if g.setPauses(vm, vm.pauses-1); vm.pauses == 0 && vm.state == Busy {
		g.run(vm)
		g.awaitCatchUp(vm)
	}
}

// setLagging stalls the parts that do not lag for as long as any does.
func (g *Grid) setLagging(a *app, vm *VM, lagging bool) {
	p := &a.parts[vm.rank]
	if p.lagging == lagging {
		return
	}
	before := a.lagging
	if p.lagging = lagging; lagging {
		a.lagging++
	} else {
		a.lagging--
	}
	if before > 0 && a.lagging > 0 {
		g.restall(a, p)
		return
	}
	for i := range a.parts {
		g.restall(a, &a.parts[i])
	}
}

func (g *Grid) restall(a *app, p *part) {
	stalled := a.lagging > 0 && !p.lagging
	if p.vm == none || p.stalled == stalled {
		return
	}
	if p.stalled = stalled; stalled {
		g.Pause(g.VM(p.vm))
	} else {
		g.Resume(g.VM(p.vm))
	}
}

// lag returns how long a part that is running must go on to regain what it had done.
func (g *Grid) lag(vm *VM) (left time.Duration, lags bool) {
	a := g.gangOf(vm)
	if a == nil || !a.parts[vm.rank].lagging || vm.state != Busy || vm.pauses > 0 {
		return 0, false
	}
	return time.Duration(math.Round(max(a.parts[vm.rank].reached-g.Progress(vm), 0) * float64(g.RunTime(vm)))), true
}

func (g *Grid) awaitCatchUp(vm *VM) {
	if left, lags := g.lag(vm); lags {
		g.clock.schedule(g.clock.now+left, vmCatchesUp, int64(vm.Ref()))
	}
}

func (g *Grid) catchUp(vm *VM) {
	if left, lags := g.lag(vm); lags && left == 0 {
		g.setLagging(g.gangOf(vm), vm, false)
	} else {
		g.awaitCatchUp(vm)
	}
}
