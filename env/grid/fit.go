package grid

import (
	"iter"
	"slices"

	"github.com/joulegym/joulegym/power"
)

// seat returns where a VM of this size would sit at a candidate. One that spans the nodes of a host
// is placed by the first of them.
func (p *Pool) seat(candidate int, size Resources) seat {
	h := p.Host(candidate)
	switch {
	case !h.kind.splits(size):
		return seat{h.id, int32(p.firstNode + candidate)}
	case h.Candidate() == candidate:
		return seat{h.id, allNodes}
	}
	return nowhere
}

// Fits reports whether a queued VM can be placed on a candidate, or a resident one moved there. While
// there are idle VMs of its size, a queued VM fits only where one of them is.
func (p *Pool) Fits(vm *VM, candidate int) bool {
	if candidate < 0 || candidate >= len(p.nodes) {
		return false
	}
	if idle := p.reusable(vm); idle != nil {
		return idle.marks.has(candidate)
	}
	return p.fits(vm, p.Want(vm), candidate)
}

func (p *Pool) fits(vm *VM, want Resources, candidate int) bool {
	n := &p.nodes[candidate]
	h := &p.grid.hosts[n.host]
	if !h.kind.splits(want) {
		if !n.free.Covers(want) {
			return false
		}
	} else if h.Candidate() != candidate || !p.grid.room(seat{h.id, allNodes}).Covers(want) {
		return false
	}
	return h.state != power.Failed && !(vm.resident && vm.seat.host == h.id) && h.kind.suits(vm.job)
}

// Among selects hosts by their power.
type Among uint8

// The choices of Among.
const (
	PoweredHosts Among = 1 << iota
	UnpoweredHosts
	AllHosts = PoweredHosts | UnpoweredHosts
)

// NextFit returns the first candidate, from a given one on, that a VM fits, or -1. It takes about
// O(log hosts).
func (p *Pool) NextFit(vm *VM, from int, among Among) int {
	fits := p.seeker(vm, among)
	return fits.next(from)
}

// seeker finds the candidates that one VM fits.
type seeker struct {
	pool  *Pool
	vm    *VM
	among Among
	idle  *idleSet
	want  Resources
	need  roomKey
}

func (p *Pool) seeker(vm *VM, among Among) seeker {
	want := p.Want(vm)
	return seeker{p, vm, among, p.reusable(vm), want, p.need(want)}
}

func (s *seeker) next(from int) int {
	if s.idle != nil && s.among == UnpoweredHosts {
		return none
	} else if s.idle != nil {
		return s.idle.marks.next(from)
	}
	for ; ; from++ {
		if from = s.pool.rooms.next(from, s.need, s.among); from == none || s.pool.fits(s.vm, s.want, from) {
			return from
		}
	}
}

// need returns room that every candidate has that a VM of this size fits.
func (p *Pool) need(want Resources) roomKey {
	if p.mostNodes > 1 && slices.ContainsFunc(p.kinds, func(k *kind) bool { return k.splits(want) }) {
		want = divide(want, p.mostNodes)
	}
	return p.rooms.key(want)
}

// Fitting yields the candidates that a VM fits, in order.
func (p *Pool) Fitting(vm *VM, among Among) iter.Seq[int] {
	return func(yield func(int) bool) {
		fits := p.seeker(vm, among)
		for c := fits.next(0); c != none && yield(c); {
			c = fits.next(c + 1)
		}
	}
}

// MayFit reports whether there might be room for a VM of this size. If not, there is none for a larger one.
func (p *Pool) MayFit(size Resources) bool {
	for i := range p.idlers.all() {
		if p.idleOn[i].reserved.Covers(size) {
			return true
		}
	}
	if p.mostNodes > 1 {
		size = divide(size, p.mostNodes)
	}
	return p.rooms.next(0, p.rooms.key(size), AllHosts) != none
}

// HasRoom reports whether a VM fits any candidate.
func (p *Pool) HasRoom(vm *VM) bool {
	if p.Fits(vm, p.witness) {
		return true
	}
	c := p.NextFit(vm, 0, UnpoweredHosts) // an empty host makes the most lasting witness
	if c == none {
		c = p.NextFit(vm, 0, PoweredHosts)
	}
	if c != none {
		p.witness = c
	}
	return c != none
}
