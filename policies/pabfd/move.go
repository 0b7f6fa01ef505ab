package pabfd

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
)

// offer is a host that might take a VM, and the nanowatts that this would add.
type offer struct {
	added int64
	*slot
}

func (a offer) before(b offer) bool {
	return a.added < b.added || a.added == b.added && a.rank < b.rank
}

// sink restores a heap of offers below i.
func sink(heap []offer, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// move sends a VM to the host whose draw rises least without its becoming overloaded, if there is one.
// The detectors are slow, so it asks them about the cheapest offer first.
func (p *policy) move(vm *env.VM, mayWake bool) bool {
	cpu, want, offers := vm.Used(), p.pool.Want(vm), p.offers[:0]
	for _, r := range p.receivers {
		if r.room < cpu {
			break
		}
		if s := r.slot; s.room >= cpu && s.free.Covers(want) {
			offers = append(offers, offer{int64((s.host.WattsAt(s.used+cpu)-s.watts)*1e9 + 0.5), s})
		}
	}
	if mayWake {
		for h := range p.draft.Spares() {
			if s := p.slots.Of(h); cpu <= p.mostUse(h) {
				*s = slot{host: h, rank: len(p.receivers) + h.ID()}
				offers = append(offers, offer{int64(h.AddedWatts(cpu)*1e9 + 0.5), s})
			}
		}
	}
	for i := len(offers)/2 - 1; i >= 0; i-- {
		sink(offers, i)
	}
	for p.offers = offers; len(offers) > 0; sink(offers, 0) {
		if p.offerTo(offers[0].slot, vm) {
			return true
		}
		offers[0], offers = offers[len(offers)-1], offers[:len(offers)-1]
	}
	return false
}

// offerTo moves a VM to a host, unless it does not fit or would overload it.
func (p *policy) offerTo(s *slot, vm *env.VM) bool {
	candidate := p.draft.Fit(vm, s.host)
	if candidate < 0 {
		return false
	}
	if p.remembers {
		p.sum = s.past
		p.sum.add(p.vms.At(vm))
	}
	if p.needs > 0 && float64(s.used+vm.Used()) > p.ceilingOf(s.host, &p.sum) {
		return false
	}
	if s.rank >= len(p.receivers) { // The plan wakes it.
		s.rank = len(p.receivers)
		p.receivers = slices.Insert(p.receivers, 0, receiver{math.MaxInt64, s})
	}
	p.draft.Put(vm, candidate)
	p.slots.Save(s)
	s.used, s.past, s.drains = s.used+vm.Used(), p.sum, false
	p.measure(s)
	return true
}
