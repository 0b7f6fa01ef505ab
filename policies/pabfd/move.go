package pabfd

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
)

// offer is a host that might take a VM, and the nanowatts that this would add.
type offer struct {
	added int64
	slot  int // past the last for a host that is not on
	host  *env.Host
}

func (a *offer) before(b *offer) bool {
	return a.added < b.added || a.added == b.added && a.slot < b.slot
}

// sink restores a heap of offers below i.
func sink(heap []offer, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// move sends a VM to the host whose draw rises least without its becoming overloaded, if there is one.
// The detectors are dear, so it asks them about the cheapest offer first.
func (p *policy) move(vm *env.VM, mayWake bool) bool {
	cpu, want, offers := vm.Used(), p.pool.Want(vm), p.offers[:0]
	for _, r := range p.byRoom {
		if r.room < cpu {
			break
		}
		if s := &p.slots[r.slot]; s.room >= cpu && s.free.Covers(want) {
			offers = append(offers, offer{int64((s.host.WattsAt(s.used+cpu)-s.watts)*1e9 + 0.5), r.slot, s.host})
		}
	}
	if mayWake {
		for h := range p.draft.Spares() {
			if cpu <= p.mostUse(h) {
				offers = append(offers, offer{int64(h.AddedWatts(cpu)*1e9 + 0.5), len(p.slots) + h.ID(), h})
			}
		}
	}
	for i := len(offers)/2 - 1; i >= 0; i-- {
		sink(offers, i)
	}
	for p.offers = offers; len(offers) > 0; sink(offers, 0) {
		if c := p.accepts(offers[0], vm); c >= 0 {
			p.draft.Put(vm, c)
			p.receive(offers[0], vm)
			return true
		}
		offers[0], offers = offers[len(offers)-1], offers[:len(offers)-1]
	}
	return false
}

// accepts returns the candidate at which a host can take a VM and not be overloaded, or -1.
func (p *policy) accepts(to offer, vm *env.VM) int {
	c := p.draft.Fit(vm, to.host)
	if c < 0 || p.needs == 0 {
		return c
	}
	used := vm.Used()
	if p.sum = *p.historyOf(vm); to.slot < len(p.slots) {
		p.sum.add(&p.pasts[to.slot])
		used += p.slots[to.slot].used
	}
	if float64(used) > p.ceilingOf(to.host, &p.sum) {
		return -1
	}
	return c
}

func (p *policy) receive(to offer, vm *env.VM) {
	if to.slot >= len(p.slots) {
		to.slot = p.open(slot{host: to.host}, &p.blank)
		p.byRoom = slices.Insert(p.byRoom, 0, roomy{math.MaxInt64, to.slot})
	}
	p.save(to.slot)
	s, cpu := &p.slots[to.slot], vm.Used()
	s.room, s.used, s.watts, s.drains = s.room-cpu, s.used+cpu, s.host.WattsAt(s.used+cpu), false
	s.free = p.draft.Free(s.host)
	if p.remembers {
		p.pasts[to.slot].add(p.historyOf(vm))
	}
}
