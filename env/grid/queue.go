package grid

import (
	"iter"
	"math/bits"
	"slices"
)

// QueueLen returns the number of VMs in its queue.
func (p *Pool) QueueLen() int { return p.queue.Len() }

// Queued returns the VM at a place in its queue, from 0.
func (p *Pool) Queued(place int) *VM { return p.grid.VM(p.queue.Items()[place]) }

// PlaceInQueue returns where a VM stands in its queue, or -1.
func (p *Pool) PlaceInQueue(vm *VM) int {
	ids := p.queue.Items()
	if len(ids) > 0 && ids[0] == vm.id {
		return 0
	}
	// Tickets rise along the queue. Their differences do so even where the numbers wrap round.
	place, _ := slices.BinarySearchFunc(ids, vm.ticket, func(id VMID, ticket int32) int { return int(p.grid.VM(id).ticket - ticket) })
	if place == len(ids) || ids[place] != vm.id {
		return none
	}
	return place
}

func (p *Pool) push(vm *VM) {
	vm.ticket, p.tickets = p.tickets, p.tickets+1
	p.queue.Push(vm.id)
	p.stir()
}

func (p *Pool) pushFront(vm *VM) {
	if p.QueueLen() == 0 {
		p.push(vm)
		return
	}
	vm.ticket = p.Queued(0).ticket - 1
	p.queue.PushFront(vm.id)
	p.stir()
}

func (p *Pool) remove(vm *VM) {
	p.queue.RemoveAt(p.PlaceInQueue(vm))
	p.stir()
}

// stirred is the pools that Unjam and Displace have yet to look at, so that an instant costs nothing at
// the sites where nothing happened.
type stirred struct{ unjam, displace bitSet }

func (s *stirred) clone() stirred { return stirred{slices.Clone(s.unjam), slices.Clone(s.displace)} }

// stir records a change to the pool's queue or hosts.
func (p *Pool) stir() {
	if p.QueueLen() > 0 {
		p.grid.stirred.unjam.add(p.id)
		p.grid.stirred.displace.add(p.id)
	}
}

// bitSet is a set of numbers from 0.
type bitSet []uint64

func newBitSet(size int) bitSet { return make(bitSet, (size+63)/64) }

func (s bitSet) has(i int) bool { return s[i>>6]>>(i&63)&1 == 1 }
func (s bitSet) add(i int)      { s[i>>6] |= 1 << (i & 63) }
func (s bitSet) remove(i int)   { s[i>>6] &^= 1 << (i & 63) }

// next returns the first member from a number on, or none.
func (s bitSet) next(from int) int {
	for word := from >> 6; word < len(s); word++ {
		members := s[word]
		if word == from>>6 {
			members &= ^uint64(0) << (from & 63)
		}
		if members != 0 {
			return word<<6 + bits.TrailingZeros64(members)
		}
	}
	return none
}

// all yields the members in order. The caller may change the set meanwhile.
func (s bitSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := s.next(0); i != none && yield(i); {
			i = s.next(i + 1)
		}
	}
}
