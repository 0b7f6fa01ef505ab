// Package meta gives each component of an application a site, after Weissman's "Metascheduling: A
// Scheduling Model for Metacomputing Systems" (1998). The completion-time models are his; the search
// and the treatment of load are ours.
package meta

import (
	"math"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

// Problem is an application on a grid. Times are in seconds, and tables are by component, then site.
type Problem struct {
	Class   workload.Class
	Compute [][]float64 // +Inf where a component cannot run, but not everywhere
	Edges   []workload.Edge
	Links   Links

	Price [][]float64 // added to the completion time, as for energy; may be nil

	// These are for components that run together, and a pipeline ignores them. A graph uses only Size.
	Share bool        // those at one site divide its speed
	Size  [][]float64 // the share of a site that each takes; nil if sites have no limit
	Loads []Load      // for each site, with Size
}

// Links is the cost of traffic from each site to each, which is the same both ways.
type Links [][]struct{ message, byte float64 }

// NewLinks reads the paths between so many sites.
func NewLinks(between func(from, to int) setup.Path, sites int) Links {
	links := make(Links, sites)
	for from := range links {
		links[from] = make([]struct{ message, byte float64 }, sites)
		for to := range sites {
			path := between(from, to)
			links[from][to].message, links[from][to].byte = path.Latency.Seconds(), 8/path.Bandwidth
		}
	}
	return links
}

func (l Links) time(from, to int, messages, bytes float64) float64 {
	link := &l[from][to]
	return messages*link.message + bytes*link.byte
}

// Load says how soon a site can start components, with amounts as shares of all its hosts.
type Load struct {
	Staging float64 // until their input is there
	Free    float64 // negative if its queue wants more than it has free
	Working float64 // that has not failed
	Drain   float64 // how long the jobs that it runs would take to free all of it
}

// These stand for waits that are to be avoided at nearly any cost, and at all costs. They are finite so
// that a search can tell bad from worse.
const (
	untilRepair = 1e7
	never       = 1e12
)

// A report gives only sums, so waits are estimates. These were chosen on seeds 101 to 108 of the built-in
// scenarios.
const (
	scattered = 0.1 // free room in pieces too small to use, for each unit that is taken
	firstEnd  = 0.1 // of Drain, until any job ends
	slowness  = 1.5 // since the jobs that are found running are the longer ones
)

// wait returns how long it takes until a site has room for this share of it.
func (l *Load) wait(share float64) float64 {
	const slack = 1e-9
	wait := 0.0
	if missing := share - l.Free + scattered*(1-l.Free); missing > slack {
		wait = (firstEnd + slowness*missing) * l.Drain
	}
	if share > 1+slack {
		wait += never * share
	} else if share > l.Working+slack {
		wait += untilRepair
	}
	return wait + l.Staging
}

// Cost returns the completion time with each component at a site, plus its price.
func (p *Problem) Cost(sites []int) float64 {
	for i, site := range sites {
		if math.IsInf(p.Compute[i][site], 1) {
			return math.Inf(1)
		}
	}
	s := newSchedule(p)
	s.set(sites)
	return s.score().cost
}

// Solve returns the best sites that it can find. They are the optimum for a pipeline, and for any case
// that is small enough for branch and bound to finish.
func (p *Problem) Solve() []int {
	if p.Class == workload.Pipeline {
		return p.chain()
	}
	s := newSchedule(p)
	sites, _ := s.prove(s.search())
	return sites
}

// Search returns the sites that the heuristic alone finds.
func (p *Problem) Search() []int { return newSchedule(p).search() }

// OneSite returns the best sites with every component that can choose at the same one, or nil. If ok
// is not nil, it must accept them.
func (p *Problem) OneSite(ok func(sites []int) bool) (best []int) {
	s, least := newSchedule(p), math.Inf(1)
	for site := range p.Links {
		if s.gather(site) && s.score().cost < least && (ok == nil || ok(s.sites)) {
			best, least = append(best[:0], s.sites...), s.score().cost
		}
	}
	return best
}
