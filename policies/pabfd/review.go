package pabfd

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// round is one review. A host either gives VMs in it or receives them, so no move waits for another.
type round struct {
	draft   grid.Draft
	slots   []slot    // the hosts that may receive VMs
	pasts   []history // of each slot
	leaving []*env.VM
	movable []*env.VM
	order   []int
	offers  []offer
	saved   []savedSlot // to take a drain back
	sum     history
}

// slot is a host as the plan leaves it.
type slot struct {
	room   int64 // the most that it could take, whatever the history; negative if it takes nothing
	used   int64
	watts  float64
	host   *env.Host
	drains bool // it could be emptied
}

type savedSlot struct {
	index int
	slot  slot
	past  history
}

func (p *policy) review(o *env.Observation) {
	p.slots, p.pasts, p.leaving, p.saved = p.slots[:0], p.pasts[:0], p.leaving[:0], p.saved[:0]
	for h := range o.Powered() {
		p.survey(o, h)
	}
	slices.SortFunc(p.leaving, largestFirst)
	for _, vm := range p.leaving {
		if p.draft.Len() < o.MigrationsLeft() {
			p.move(vm, true)
		}
	}
	p.order = p.order[:0]
	for i := range p.slots {
		if s := &p.slots[i]; s.drains {
			p.order = append(p.order, i)
		} else if p.draft.Empty(s.host) {
			s.room = -1 // moving to it would only trade one host for another
		}
	}
	slices.SortFunc(p.order, func(i, j int) int {
		return cmp.Or(cmp.Compare(p.slots[i].host.Load(), p.slots[j].host.Load()), i-j)
	})
	for _, i := range p.order {
		if s := &p.slots[i]; s.drains && p.draft.Len()+s.host.Residents() <= o.MigrationsLeft() {
			p.drain(o, i)
		}
	}
}

func largestFirst(a, b *env.VM) int {
	if a.Used() != b.Used() {
		return cmp.Compare(b.Used(), a.Used())
	}
	return int(a.ID() - b.ID())
}

// survey gives a host its slot or, if it is overloaded, chooses the VMs that leave it. One with moves
// under way sits the round out.
func (p *policy) survey(o *env.Observation, h *env.Host) {
	s, past, settled := slot{host: h}, &p.sum, h.Inbound() == 0
	*past, p.movable = history{}, p.movable[:0]
	for vm := range o.Residents(h) {
		if settled = settled && !vm.Moving(); vm.State() == grid.Idle {
			continue
		}
		if s.used += vm.Used(); p.remembers {
			past.add(p.sample(o, vm))
		}
		if vm.Movable() {
			p.movable = append(p.movable, vm)
		}
	}
	ceiling := p.ceilingOf(h, past)
	p.ceilings[h.ID()] = ceiling
	if settled && float64(s.used) <= ceiling {
		s.drains = len(p.movable) == h.Residents() && !h.Empty()
		p.open(s, past)
		return
	}
	for settled && len(p.movable) > 0 && float64(s.used) > ceiling {
		i := p.pick(o, p.movable)
		vm := p.movable[i]
		p.leaving, p.movable = append(p.leaving, vm), slices.Delete(p.movable, i, i+1)
		if s.used -= vm.Used(); p.remembers {
			for age, cpu := range p.historyOf(vm).cpu {
				past.cpu[age] -= cpu
			}
			ceiling = p.ceilingOf(h, past)
		}
	}
}

// open adds a slot that may receive VMs, and returns its index.
func (p *policy) open(s slot, past *history) int {
	s.room, s.watts = p.mostUse(s.host)-s.used, s.host.WattsAt(s.used)
	p.slots, p.pasts = append(p.slots, s), append(p.pasts, *past)
	return len(p.slots) - 1
}

// mostUse returns a use that a host is never filled beyond.
func (p *policy) mostUse(h *env.Host) int64 {
	if p.needs == 0 {
		return int64(p.ceilingOf(h, &p.blank))
	}
	return h.Capacity().CPU
}

// drain empties a slot's host if all its VMs find room on powered ones.
func (p *policy) drain(o *env.Observation, i int) {
	p.movable = p.movable[:0]
	for vm := range o.Residents(p.slots[i].host) {
		p.movable = append(p.movable, vm)
	}
	slices.SortFunc(p.movable, largestFirst)
	mark := p.draft.Mark()
	p.saved = p.saved[:0]
	p.save(i)
	p.slots[i].room = -1
	for _, vm := range p.movable {
		if !p.move(vm, false) {
			p.draft.Undo(mark)
			for j := len(p.saved) - 1; j >= 0; j-- {
				s := &p.saved[j]
				p.slots[s.index], p.pasts[s.index] = s.slot, s.past
			}
			return
		}
	}
}

func (p *policy) save(i int) { p.saved = append(p.saved, savedSlot{i, p.slots[i], p.pasts[i]}) }

// offer is a host that might take a VM.
type offer struct {
	watts float64
	slot  int // or spare
	host  *env.Host
}

const spare = -1

// move sends a VM to the host whose draw rises least without its becoming overloaded, if there is one.
// The detectors are dear, so it asks them about the cheapest offer first.
func (p *policy) move(vm *env.VM, mayWake bool) bool {
	cpu, offers := vm.Used(), p.offers[:0]
	for i := range p.slots {
		if s := &p.slots[i]; s.room >= cpu {
			offers = append(offers, offer{s.host.WattsAt(s.used+cpu) - s.watts, i, s.host})
		}
	}
	if mayWake {
		for h := range p.draft.Spares() {
			if cpu <= p.mostUse(h) {
				offers = append(offers, offer{h.AddedWatts(cpu), spare, h})
			}
		}
	}
	for p.offers = offers; len(offers) > 0; {
		best := 0
		for i := range offers {
			if offers[i].watts < offers[best].watts-sameWatts {
				best = i
			}
		}
		if c := p.accepts(offers[best], vm); c >= 0 {
			p.draft.Put(vm, c)
			p.receive(offers[best], vm)
			return true
		}
		offers = slices.Delete(offers, best, best+1)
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
	if p.sum = *p.historyOf(vm); to.slot != spare {
		p.sum.add(&p.pasts[to.slot])
		used += p.slots[to.slot].used
	}
	if float64(used) > p.ceilingOf(to.host, &p.sum) {
		return -1
	}
	return c
}

func (p *policy) receive(to offer, vm *env.VM) {
	if to.slot == spare {
		to.slot, p.ceilings[to.host.ID()] = p.open(slot{host: to.host}, &p.blank), 0
	}
	p.save(to.slot)
	s, cpu := &p.slots[to.slot], vm.Used()
	s.room, s.used, s.watts, s.drains = s.room-cpu, s.used+cpu, s.host.WattsAt(s.used+cpu), false
	if p.remembers {
		p.pasts[to.slot].add(p.historyOf(vm))
	}
}
