package grid

import "errors"

// ErrNoFit is the error for placing a VM where it does not fit.
var ErrNoFit = errors.New("the VM does not fit there")

// Place puts a queued VM on a candidate of its pool, after the moves that make room for it. It
// changes nothing if it returns an error.
func (g *Grid) Place(vm *VM, candidate int, moves []Move) error {
	p := g.Pool(vm.Site())
	if len(moves) > 0 {
		return g.carryOut(p, moves, vm, candidate)
	}
	if !p.Fits(vm, candidate) {
		return ErrNoFit
	}
	if idle := p.idleAt(vm, candidate); idle != nil {
		at := idle.seat
		g.removeIdle(idle)
		g.admit(vm, at)
		g.boot(vm, false)
		return nil
	}
	g.admit(vm, p.seat(candidate, vm.reserved))
	g.boot(vm, true)
	return nil
}

// admit takes a VM from its queue to its seat. The caller refreshes the host.
func (g *Grid) admit(vm *VM, at seat) {
	g.leaveQueue(vm)
	g.setState(vm, Booting, g.hosts[at.host].kind.site)
	g.joinHost(vm, at, vm.reserved)
	g.notifyVM(Placed, vm)
}

// boot starts an admitted VM as soon as its host, its image and its data are ready.
func (g *Grid) boot(vm *VM, cold bool) {
	h := &g.hosts[vm.seat.host]
	ready := g.readyAt(h)
	if cold {
		ready += g.config.VMs.Boot
	}
	if vm.job.Detail != nil {
		ready = max(ready, g.clock.now+g.StageTime(vm, vm.Site(), g.shareOf(vm)))
	}
	if ready == g.clock.now && vm.parent == none {
		g.start(vm)
		return
	}
	g.refresh(h)
	g.clock.schedule(ready, vmBooted, int64(vm.Ref()))
}

// joinHost makes a VM resident, and wakes the host. The caller refreshes the host.
func (g *Grid) joinHost(vm *VM, at seat, size Resources) {
	h := &g.hosts[at.host]
	vm.seat, vm.reserved, vm.resident = at, size, true
	vm.prev, vm.next = none, h.first
	if h.first != none {
		g.VM(h.first).prev = vm.id
	}
	h.first = vm.id
	h.residents++
	if !h.used && vm.state != Idle {
		h.used = true
		g.scale.Include(h.kind.scale)
	}
	if vm.state == Busy {
		g.Pool(h.Site()).movable++
	}
	g.reserve(at, Resources{}, size)
	g.carry(h, vm, +1)
	g.wake(h)
}

// leaveHost ends a VM's stay, and any move that it is in. The caller refreshes the host.
func (g *Grid) leaveHost(vm *VM) *Host {
	h := &g.hosts[vm.seat.host]
	if vm.prev != none {
		g.VM(vm.prev).next = vm.next
	} else {
		h.first = vm.next
	}
	if vm.next != none {
		g.VM(vm.next).prev = vm.prev
	}
	h.residents--
	if vm.resident = false; vm.state == Busy {
		g.Pool(h.Site()).movable--
	}
	g.reserve(vm.seat, vm.reserved, Resources{})
	g.carry(h, vm, -1)
	if vm.moving {
		g.closeMove(vm, true)
	}
	return h
}

// carry adds a VM's CPU to its host's load, or with sign -1 takes it off.
func (g *Grid) carry(h *Host, vm *VM, sign int64) {
	var used int64
	if vm.state == Busy {
		used = vm.used
	}
	h.demanded += sign * used
	if vm.state == Busy && vm.pauses == 0 {
		work, utility := g.yield(vm)
		h.work += float64(sign) * work
		h.utility += float64(sign) * utility
	}
	if h.demanded == 0 && h.residents == 0 {
		h.work, h.utility = 0, 0 // whatever rounding has left
	}
	if share := g.config.VMs.Overhead; share > 0 {
		// Overhead fills unused reservation only, so that it never overloads a host.
		demand := vm.job.Demand.CPU
		used = max(used, min(used+int64(float64(demand)*share+0.5), demand))
	}
	h.load += sign * used
}
