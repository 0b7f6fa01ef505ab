package shortlist

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies/heuristic"
)

// Some policies rate all hosts where they can, and turn to a shortlist only in a pool that is crowded.

// InFull is the size of a pool that is never crowded, and the usual limit on the different hosts in a larger one.
const InFull = 256

// Crowded reports whether NoteAll has ever found too many hosts to rate them all.
func (l *Hosts) Crowded() bool { return l.crowded }

// NoteAll is told the candidates of a decision in which no shortlist was used, and how many different hosts
// may be among them. Like empty hosts count as one.
func (l *Hosts) NoteAll(o *env.Observation, candidates []int, most int) {
	if o.Size() <= InFull {
		return
	}
	different := len(l.groups)
	for _, c := range candidates {
		if !o.Host(c).Empty() {
			different++
		}
	}
	l.crowded = l.crowded || different > most
}

// leastPower appends the host whose draw would rise least, of those that are empty or of the others.
// In a crowded pool, turns alone would take too long to come upon it.
func (l *Hosts) leastPower(o *env.Observation, empty bool, candidates []int) []int {
	search := &l.cheapest[0]
	if empty {
		search = &l.cheapest[1]
	}
	if *search == nil {
		*search = newLeastPower(empty)
	}
	if c := (*search)(o.Pool, o.VM()); c >= 0 && !slices.Contains(candidates, c) {
		candidates = append(candidates, c)
	}
	return candidates
}

type hostSearch func(*grid.Pool, *env.VM) int

func newLeastPower(empty bool) hostSearch {
	r := grid.NewRanking(func(p *grid.Pool, vm *env.VM, c int) float64 {
		if p.Host(c).Empty() != empty {
			return math.Inf(1)
		}
		return p.AddedWatts(vm, p.Host(c)) * 1e9
	})
	search := heuristic.ByAddedWatts(r)
	floorOf := r.Floor.Of
	r.Floor.Of = func(p *grid.Pool, c int) [3]float64 {
		if p.Host(c).Empty() != empty {
			return [3]float64{math.Inf(1)}
		}
		return floorOf(p, c)
	}
	return search
}
