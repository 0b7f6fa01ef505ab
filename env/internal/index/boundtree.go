package index

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

// Terms are what a lower bound on a score needs to know of a candidate.
type Terms = [3]float64

// BoundTree is a binary tree over the candidates, in which those of like size are near each other. Each
// group knows the least terms and the greatest room in it, so a search can pass over it whole.
type BoundTree struct {
	groups []group // from 1, with the leaves in the second half
	leaf   []int32 // of each candidate
}

type group struct {
	least Terms
	most  Key
	first int32 // of its candidates
}

var noTerms = Terms{math.Inf(1), math.Inf(1), math.Inf(1)}

// NewBoundTree returns a tree in which every candidate is ruled out. Size returns a candidate's CPU and memory.
func NewBoundTree(candidates int, size func(candidate int) [2]int64) *BoundTree {
	leaves := 1 << bits.Len(uint(candidates-1))
	t := &BoundTree{groups: slices.Repeat([]group{{least: noTerms, first: math.MaxInt32}}, 2*leaves), leaf: make([]int32, candidates)}
	order := make([]int, candidates)
	for c := range order {
		order[c] = c
	}
	// As in a k-d tree, the levels divide the candidates by CPU and by memory in turn.
	for width, axis := leaves, 0; width > 1; width, axis = width/2, 1-axis {
		for part := range slices.Chunk(order, width) {
			slices.SortFunc(part, func(a, b int) int { return cmp.Or(cmp.Compare(size(a)[axis], size(b)[axis]), a-b) })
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

// Set gives a candidate its terms and its room. A first term of +Inf rules it out.
func (t *BoundTree) Set(candidate int32, least Terms, most Key) {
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

// Bound returns at most the score, for a VM that wants so much, of any candidate whose terms are each at least these.
type Bound = func(want workload.Resources, least *Terms) float64

// Best returns the first candidate with the lowest score, of those that have the room that a VM needs.
func (t *BoundTree) Best(want workload.Resources, need Key, bound Bound, score func(candidate int) float64) int {
	d := descent{t.groups, want, need, bound, none, math.Inf(1)}
	d.visit(1, d.under(1), score)
	return d.best
}

// descent is a branch and bound.
type descent struct {
	groups []group
	want   workload.Resources
	need   Key
	bound  Bound

	best  int
	least float64
}

func (d *descent) under(i int) float64 {
	if !d.groups[i].most.covers(d.need) {
		return math.Inf(1)
	}
	return d.bound(d.want, &d.groups[i].least)
}

func (d *descent) beaten(score float64, candidate int) bool {
	return score < d.least || score == d.least && candidate < d.best
}

// visit is handed the score, which as a field would escape to the heap with the groups.
func (d *descent) visit(i int, under float64, score func(int) float64) {
	switch c := int(d.groups[i].first); {
	case !d.beaten(under, c):
	case 2*i < len(d.groups):
		near, far := 2*i, 2*i+1
		lower, higher := d.under(near), d.under(far)
		if higher < lower {
			near, far, lower, higher = far, near, higher, lower
		}
		d.visit(near, lower, score)
		d.visit(far, higher, score)
	default:
		if s := score(c); d.beaten(s, c) {
			d.best, d.least = c, s
		}
	}
}
