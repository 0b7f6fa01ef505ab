package grid

import (
	"math"
	"math/bits"
	"slices"
)

// changeLog is a ring of the candidates that changed last.
type changeLog struct {
	entries []int32
	length  uint64 // of all that was ever added
}

func newChangeLog(candidates int) changeLog {
	return changeLog{entries: make([]int32, 2<<bits.Len(uint(candidates)))}
}

func (l *changeLog) add(candidate int32) (entry uint64) {
	l.entries[l.length&uint64(len(l.entries)-1)] = candidate
	l.length++
	return l.length - 1
}

// changedSince lists, in buffer, each candidate that has changed since the log had a length.
func (p *Pool) changedSince(length uint64, buffer []int32) []int32 {
	log, mask := &p.changes, uint64(len(p.changes.entries)-1)
	buffer = slices.Grow(buffer[:0], len(p.nodes)+1)[:len(p.nodes)+1]
	if length == 0 || log.length-length > mask {
		for c := range p.nodes {
			buffer[c] = int32(c)
		}
		return buffer[:len(p.nodes)]
	}
	n := 0
	for entry := length; entry < log.length; entry++ {
		c := log.entries[entry&mask]
		buffer[n] = c
		n += oneIf(p.nodes[c].changed == entry)
	}
	return buffer[:n]
}

// oneIf stands in for a branch that the processor could not predict.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Score rates putting a VM on a candidate that it fits; lower is better, and +Inf rules it out. It
// may depend only on the VM's size and use, and on the candidate's host but not its number.
type Score func(p *Pool, vm *VM, candidate int) float64

// scan rates every candidate that fits, but only one of a row of like hosts that are empty.
func (p *Pool) scan(vm *VM, score Score) int {
	best, least := none, math.Inf(1)
	fits := p.seeker(vm, AllHosts)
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

// Ranking finds the candidate with the lowest score. For each size of VM it keeps the scores in a
// tree and rates only the hosts that have changed since, so a choice takes about O(sizes + log hosts).
// Past a few hundred sizes, it rates every candidate that fits, unless it has a Floor.
type Ranking struct {
	// ByCPU promises that of the VM only its CPU matters to the score. Past a few dozen sizes, those
	// that differ in nothing else then share an Order.
	ByCPU bool
	// Floor, if set, serves the sizes past a few dozen.
	Floor *Floor

	score  Score
	grid   *Grid
	boards map[boardKey]*board
	orders map[boardKey]*Order
	cells  int // of 8 bytes, in both

	changed []int32 // scratch
}

type boardKey struct {
	pool    int
	flavour flavour
	used    int64
}

const (
	fewCandidates = 16      // are quicker to rate afresh
	fewSizes      = 24      // for each pool: each costs every choice a little
	mostSizes     = 256     // likewise
	mostCells     = 1 << 24 // 128 MiB
)

// NewRanking returns a Ranking by a score.
func NewRanking(score Score) *Ranking { return &Ranking{score: score} }

// Best returns the candidate with the lowest score among those that a VM fits, the first of equals,
// or -1.
func (r *Ranking) Best(p *Pool, vm *VM) int {
	if len(p.nodes) <= fewCandidates || vm.resident || p.mixesTags(vm) || p.reusable(vm) != nil {
		return p.scan(vm, r.score)
	}
	if r.grid != p.grid {
		r.grid, r.boards, r.orders, r.cells = p.grid, map[boardKey]*board{}, map[boardKey]*Order{}, 0
	}
	key := boardKey{p.id, flavourOf(vm), vm.used}
	b := r.boards[key]
	if b == nil && (!r.ByCPU && r.Floor == nil || len(r.boards) < fewSizes*len(p.grid.pools)) && r.reserve(len(p.nodes)) {
		b = newBoard(len(p.nodes))
		r.boards[key] = b
	}
	if b != nil {
		r.update(b, p, vm)
		return b.best()
	}
	key.flavour = flavour{size: Resources{CPU: vm.reserved.CPU}}
	if r.ByCPU && r.orders[key] == nil && r.reserve(5*len(p.nodes)) {
		r.orders[key] = &Order{score: r.score, key: r.scoreIfCPUFits, mixed: true}
	}
	if o := r.orders[key]; o != nil {
		return o.Best(p, vm)
	}
	return r.Floor.best(p, vm, r.score)
}

// reserve reports whether one more index may be kept.
func (r *Ranking) reserve(cells int) bool {
	if len(r.boards)+len(r.orders) >= mostSizes*len(r.grid.pools) || r.cells+cells > mostCells {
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

func (r *Ranking) update(b *board, p *Pool, vm *VM) {
	r.changed = p.changedSince(b.seen, r.changed)
	for _, c := range r.changed {
		score := math.Inf(1)
		if p.fits(vm, vm.reserved, int(c)) {
			score = r.score(p, vm, int(c))
		}
		b.set(c, score)
	}
	b.seen = p.changes.length
}
