package grid

import (
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// flavour is what makes VMs interchangeable.
type flavour struct {
	size    Resources
	minMIPS int64
	models  gpu.Models
}

func flavourOf(vm *VM) flavour {
	return flavour{vm.reserved, vm.job().Details().MinMIPS, vm.GPUModels()}
}

// Reuses reports whether a queued VM must take the place of an idle one, and so needs no plan.
func (p *Pool) Reuses(vm *VM) bool { return p.reusable(vm) != nil }

// IdleLike returns how many idle VMs a job of this VM's size could take.
func (p *Pool) IdleLike(vm *VM) int {
	if p.idle == nil || p.idle.Like(flavourOf(vm)) == nil {
		return 0
	}
	return p.idle.Like(flavourOf(vm)).Count
}

// IdleRoom returns what the idle VMs of a host hold.
func (p *Pool) IdleRoom(h *Host) Resources {
	if p.idle == nil {
		return Resources{}
	}
	return p.idle.On[h.ID()-p.firstHost].Reserved
}

// reusable returns the idle VMs that a queued VM must take one of, or nil if there are none.
func (p *Pool) reusable(vm *VM) *index.IdleSet {
	if p.idle == nil { // This much is inlined.
		return nil
	}
	return p.idleFor(vm)
}

func (p *Pool) idleFor(vm *VM) *index.IdleSet {
	if vm.resident || p.choosy(vm) {
		return nil
	}
	return p.idle.Like(flavourOf(vm))
}

// idleAt returns an idle VM at a candidate that vm could take, or nil. Of several it is the one that
// went idle last, so that the others can time out.
func (p *Pool) idleAt(vm *VM, candidate int) *VM {
	if p.idle == nil || !p.idle.Hosts.Has(p.Host(candidate).ID()-p.firstHost) {
		return nil
	}
	f := flavourOf(vm)
	for other := range p.Residents(p.Host(candidate)) {
		if other.state == workload.Idle && other.reserved == f.size && flavourOf(other) == f && p.candidateAt(other.seat) == candidate {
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
	for _, size := range g.Setup.VMs.Warm {
		for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
			if at := p.seat(c, size); at != numa.Nowhere && g.Room.Most(at, nil).Covers(size) && size.GPU <= p.LargestGPU(h) {
				g.addIdle(&workload.Job{Demand: size}, at, size)
				break
			}
		}
	}
}

// addIdle leaves an idle VM in the shape of a job.
func (g *Grid) addIdle(like *workload.Job, at numa.Seat, size Resources) {
	vm := g.addVM(like, g.Hosts[at.Host].Site())
	vm.state, vm.end = workload.Idle, g.Clock.Now
	g.joinHost(vm, at, size)
	g.Pool(vm.Site()).listIdle(vm)
	g.notifyVM(WentIdle, vm)
}

func (p *Pool) listIdle(vm *VM) {
	if p.idle == nil {
		p.idle = index.NewIdle[flavour](len(p.hosts), p.Size())
	}
	p.idle.Add(flavourOf(vm), vm.held(), int(vm.seat.Host)-p.firstHost, p.candidateAt(vm.seat))
}

// held returns what a VM takes from its host: its reservation, rounded up to equal shares if it spans NUMA nodes.
func (v *VM) held() Resources { return numa.Share(v.reserved, v.seat.Nodes).Times(int64(v.seat.Nodes)) }

// removeIdle takes an idle VM off its host.
func (g *Grid) removeIdle(vm *VM) *Host {
	p, h := g.Pool(vm.Site()), g.leaveHost(vm)
	host, c := h.ID()-p.firstHost, p.candidateAt(vm.seat)
	p.idle.Remove(flavourOf(vm), vm.held(), host, c, p.idle.On[host].Count == 1 || p.idleAt(vm, c) == nil)
	return h
}

// Displace stops an idle VM on a host where only idle VMs keep out the head of a queue, and reports whether
// it did. Call it when all that could be placed has been.
func (g *Grid) Displace() bool {
	for i := range g.crowded.All() {
		if p := &g.pools[i]; p.QueueLen() > 0 && g.DisplaceFor(p.Queued(0)) {
			return true
		}
		g.crowded.Remove(i)
	}
	return false
}

// DisplaceFor is Displace for any one queued VM.
func (g *Grid) DisplaceFor(head *VM) bool {
	p := g.Pool(head.Site())
	if p.idle == nil || head.Wide() || p.HasRoom(head) {
		return false
	}
	for i := range p.idle.Hosts.All() {
		h := &p.hosts[i]
		if !h.free.Plus(p.idle.On[i].Reserved).Covers(head.reserved) || !h.Suits(head) {
			continue
		}
		var last *VM
		for vm := range p.Residents(h) {
			if vm.state == workload.Idle {
				last = vm
			}
		}
		g.Hold(last, workload.Gone, last.Site()) // the longest idle; the next call takes another if that was not enough
		return true
	}
	return false
}
