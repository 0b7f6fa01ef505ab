package grid

import (
	"iter"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/numa"
)

// seat returns where a VM of this size would sit at a candidate. One that spans the nodes of a host
// is placed by the first of them.
func (p *Pool) seat(candidate int, size Resources) numa.Seat {
	h := p.Host(candidate)
	switch {
	case !h.group.nodes.Split(size):
		return numa.Seat{Host: h.id, First: int32(p.firstNode + candidate), Nodes: 1}
	case h.Candidate() == candidate:
		return numa.Seat{Host: h.id, First: h.firstNode, Nodes: h.group.nodes.Count}
	}
	return numa.Nowhere
}

// Fits reports whether a queued VM can be placed on a candidate, or a resident one moved there. While
// there are idle VMs of its size, a queued VM fits only where one of them is.
func (p *Pool) Fits(vm *VM, candidate int) bool {
	if candidate < 0 || candidate >= p.Size() {
		return false
	}
	if idle := p.reusable(vm); idle != nil {
		return idle.At.Has(candidate)
	}
	return p.fits(vm, p.Want(vm), candidate)
}

func (p *Pool) fits(vm *VM, want Resources, candidate int) bool {
	h := p.Host(candidate)
	if p.mostNodes == 1 || !h.group.nodes.Split(want) {
		if !p.room[candidate].Covers(want) || want.GPU > 0 && want.GPU > p.LargestGPU(h) {
			return false
		}
	} else if h.Candidate() != candidate || !p.grid.Room.Most(p.seat(candidate, want), nil).Covers(want) {
		return false
	}
	return p.grid.open(h) && !(vm.resident && vm.seat.Host == h.id) && h.group.suits(vm)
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
	return new(search).begin(p, vm, among).next(from)
}

// search finds the candidates that one VM fits.
type search struct {
	pool  *Pool
	vm    *VM
	among Among
	idle  *index.IdleSet
	want  Resources
	need  index.Key
}

// begin fills in a search where it lies, which is much quicker than copying it there.
func (s *search) begin(p *Pool, vm *VM, among Among) *search {
	if p.grid.AwakeOnly() {
		among &= PoweredHosts
	}
	s.pool, s.vm, s.among, s.idle, s.want = p, vm, among, p.reusable(vm), p.Want(vm)
	s.need = p.need(s.want)
	return s
}

func (s *search) next(from int) int {
	if s.among == 0 || s.idle != nil && s.among == UnpoweredHosts {
		return none
	} else if s.idle != nil {
		return s.idle.At.Next(from)
	}
	for ; ; from++ {
		from = s.pool.capacity.Next(from, s.need, s.among&PoweredHosts != 0, s.among&UnpoweredHosts != 0)
		if from == none || s.pool.fits(s.vm, s.want, from) {
			return from
		}
	}
}

// need returns room that every candidate has that a VM of this size fits.
func (p *Pool) need(want Resources) index.Key {
	if p.mostNodes > 1 && slices.ContainsFunc(p.groups, func(k *group) bool { return k.nodes.Split(want) }) {
		want = numa.Share(want, p.mostNodes)
	}
	return p.capacity.Key(want)
}

// Fitting yields the candidates that a VM fits, in order.
func (p *Pool) Fitting(vm *VM, among Among) iter.Seq[int] {
	return func(yield func(int) bool) {
		fits := new(search).begin(p, vm, among)
		for c := fits.next(0); c != none && yield(c); {
			c = fits.next(c + 1)
		}
	}
}

// Offers yields, in order, the hosts that may have room for a VM of this size now, if idle VMs give way.
func (p *Pool) Offers(size Resources, among Among) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		on, off := among&PoweredHosts != 0, among&UnpoweredHosts != 0
		off = off && !p.grid.AwakeOnly()
		if !on && !off {
			return
		}
		need := p.need(size)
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

// MayFit reports whether there might be room for a VM of this size. If not, there is none for a larger one.
func (p *Pool) MayFit(size Resources) bool {
	if p.idle != nil {
		for i := range p.idle.Hosts.All() {
			if p.idle.On[i].Reserved.Covers(size) {
				return true
			}
		}
	}
	return p.capacity.Next(0, p.capacity.Key(numa.Share(size, p.mostNodes)), true, true) != none
}

// HasRoom reports whether a VM fits any candidate or, if it is a wide job, whether all its pieces fit at once.
func (p *Pool) HasRoom(vm *VM) bool {
	if vm.Wide() {
		return p.grid.hooks.HasRoom(vm, p.id)
	}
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

// Room returns a bound on what a VM can be given in the pool now. In each resource it is the most that
// any one host has free, or a little more.
func (p *Pool) Room() Resources {
	if p.mostNodes > 1 || p.grid.Setup.VMs.Reuse { // a VM may span nodes, or take an idle one's room
		return Resources{CPU: math.MaxInt64, Memory: math.MaxInt64, Network: math.MaxInt64, GPU: math.MaxInt64}
	}
	return p.capacity.Most()
}

// Holds reports whether any host that suits a VM could take this much if it were empty.
func (p *Pool) Holds(vm *VM, size Resources) bool {
	if vm.anyHost && p.roomiest.Covers(size) {
		return true
	}
	for _, k := range p.groups {
		if k.limit.Covers(size) && k.suits(vm) {
			return true
		}
	}
	return false
}

// choosy reports whether a VM may use only some of the sites that the pool joins.
func (p *Pool) choosy(vm *VM) bool {
	return p.grid.Setup.OnePool && len(vm.job().Details().Tags)+len(vm.job().Details().Sites) > 0
}
