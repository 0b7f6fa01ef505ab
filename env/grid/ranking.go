package grid

import (
	"math"
	"math/bits"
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

// Score rates putting a VM on a candidate that it fits; lower is better, and +Inf rules it out. It
// may depend only on the VM's size and use, and on the candidate's host.
type Score func(p *Pool, vm *VM, candidate int) float64

// Ranking finds the candidate with the lowest score. For each size of VM it keeps the scores in a
// tree and rates only the hosts that have changed since, so a choice takes about O(sizes + log hosts).
// Past a few hundred sizes, it rates every candidate that fits.
type Ranking struct {
	score  Score
	boards map[boardKey]*board
	cells  int
	grid   *Grid
}

type boardKey struct {
	pool    int
	flavour flavour
	used    int64
}

const (
	fewCandidates = 16      // are quicker to rate afresh
	mostBoards    = 256     // for each pool
	mostCells     = 1 << 23 // in all boards: 64 MiB
	fanOut        = 8       // scores in a cache line
)

// NewRanking returns a Ranking by a score.
func NewRanking(score Score) *Ranking { return &Ranking{score: score} }

// Best returns the candidate with the lowest score among those that a VM fits, the first of equals,
// or -1.
func (r *Ranking) Best(p *Pool, vm *VM) int {
	b := r.board(p, vm)
	if b == nil {
		best, least := none, math.Inf(1)
		for c := range p.Fitting(vm, AllHosts) {
			if s := r.score(p, vm, c); s < least {
				best, least = c, s
			}
		}
		return best
	}
	log := &p.changes
	if log.length-b.seen > uint64(len(log.entries)) || b.seen == 0 {
		for c := range p.nodes {
			b.set(c, r.rate(p, vm, c))
		}
	} else {
		for entry := b.seen; entry < log.length; entry++ {
			if c := int(log.entries[entry&uint64(len(log.entries)-1)]); p.nodes[c].changed == entry {
				b.set(c, r.rate(p, vm, c))
			}
		}
	}
	b.seen = log.length
	return b.best()
}

func (r *Ranking) rate(p *Pool, vm *VM, candidate int) float64 {
	if !p.fits(vm, vm.reserved, candidate) {
		return math.Inf(1)
	}
	return r.score(p, vm, candidate)
}

// board returns the scores for VMs like this one, or nil if they cannot be kept.
func (r *Ranking) board(p *Pool, vm *VM) *board {
	if len(p.nodes) <= fewCandidates || vm.resident || p.mixesTags(vm) || p.reusable(vm) != nil {
		return nil
	}
	if r.grid != p.grid {
		r.grid, r.boards, r.cells = p.grid, map[boardKey]*board{}, 0
	}
	key := boardKey{p.firstHost, flavourOf(vm), vm.used}
	b := r.boards[key]
	if b == nil && len(r.boards) < mostBoards*len(p.grid.pools) && r.cells < mostCells {
		b = newBoard(len(p.nodes))
		r.boards[key] = b
		r.cells += len(p.nodes)
	}
	return b
}

// board is a tree of scores. The first level has one for each candidate, and each further level the
// least of every fanOut below.
type board struct {
	levels [][]float64
	seen   uint64 // length of the change log when it was last brought up to date
}

func newBoard(candidates int) *board {
	b := &board{}
	for n := candidates; ; {
		n = (n + fanOut - 1) / fanOut
		level := make([]float64, n*fanOut)
		for i := range level {
			level[i] = math.Inf(1)
		}
		if b.levels = append(b.levels, level); n == 1 {
			return b
		}
	}
}

func (b *board) set(i int, score float64) {
	for _, level := range b.levels {
		if level[i] == score {
			return
		}
		level[i] = score
		i /= fanOut
		for _, sibling := range level[i*fanOut:][:fanOut] {
			if sibling < score {
				score = sibling
			}
		}
	}
}

func (b *board) best() int {
	i, least := 0, math.Inf(1)
	for l := len(b.levels) - 1; l >= 0; l-- {
		first := i * fanOut
		i, least = first, b.levels[l][first]
		for j, score := range b.levels[l][first:][:fanOut] {
			if score < least {
				i, least = first+j, score
			}
		}
	}
	if math.IsInf(least, 1) {
		return none
	}
	return i
}
