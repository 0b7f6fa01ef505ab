package grid

import (
	"cmp"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Place puts a queued VM on a candidate of its pool, in place of an idle VM if there is one of its size. It
// reports whether the VM fits there, and changes nothing if not. It takes the given GPUs, unless the set is empty or
// it replaces an idle VM.
func (g *Grid) Place(vm *VM, candidate int, on gpu.Set) bool {
	p := g.Pool(vm.Site())
	if !p.Fits(vm, candidate) {
		return false
	}
	if idle := p.idleAt(vm, candidate); idle != nil {
		g.removeIdle(idle)
		g.setState(idle, workload.Gone, idle.Site())
		g.Assign(vm, idle.seat)
		g.boot(vm, false)
		return true
	}
	at := p.seat(candidate, vm.reserved)
	if on != 0 && (vm.reserved.GPU == 0 || !g.gpus[at.Host].Fits(vm.reserved.GPU, on)) {
		return false
	}
	at.GPUs = on
	g.Assign(vm, at)
	g.boot(vm, true)
	return true
}

// Seat returns where a VM of this size would sit at a candidate of a site's pool, or numa.Nowhere.
func (g *Grid) Seat(site, candidate int, size Resources) numa.Seat {
	return g.Pool(site).seat(candidate, size)
}

// Assign takes a queued VM, or a new part, to a seat, whether or not there is room. It waits there for Boot.
func (g *Grid) Assign(vm *VM, at numa.Seat) {
	if vm.state == workload.Queued {
		g.leaveQueue(vm)
	}
	g.setState(vm, workload.Booting, g.Hosts[at.Host].Site())
	g.joinHost(vm, at, vm.reserved)
	g.notifyVM(Placed, vm)
}

// Boot starts an assigned VM as soon as its host, its image and its data are ready.
func (g *Grid) Boot(vm *VM) { g.boot(vm, true) }

func (g *Grid) boot(vm *VM, cold bool) {
	ready := g.Clock.Now
	if h := &g.Hosts[vm.seat.Host]; h.state != power.On {
		ready = g.SetPower(h, power.On)
	}
	if cold {
		ready += g.Setup.VMs.Boot
	}
	if vm.hooked {
		ready = max(ready, g.Clock.Now+g.hooks.Delay(vm))
	}
	if ready == g.Clock.Now && vm.parent == none {
		g.ready(vm)
	} else {
		g.Clock.Schedule(ready, vmBooted, int64(vm.Ref()))
	}
}

func (g *Grid) ready(vm *VM) {
	if vm.hooked {
		g.hooks.Ready(vm)
	} else {
		g.Start(vm)
	}
}

// Claim marks a VM as moving, or with held false ends that. While it is, a running VM holds room at the seat
// that it is bound for.
func (g *Grid) Claim(vm *VM, to numa.Seat, size Resources, held bool) {
	g.claim(vm, to, size, held)
	if !held && vm.state == workload.Busy {
		g.mark(&g.Hosts[to.Host], freed)
	}
}

func (g *Grid) claim(vm *VM, to numa.Seat, size Resources, held bool) {
	vm.moving, vm.hooked = held, true
	if vm.state != workload.Busy {
		return
	}
	h, p := &g.Hosts[to.Host], g.Pool(vm.Site())
	g.mark(&g.Hosts[vm.seat.Host], changed) // for those who watch it
	if held {
		g.reserve(to, Resources{}, size)
		h.inbound, p.movable = h.inbound+1, p.movable-1
		g.SetPower(h, power.On)
	} else {
		g.reserve(to, size, Resources{})
		h.inbound, p.movable = h.inbound-1, p.movable+1
	}
}

// Relocate puts a running VM at another seat, whether or not there is room, and uses up its Claim if it has one.
func (g *Grid) Relocate(vm *VM, to numa.Seat, size Resources) {
	if vm.moving {
		g.claim(vm, to, size, false)
	}
	done, slowed, left := g.Progress(vm), g.slowed(vm), vm.end-g.timeOf(vm)
	from, h := g.leaveHost(vm), &g.Hosts[to.Host]
	g.mark(from, freed)
	g.setState(vm, workload.Busy, h.Site())
	g.joinHost(vm, to, size)
	if vm.Work() > 0 && h.group.MIPS != from.group.MIPS {
		vm.done = done
		g.run(vm)
	} else if vm.end != workload.Forever && (slowed || g.slowed(vm)) {
		g.endIn(vm, left)
	}
	vm.hooked = true
	g.notifyVM(Migrated, vm)
	g.grant(vm) // it may have been resized on the way
}

// joinHost makes a VM resident, and wakes the host. It chooses the GPUs, unless the seat has them.
func (g *Grid) joinHost(vm *VM, at numa.Seat, size Resources) {
	h := &g.Hosts[at.Host]
	if size.GPU > 0 {
		at.GPUs = cmp.Or(at.GPUs, g.gpus[h.id].Choose(size.GPU))
		g.takeGPUs(h, size.GPU, at.GPUs)
	}
	vm.seat, vm.reserved, vm.resident = at, size, true
	vm.prev, vm.next = none, h.first
	if h.first != none {
		g.VM(h.first).prev = vm.id
	}
	h.first = vm.id
	h.residents++
	if vm.mobile() {
		g.Pool(h.Site()).movable++
	}
	if first := int(h.group.first); !g.Used.Has(first) && vm.state != workload.Idle {
		g.Used.Add(first)
		g.worstCycle = g.WorstCycle(h)
		g.Ledger.Use(h.Site(), h.Peak(), h.group.capacity.CPU)
	}
	g.reserve(at, Resources{}, size)
	g.carry(vm, +1)
	if !h.on {
		g.SetPower(h, power.On)
	}
}

// leaveHost ends a VM's stay, and any move that it is in.
func (g *Grid) leaveHost(vm *VM) *Host {
	h := &g.Hosts[vm.seat.Host]
	if vm.prev != none {
		g.VM(vm.prev).next = vm.next
	} else {
		h.first = vm.next
	}
	if vm.next != none {
		g.VM(vm.next).prev = vm.prev
	}
	h.residents--
	vm.resident = false
	if vm.mobile() {
		g.Pool(h.Site()).movable--
	} else if vm.reserved.GPU > 0 {
		g.takeGPUs(h, -vm.reserved.GPU, vm.seat.GPUs)
	}
	g.carry(vm, -1)
	if h.residents == 0 {
		h.work, h.utility = 0, 0 // whatever rounding has left
	}
	if vm.moving {
		g.hooks.Leaving(vm)
	}
	g.reserve(vm.seat, vm.reserved, Resources{})
	return h
}

// carry adds what a resident uses and does to its host, or with sign -1 takes it off.
func (g *Grid) carry(vm *VM, sign int64) {
	if vm.state == workload.Busy || g.Setup.VMs.Overhead > 0 {
		g.addLoad(vm, sign)
	}
}

func (g *Grid) addLoad(vm *VM, sign int64) {
	h := &g.Hosts[vm.seat.Host]
	used, load := g.loadOf(vm)
	h.demanded, h.load = h.demanded+sign*used, h.load+sign*load
	g.mark(h, changed)
	if vm.state != workload.Busy {
		return
	}
	job := vm.job()
	work, utility, memory := float64(used), float64(job.Utility), job.Demand.Memory
	if job.Detail != nil {
		work, utility = g.output(vm)
		memory = vm.Demand().Memory
	}
	if h.keepsTime(vm) {
		h.series += sign * used
	}
	if job.Demand.GPU > 0 {
		g.gpus[h.id].running += sign * job.Demand.GPU
	}
	h.busy, h.memory = h.busy+int32(sign), h.memory+sign*memory
	if vm.pauses == 0 {
		h.work, h.utility = h.work+float64(sign)*work, h.utility+float64(sign)*utility
	}
}

// loadOf returns the CPU that a resident's job uses, and that with the VM's overhead.
func (g *Grid) loadOf(vm *VM) (used, load int64) {
	if vm.state == workload.Busy {
		used = vm.used
	}
	if share := g.Setup.VMs.Overhead; share > 0 {
		// Overhead fills unused reservation only, so that it never overloads a host.
		demand := vm.job().Demand.CPU
		return used, max(used, min(used+int64(float64(demand)*share+0.5), demand))
	}
	return used, used
}
