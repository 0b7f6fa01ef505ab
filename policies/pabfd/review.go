package pabfd

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// round is one review. A host either gives VMs in it or receives them, so no move waits for another.
type round struct {
	pool    *grid.Pool
	draft   grid.Draft
	slots   []slot    // the hosts that may receive VMs
	pasts   []history // of each slot
	leaving []*env.VM
	movable []*env.VM
	byRoom  []roomy // the slots, from the most room down
	order   []int
	offers  []offer
	saved   []savedSlot // to take a drain back
	sum     history
}

// slot is a host as the plan leaves it.
type slot struct {
	room   int64          // the most that it could take, whatever the history; negative if it takes nothing
	free   grid.Resources // to promise; where reservations bind, this rules out most hosts
	used   int64
	watts  float64
	host   *env.Host
	drains bool // it could be emptied
}

// roomy is a slot and the room that it began with, which it never again exceeds.
type roomy struct {
	room int64
	slot int
}

type savedSlot struct {
	index int
	slot  slot
	past  history
}

func (p *policy) review(o *env.Observation) {
	p.pool = o.Pool
	p.slots, p.pasts, p.leaving, p.saved = p.slots[:0], p.pasts[:0], p.leaving[:0], p.saved[:0]
	for h := range o.Powered() {
		p.survey(o, h)
	}
	p.byRoom = p.byRoom[:0]
	for i := range p.slots {
		p.byRoom = append(p.byRoom, roomy{p.slots[i].room, i})
	}
	slices.SortFunc(p.byRoom, func(a, b roomy) int { return cmp.Compare(b.room, a.room) })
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
	s.room, s.free, s.watts = p.mostUse(s.host)-s.used, p.draft.Free(s.host), s.host.WattsAt(s.used)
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
