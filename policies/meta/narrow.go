package meta

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

const (
	manySites  = 16 // up to this many, every site is weighed in full
	shortlist  = 12 // the least number of sites that a search keeps of more
	firstSites = 4  // from which schedules are built to find those
	improved   = 8  // first schedules on the shortlist that local search sets out from
)

// solveOnShortlist is Solve, unless the sites are many and the application is no pipeline.
func (p *Problem) solveOnShortlist() []int {
	if len(p.Links) <= manySites || p.Class == workload.Pipeline {
		return p.Solve()
	}
	s := newSchedule(p)
	s.narrow()
	return s.searchFrom(improved)
}

// narrow leaves the search only a shortlist of sites, so that its time hardly grows with the grid. They are the
// sites of the best first schedules: a few greedy ones over all sites, and those with everything at one site.
func (s *schedule) narrow() {
	lead := s.lead()
	alone := make([]float64, len(s.Links))
	for _, site := range s.choices[lead] {
		s.move(lead, site)
		alone[site] = s.score().cost
	}
	leads := slices.SortedStableFunc(slices.Values(s.choices[lead]), func(a, b int) int { return cmp.Compare(alone[a], alone[b]) })
	var starts []start
	for i, site := range leads {
		if i < firstSites && s.steps < buildSteps {
			s.build(lead, site)
			starts = append(starts, start{slices.Clone(s.sites), s.score()})
		}
		if s.gather(site) {
			starts = append(starts, start{slices.Clone(s.sites), s.score()})
		}
	}
	slices.SortStableFunc(starts, cheapestFirst)
	kept := make([]bool, len(s.Links))
	s.usable = s.usable[:0]
	for i := 0; i < len(starts) && len(s.usable) < shortlist; i++ {
		for _, site := range starts[i].sites {
			if !kept[site] {
				kept[site], s.usable = true, append(s.usable, site)
			}
		}
	}
	slices.Sort(s.usable)
	for i := range s.choices {
		s.choices[i] = slices.DeleteFunc(s.choices[i], func(site int) bool { return !kept[site] })
	}
	s.steps = 0
}
