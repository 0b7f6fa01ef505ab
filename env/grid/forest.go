package grid

import "math"

// forest holds a treap for each size of host: a search tree by key, then number, that is balanced by
// a hash. Item x is candidate x-1, and 0 is no item.
type forest struct {
	items []item
	tree  []int32 // of each candidate
	roots []int32
	seen  uint64

	flat bool  // the items are few and of one tree, so that looking at each is quicker than linking them
	last int32 // no item after it has room
}

const flatSize = 256

// lowest returns the first candidate of a flat forest with the least key, of those that have this room.
func (f *forest) lowest(need roomKey) int {
	for f.last > 0 && f.items[f.last].room == 0 {
		f.last--
	}
	best, least := 0, int64(ruledOut)
	for x := f.last; x > 0; x-- {
		key := f.items[x].key
		if !f.items[x].room.covers(need) {
			key = math.MaxInt64
		}
		if key <= least {
			best = int(x)
		}
		least = min(least, key)
	}
	return best - 1
}

type item struct {
	key         int64
	room, most  roomKey // its own, or 0 if it is not in a tree; and the greatest under it
	left, right int32
}

func newForest(p *Pool, mixed bool) *forest {
	f := &forest{items: make([]item, len(p.nodes)+1), tree: make([]int32, len(p.nodes))}
	trees := map[Resources]int32{}
	for c := range p.nodes {
		var limit Resources
		if !mixed {
			limit = p.Host(c).Limit()
		}
		if _, ok := trees[limit]; !ok {
			trees[limit] = int32(len(trees))
		}
		f.tree[c] = trees[limit]
	}
	f.roots, f.flat = make([]int32, len(trees)), len(trees) == 1 && len(p.nodes) <= flatSize
	return f
}

func priority(x int32) uint32 {
	h := uint32(x) * 0x9e3779b1
	return (h ^ h>>15) * 0x85ebca6b
}

func (f *forest) before(x, y int32) bool {
	a, b := f.items[x].key, f.items[y].key
	return a < b || a == b && x < y
}

// mend recomputes what an item knows of those under it.
func (f *forest) mend(t int32) int32 {
	it := &f.items[t]
	it.most = it.room.max(f.items[it.left].most.max(f.items[it.right].most))
	return t
}

func (f *forest) insert(t, x int32) int32 {
	if t == 0 || priority(x) > priority(t) {
		f.items[x].left, f.items[x].right = f.split(t, x)
		return f.mend(x)
	}
	it := &f.items[t]
	if it.most = it.most.max(f.items[x].room); f.before(x, t) {
		it.left = f.insert(it.left, x)
	} else {
		it.right = f.insert(it.right, x)
	}
	return t
}

// split returns the items of a tree that come before x, and those after.
func (f *forest) split(t, x int32) (left, right int32) {
	if t == 0 {
		return 0, 0
	}
	it := &f.items[t]
	if f.before(t, x) {
		it.right, right = f.split(it.right, x)
		return f.mend(t), right
	}
	left, it.left = f.split(it.left, x)
	return left, f.mend(t)
}

func (f *forest) remove(t, x int32) int32 {
	switch it := &f.items[t]; {
	case t == x:
		return f.merge(it.left, it.right)
	case f.before(x, t):
		it.left = f.remove(it.left, x)
	default:
		it.right = f.remove(it.right, x)
	}
	return f.mend(t)
}

func (f *forest) merge(left, right int32) int32 {
	if left == 0 || right == 0 {
		return left | right
	}
	if priority(left) > priority(right) {
		f.items[left].right = f.merge(f.items[left].right, right)
		return f.mend(left)
	}
	f.items[right].left = f.merge(left, f.items[right].left)
	return f.mend(right)
}

type search struct {
	*forest
	pool *Pool
	vm   *VM
	want Resources
	need roomKey
}

// first returns the first candidate of a tree that the VM fits.
func (s *search) first(t int32) int {
	for it := &s.items[t]; it.most.covers(s.need); it = &s.items[t] {
		if s.items[it.left].most.covers(s.need) {
			if c := s.first(it.left); c != none {
				return c
			}
		}
		if c := int(t - 1); it.room.covers(s.need) && s.pool.fits(s.vm, s.want, c) {
			return c
		}
		t = it.right
	}
	return none
}
