package routing

import (
	"cmp"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// tree holds a list that has grown too long to walk along each time that room is freed. It is a k-d tree
// by the tasks' sizes, so the search for the best that fits skips those that are too large or too poor.
// Without it, greedy takes 40 times as long on the large form of the survey's bids.
type tree []node // in the order that they came, from the root

type node struct {
	entry // with no vm once it is known to have lapsed
	size  grid.Resources
	below [3]int32 // the smaller, the larger and those of the same size; 0 for none

	// Of this one and all below it:
	least grid.Resources
	best  rank
}

func (s *tree) add(e entry) {
	at, size := int32(len(*s)), e.vm.Reserved()
	*s = append(*s, node{entry: e, size: size, least: size, best: rankOf(e.utility, int(at))})
	coins := uint64(at) * 0x9e3779b97f4a7c15 // Its bits choose the sides among tasks of one size, which would else make a chain.
	for i, depth, amongLike := int32(0), 0, false; i != at; depth++ {
		n := &(*s)[i]
		n.include(&(*s)[at])
		over, side := size.Minus(n.size), 0
		lanes := [...]int64{over.CPU, over.Memory, over.Network, over.CPU, over.Memory}
		switch by := cmp.Or(lanes[depth%3:][:3]...); {
		case amongLike:
			side, coins = int(coins>>63), coins<<1
		case by == 0:
			side, amongLike = 2, true
		case by > 0:
			side = 1
		}
		if n.below[side] == 0 {
			n.below[side] = at
		}
		i = n.below[side]
	}
}

func (n *node) include(o *node) {
	switch {
	case o.best == 0:
	case n.best == 0:
		n.least, n.best = o.least, o.best
	default:
		n.least, n.best = n.least.Min(o.least), max(n.best, o.best)
	}
}

// offer returns the best task that can start now, or nil.
func (s tree) offer(o *env.Observation) *env.VM {
	var found rank
	s.search(o, 0, &found)
	if found == 0 {
		return nil
	}
	return s[found.place()].vm
}

// search improves on what has been found, and reports whether it came upon a task that has lapsed.
func (s tree) search(o *env.Observation, i int32, found *rank) (lapsed bool) {
	n := &s[i]
	if n.best <= *found || !o.MayFit(n.least) {
		return false
	}
	own := rankOf(n.utility, int(i))
	switch {
	case n.vm == nil:
	case n.lapsed():
		n.vm, lapsed = nil, true
	case own > *found && startable(o, n.vm):
		*found = own
	}
	below := n.below
	for k := 1; k < len(below); k++ { // the most promising first
		if below[k] != 0 && s[below[k]].best == n.best {
			below[0], below[k] = below[k], below[0]
		}
	}
	for _, j := range below {
		lapsed = j != 0 && s.search(o, j, found) || lapsed
	}
	if !lapsed {
		return false
	}
	n.least, n.best = n.size, own
	if n.vm == nil {
		n.best = 0
	}
	for _, j := range below {
		if j != 0 {
			n.include(&s[j])
		}
	}
	return true
}

// live returns the tasks that are still queued.
func (s tree) live() (entries []entry) {
	for i := range s {
		if s[i].vm != nil && !s[i].lapsed() {
			entries = append(entries, s[i].entry)
		}
	}
	return entries
}
