package meta

import (
	"math"
	"slices"
)

// chain solves a pipeline by dynamic programming: the best way to run a stage at a site extends the best
// way to run the one before it at some site.
func (p *Problem) chain() []int {
	n, m := len(p.Compute), len(p.Links)
	handed := make([]peer, n) // to each stage
	for _, e := range p.Edges {
		handed[e.To].messages += float64(e.Messages)
		handed[e.To].bytes += float64(e.Bytes)
	}
	costs, next, via := make([]float64, m), make([]float64, m), make([]int, n*m)
	for i := range n {
		for site := range m {
			least := 0.0
			if i > 0 {
				least = math.Inf(1)
			}
			for before := 0; i > 0 && before < m; before++ {
				if cost := costs[before] + p.Links.time(site, before, handed[i].messages, handed[i].bytes); cost < least {
					least, via[i*m+site] = cost, before
				}
			}
			next[site] = least + p.Compute[i][site]
			if p.Price != nil {
				next[site] += p.Price[i][site]
			}
		}
		costs, next = next, costs
	}
	sites, site := make([]int, n), slices.Index(costs, slices.Min(costs))
	for i := n - 1; i >= 0; i-- {
		sites[i], site = site, via[i*m+site]
	}
	return sites
}

// The bounds on branch and bound. Past so many assignments it has no hope of finishing.
const (
	proofSteps      = 1_000_000
	mostAssignments = 1e12
)

// prove looks for better sites than those given by branch and bound, and reports whether it finished.
// Placing a component never lowers the cost, so that of a partial schedule is a bound.
func (s *schedule) prove(given []int) (best []int, optimal bool) {
	assignments := 1.0
	for _, choices := range s.choices {
		assignments *= float64(len(choices))
	}
	best = given
	if assignments > mostAssignments {
		return best, false
	}
	s.set(best)
	least, limit := s.score().cost, s.steps+proofSteps
	s.clear()
	var branch func(depth int)
	branch = func(depth int) {
		i := s.order[depth]
		for _, site := range s.choices[i] {
			if s.Compute[i][site] >= least || s.steps > limit {
				break
			}
			s.move(i, site)
			switch cost := s.score().cost; {
			case cost >= least*(1-1e-9):
			case depth+1 < len(s.order):
				branch(depth + 1)
			default:
				best, least = slices.Clone(s.sites), cost
			}
		}
		s.move(i, unplaced)
	}
	branch(0)
	return best, s.steps <= limit
}
