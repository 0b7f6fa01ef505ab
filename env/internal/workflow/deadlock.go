package workflow

import (
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// A gang that lacks a part holds room while it waits for more, so gangs can block each other, or themselves,
// for good. This file finds and breaks such deadlocks.

// BreakDeadlock frees one pool in which nothing would ever move again, and reports whether it changed
// anything. The senior gang in its queue goes first and, unless a repair is under way there, takes room from
// junior gangs or is packed anew. Call it when all that could be placed has been.
func (w *Workflow) BreakDeadlock(repairing func(*grid.Pool) bool) bool {
	return len(w.apps) > 0 && w.breakAny(repairing)
}

func (w *Workflow) breakAny(repairing func(*grid.Pool) bool) bool {
	for site := range w.g.Touched.All() {
		p := w.g.Pool(site)
		if p.QueuedParts() == 0 {
			w.g.Touched.Remove(site)
			continue
		}
		switch vm := w.leaver(p); {
		case vm == nil && w.helpSenior(site, repairing):
			return true
		case vm != nil && !vm.Moving():
			w.g.Touched.Remove(site)
			if a, _ := w.gangOf(vm); a != nil {
				a.trusted = true
			}
		}
	}
	return false
}

// recheck follows a gang's loss of a part. A pool that was passed over because the gang would end is looked
// at again.
func (w *Workflow) recheck(a *app, lost *grid.VM) {
	if !a.trusted {
		return
	}
	a.trusted = false
	for vm := range w.Parts(w.Whole(lost)) {
		if w.g.Setup.OnePool {
			w.g.Touched.Add(0)
		} else {
			w.g.Touched.Add(vm.Site())
		}
	}
}

// leaver returns a VM that will leave its host. It is nil if none will until a gang gets the parts that it lacks.
func (w *Workflow) leaver(p *grid.Pool) *grid.VM {
	var lacking *grid.VM
	for h := range p.Powered() {
		for vm := range p.Residents(h) {
			switch whole := w.Whole(vm); {
			case vm.Moving():
				return vm
			case vm.State() == workload.Idle || whole == lacking:
			case w.Coupled(vm) && w.lacksPart(whole):
				lacking = whole
			case w.g.RunTime(vm) != workload.Forever:
				return vm
			}
		}
	}
	return nil
}

func (w *Workflow) lacksPart(whole *grid.VM) bool {
	for vm := range w.Parts(whole) {
		if vm.State() == workload.Queued || vm.State() == workload.Crashed {
			return true
		}
	}
	return false
}

// senior ranks gangs that have started above those that have not, and then by launch.
func (w *Workflow) senior(a, b *grid.VM) bool {
	if started := a.State() == workload.Busy; started != (b.State() == workload.Busy) {
		return started
	}
	return w.apps.Get(int(a.ID())).order < w.apps.Get(int(b.ID())).order
}

func (w *Workflow) helpSenior(site int, repairing func(*grid.Pool) bool) bool {
	p := w.g.Pool(site)
	var first, last *grid.VM // a gang's parts mostly stand in a row, and only the first of them counts
	for place := range p.QueueLen() {
		vm := p.Queued(place)
		whole := w.Whole(vm)
		if whole != last && w.Coupled(vm) && (first == nil || w.senior(whole, w.Whole(first))) {
			first = vm
		}
		last = whole
	}
	switch {
	case first == nil:
		return false
	case !p.HasRoom(first):
		return !repairing(p) && (w.seize(site, w.Whole(first), false) || w.seize(site, w.Whole(first), true))
	case p.Queued(0) == first:
		return false // an admit policy keeps it waiting
	}
	w.g.Enqueue(first, first.Site(), true)
	return true
}

// seize places all of a gang's queued parts in room that idle VMs and stuck junior gangs give up and,
// if anew, its own parts too. It changes nothing unless they fit.
func (w *Workflow) seize(site int, whole *grid.VM, anew bool) bool {
	g, p, b := w.g, w.g.Pool(site), bundle{}
	var again []*grid.VM
	for vm := range w.Parts(whole) {
		placed := vm.State() == workload.Booting || vm.State() == workload.Busy
		if g.Pool(vm.Site()) == p && (vm.State() == workload.Queued || anew && placed) {
			like := w.addVM(&b, vm, p.Want(vm))
			like.vms = append(like.vms, vm)
			if placed {
				again = append(again, vm)
			}
		}
	}
	yields := func(vm *grid.VM) bool {
		if w.Whole(vm) == whole {
			return anew
		}
		return vm.State() == workload.Idle || w.Coupled(vm) && w.senior(whole, w.Whole(vm)) && w.lacksPart(w.Whole(vm))
	}
	var plan []grid.Move
	note := func(b *batch, h *grid.Host, node int) {
		plan = append(plan, grid.Move{VM: b.vms[b.count], To: h.Candidate() + node})
	}
	if !w.pack(site, b, w.roomWithout(yields), note) {
		return false
	}
	for _, vm := range again {
		w.dislodge(vm)
	}
	for _, m := range plan {
		at := g.Seat(site, m.To, m.VM.Reserved())
		for vm := range p.Residents(p.Host(m.To)) {
			fits := g.Room.Most(at, nil).Covers(m.VM.Reserved()) && p.LargestGPU(p.Host(m.To)) >= m.VM.Reserved().GPU
			if w.Whole(vm) != whole && yields(vm) && !fits {
				w.dislodge(vm)
			}
		}
		g.Assign(m.VM, at)
		g.Boot(m.VM)
	}
	return true
}

// dislodge takes a resident off its host. A part keeps its work, and is queued again.
func (w *Workflow) dislodge(vm *grid.VM) {
	switch vm.State() {
	case workload.Idle:
		w.g.Hold(vm, workload.Gone, vm.Site())
		return
	case workload.Busy:
		w.g.Hold(vm, workload.Crashed, vm.Site())
	}
	w.g.Enqueue(vm, vm.Site(), true)
}
