package grid

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// Terms are what a Floor needs to know of a candidate.
type Terms [3]float64

// Floor is a lower bound on a Score. With one, a search passes over whole groups of hosts, however many
// sizes of host and VM there are.
type Floor struct {
	// Of returns a candidate's terms. If the first is +Inf, the score rules it out for every VM.
	Of func(p *Pool, candidate int) Terms
	// Under returns at most the score, for a VM that wants this much, of any candidate whose terms are
	// each at least these.
	Under func(want Resources, least *Terms) float64

	grid    *Grid
	pools   []*floorTree
	changed []int32 // scratch
}

// floorTree is a binary tree over a pool's candidates, in which hosts of like size are near each other.
type floorTree struct {
	groups []floorGroup // from 1, with the leaves in the second half
	leaf   []int32      // of each candidate
	seen   uint64
}

type floorGroup struct {
	least Terms
	most  roomKey
	first int32 // of its candidates
}

var noTerms = Terms{math.Inf(1), math.Inf(1), math.Inf(1)}

func newFloorTree(p *Pool) *floorTree {
	leaves := 1 << bits.Len(uint(len(p.nodes)-1))
	t := &floorTree{groups: slices.Repeat([]floorGroup{{least: noTerms, first: math.MaxInt32}}, 2*leaves), leaf: make([]int32, len(p.nodes))}
	order := make([]int, len(p.nodes))
	for c := range order {
		order[c] = c
	}
	// As in a k-d tree, the levels divide the hosts by CPU and by memory in turn.
	for width, byCPU := leaves, true; width > 1; width, byCPU = width/2, !byCPU {
		for part := range slices.Chunk(order, width) {
			slices.SortFunc(part, func(a, b int) int {
				x, y := &p.Host(a).kind.limit, &p.Host(b).kind.limit
				if byCPU {
					return cmp.Or(cmp.Compare(x.CPU, y.CPU), a-b)
				}
				return cmp.Or(cmp.Compare(x.Memory, y.Memory), a-b)
			})
		}
	}
	for i, c := range order {
		t.leaf[c], t.groups[leaves+i].first = int32(leaves+i), int32(c)
	}
	for i := leaves - 1; i > 0; i-- {
		t.groups[i].first = min(t.groups[2*i].first, t.groups[2*i+1].first)
	}
	return t
}

func (t *floorTree) set(candidate int32, least Terms, most roomKey) {
	if most == 0 || math.IsInf(least[0], 1) {
		least, most = noTerms, 0
	}
	for i := t.leaf[candidate]; i > 0 && (t.groups[i].least != least || t.groups[i].most != most); i /= 2 {
		t.groups[i].least, t.groups[i].most = least, most
		sibling := &t.groups[i^1]
		least = Terms{min(least[0], sibling.least[0]), min(least[1], sibling.least[1]), min(least[2], sibling.least[2])}
		most = most.max(sibling.most)
	}
}

// best is Pool.scan, for a VM that takes no idle one. It is a scan if f is nil.
func (f *Floor) best(p *Pool, vm *VM, score Score) int {
	if f == nil {
		return p.scan(vm, score)
	}
	if f.grid != p.grid {
		f.grid, f.pools = p.grid, make([]*floorTree, len(p.grid.pools))
	}
	t := f.pools[p.id]
	if t == nil {
		t = newFloorTree(p)
		f.pools[p.id] = t
	}
	f.changed = p.changedSince(t.seen, f.changed)
	t.seen = p.changes.length
	for _, c := range f.changed {
		t.set(c, f.Of(p, int(c)), p.rooms.leaf(int(c)))
	}
	want := p.Want(vm)
	d := descent{t.groups, f, score, p, vm, want, p.need(want), none, math.Inf(1)}
	d.visit(1, d.under(1))
	return d.best
}

// descent is a branch and bound.
type descent struct {
	groups []floorGroup
	floor  *Floor
	score  Score
	pool   *Pool
	vm     *VM
	want   Resources
	need   roomKey

	best  int
	least float64
}

func (d *descent) under(i int) float64 {
	if !d.groups[i].most.covers(d.need) {
		return math.Inf(1)
	}
	return d.floor.Under(d.want, &d.groups[i].least)
}

func (d *descent) beaten(score float64, candidate int) bool {
	return score < d.least || score == d.least && candidate < d.best
}

func (d *descent) visit(i int, under float64) {
	switch c := int(d.groups[i].first); {
	case !d.beaten(under, c):
	case 2*i < len(d.groups):
		near, far := 2*i, 2*i+1
		lower, higher := d.under(near), d.under(far)
		if higher < lower {
			near, far, lower, higher = far, near, higher, lower
		}
		d.visit(near, lower)
		d.visit(far, higher)
	case d.pool.fits(d.vm, d.want, c):
		if score := d.score(d.pool, d.vm, c); d.beaten(score, c) {
			d.best, d.least = c, score
		}
	}
}
