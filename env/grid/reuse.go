package grid

import (
	"maps"
	"math/bits"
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
	marks []uint64
}

func (s *idleSet) next(from int) int {
	for word := from / 64; word < len(s.marks); word++ {
		marks := s.marks[word]
		if word == from/64 {
			marks &= ^uint64(0) << (from % 64)
		}
		if marks != 0 {
			return word*64 + bits.TrailingZeros64(marks)
		}
	}
	return none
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
	p := g.Pool(vm.Site())
	if p.idle == nil {
		p.idle = map[flavour]*idleSet{}
	}
	s := p.idle[flavourOf(vm)]
	if s == nil {
		s = &idleSet{marks: make([]uint64, (len(p.nodes)+63)/64)}
		p.idle[flavourOf(vm)] = s
	}
	c := p.CandidateOf(vm)
	s.count++
	s.marks[c/64] |= 1 << (c % 64)
	g.notifyVM(WentIdle, vm)
}

// removeIdle deletes an idle VM. The caller refreshes the host.
func (g *Grid) removeIdle(vm *VM) *Host {
	p, h := g.Pool(vm.Site()), g.leaveHost(vm)
	s, c := p.idle[flavourOf(vm)], p.CandidateOf(vm)
	s.count--
	if p.idleAt(vm, c) == nil {
		s.marks[c/64] &^= 1 << (c % 64)
	}
	g.setState(vm, Gone, vm.site)
	return h
}

// Displace stops an idle VM on a host where only idle VMs keep out the head of a queue, and reports whether
// it did. Call it when all that could be placed has been.
func (g *Grid) Displace() bool {
	for i := 0; g.config.VMs.Reuse && i < len(g.pools); i++ {
		p := &g.pools[i]
		if p.QueueLen() == 0 || p.HasRoom(p.Queued(0)) {
			continue
		}
		head := p.Queued(0)
		for h := range p.Powered() {
			room, last := h.free, (*VM)(nil)
			for vm := range p.Residents(h) {
				if vm.state == Idle {
					room, last = room.Plus(vm.reserved), vm
				}
			}
			if last != nil && room.Covers(head.reserved) && h.Suits(head) {
				g.ShutDown(last) // the longest idle; the next call takes another if that was not enough
				return true
			}
		}
	}
	return false
}

// ShutDown stops a VM. It does nothing unless the VM is idle.
func (g *Grid) ShutDown(vm *VM) {
	if vm.state == Idle {
		g.vacated(g.removeIdle(vm))
	}
}
