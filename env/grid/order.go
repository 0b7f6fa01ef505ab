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
	pools []*forest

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
	if o.update(f, p, vm); f.flat {
		if c := f.lowest(p.need(want)); c == none || p.fits(vm, want, c) {
			return c
		}
		return p.scan(vm, o.score) // its room was rounded up, or it does not suit
	}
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
		o.grid, o.pools = p.grid, make([]*forest, len(p.grid.pools))
	}
	f := o.pools[p.id]
	if f == nil {
		f = newForest(p, o.mixed)
		o.pools[p.id] = f
	}
	return f
}

func (o *Order) update(f *forest, p *Pool, vm *VM) {
	o.changed = p.changedSince(f.seen, o.changed)
	f.seen = p.changes.length
	for _, c := range o.changed {
		x, root := c+1, &f.roots[f.tree[c]]
		if f.items[x].room != 0 && !f.flat {
			*root = f.remove(*root, x)
		}
		f.items[x] = item{}
		if p.nodes[c].free.CPU <= 0 {
			continue // most hosts of a well-packed pool: leaving them out keeps the trees small
		}
		if key, room := o.key(p, vm, int(c)), p.rooms.leaf(int(c)); room != 0 && !math.IsInf(key, 1) {
			f.items[x], f.last = item{key: ordered(key), room: room, most: room}, max(f.last, x)
			if !f.flat {
				*root = f.insert(*root, x)
			}
		}
	}
}
