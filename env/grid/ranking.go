package grid

import (
	"math"

	"github.com/joulegym/joulegym/env/internal/index"
)

// Score rates putting a VM on a candidate that it fits; lower is better, and +Inf rules it out. It
// may depend only on the VM's size and use, and on the candidate's host but not its number.
type Score func(p *Pool, vm *VM, candidate int) float64

// scan rates every candidate that fits, but only one of a row of like hosts that are empty.
func (p *Pool) scan(vm *VM, score Score) int {
	best, least := none, math.Inf(1)
	fits := new(search).begin(p, vm, AllHosts)
	for c := fits.next(0); c != none; c = fits.next(c + 1) {
		if s := score(p, vm, c); s < least {
			best, least = c, s
		}
		if h := p.Host(c); c == h.Candidate()+h.Nodes()-1 {
			c += (p.Alike(h) - 1) * h.Nodes()
		}
	}
	return best
}

// rate returns a candidate's score, or +Inf if the VM does not fit it.
func (p *Pool) rate(vm *VM, want Resources, candidate int, score Score) float64 {
	if !p.fits(vm, want, candidate) {
		return math.Inf(1)
	}
	return score(p, vm, candidate)
}

// follower is an index of a pool, and its place in the pool's log of changes.
type follower[T any] struct {
	index *T
	seen  uint64
}

// Ranking finds the candidate with the lowest score. For each size of VM it keeps the scores in a
// tree and rates only the hosts that have changed since, so a choice takes about O(sizes + log hosts).
// Past a thousand sizes, it rates every candidate that fits, unless it has a Floor.
type Ranking struct {
	// ByCPU promises that of the VM only its CPU matters to the score. Past a few dozen sizes, those
	// that differ in nothing else then share an Order.
	ByCPU bool
	// Floor, if set, serves the sizes past a few dozen.
	Floor *Floor

	score   Score
	of      identity
	trees   map[sizeKey]*follower[index.ScoreTree]
	orders  map[sizeKey]*Order
	cells   int                 // of 8 bytes, in both
	empties index.Table[rating] // scratch, by group
}

type rating struct {
	host  *Host
	score float64
}

type sizeKey struct {
	pool    int
	flavour flavour
	used    int64
}

const (
	fewCandidates = 16      // are quicker to rate afresh
	fewSizes      = 24      // for each pool: each costs every choice a little
	mostSizes     = 1024    // likewise
	mostCells     = 1 << 24 // 128 MiB
)

// NewRanking returns a Ranking by a score.
func NewRanking(score Score) *Ranking { return &Ranking{score: score} }

// Best returns the candidate with the lowest score among those that a VM fits, the first of equals,
// or -1.
func (r *Ranking) Best(p *Pool, vm *VM) int {
	if p.Size() <= fewCandidates || vm.resident || p.choosy(vm) || p.reusable(vm) != nil {
		return p.scan(vm, r.score)
	}
	if r.of.update(p) {
		r.trees, r.orders, r.cells = map[sizeKey]*follower[index.ScoreTree]{}, map[sizeKey]*Order{}, 0
	}
	key := sizeKey{p.id, flavourOf(vm), vm.used}
	t := r.trees[key]
	if t == nil && (!r.ByCPU && r.Floor == nil || p.hasGPUs || len(r.trees) < fewSizes*len(p.grid.pools)) && r.reserve(p.Size()) {
		t = &follower[index.ScoreTree]{index: index.NewScoreTree(p.Size())}
		r.trees[key] = t
	}
	if t != nil {
		r.update(p, vm, t)
		return t.index.Best()
	}
	if vm.reserved.GPU > 0 {
		return p.scan(vm, r.score)
	}
	key.flavour = flavour{size: Resources{CPU: vm.reserved.CPU}}
	if r.ByCPU && r.orders[key] == nil && (r.Floor == nil || p.hasGPUs || len(r.orders) < 2*fewSizes*len(p.grid.pools)) && r.reserve(5*p.Size()) {
		r.orders[key] = &Order{score: r.score, key: r.scoreIfCPUFits, mixed: true}
	}
	if o := r.orders[key]; o != nil {
		return o.Best(p, vm)
	}
	return r.Floor.best(p, vm, r.score)
}

// update rates the candidates that have changed. If they are many, empty hosts that are alike share one rating.
func (r *Ranking) update(p *Pool, vm *VM, t *follower[index.ScoreTree]) {
	changed := p.changes.Read(&t.seen)
	many := 4*len(changed) >= p.Size() && p.mostNodes == 1
	if many {
		clear(r.empties)
	}
	for _, c := range changed {
		if !many || !p.hosts[c].Empty() {
			t.index.Put(c, p.rate(vm, vm.reserved, int(c), r.score))
			continue
		}
		h := &p.hosts[c]
		last := r.empties.At(h.group.number)
		if last.host == nil || !h.emptyLike(last.host) {
			*last = rating{h, p.rate(vm, vm.reserved, int(c), r.score)}
		}
		t.index.Put(c, last.score)
	}
	t.index.Mend(changed)
}

// reserve reports whether one more index may be kept.
func (r *Ranking) reserve(cells int) bool {
	if len(r.trees)+len(r.orders) >= mostSizes*len(r.of.grid.pools) || r.cells+cells > mostCells {
		return false
	}
	r.cells += cells
	return true
}

func (r *Ranking) scoreIfCPUFits(p *Pool, vm *VM, candidate int) float64 {
	if p.Host(candidate).free.CPU < vm.reserved.CPU {
		return math.Inf(1)
	}
	return r.score(p, vm, candidate)
}

// Floor is a lower bound on a Score. With one, a search passes over whole groups of hosts, however many
// sizes of host and VM there are.
type Floor struct {
	// Of returns three terms that describe a candidate. If the first is +Inf, the score rules it out for every VM.
	Of func(p *Pool, candidate int) [3]float64
	// Under returns at most the score, for a VM that wants this much, of any candidate whose terms are
	// each at least these, which it must not change.
	Under func(want Resources, least *[3]float64) float64

	of    identity
	pools []follower[index.BoundTree]
}

// best is Pool.scan, for a VM that takes no idle one. It is a scan if f is nil, or among GPUs, of which it knows nothing.
func (f *Floor) best(p *Pool, vm *VM, score Score) int {
	if f == nil || p.hasGPUs {
		return p.scan(vm, score)
	}
	if f.of.update(p) {
		f.pools = make([]follower[index.BoundTree], len(p.grid.pools))
	}
	t, want := &f.pools[p.id], p.Want(vm)
	if t.index == nil {
		t.index = index.NewBoundTree(p.Size(), func(c int) [2]int64 { return [2]int64{p.Host(c).Limit().CPU, p.Host(c).Limit().Memory} })
	}
	for _, c := range p.changes.Read(&t.seen) {
		t.index.Set(c, f.Of(p, int(c)), p.capacity.Room(int(c)))
	}
	return t.index.Best(want, p.need(want), f.Under, func(c int) float64 { return p.rate(vm, want, c, score) })
}
