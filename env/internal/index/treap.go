package index

import "math"

// Treaps keeps candidates in order of a key, then of number, and finds the first with enough room. Each
// class of candidate has its own treap, which is a search tree that is balanced by a hash. Item x is
// candidate x-1, and 0 is no item.
type Treaps struct {
	items []item
	class []int32 // of each candidate
	roots []int32

	flat bool  // the items are few and of one class, so that looking at each is quicker than linking them
	last int32 // no item after it has room
}

// NewTreaps returns empty treaps for candidates of these classes, which are numbered from 0. SeldomRead says that
// there are many changes for each search, so that linking the items pays only where there are more of them.
func NewTreaps(class []int32, classes int, seldomRead bool) *Treaps {
	flat := classes == 1 && (len(class) <= 256 || seldomRead && len(class) <= 1024)
	return &Treaps{items: make([]item, len(class)+1), class: class, roots: make([]int32, classes), flat: flat}
}

// Classes returns the number of classes.
func (f *Treaps) Classes() int { return len(f.roots) }

// Set gives a candidate its key and its room. No room, or a key of +Inf, leaves it out.
func (f *Treaps) Set(candidate int32, key float64, room Key) {
	x, root := candidate+1, &f.roots[f.class[candidate]]
	if f.items[x].room != 0 && !f.flat {
		*root = f.remove(*root, x)
	}
	f.items[x] = item{}
	if room != 0 && !math.IsInf(key, 1) {
		f.items[x], f.last = item{key: ordered(key), room: room, most: room}, max(f.last, x)
		if !f.flat {
			*root = f.insert(*root, x)
		}
	}
}

// First returns the first candidate of a class that has the room and fits.
func (f *Treaps) First(class int, need Key, fits func(candidate int) bool) int {
	if !f.flat {
		return f.first(f.roots[class], need, fits)
	}
	c := f.lowest(need)
	if c == none || fits(c) {
		return c
	}
	c = none // its room was rounded up, or its host does not suit
	for x := int32(1); x <= f.last; x++ {
		if f.items[x].room.covers(need) && (c == none || f.before(x, int32(c+1))) && fits(int(x-1)) {
			c = int(x - 1)
		}
	}
	return c
}

func (f *Treaps) first(t int32, need Key, fits func(int) bool) int {
	for it := &f.items[t]; it.most.covers(need); it = &f.items[t] {
		if f.items[it.left].most.covers(need) {
			if c := f.first(it.left, need, fits); c != none {
				return c
			}
		}
		if c := int(t - 1); it.room.covers(need) && fits(c) {
			return c
		}
		t = it.right
	}
	return none
}

// lowest returns the first candidate of a flat list with the least key, of those that have this room.
func (f *Treaps) lowest(need Key) int {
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
	room, most  Key // its own, or 0 if it is not in a tree; and the greatest under it
	left, right int32
}

func priority(x int32) uint32 {
	h := uint32(x) * 0x9e3779b1
	return (h ^ h>>15) * 0x85ebca6b
}

func (f *Treaps) before(x, y int32) bool {
	a, b := f.items[x].key, f.items[y].key
	return a < b || a == b && x < y
}

// mend recomputes what an item knows of those under it.
func (f *Treaps) mend(t int32) int32 {
	it := &f.items[t]
	it.most = it.room.max(f.items[it.left].most.max(f.items[it.right].most))
	return t
}

func (f *Treaps) insert(t, x int32) int32 {
	if t == 0 || priority(x) > priority(t) {
		f.items[x].left, f.items[x].right = f.split(t, x)
		return f.mend(x)
	}
	it := &f.items[t]
	it.most = it.most.max(f.items[x].room)
	if f.before(x, t) {
		it.left = f.insert(it.left, x)
	} else {
		it.right = f.insert(it.right, x)
	}
	return t
}

// split returns the items of a tree that come before x, and those after.
func (f *Treaps) split(t, x int32) (left, right int32) {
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

func (f *Treaps) remove(t, x int32) int32 {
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

func (f *Treaps) merge(left, right int32) int32 {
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
