package grid

import "github.com/joulegym/joulegym/env/workload"

// Want returns the reservation that a VM should have. A resident has less while its host lacks the
// room for a resize; it moves at this size.
func (g *Grid) Want(vm *VM) Resources {
	want := vm.demandAt(vm.sizedAt)
	if vm.sizedAt > 0 {
		want = g.Pool(vm.Site()).trim(vm.job, vm.job.Demand, want)
	}
	if headroom := g.config.VMs.Headroom; headroom > 0 {
		demand := want
		want = want.Scale(1 + headroom)
		for i := range g.pools { // it may yet be routed to any
			want = g.pools[i].trim(vm.job, demand, want)
		}
	}
	if g.config.Overcommit.ByUse {
		if want.CPU = vm.used; !vm.resident && vm.started != workload.Forever { // it is to start again
			want = g.Pool(vm.Site()).trim(vm.job, Resources{Memory: want.Memory, Network: want.Network}, want)
		}
	}
	return want
}

// trim keeps a size that the pool could hold from growing past all its hosts, since a VM of that size
// could neither move nor start again.
func (p *Pool) trim(job *workload.Job, size, grown Resources) Resources {
	if p.holds(job, grown) {
		return grown
	}
	most := grown
	for _, k := range p.kinds {
		if held := grown.Min(k.limit); k.limit.Covers(size) && k.suits(job) && (most == grown || held.Covers(most)) {
			most = held
		}
	}
	return most
}

func (g *Grid) awaitUsage(vm *VM) {
	if usage := vm.job.Detail.Usage; int(vm.usages) < len(usage) {
		g.clock.schedule(vm.started+usage[vm.usages].After, vmUsageDue, int64(vm.Ref()))
	}
}

func (g *Grid) awaitResize(vm *VM) {
	if resizes := vm.job.Detail.Resizes; int(vm.resizes) < len(resizes) {
		g.clock.schedule(vm.started+resizes[vm.resizes].After, vmResizeDue, int64(vm.Ref()))
	}
}

func (g *Grid) nextUsage(vm *VM) {
	vm.usages++
	had := vm.reserved.CPU
	g.use(vm, vm.job.Detail.Usage[vm.usages-1].CPU)
	if vm.reserved.CPU > had && g.room(vm.seat).CPU < 0 {
		g.notifyVM(Resized, vm) // its reservation follows its use, and has outgrown its host
	}
	g.awaitUsage(vm)
}

func (g *Grid) nextResize(vm *VM) {
	vm.resizes++
	demand, sized, headroom := vm.Demand(), vm.demandAt(vm.sizedAt), g.config.VMs.Headroom
	if !sized.Scale(1+headroom).Covers(demand) || !demand.Covers(sized.Scale(1-headroom)) {
		vm.sizedAt = vm.resizes
		g.notifyVM(Resized, vm)
	}
	used := demand.CPU
	if len(vm.job.Detail.Usage) > 0 {
		used = vm.used
	}
	g.use(vm, used)
	g.awaitResize(vm)
}

// use changes the CPU that a busy VM uses, and fits its reservation to what it then wants.
func (g *Grid) use(vm *VM, cpu int64) {
	h, had := &g.hosts[vm.seat.host], vm.reserved
	g.carry(h, vm, -1)
	vm.used = cpu
	g.carry(h, vm, +1)
	if vm.moving {
		g.slow(vm)
	}
	g.grant(h, vm)
	if vm.reserved.Covers(had) {
		g.refresh(h)
	} else {
		g.vacated(h)
	}
}

// grant gives a resident what it wants, as far as its seat has room. Where reservations follow use
// they may pass the limit, since a host cannot refuse its VMs' use.
func (g *Grid) grant(h *Host, vm *VM) {
	want := g.Want(vm)
	if want == vm.reserved {
		return
	}
	granted := want.Min(vm.reserved.Plus(g.room(vm.seat).Max(workload.Resources{})))
	if g.config.Overcommit.ByUse {
		granted.CPU = want.CPU
	}
	g.reserve(vm.seat, vm.reserved, granted)
	vm.reserved = granted
	h.wanting = h.wanting || granted != want
}

func (g *Grid) regrow(h *Host) {
	h.wanting = false
	for vm := range g.Residents(h) {
		if vm.state == Busy {
			g.grant(h, vm)
		}
	}
}
