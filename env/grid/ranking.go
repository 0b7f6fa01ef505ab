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

	changed []int32 // scratch
}

type boardKey struct {
	pool    int
	flavour flavour
	used    int64
}

const (
	fewCandidates = 16      // are quicker to rate afresh
	mostBoards    = 256     // for each pool
	mostCells     = 1 << 23 // in all boards: 80 MiB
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
	r.changed = p.changedSince(b.seen, r.changed)
	for _, c := range r.changed {
		score := math.Inf(1)
		if p.fits(vm, vm.reserved, int(c)) {
			score = r.score(p, vm, int(c))
		}
		b.set(c, score)
	}
	b.seen = p.changes.length
	return b.best()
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
