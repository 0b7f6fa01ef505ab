package grid

import (
	"maps"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// flavour is what makes VMs interchangeable.
type flavour struct {
	size    Resources
	minMIPS int64
}

func flavourOf(vm *VM) flavour { return flavour{vm.reserved, vm.detail().MinMIPS} }

// idleSet marks the candidates that hold an idle VM of one flavour.
type idleSet struct {
	count int
	marks bitSet
}

// idleSum is all the idle VMs of a host.
type idleSum struct {
	count    int
	reserved Resources
}

func (p *Pool) sumIdle(host int32, count int, reserved Resources) {
	i := int(host) - p.firstHost
	sum := &p.idleOn[i]
	if *sum = (idleSum{sum.count + count, sum.reserved.Plus(reserved)}); sum.count > 0 {
		p.idlers.add(i)
	} else {
		p.idlers.remove(i)
	}
}

func cloneIdle(idle map[flavour]*idleSet) map[flavour]*idleSet {
	idle = maps.Clone(idle)
	for f, s := range idle {
		idle[f] = &idleSet{s.count, slices.Clone(s.marks)}
	}
	return idle
}

// reusable returns the idle VMs that a queued VM must take one of, or nil if there are none.
func (p *Pool) reusable(vm *VM) *idleSet {
	if p.idle == nil || vm.resident || p.mixesTags(vm) {
		return nil
	}
	if s := p.idle[flavourOf(vm)]; s != nil && s.count > 0 {
		return s
	}
	return nil
}

// idleAt returns an idle VM at a candidate that vm could take, or nil. Of several it is the one that
// went idle last, so that the others can time out.
func (p *Pool) idleAt(vm *VM, candidate int) *VM {
	if p.idle == nil {
		return nil
	}
	f := flavourOf(vm)
	for other := range p.Residents(p.Host(candidate)) {
		if other.state == Idle && other.reserved == f.size && flavourOf(other) == f && p.CandidateOf(other) == candidate {
			return other
		}
	}
	return nil
}

// warm gives a host that starts on its idle VMs.
func (g *Grid) warm(h *Host) {
	if h.state != power.On {
		return
	}
	p := g.Pool(h.Site())
	for _, size := range g.config.VMs.Warm {
		for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
			if at := p.seat(c, size); at != nowhere && g.room(at).Covers(size) {
				g.addIdle(&workload.Job{Demand: size}, at, size)
				break
			}
		}
	}
	g.refresh(h)
}

// addIdle leaves an idle VM in the shape of a job. The caller refreshes the host.
func (g *Grid) addIdle(like *workload.Job, at seat, size Resources) {
	vm := g.vms.add(like, g.hosts[at.host].kind.site)
	vm.state, vm.end = Idle, g.clock.now
	g.joinHost(vm, at, size)
	g.listIdle(vm)
	g.notifyVM(WentIdle, vm)
}

func (g *Grid) listIdle(vm *VM) {
	p := g.Pool(vm.Site())
	if p.idle == nil {
		p.idle, p.idlers, p.idleOn = map[flavour]*idleSet{}, newBitSet(len(p.hosts)), make([]idleSum, len(p.hosts))
	}
	s := p.idle[flavourOf(vm)]
	if s == nil {
		s = &idleSet{marks: newBitSet(len(p.nodes))}
		p.idle[flavourOf(vm)] = s
	}
	s.count++
	s.marks.add(p.CandidateOf(vm))
	p.sumIdle(vm.seat.host, +1, vm.reserved)
}

// removeIdle deletes an idle VM. The caller refreshes the host.
func (g *Grid) removeIdle(vm *VM) *Host {
	p, h := g.Pool(vm.Site()), g.leaveHost(vm)
	p.sumIdle(h.id, -1, Resources{}.Minus(vm.reserved))
	s, c := p.idle[flavourOf(vm)], p.CandidateOf(vm)
	if s.count--; s.count == 0 && len(p.idle) > mostSizes { // few sizes recur, and their sets are kept
		delete(p.idle, flavourOf(vm))
	} else if p.idleAt(vm, c) == nil {
		s.marks.remove(c)
	}
	g.setState(vm, Gone, vm.site)
	return h
}

// Displace stops an idle VM on a host where only idle VMs keep out the head of a queue, and reports whether
// it did. Call it when all that could be placed has been.
func (g *Grid) Displace() bool { return g.config.VMs.Reuse && g.displaceAny() }

func (g *Grid) displaceAny() bool {
	for i := range g.stirred.displace.all() {
		if p := &g.pools[i]; p.QueueLen() > 0 && !p.HasRoom(p.Queued(0)) && p.displace(p.Queued(0)) {
			return true
		}
		g.stirred.displace.remove(i)
	}
	return false
}

func (p *Pool) displace(head *VM) bool {
	for i := range p.idlers.all() {
		h := &p.hosts[i]
		if !h.free.Plus(p.idleOn[i].reserved).Covers(head.reserved) || !h.Suits(head) {
			continue
		}
		var last *VM
		for vm := range p.Residents(h) {
			if vm.state == Idle {
				last = vm
			}
		}
		p.grid.ShutDown(last) // the longest idle; the next call takes another if that was not enough
		return true
	}
	return false
}

// ShutDown stops a VM. It does nothing unless the VM is idle.
func (g *Grid) ShutDown(vm *VM) {
	if vm.state == Idle {
		g.vacated(g.removeIdle(vm))
	}
}
