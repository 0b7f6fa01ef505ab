package grid

import (
	"math"

	"github.com/joulegym/joulegym/env/internal/index"
)

// Order is a Ranking for scores under which hosts of one size keep their order whatever the VM, as
// under best-fit. It takes about O(log hosts) for any number of sizes of VM.
type Order struct {
	// Floor, if set, takes over in a pool with so many sizes of host that their order is little help.
	Floor *Floor

	score Score
	key   Score
	mixed bool // the key agrees with the score between hosts of any size
	of    identity
	pools []follower[index.Treaps]
}

// NewOrder returns an Order by a score. Between hosts of the same limit, key must agree with score
// for every VM that Best is asked about, and it must not matter which of those VMs it is given.
func NewOrder(score, key Score) *Order { return &Order{score: score, key: key} }

// Best returns the candidate with the lowest score among those that a VM fits, the first of equals,
// or -1.
func (o *Order) Best(p *Pool, vm *VM) int {
	want := p.Want(vm)
	if p.Size() <= fewCandidates || want.CPU == 0 || p.reusable(vm) != nil {
		return p.scan(vm, o.score)
	}
	if o.of.update(p) {
		o.pools = make([]follower[index.Treaps], len(p.grid.pools))
	}
	t := &o.pools[p.id]
	if t.index == nil {
		t.index = o.newTreaps(p)
	}
	sizes := t.index.Classes()
	if o.Floor != nil && !p.hasGPUs && sizes > fewSizes && sizes*sizes > p.Size() {
		return o.Floor.best(p, vm, o.score)
	}
	for _, c := range p.changes.Read(&t.seen) {
		key := math.Inf(1) // most hosts of a well-packed pool are full: leaving them out keeps the trees small
		if p.room[c].CPU > 0 {
			key = o.key(p, vm, int(c))
		}
		t.index.Set(c, key, p.capacity.Room(int(c)))
	}
	best, least, need := none, math.Inf(1), p.need(want)
	for size := range sizes {
		c := t.index.First(size, need, func(c int) bool { return p.fits(vm, want, c) })
		if sizes == 1 {
			return c
		} else if c != none {
			if score := o.score(p, vm, c); score < least || score == least && c < best {
				best, least = c, score
			}
		}
	}
	return best
}

// newTreaps has a class for each size of host.
func (o *Order) newTreaps(p *Pool) *index.Treaps {
	class, classes := make([]int32, p.Size()), map[Resources]int32{}
	for c := range class {
		var limit Resources
		if !o.mixed {
			limit = p.Host(c).Limit()
		}
		if _, ok := classes[limit]; !ok {
			classes[limit] = int32(len(classes))
		}
		class[c] = classes[limit]
	}
	return index.NewTreaps(class, len(classes), o.mixed) // a Ranking keeps many such orders
}
