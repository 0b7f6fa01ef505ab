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
	Room     Resources // on any one host: see Pool.Room
	Queued   Resources // wanted by the VMs in its queue
	Waiting  int       // jobs
	Running  int
	HostsOn  int
	Watts    float64
	MeanRun  time.Duration // time run there for each job that has completed; 0 before the first
}

// reports is the information service. It keeps each round until a newer one has reached every site.
type reports struct {
	rounds        [][]Report // the newest first
	signalChanges int
}

func (r *reports) clone() reports {
	c := reports{signalChanges: r.signalChanges}
	for _, round := range r.rounds {
		c.rounds = append(c.rounds, slices.Clone(round))
	}
	return c
}

func (g *Grid) report(s *Site, r *Report) {
	a := s.account
	r.At, r.Capacity, r.Free, r.Room, r.Queued = g.clock.now, s.capacity, s.free, g.Pool(s.ID()).Room(), s.queued
	r.Waiting, r.Running, r.HostsOn, r.Watts = int(a.Level(JobsWaiting)), int(a.Level(JobsRunning)), int(a.Level(HostsOn)), a.Watts()
	if r.MeanRun = 0; s.completed > 0 {
		r.MeanRun = time.Duration(min((s.ranBefore+a.Sum(JobsRunning))/float64(s.completed)*1e9, float64(units.MaxTime)))
	}
}

func (g *Grid) publish() {
	every, r := g.config.ReportEvery, &g.reports
	if every == 0 || len(g.sites) == 1 {
		return
	}
	if len(r.rounds) < g.network.Rounds(every) {
		r.rounds = append(r.rounds, make([]Report, len(g.sites)))
	}
	round := r.rounds[len(r.rounds)-1]
	copy(r.rounds[1:], r.rounds)
	r.rounds[0] = round
	for i := range g.sites {
		g.report(&g.sites[i], &round[i])
	}
	g.clock.schedule(g.clock.now+every, reportDue, 0)
}

// Rounds returns how many rounds of reports are in use at once, if they are made this often.
func (n *Network) Rounds(every time.Duration) int { return int((n.farthest+every-1)/every) + 1 }

// Report returns the newest report of a site that has reached a viewer. A site knows itself at once,
// and all know how the others began. The report must not be changed, or kept while time passes.
func (g *Grid) Report(viewer, site int) *Report {
	every, rounds := g.config.ReportEvery, g.reports.rounds
	if viewer == site || every == 0 {
		g.report(&g.sites[site], &g.sites[site].current)
		return &g.sites[site].current
	}
	back := 0
	if late := rounds[0][site].At + g.network.Path(viewer, site).Latency - g.clock.now; late > every {
		back = int((late + every - 1) / every)
	} else if late > 0 {
		back = 1
	}
	return &rounds[min(back, len(rounds)-1)][site]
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
