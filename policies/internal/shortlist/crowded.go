package shortlist

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// Some policies rate all hosts where they can, and turn to a shortlist only in a pool that is crowded.

// mostInFull is the most hosts that a policy rates for each VM if it would rather rate them all.
const mostInFull = 256

// Crowded reports whether NoteAll has ever found too many hosts to rate them all.
func (l *Hosts) Crowded() bool { return l.crowded }

// NoteAll is told the candidates of a decision in which no shortlist was used. Like empty hosts count as one.
func (l *Hosts) NoteAll(o *env.Observation, candidates []int) {
	if o.Size() <= mostInFull {
		return
	}
	different := len(l.groups)
	for _, c := range candidates {
		if !o.Host(c).Empty() {
			different++
		}
	}
	l.crowded = l.crowded || different > mostInFull
}

// leastPower appends the host whose draw would rise least, of those that are empty or of the others.
// In a crowded pool, turns alone would take too long to come upon it.
func (l *Hosts) leastPower(o *env.Observation, empty bool, candidates []int) []int {
	r := &l.cheapest[0]
	if empty {
		r = &l.cheapest[1]
	}
	if *r == nil {
		*r = grid.NewRanking(func(p *grid.Pool, vm *env.VM, c int) float64 {
			if p.Host(c).Empty() != empty {
				return math.Inf(1)
			}
			return p.AddedWatts(vm, p.Host(c))
		})
		(*r).ByCPU = true
	}
	if c := (*r).Best(o.Pool, o.VM()); c >= 0 && !slices.Contains(candidates, c) {
		candidates = append(candidates, c)
	}
	return candidates
}
