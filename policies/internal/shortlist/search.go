package shortlist

import (
	"cmp"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
)

// Search finds the cheapest host for a VM. It rates every host until a pool turns out to be crowded, and a shortlist
// from then on. Its zero value is ready, and it must be told of the events of kind grid.Freed.
type Search struct {
	// Most is the different hosts past which a large pool is crowded. 0 means InFull.
	Most int

	lists sidetable.ByID[*Hosts] // by the site of a pool's first host

	candidates []int // scratch, as are the scores
	scores     []float32
}

// Clone returns an independent copy.
func (s *Search) Clone() Search {
	c := Search{Most: s.Most}
	for site, l := range s.lists {
		if l != nil {
			*c.lists.At(site) = new(l.Clone())
		}
	}
	return c
}

// Listen follows the hosts that gain room.
func (s *Search) Listen(o *env.Observation, e *env.Event) {
	if l := *s.lists.At(o.Host(0).Site()); l != nil && e.Kind == grid.Freed {
		l.NoteFreed(e.Host)
	}
}

// Cheapest returns the first candidate of the least cost, or env.Refuse. All appends every candidate that is worth
// rating.
func (s *Search) Cheapest(o *env.Observation, all func(*env.Observation, []int) []int, cost func(*env.Host) float64) int {
	known := s.lists.At(o.Host(0).Site())
	if *known == nil {
		*known = new(New(o, Default))
	}
	list := *known
	if !list.Crowded() {
		s.candidates = all(o, s.candidates[:0])
		list.NoteAll(o, s.candidates, cmp.Or(s.Most, InFull))
	}
	if list.Crowded() {
		s.candidates = list.Append(o, s.candidates[:0])
	}
	best, least := env.Refuse, math.Inf(1)
	s.scores = s.scores[:0]
	for _, c := range s.candidates {
		figure := cost(o.Host(c))
		s.scores = append(s.scores, float32(-figure))
		if figure < least {
			best, least = c, figure
		}
	}
	if list.Crowded() {
		list.NoteScores(s.candidates, s.scores)
	}
	return best
}
