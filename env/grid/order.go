package grid

import "math"

// Order is a Ranking for scores under which hosts of one size keep their order whatever the VM, as
// under best-fit. It takes about O(log hosts) for any number of sizes of VM.
type Order struct {
	// Floor, if set, takes over in a pool with so many sizes of host that their order is little help.
	Floor *Floor

	score Score
	key   Score
	mixed bool // the key agrees with the score between hosts of any size
	grid  *Grid
	pools map[int]*forest

	changed []int32 // scratch
}

// NewOrder returns an Order by a score. Between hosts of the same limit, key must agree with score
// for every VM that Best is asked about, and it must not matter which of those VMs it is given.
func NewOrder(score, key Score) *Order { return &Order{score: score, key: key} }

// Best returns the candidate with the lowest score among those that a VM fits, the first of equals,
// or -1.
func (o *Order) Best(p *Pool, vm *VM) int {
	want := p.Want(vm)
	if len(p.nodes) <= fewCandidates || want.CPU == 0 || p.reusable(vm) != nil {
		return p.scan(vm, o.score)
	}
	f := o.forest(p)
	if sizes := len(f.roots); o.Floor != nil && sizes > fewSizes && sizes*sizes > len(p.nodes) {
		return o.Floor.best(p, vm, o.score)
	}
	o.update(f, p, vm)
	s := search{f, p, vm, want, p.need(want)}
	best, least := none, math.Inf(1)
	for _, root := range f.roots {
		if c := s.first(root); c != none && len(f.roots) == 1 {
			return c
		} else if c != none {
			if score := o.score(p, vm, c); score < least || score == least && c < best {
				best, least = c, score
			}
		}
	}
	return best
}

func (o *Order) forest(p *Pool) *forest {
	if o.grid != p.grid {
		o.grid, o.pools = p.grid, map[int]*forest{}
	}
	f := o.pools[p.firstHost]
	if f == nil {
		f = newForest(p, o.mixed)
		o.pools[p.firstHost] = f
	}
	return f
}

func (o *Order) update(f *forest, p *Pool, vm *VM) {
	o.changed = p.changedSince(f.seen, o.changed)
	f.seen = p.changes.length
	for _, c := range o.changed {
		x, root := c+1, &f.roots[f.tree[c]]
		if f.items[x].room != 0 {
			*root = f.remove(*root, x)
		}
		f.items[x] = item{}
		if p.nodes[c].free.CPU <= 0 {
			continue // most hosts of a well-packed pool: leaving them out keeps the trees small
		}
		if key, room := o.key(p, vm, int(c)), p.rooms.leaf(int(c)); room != 0 && !math.IsInf(key, 1) {
			f.items[x] = item{key: key, room: room, most: room}
			*root = f.insert(*root, x)
		}
	}
}

// forest holds a treap for each size of host: a search tree by key, then number, that is balanced by
// a hash. Item x is candidate x-1, and 0 is no item.
type forest struct {
	items []item
	tree  []int32 // of each candidate
	roots []int32
	seen  uint64
}

type item struct {
	key         float64
	room, most  roomKey // its own, or 0 if it is not in a tree; and the greatest under it
	left, right int32
}

func newForest(p *Pool, mixed bool) *forest {
	f := &forest{items: make([]item, len(p.nodes)+1), tree: make([]int32, len(p.nodes))}
	if mixed {
		f.roots = []int32{0}
		return f
	}
	trees := map[Resources]int32{}
	for c := range p.nodes {
		limit := p.Host(c).Limit()
		if _, ok := trees[limit]; !ok {
			trees[limit] = int32(len(trees))
		}
		f.tree[c] = trees[limit]
	}
	f.roots = make([]int32, len(trees))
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
