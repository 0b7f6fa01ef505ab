package grid

import (
	"iter"
	"slices"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
)

// Move is one migration in a plan: a running VM, and the candidate of its pool that it goes to.
type Move struct {
	VM *VM
	To int
}

// Draft is a plan in the making: it shows a pool as it would be after the moves so far, and changes
// nothing in it. Its work follows the size of the plan and not of the pool, and once it has grown it
// allocates nothing. A policy keeps one, and calls Begin for each decision.
type Draft struct {
	pool    *Pool
	of      identity
	freed   numa.Room // by the plan, on each node of the grid
	hosts   []hostDraft
	spots   []spot // by VMID
	edits   []edit
	touched []*Host
	count   int // of moves
	moves   []Move
	watches []watch // for each pool
}

type hostDraft struct {
	freed          Resources
	guests         *VM // heads the list of the VMs that were put here
	touched, stale bool
}

// spot is where a draft has a VM. The zero spot is where it really is.
type spot struct {
	edited bool
	at     numa.Seat
	size   Resources
	next   *VM // among its host's guests
}

type edit struct {
	vm     *VM
	before spot
}

// Begin starts an empty plan for a pool.
func (d *Draft) Begin(p *Pool) {
	if g := p.grid; d.of.update(p) {
		*d = Draft{of: d.of, freed: make(numa.Room, len(g.Room)), hosts: make([]hostDraft, len(g.Hosts)), watches: make([]watch, len(g.pools))}
	}
	for _, e := range d.edits {
		d.spots[e.vm.id] = spot{}
	}
	for _, h := range d.touched {
		d.outdate(h)
		d.hosts[h.id] = hostDraft{stale: true}
		clear(d.freed[h.firstNode:][:h.group.nodes.Count])
	}
	if more := int(p.grid.vms.Len()) - len(d.spots); more > 0 {
		d.spots = slices.Grow(d.spots, more)[:p.grid.vms.Len()]
	}
	d.pool, d.edits, d.touched, d.count = p, d.edits[:0], d.touched[:0], 0
}

// Lift takes a VM that is Movable, or that was Put, off its host. It must be Put again, or undone.
func (d *Draft) Lift(vm *VM) { d.edit(vm, spot{edited: true, at: numa.Nowhere}) }

// Put moves a VM to a candidate that Fit gave for it. The VM may be queued.
func (d *Draft) Put(vm *VM, candidate int) {
	size := d.pool.Want(vm)
	at := d.pool.seat(candidate, size)
	if vm.resident && d.pool.Host(candidate).id == vm.seat.Host {
		at = vm.seat
	}
	d.edit(vm, spot{edited: true, at: at, size: size})
}

// Mark returns the present state of the plan, for Undo.
func (d *Draft) Mark() int { return len(d.edits) }

// Undo takes back every Lift and Put since a Mark.
func (d *Draft) Undo(mark int) {
	for _, e := range slices.Backward(d.edits[mark:]) {
		d.set(e.vm, e.before)
	}
	d.edits = d.edits[:mark]
}

// Len returns the number of moves in the plan.
func (d *Draft) Len() int { return d.count }

// Moves returns the plan: one move for each running VM that ends on another host than it began on. The
// slice is valid until the next call.
func (d *Draft) Moves() []Move {
	d.moves = d.moves[:0]
	for _, e := range d.edits {
		if s := &d.spots[e.vm.id]; !e.before.edited && s.moves(e.vm) {
			d.moves = append(d.moves, Move{e.vm, d.pool.candidateAt(s.at)})
		}
	}
	return d.moves
}

func (s *spot) moves(vm *VM) bool {
	return s.edited && vm.resident && s.at != numa.Nowhere && s.at.Host != vm.seat.Host
}

func (d *Draft) edit(vm *VM, to spot) {
	d.edits = append(d.edits, edit{vm, d.spots[vm.id]})
	d.set(vm, to)
}

func (d *Draft) set(vm *VM, to spot) {
	s := &d.spots[vm.id]
	d.hold(vm, s, -1)
	if s.edited && s.at != numa.Nowhere {
		link := &d.hosts[s.at.Host].guests
		for *link != vm {
			link = &d.spots[(*link).id].next
		}
		*link = s.next
	}
	*s = to
	d.hold(vm, s, +1)
	if s.edited && s.at != numa.Nowhere {
		s.next, d.hosts[s.at.Host].guests = d.hosts[s.at.Host].guests, vm
	}
}

// hold takes the room of a VM at a spot, or with sign -1 gives it back.
func (d *Draft) hold(vm *VM, s *spot, sign int) {
	at, size := s.at, s.size
	if !s.edited && vm.resident {
		at, size = vm.seat, vm.reserved
	} else if !s.edited || at == numa.Nowhere {
		return
	}
	if s.moves(vm) {
		d.count += sign
	}
	h, hd := &d.pool.grid.Hosts[at.Host], &d.hosts[at.Host]
	if sign > 0 {
		hd.freed = hd.freed.Plus(d.freed.Change(at, Resources{}, size))
	} else {
		hd.freed = hd.freed.Plus(d.freed.Change(at, size, Resources{}))
	}
	if !hd.touched {
		hd.touched, d.touched = true, append(d.touched, h)
	}
	d.outdate(h)
}

// Free returns what a host could still promise.
func (d *Draft) Free(h *Host) Resources { return h.free.Plus(d.hosts[h.id].freed) }

// Held returns the room that a VM would give back if it were lifted.
func (d *Draft) Held(vm *VM) Resources {
	if s := &d.spots[vm.id]; s.edited {
		return s.size
	}
	return vm.reserved
}

// Residents yields the VMs that would stay on a host, without those that are on their way in or out.
func (d *Draft) Residents(h *Host) iter.Seq[*VM] {
	return func(yield func(*VM) bool) {
		hd := &d.hosts[h.id]
		for vm := hd.guests; vm != nil; vm = d.spots[vm.id].next {
			if !yield(vm) {
				return
			}
		}
		for vm := range d.pool.Residents(h) {
			if gone := vm.moving && vm.state == workload.Busy || hd.touched && d.spots[vm.id].edited; !gone && !yield(vm) {
				return
			}
		}
	}
}

// Empty reports whether a host would be left without a VM.
func (d *Draft) Empty(h *Host) bool {
	for range d.Residents(h) {
		return false
	}
	return h.inbound == 0
}

// Fit returns the first candidate of a host that a VM would fit, or -1. A VM fits its own host only
// once it is lifted, and only where it sits.
func (d *Draft) Fit(vm *VM, h *Host) int {
	p, size := d.pool, d.pool.Want(vm)
	switch {
	case !p.grid.open(h) || !h.Suits(vm) || size.GPU > p.LargestGPU(h): // no plan frees a GPU
	case vm.resident && vm.seat.Host == h.id:
		if s := &d.spots[vm.id]; s.edited && s.at != vm.seat && d.covers(vm.seat, size) {
			return p.candidateAt(vm.seat)
		}
	default:
		for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
			if at := p.seat(c, size); at != numa.Nowhere && d.covers(at, size) {
				return c
			}
		}
	}
	return none
}

func (d *Draft) covers(at numa.Seat, size Resources) bool {
	return d.pool.grid.Room.Most(at, d.freed).Covers(size)
}
