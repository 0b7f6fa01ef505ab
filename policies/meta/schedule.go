package meta

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

const unplaced = -1

// schedule is an assignment, perhaps partial, that keeps its costs up to date as components move.
type schedule struct {
	*Problem
	peers   [][]peer
	choices [][]int // the sites where each component can run, the quickest first
	usable  []int   // the sites that the search may use, in order
	order   []int   // components: those without a choice, then the heaviest first

	sites       []int
	compute     []float64
	communicate []float64 // over edges with both ends placed
	components  []float64 // how many each site has
	taken       []float64 // the share of each site that they take
	waits       []float64 // until each site has room for them
	price       float64

	starts, busy []float64 // scratch for a graph, by component and by site

	steps int // a measure of the time spent, which unlike a clock is repeatable
}

// peer is all the traffic between a component and one other.
type peer struct {
	component       int
	messages, bytes float64
}

func newSchedule(p *Problem) *schedule {
	n, m := len(p.Compute), len(p.Links)
	s := &schedule{Problem: p, peers: make([][]peer, n), choices: make([][]int, n), order: make([]int, n),
		sites: slices.Repeat([]int{unplaced}, n), compute: make([]float64, n), communicate: make([]float64, n),
		components: make([]float64, m), taken: make([]float64, m), waits: make([]float64, m)}
	for site := range m {
		s.usable = append(s.usable, site)
	}
	for _, e := range p.Edges {
		s.peers[e.From] = append(s.peers[e.From], peer{e.To, float64(e.Messages), float64(e.Bytes)})
		s.peers[e.To] = append(s.peers[e.To], peer{e.From, float64(e.Messages), float64(e.Bytes)})
	}
	weights := make([]float64, n)
	for i, times := range p.Compute {
		s.order[i], s.choices[i] = i, make([]int, 0, m)
		for site, t := range times {
			if !math.IsInf(t, 1) {
				s.choices[i], weights[i] = append(s.choices[i], site), weights[i]+t
			}
		}
		slices.SortStableFunc(s.choices[i], func(a, b int) int { return cmp.Compare(times[a], times[b]) })
		weights[i] /= float64(len(s.choices[i]))
		if len(s.choices[i]) == 1 {
			weights[i] = math.Inf(1)
		}
	}
	slices.SortStableFunc(s.order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	return s
}

func (s *schedule) can(i, site int) bool { return !math.IsInf(s.Compute[i][site], 1) }

// move puts a component at a site, or takes it off.
func (s *schedule) move(i, site int) {
	from := s.sites[i]
	if from == site {
		return
	}
	s.steps += 4 + len(s.peers[i])
	total := 0.0
	for _, p := range s.peers[i] {
		if there := s.sites[p.component]; there != unplaced {
			var was, is float64
			if from != unplaced {
				was = s.Links.time(there, from, p.messages, p.bytes)
			}
			if site != unplaced {
				is = s.Links.time(there, site, p.messages, p.bytes)
			}
			s.communicate[p.component] += is - was
			total += is
		}
	}
	s.sites[i], s.communicate[i] = site, total
	if from != unplaced {
		s.occupy(i, from, -1)
	}
	if site != unplaced {
		s.compute[i] = s.Compute[i][site]
		s.occupy(i, site, +1)
	}
}

func (s *schedule) occupy(i, site int, sign float64) {
	s.components[site] += sign
	if s.Price != nil {
		s.price += sign * s.Price[i][site]
	}
	if s.Size != nil {
		s.taken[site] += sign * s.Size[i][site]
		s.waits[site] = s.Loads[site].wait(s.taken[site])
	}
}

// set starts afresh, which also clears the rounding errors that moves leave.
func (s *schedule) set(sites []int) {
	s.clear()
	for i, site := range sites {
		s.move(i, site)
	}
}

func (s *schedule) clear() {
	for i := range s.sites {
		s.sites[i] = unplaced
	}
	clear(s.components)
	clear(s.taken)
	s.price = 0
}

// gather puts every component that has a choice at one site, and reports whether all can run there.
func (s *schedule) gather(site int) bool {
	s.clear()
	for i, choices := range s.choices {
		switch {
		case len(choices) == 1:
			s.move(i, choices[0])
		case s.can(i, site):
			s.move(i, site)
		default:
			return false
		}
	}
	return true
}

// score ranks schedules. The slowest component hides any gain among the others, so ties go to the
// schedule with the least strain, in which slow components weigh most.
type score struct{ cost, strain float64 }

func (a score) beats(b score) bool {
	const noise = 1 - 1e-9
	return a.cost < b.cost*noise || a.cost*noise <= b.cost && a.strain < b.strain*noise
}

func (s *schedule) score() score {
	if s.Class == workload.Graph {
		return s.scoreGraph()
	}
	s.steps += len(s.sites)
	var longest, wait, strain, sum float64
	for i, site := range s.sites {
		if site == unplaced {
			continue
		}
		compute, communicate := s.compute[i], s.communicate[i]
		if s.Class == workload.Pipeline {
			sum += compute + communicate/2 // each edge has two ends
			continue
		}
		if s.Share {
			compute *= s.components[site]
		}
		// Plain comparisons are quicker than max, which must allow for NaN.
		t := compute + communicate
		if s.Class == workload.Overlapped {
			t = compute
			if communicate > t {
				t = communicate
			}
		}
		if t > longest {
			longest = t
		}
		if s.waits[site] > wait {
			wait = s.waits[site]
		}
		t += s.waits[site]
		strain += t * t * t
	}
	return score{sum + wait + longest + s.price, strain}
}
