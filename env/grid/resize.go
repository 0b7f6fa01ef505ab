package grid

import "github.com/joulegym/joulegym/env/workload"

// want returns the reservation that a VM should have. A resident has less while its host lacks the
// room for a resize; it moves at this size.
func (g *Grid) want(vm *VM) Resources {
	job, want := vm.job(), vm.demandAt(vm.sizedAt)
	if vm.sizedAt > 0 {
		want.GPU = job.Demand.GPU
		want = g.Pool(vm.Site()).trim(vm, job.Demand, want)
	}
	if g.Setup.VMs.Headroom > 0 {
		want = g.Padded(vm, want)
	}
	if g.Setup.Overcommit.ByUse {
		want.CPU = vm.used
		if !vm.resident && vm.started != workload.Forever { // it is to start again
			want = g.Pool(vm.Site()).trim(vm, Resources{Memory: want.Memory, Network: want.Network, GPU: want.GPU}, want)
		}
	}
	return want
}

// Padded returns what a VM, or a part of it, reserves for a demand: that, and headroom in all but GPU.
func (g *Grid) Padded(vm *VM, demand Resources) Resources {
	want := demand.Scale(1 + g.Setup.VMs.Headroom)
	want.GPU = demand.GPU
	for i := 0; want != demand && i < len(g.pools); i++ { // it may yet be routed to any
		want = g.pools[i].trim(vm, demand, want)
	}
	return want
}

// trim keeps a size that the pool could hold from growing past all its hosts, since a VM of that size
// could neither move nor start again.
func (p *Pool) trim(vm *VM, size, grown Resources) Resources {
	if p.Holds(vm, grown) {
		return grown
	}
	most := grown
	for _, k := range p.groups {
		if held := grown.Min(k.limit); k.limit.Covers(size) && k.suits(vm) && (most == grown || held.Covers(most)) {
			most = held
		}
	}
	return most
}

func (g *Grid) awaitUsage(vm *VM) {
	if usage := vm.job().Detail.Usage; int(vm.usages) < len(usage) {
		g.Clock.ScheduleSample(vm.started+usage[vm.usages].After, vmUsageDue, int64(vm.Ref()))
	}
}

func (g *Grid) awaitResize(vm *VM) {
	if resizes := vm.job().Detail.Resizes; int(vm.resizes) < len(resizes) {
		g.Clock.Schedule(vm.started+resizes[vm.resizes].After, vmResizeDue, int64(vm.Ref()))
	}
}

func (g *Grid) nextUsage(vm *VM) {
	vm.usages++
	had := vm.reserved.CPU
	g.Use(vm, vm.job().Detail.Usage[vm.usages-1].CPU)
	if vm.reserved.CPU > had && g.Room.Most(vm.seat, nil).CPU < 0 {
		g.notifyVM(Resized, vm) // its reservation follows its use, and has outgrown its host
	}
	g.awaitUsage(vm)
}

func (g *Grid) nextResize(vm *VM) {
	g.carry(vm, -1)
	vm.resizes++
	g.carry(vm, +1)
	demand, sized, headroom := vm.Demand(), vm.demandAt(vm.sizedAt), g.Setup.VMs.Headroom
	if !sized.Scale(1+headroom).Covers(demand) || !demand.Covers(sized.Scale(1-headroom)) {
		vm.sizedAt = vm.resizes
		g.notifyVM(Resized, vm)
	}
	used := demand.CPU
	if len(vm.job().Detail.Usage) > 0 {
		used = vm.used
	}
	g.Use(vm, used)
	g.awaitResize(vm)
}

// Use changes the CPU that a resident uses. If it is busy, its reservation is fitted to what it then wants.
func (g *Grid) Use(vm *VM, cpu int64) {
	if vm.state != workload.Busy {
		vm.used = cpu
		return
	}
	g.carry(vm, -1)
	vm.used = cpu
	g.carry(vm, +1)
	if vm.moving {
		g.hooks.Changed(vm, workload.Busy)
	}
	g.grant(vm)
}

// grant gives a resident what it wants, as far as its seat has room. Where reservations follow use
// they may pass the limit, since a host cannot refuse its VMs' use.
func (g *Grid) grant(vm *VM) {
	want, h := g.want(vm), &g.Hosts[vm.seat.Host]
	if want == vm.reserved {
		return
	}
	granted := want.Min(vm.reserved.Plus(g.Room.Most(vm.seat, nil).Max(Resources{})))
	if g.Setup.Overcommit.ByUse {
		granted.CPU = want.CPU
	}
	g.reserve(vm.seat, vm.reserved, granted)
	if !granted.Covers(vm.reserved) {
		g.mark(h, freed)
	}
	vm.reserved, h.wanting = granted, h.wanting || granted != want
}

func (g *Grid) regrow(h *Host) {
	h.wanting = false
	for vm := range g.Pool(h.Site()).Residents(h) {
		if vm.state == workload.Busy {
			g.grant(vm)
		}
	}
}
