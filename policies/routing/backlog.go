package routing

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// types is how many types of task the agents tell apart. Any further ones count as the last.
const types = 8

func typeOf(vm *env.VM) int { return min(vm.Type(), types-1) }

// entry is a task as it joined a queue. It lapses when the task leaves, so nobody has to remove it.
type entry struct {
	vm           *env.VM
	ref          grid.Ref
	utility      float32
	site, ticket int32
}

func (e *entry) lapsed() bool {
	return e.vm.State() != workload.Queued || e.vm.Ref() != e.ref || e.vm.Site() != int(e.site) || e.vm.Ticket() != e.ticket
}

// rank orders tasks by falling utility, and then as they came: the greater is the better. No task has rank 0.
type rank uint64

// rankOf returns the rank of a task that has a place in a list.
func rankOf(utility float32, place int) rank {
	bits := math.Float32bits(utility + 0) // and not -0
	return rank(bits^(uint32(int32(bits)>>31)|1<<31))<<32 | rank(^uint32(place))
}

func (r rank) place() int { return int(^uint32(r)) }

// taskList has the queued tasks of one type.
type taskList struct {
	entries []entry // in the order that they came
	ranks   []rank  // of the entries, the best first
	gone    int     // ranks before this have lapsed
	tried   int     // those before this have lapsed, or have not fitted since room last grew
	tree    tree    // in place of entries, while there are too many

	seen, utility float64 // of all that it has held
}

// backlog is a queue sorted for admission. A round of admissions visits each task at most once.
type backlog struct {
	lists  [types]taskList
	used   int            // lists, from the first
	least  grid.Resources // that any task has wanted
	copied []entry        // what a copy has yet to find in its own grid
}

func (b *backlog) clone() *backlog {
	c := &backlog{used: b.used, least: b.least, copied: slices.Clone(b.copied)}
	for t := range b.used {
		s := &b.lists[t]
		c.lists[t].seen, c.lists[t].utility = s.seen, s.utility
		c.copied = append(append(c.copied, s.entries...), s.tree.live()...)
	}
	return c
}

// findCopied takes in the copied tasks that are still queued.
func (b *backlog) findCopied(p *grid.Pool) {
	queued := make(map[grid.Ref]*env.VM, p.QueueLen())
	for place := range p.QueueLen() {
		queued[p.Queued(place).Ref()] = p.Queued(place)
	}
	for _, e := range b.copied {
		e.vm = queued[e.ref]
		if e.vm != nil {
			b.lists[typeOf(e.vm)].put(e)
		}
	}
	b.copied = nil
}

func newBacklog(p *grid.Pool) *backlog {
	b := &backlog{}
	for place := range p.QueueLen() {
		b.add(p, p.Queued(place), p.Queued(place).Site())
	}
	return b
}

func (b *backlog) add(p *grid.Pool, vm *env.VM, site int) {
	if b.copied != nil {
		b.findCopied(p)
	}
	if b.used == 0 {
		b.least = vm.Reserved()
	}
	b.used, b.least = max(b.used, typeOf(vm)+1), b.least.Min(vm.Reserved())
	s := &b.lists[typeOf(vm)]
	if p.QueueLen() == 1 && p.Queued(0) == vm { // All the others have left, as they do in each instant where tasks are forwarded.
		for t := range b.used {
			b.lists[t].clear()
		}
	} else if len(s.entries)+len(s.tree) >= 2*p.QueueLen() {
		s.tidy()
	}
	s.put(entry{vm, vm.Ref(), float32(vm.Utility()), int32(site), vm.Ticket()})
	s.seen, s.utility = s.seen+1, s.utility+vm.Utility()
}

// longList is about the length at which a tree becomes quicker.
const longList = 512

func (s *taskList) clear() {
	s.entries, s.ranks, s.tree, s.gone, s.tried = s.entries[:0], s.ranks[:0], s.tree[:0], 0, 0
}

// tidy drops what has lapsed.
func (s *taskList) tidy() {
	live := append(slices.DeleteFunc(s.entries, func(e entry) bool { return e.lapsed() }), s.tree.live()...)
	s.clear()
	for _, e := range live {
		if len(live) >= longList {
			s.tree.add(e)
		} else {
			s.ranks, s.entries = append(s.ranks, rankOf(e.utility, len(s.entries))), append(s.entries, e)
		}
	}
	slices.Sort(s.ranks)
	slices.Reverse(s.ranks)
}

func (s *taskList) put(e entry) {
	if len(s.entries) >= 2*longList {
		s.tidy()
	}
	if len(s.tree) > 0 {
		s.tree.add(e)
		return
	}
	r, at := rankOf(e.utility, len(s.entries)), len(s.ranks)
	ranks := append(s.ranks, r)
	for ; at > 0 && ranks[at-1] < r; at-- {
		ranks[at] = ranks[at-1]
	}
	ranks[at] = r
	s.entries, s.ranks, s.gone, s.tried = append(s.entries, e), ranks, min(s.gone, at), min(s.tried, at)
}

// retry makes every task a candidate again.
func (b *backlog) retry() {
	for t := range b.used {
		b.lists[t].tried = b.lists[t].gone
	}
}

// worth returns the mean utility of the tasks of a type that have come.
func (b *backlog) worth(t int) float64 { return b.lists[t].utility / max(b.lists[t].seen, 1) }

// offers is the best task of each type that can start now, or nil.
type offers [types]*env.VM

func (b *backlog) offers(o *env.Observation) (all offers) {
	if b.copied != nil {
		b.findCopied(o.Pool)
	}
	room := o.Room()
	if !room.Covers(b.least) {
		return all
	}
	for t := range b.used {
		s := &b.lists[t]
		if len(s.tree) > 0 {
			all[t] = s.tree.offer(o)
		}
		for ; s.tried < len(s.ranks); s.tried++ {
			e := &s.entries[s.ranks[s.tried].place()]
			if lapsed := e.lapsed(); lapsed && s.gone == s.tried {
				s.gone++
			} else if !lapsed && room.Covers(e.vm.Reserved()) && startable(o, e.vm) {
				all[t] = e.vm
				break
			}
		}
	}
	return all
}

// startable saves looking for a task's place in the queue unless that matters.
func startable(o *env.Observation, vm *env.VM) bool {
	_, isPart := vm.Parent()
	return o.HasRoom(vm) && (!isPart || o.Allowed(o.PlaceInQueue(vm)))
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
