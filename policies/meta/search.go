package meta

import (
	"cmp"
	"math"
	"slices"
)

// The steps that one search may take: on first schedules, and in all.
const (
	buildSteps  = 1_000_000
	searchSteps = 4_000_000
)

// start is a schedule from which local search may set out.
type start struct {
	sites []int
	score score
}

// search builds a schedule greedily from each site of the heaviest component and from the best sites
// of the others, and one with all components at each site. It improves them by local search, the best
// first, while its steps last.
func (s *schedule) search() []int { return s.searchFrom(math.MaxInt) }

// searchFrom is search, with at most so many first schedules improved.
func (s *schedule) searchFrom(most int) []int {
	var starts []start
	keep := func() {
		if !slices.ContainsFunc(starts, func(o start) bool { return slices.Equal(o.sites, s.sites) }) {
			starts = append(starts, start{slices.Clone(s.sites), s.score()})
		}
	}
	lead := s.lead()
	for _, site := range s.choices[lead] {
		if s.steps < buildSteps {
			s.build(lead, site)
			keep()
		}
		if s.gather(site) {
			keep()
		}
	}
	for _, other := range s.order {
		for _, site := range s.choices[other][:min(len(s.choices[other]), 3)] {
			if other != lead && s.steps < buildSteps {
				s.build(other, site)
				keep()
			}
		}
	}
	slices.SortStableFunc(starts, cheapestFirst)
	best := starts[0]
	for i := 0; i < min(len(starts), most) && s.steps < searchSteps; i++ {
		s.set(starts[i].sites)
		if found := s.improve(); found.beats(best.score) {
			best = start{slices.Clone(s.sites), found}
		}
	}
	return best.sites
}

func cheapestFirst(a, b start) int { return cmp.Compare(a.score.cost, b.score.cost) }

// lead returns the heaviest component that has a choice of sites.
func (s *schedule) lead() int {
	return s.order[max(0, slices.IndexFunc(s.order, func(i int) bool { return len(s.choices[i]) > 1 }))]
}

// build puts one component at a site, and each of the others where it adds least.
func (s *schedule) build(lead, site int) {
	s.clear()
	s.move(lead, site)
	for _, i := range s.order {
		if i != lead {
			s.settle(i, score{math.Inf(1), 0})
		}
	}
}

// settle moves a component to its best site, if that beats the present score, and returns the new one.
func (s *schedule) settle(i int, present score) score {
	best := s.sites[i]
	for _, site := range s.choices[i] {
		if s.Compute[i][site] > present.cost {
			break
		}
		s.move(i, site)
		if tried := s.score(); tried.beats(present) {
			best, present = site, tried
		}
	}
	s.move(i, best)
	return present
}

// improve makes ever larger changes until one helps, and then goes back to the smallest.
func (s *schedule) improve() score {
	present := s.score()
	changes := [...]func(score) score{s.shift, s.swap, s.regroup}
	for size := 0; size < len(changes) && s.steps < searchSteps; size++ {
		if changed := changes[size](present); changed != present {
			present, size = changed, -1
		}
	}
	return present
}

// shift moves single components.
func (s *schedule) shift(present score) score {
	for _, i := range s.order {
		if s.steps < searchSteps {
			present = s.settle(i, present)
		}
	}
	return present
}

// swap exchanges the sites of two components.
func (s *schedule) swap(present score) score {
	for i := 0; i < len(s.sites) && s.steps < searchSteps; i++ {
		for j := range i {
			a, b := s.sites[i], s.sites[j]
			if a == b || s.Compute[i][b] > present.cost || s.Compute[j][a] > present.cost {
				continue
			}
			s.move(i, b)
			s.move(j, a)
			if tried := s.score(); tried.beats(present) {
				present = tried
			} else {
				s.move(i, a)
				s.move(j, b)
			}
		}
	}
	return present
}

// regroup takes all of one site's components to another, whose own either stay or go the other way.
// Components that talk much cannot get there one at a time.
func (s *schedule) regroup(present score) score {
	before := slices.Clone(s.sites)
	for _, from := range s.usable {
		for _, to := range s.usable {
			if s.components[from] == 0 || s.steps >= searchSteps {
				break
			}
			for _, back := range [...]int{to, from} {
				if to == from || back == from && s.components[to] == 0 {
					continue
				}
				for i, site := range before {
					if site == from && s.can(i, to) {
						s.move(i, to)
					} else if site == to && s.can(i, back) {
						s.move(i, back)
					}
				}
				if tried := s.score(); tried.beats(present) {
					return tried
				}
				for i, site := range before {
					s.move(i, site)
				}
			}
		}
	}
	return present
}
