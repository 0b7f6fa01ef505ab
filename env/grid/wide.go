package grid

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// This file finds the hosts for all the pieces of a wide job, and starts and ends them together.

// FreeCPU returns at least the CPU that a queued job could be given in the pool now.
func (p *Pool) FreeCPU() int64 {
	g := p.grid
	if s := &g.Sites[p.id]; len(s.Hosts) == len(p.hosts) && s.Capacity.CPU > 0 && !g.Setup.VMs.Reuse && !g.Setup.Overcommit.ByUse {
		return s.Free.CPU
	}
	return math.MaxInt64
}

// hasWideRoom is HasRoom for a wide job.
func (p *Pool) hasWideRoom(vm *VM) bool {
	c := &p.grid.cuts[vm.id]
	if p.grid.Pool(vm.Site()) != p { // it would be cut anew here
		c = new(p.grid.cut(vm, p.groups))
	}
	switch {
	case c.Pieces == 0 || vm.job().Demand.CPU > p.FreeCPU():
		return false
	case len(p.groups) == 1 && p.empty >= c.Pieces:
		return true
	}
	var all Slots
	for h := range p.Offers(c, AllHosts) {
		all = all.Plus(p.grid.SlotsAt(h, vm, c, nil))
		if c.Fits(all) {
			return true
		}
	}
	return false
}

// SlotsIfEmpty counts the slots that a host would have for a queued VM if it were empty and working.
func (g *Grid) SlotsIfEmpty(h *Host, vm *VM, c *Cut) Slots {
	if !h.group.suits(vm.job()) {
		return Slots{}
	}
	return c.slots(h.group, func(int32) Resources { return h.group.nodeLimit })
}

// Interchangeable reports whether two hosts would have the same slots for any job.
func (g *Grid) Interchangeable(h, o *Host) bool {
	a, b := h.group, o.group
	return a == b || a.site == b.site && a.nodes == b.nodes && a.nodeLimit == b.nodeLimit && a.SplitAbove == b.SplitAbove && a.MIPS == b.MIPS && a.GPUModel == b.GPUModel
}

// Offers yields, in order, the hosts that may have a slot for a piece now.
func (p *Pool) Offers(c *Cut, among Among) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		on, off := among&PoweredHosts != 0, among&UnpoweredHosts != 0
		off = off && !p.grid.AwakeOnly()
		if !on && !off {
			return
		}
		need := p.need(c.small)
		if p.grid.Setup.VMs.Reuse {
			need = p.need(Resources{}) // the index does not know what idle VMs would give up
		}
		for next := p.capacity.Next(0, need, on, off); next != none; {
			h := p.Host(next)
			if p.grid.open(h) && !yield(h) {
				return
			}
			next = p.capacity.Next(h.Candidate()+h.Nodes(), need, on, off)
		}
	}
}

// Seating is a choice of hosts for the pieces of a queued VM. It can be used again, and then allocates nothing.
type Seating struct {
	Cut
	large, small []*Host // a host for each piece, by the largest that it has room for
	later        []*Host // scratch
}

// Begin empties it for a queued VM.
func (s *Seating) Begin(g *Grid, vm *VM) {
	s.Cut, s.large, s.small = g.CutOf(vm), s.large[:0], s.small[:0]
}

// Lacks returns the number of pieces that have no host yet.
func (s *Seating) Lacks() int { return s.Pieces - len(s.large) - len(s.small) }

// Take uses as many of a host's slots as are still needed, and returns how many that is.
func (s *Seating) Take(h *Host, slots Slots) int {
	n := min(slots.Large, s.Lacks())
	for range n {
		s.large = append(s.large, h)
	}
	if n == 0 && slots.Any > 0 && s.Lacks() > 0 && len(s.small) < s.Pieces-s.Larges {
		s.small, n = append(s.small, h), 1
	}
	return n
}

// Hosts returns the host of each piece so far, those of the large ones first.
func (s *Seating) Hosts() []*Host {
	s.large, s.small = append(s.large, s.small...), s.small[:0]
	return s.large
}

// Soonest yields the hosts of Offers by when they could run a VM, and then in order.
func (g *Grid) Soonest(vm *VM, s *Seating) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		p := g.Pool(vm.Site())
		s.later = s.later[:0]
		for h := range p.Offers(&s.Cut, PoweredHosts) {
			if h.state != power.On {
				s.later = append(s.later, h)
			} else if !yield(h) {
				return
			}
		}
		// Resting hosts that are alike wake equally soon, so where all are, the first few will do.
		resting, alike := 0, len(p.groups) == 1
		for h := range p.Offers(&s.Cut, UnpoweredHosts) {
			s.later = append(s.later, h)
			if h.state != power.Stopping {
				resting++
			}
			if alike && resting == s.Pieces {
				break
			}
		}
		slices.SortStableFunc(s.later, func(a, b *Host) int { return cmp.Compare(a.ReadyAt(g.Clock.Now), b.ReadyAt(g.Clock.Now)) })
		for _, h := range s.later {
			if !yield(h) {
				return
			}
		}
	}
}

// Choose seats a queued VM that has room. It takes a first host, unless that is nil, and then the others: those
// that could run it soonest or, if inOrder, those with the lowest numbers.
func (g *Grid) Choose(s *Seating, vm *VM, first *Host, inOrder bool) {
	s.Begin(g, vm)
	var last *Host // that was asked for its slots
	var slots Slots
	offer := func(h *Host) bool {
		if last == nil || h.group != last.group || !h.Empty() || !last.Empty() {
			last, slots = h, g.SlotsAt(h, vm, &s.Cut, nil)
		}
		if h != first {
			s.Take(h, slots)
		}
		return s.Lacks() > 0
	}
	if first != nil {
		last, slots = first, g.SlotsAt(first, vm, &s.Cut, nil)
		s.Take(first, slots)
	}
	if inOrder {
		g.Pool(vm.Site()).Offers(&s.Cut, AllHosts)(offer)
	} else {
		g.Soonest(vm, s)(offer)
	}
}

// Divide takes a wide job out of its queue, to be the whole of its pieces.
func (g *Grid) Divide(vm *VM) {
	g.leaveQueue(vm)
	g.setState(vm, workload.Divided, vm.Site())
	vm.wide = true
}

// StartsAtOnce reports whether StartPiece can serve on all of these hosts.
func (g *Grid) StartsAtOnce(hosts []*Host) bool {
	vms := &g.Setup.VMs
	return vms.Boot == 0 && vms.Headroom == 0 && !vms.Reuse &&
		!slices.ContainsFunc(hosts, func(h *Host) bool { return h.state != power.On || h.group.nodes > 1 || h.rate != 1 })
}

// StartPiece is Submit, Place and Start for a piece that has no Detail and need wait for nothing. It leaves the
// event of its end to the caller, who needs only one for all the pieces: see EndPiece.
func (g *Grid) StartPiece(job *workload.Job, whole *VM, h *Host, end time.Duration) *VM {
	vm := g.addVM(job, h.Site())
	vm.parent, vm.state, vm.used, vm.started, vm.end = whole.id, workload.Busy, job.Demand.CPU, g.Clock.Now, end
	g.joinHost(vm, numa.Seat{Host: h.id, First: h.firstNode, Nodes: 1}, job.Demand)
	g.notifyVM(Placed, vm)
	g.notifyVM(Started, vm)
	return vm
}

// EndPiece completes a piece that StartPiece began, and reports true, if it is due to end now. One that has been
// paused, slowed or stopped since has an event of its own.
func (g *Grid) EndPiece(vm *VM) bool {
	if !vm.ticking() || vm.end != g.Clock.Now || g.slowed(vm) {
		return false
	}
	vm.done = 1
	g.mark(g.leaveHost(vm), freed)
	g.notifyVM(Ended, vm)
	g.setState(vm, workload.Gone, vm.Site())
	g.notifyVM(Completed, vm)
	return true
}
