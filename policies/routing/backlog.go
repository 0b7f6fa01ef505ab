package routing

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// types is how many types of task the agents tell apart. Any further ones count as the last.
const types = 8

func typeOf(vm *env.VM) int { return min(vm.Type(), types-1) }

// entry is a task as it joined a queue. It lapses when the task leaves, so nobody has to remove it.
type entry struct {
	vm         *env.VM
	ref        grid.Ref
	utility    float32
	site, hops uint16
}

func (e *entry) lapsed() bool {
	return e.vm.State() != grid.Queued || e.vm.Ref() != e.ref || e.vm.Site() != int(e.site) || e.vm.Hops() != int(e.hops)
}

// shelf is the queued tasks of one type, by falling utility and then in the order that they came.
type shelf struct {
	entries []entry
	tried   int    // entries before this have lapsed, or have not fitted since room last grew
	stacks  stacks // in place of entries, while there are too many

	seen, utility float64 // of all that it has held
}

// backlog is a queue sorted for admission. A round of admissions visits each task at most once.
type backlog struct {
	shelves [types]shelf
	used    int            // shelves, from the first
	least   grid.Resources // that any task has wanted
}

func newBacklog(p *grid.Pool) *backlog {
	b := &backlog{}
	for place := range p.QueueLen() {
		b.add(p, p.Queued(place), p.Queued(place).Site())
	}
	return b
}

func (b *backlog) add(p *grid.Pool, vm *env.VM, site int) {
	if b.used == 0 {
		b.least = vm.Reserved()
	}
	b.used, b.least = max(b.used, typeOf(vm)+1), b.least.Min(vm.Reserved())
	s := &b.shelves[typeOf(vm)]
	if len(s.entries)+len(s.stacks) >= 2*p.QueueLen() {
		s.tidy()
	}
	s.put(entry{vm, vm.Ref(), float32(vm.Utility()), uint16(site), uint16(vm.Hops())})
	s.seen, s.utility = s.seen+1, s.utility+vm.Utility()
}

// longShelf is about the length at which stacks become quicker.
const longShelf = 512

// tidy drops what has lapsed.
func (s *shelf) tidy() {
	live := s.stacks.live()
	s.entries, s.tried, s.stacks = slices.DeleteFunc(s.entries, func(e entry) bool { return e.lapsed() }), 0, s.stacks[:0]
	for _, e := range live {
		s.put(e)
	}
}

func (s *shelf) put(e entry) {
	if len(s.entries) >= 2*longShelf {
		s.tidy()
		if len(s.entries) >= longShelf {
			for _, old := range s.entries {
				s.stacks.add(old)
			}
			s.entries = s.entries[:0]
		}
	}
	if len(s.stacks) > 0 {
		s.stacks.add(e)
		return
	}
	at := len(s.entries)
	for s.entries = append(s.entries, e); at > 0 && s.entries[at-1].utility < e.utility; at-- {
		s.entries[at] = s.entries[at-1]
	}
	s.entries[at], s.tried = e, min(s.tried, at)
}

// retry makes every task a candidate again.
func (b *backlog) retry() {
	for t := range b.used {
		b.shelves[t].tried = 0
	}
}

// worth returns the mean utility of the tasks of a type that have come.
func (b *backlog) worth(t int) float64 { return b.shelves[t].utility / max(b.shelves[t].seen, 1) }

// offers is the best task of each type that can start now, or nil.
type offers [types]*env.VM

func (b *backlog) offers(p *grid.Pool) (all offers) {
	room := p.Room()
	if !room.Covers(b.least) {
		return all
	}
	for t := range b.used {
		s := &b.shelves[t]
		if len(s.stacks) > 0 {
			all[t] = s.stacks.offer(p)
		}
		for s.tried == 0 && len(s.entries) > 1 && s.entries[0].lapsed() {
			s.entries = s.entries[1:]
		}
		for ; s.tried < len(s.entries); s.tried++ {
			if e := &s.entries[s.tried]; !e.lapsed() && room.Covers(e.vm.Reserved()) && startable(p, e.vm) {
				all[t] = e.vm
				break
			}
		}
	}
	return all
}

// startable saves looking for a task's place in the queue unless that matters.
func startable(p *grid.Pool, vm *env.VM) bool {
	_, isPart := vm.Parent()
	return p.HasRoom(vm) && (!isPart || p.Startable(p.PlaceInQueue(vm)))
}

// best returns the offer of the highest utility, the oldest of equals, or nil.
func (all *offers) best() (best *env.VM) {
	for _, vm := range all {
		if vm != nil && (best == nil || vm.Utility() > best.Utility() || vm.Utility() == best.Utility() && vm.Arrival() < best.Arrival()) {
			best = vm
		}
	}
	return best
}
