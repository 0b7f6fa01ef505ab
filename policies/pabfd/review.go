package pabfd

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/internal/plan"
)

// round is one review. A host either gives VMs in it or receives them, so no move waits for another.
type round struct {
	pool      *grid.Pool
	draft     grid.Draft
	pools     map[*grid.Pool]*plan.Loads[slot]
	slots     *plan.Loads[slot] // of this pool
	receivers []receiver        // from the most room down
	leaving   []*env.VM

	movable   []*env.VM // scratch, as are the rest
	drainable []*slot
	offers    []offer
	sum       history
}

// slot is a host as the plan leaves it.
type slot struct {
	room   int64          // the most CPU that it could take, whatever the history; negative if it takes nothing
	free   grid.Resources // to promise; where reservations bind, this rules out most hosts
	used   int64
	watts  float64
	host   *env.Host
	rank   int  // Ties go to the lowest: the hosts that are on, then those that the plan wakes, then the others.
	drains bool // it could be emptied
	past   history
}

// receiver is a host that may take VMs, and the room that it began with, which it never again exceeds.
type receiver struct {
	room int64
	*slot
}

func (p *policy) review(o *env.Observation) {
	if p.pools[o.Pool] == nil {
		p.pools[o.Pool] = plan.NewLoads[slot](&p.draft, o.Pool)
	}
	p.draft.Begin(o.Pool)
	p.pool, p.slots, p.receivers, p.leaving = o.Pool, p.pools[o.Pool], p.receivers[:0], p.leaving[:0]
	for h := range o.Powered() {
		p.survey(o, h)
	}
	slices.SortFunc(p.receivers, func(a, b receiver) int { return cmp.Compare(b.room, a.room) })
	slices.SortFunc(p.leaving, largestFirst)
	for _, vm := range p.leaving {
		if p.draft.Len() < o.MigrationsLeft() {
			p.move(vm, true)
		}
	}
	p.drainable = p.drainable[:0]
	for _, r := range p.receivers {
		if r.drains {
			p.drainable = append(p.drainable, r.slot)
		} else if p.draft.Empty(r.host) {
			r.slot.room = -1 // Moving to it would only trade one host for another.
		}
	}
	slices.SortFunc(p.drainable, func(a, b *slot) int { return cmp.Or(cmp.Compare(a.host.Load(), b.host.Load()), a.rank-b.rank) })
	for _, s := range p.drainable {
		if s.drains && p.draft.Len()+s.host.Residents() <= o.MigrationsLeft() {
			p.slots.Try(func() bool { return p.drain(s) })
		}
	}
}

func largestFirst(a, b *env.VM) int {
	if a.Used() != b.Used() {
		return cmp.Compare(b.Used(), a.Used())
	}
	return int(a.ID() - b.ID())
}

// survey makes a host a receiver or, if it is overloaded, chooses the VMs that leave it. One with moves
// under way sits the round out.
func (p *policy) survey(o *env.Observation, h *env.Host) {
	s, settled := p.slots.Of(h), h.Inbound() == 0
	*s, p.movable = slot{host: h, rank: len(p.receivers)}, p.movable[:0]
	for vm := range o.Residents(h) {
		settled = settled && !vm.Moving()
		if vm.State() == workload.Idle {
			continue
		}
		s.used += vm.Used()
		if p.remembers {
			s.past.add(p.sample(o, vm))
		}
		if vm.Movable() {
			p.movable = append(p.movable, vm)
		}
	}
	ceiling := p.ceilingOf(h, &s.past)
	if settled && float64(s.used) <= ceiling {
		s.drains = len(p.movable) == h.Residents() && !h.Empty()
		p.measure(s)
		p.receivers = append(p.receivers, receiver{s.room, s})
		return
	}
	for settled && len(p.movable) > 0 && float64(s.used) > ceiling {
		i := p.pick(o, p.movable)
		vm := p.movable[i]
		p.leaving, p.movable = append(p.leaving, vm), slices.Delete(p.movable, i, i+1)
		s.used -= vm.Used()
		if p.remembers {
			for age, cpu := range p.vms.At(vm).cpu {
				s.past.cpu[age] -= cpu
			}
			ceiling = p.ceilingOf(h, &s.past)
		}
	}
}

// measure sets the figures that follow from a slot's use.
func (p *policy) measure(s *slot) {
	s.room, s.free, s.watts = p.mostUse(s.host)-s.used, p.draft.Free(s.host), s.host.WattsAt(s.used)
}

// mostUse returns a use that a host is never filled beyond.
func (p *policy) mostUse(h *env.Host) int64 {
	if p.needs == 0 {
		return int64(p.ceilingOf(h, &p.blank))
	}
	return h.Capacity().CPU
}

// drain moves all of a host's VMs to powered hosts, and reports whether they found room.
func (p *policy) drain(s *slot) bool {
	p.movable = slices.AppendSeq(p.movable[:0], p.pool.Residents(s.host))
	slices.SortFunc(p.movable, largestFirst)
	p.slots.Save(s)
	s.room = -1
	return !slices.ContainsFunc(p.movable, func(vm *env.VM) bool { return !p.move(vm, false) })
}
