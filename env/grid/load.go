package grid

import (
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

// Want returns the reservation that a VM should have. A resident has less while its host lacks the
// room for a resize; it moves at this size.
func (g *Grid) Want(vm *VM) Resources {
	want := vm.demandAt(vm.sizedAt)
	if headroom := g.config.VMs.Headroom; headroom > 0 {
		want = g.withHeadroom(vm.job, want, headroom)
	}
	if g.config.Overcommit.ByUse {
		want.CPU = vm.used
	}
	return want
}

// withHeadroom never grows a demand so far that a pool which could hold it no longer can.
func (g *Grid) withHeadroom(job *workload.Job, demand Resources, headroom float64) Resources {
	grown := demand.Scale(1 + headroom)
	for i := range g.pools {
		if p := &g.pools[i]; !p.holds(job, grown) {
			if k := slices.IndexFunc(p.kinds, func(k *kind) bool { return k.limit.Covers(demand) && k.suits(job) }); k >= 0 {
				grown = grown.Min(p.kinds[k].limit)
			}
		}
	}
	return grown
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
	g.use(vm, vm.job.Detail.Usage[vm.usages-1].CPU)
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
