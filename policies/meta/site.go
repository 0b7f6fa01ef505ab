package meta

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/policies/internal/inflight"
)

// site is what a scheduler knows of a site, besides its reports.
type site struct {
	groups []group
	most   grid.Resources // that it can promise: its hardware, or more if it has reported more
	sent   inflight.Jobs

	nearest []int32 // all sites, once it has routed a plain job; never changed

	fitted grid.Resources // the size last asked about, as most components are replicas
	fits   fit
}

type group struct {
	*setup.HostGroup
	host  grid.Resources
	watts float64 // of a busy host, with the facility's overhead
}

// describe returns the sites, and the MIPS of the fastest core of all.
func describe(o *env.Observation) (sites []site, fastest int64) {
	sites = make([]site, o.Sites().Count())
	for k := range sites {
		s := &sites[k]
		hosts, _, pue := o.Sites().Description(k)
		for i := range hosts {
			h := &hosts[i]
			g := group{h, h.Capacity(o.Sites().InMIPS()), h.Power.Curve.Peak() * pue}
			s.groups, s.most = append(s.groups, g), s.most.Plus(g.host.Scale(float64(h.Count)))
			fastest = max(fastest, h.MIPS)
		}
	}
	return sites, fastest
}

// fit is how a component suits a site, averaged over the places that could hold it.
type fit struct {
	share float64 // of the site: one over the number of those places
	mips  int64
	watts float64
}

func (s *site) fit(size grid.Resources) fit {
	if size != s.fitted || s.fits == (fit{}) {
		s.fitted, s.fits = size, s.weigh(size)
	}
	return s.fits
}

func (s *site) weigh(size grid.Resources) fit {
	var places, mips, watts float64
	// What fits no host is a wide batch job, or lives on overcommitment: count it in fractions of hosts.
	for _, whole := range [...]bool{true, false} {
		for i := range s.groups {
			g := &s.groups[i]
			n := 1/max(size.ShareOf(g.host), 1e-9) + 1e-9
			if whole {
				n = math.Floor(n)
			}
			n *= float64(g.Count)
			places, mips, watts = places+n, mips+n*float64(g.MIPS), watts+n*g.watts*float64(size.CPU)/float64(g.host.CPU)
		}
		if places > 0 {
			break
		}
	}
	return fit{min(1/places, 1), int64(math.Round(mips / places)), watts / places}
}

// load reads a site's report, and adds what it has been sent since. If its jobs typically take so many
// seconds, they free all of it in about that time.
func (s *site) load(o *env.Observation, k int, typical float64) Load {
	r := o.Sites().Report(k)
	claimed := r.Capacity.Minus(r.Free).Plus(r.Queued)
	if unseen := s.sent.Beyond(r); k != o.Site() { // A site knows itself at once.
		claimed = claimed.Plus(unseen)
	}
	s.most = s.most.Max(r.Capacity)
	working := 1.0
	if s.most.CPU > 0 {
		working = float64(r.Capacity.CPU) / float64(s.most.CPU)
	}
	return Load{Staging: o.Sites().StageTime(o.VM(), k, 1).Seconds(), Free: working - claimed.ShareOf(s.most), Working: working, Drain: typical / max(working, 0.01)}
}
