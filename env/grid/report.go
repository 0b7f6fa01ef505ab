package grid

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/units"
)

// Report is what a site tells the information service about itself.
type Report struct {
	At       time.Duration
	Capacity Resources // of its working hosts
	Free     Resources
	Queued   Resources // wanted by the VMs in its queue
	Waiting  int       // jobs
	Running  int
	HostsOn  int
	Watts    float64
	MeanRun  time.Duration // time run there for each job that has completed; 0 before the first
}

// reports holds the last two rounds, since the newest takes a while to reach distant sites.
type reports struct{ latest, before []Report }

func (r *reports) clone() reports { return reports{slices.Clone(r.latest), slices.Clone(r.before)} }

func (g *Grid) report(s *Site) Report {
	a := s.account
	r := Report{At: g.clock.now, Capacity: s.capacity, Free: s.free, Queued: s.queued,
		Waiting: int(a.Level(JobsWaiting)), Running: int(a.Level(JobsRunning)), HostsOn: int(a.Level(HostsOn)), Watts: a.Watts()}
	if done := a.Count(JobsCompleted); done > 0 {
		r.MeanRun = units.Seconds(a.Sum(JobsRunning) / done)
	}
	return r
}

func (g *Grid) publish() {
	every, r := g.config.ReportEvery, &g.reports
	if every == 0 {
		return
	}
	r.latest, r.before = r.before[:0], r.latest
	for i := range g.sites {
		r.latest = append(r.latest, g.report(&g.sites[i]))
	}
	if r.before == nil {
		r.before = slices.Clone(r.latest)
	}
	g.clock.schedule(g.clock.now+every, reportDue, 0)
}

// Report returns the newest report of a site that has reached a viewer. A site knows itself at once.
func (g *Grid) Report(viewer, site int) Report {
	if viewer == site || g.config.ReportEvery == 0 {
		return g.report(&g.sites[site])
	}
	if r := &g.reports.latest[site]; r.At+g.network.Path(site, viewer).Latency <= g.clock.now {
		return *r
	}
	return g.reports.before[site]
}

// Description returns what a site has registered about itself, which never changes and must not be.
func (g *Grid) Description(site int) (hosts []HostGroup, tags []string, pue float64) {
	s := &g.config.Sites[site]
	return s.Hosts, s.Tags, g.hosts[g.sites[site].firstHost].kind.pue
}

// Room returns a bound on what a VM can be given in the pool now. In each resource it is the most that
// any one host has free, or a little more.
func (p *Pool) Room() Resources {
	if p.mostNodes > 1 || p.grid.config.VMs.Reuse { // a VM may span nodes, or take an idle one's room
		return Resources{CPU: math.MaxInt64, Memory: math.MaxInt64, Network: math.MaxInt64}
	}
	r := &p.rooms
	key := r.on[1].max(r.off[1])
	lane := func(shift int, steps float64) int64 { return int64(float64(key>>shift&laneTop) / steps) }
	return Resources{CPU: lane(0, r.cpu), Memory: lane(16, r.memory), Network: lane(32, r.network)}
}
