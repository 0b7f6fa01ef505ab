package network

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/internal/units"
)

// Report is what a site tells the information service about itself.
type Report struct {
	At       time.Duration
	Capacity grid.Resources // of its working hosts
	Free     grid.Resources
	Room     grid.Resources // on any one host: see grid.Pool.Room
	Queued   grid.Resources // wanted by the VMs in its queue
	Waiting  int            // jobs
	Running  int
	HostsOn  int
	Watts    float64
	MeanRun  time.Duration // time run there for each job that has completed; 0 before the first
}

func (n *Network) report(site int, r *Report) {
	s, a := &n.g.Sites[site], n.g.Ledger.Site(site)
	r.Room = n.g.Pool(site).Room()
	r.At, r.Capacity = n.g.Clock.Now, s.Capacity
	r.Free = s.Free
	r.Queued = s.Queued
	r.Waiting, r.Running, r.HostsOn = int(a.Level(ledger.JobsWaiting)), int(a.Level(ledger.JobsRunning)), int(a.Level(ledger.HostsOn))
	r.Watts, r.MeanRun = a.Watts(), 0
	if s.Completed > 0 {
		r.MeanRun = time.Duration(min((n.ranBefore[site]+a.Sum(ledger.JobsRunning))/float64(s.Completed)*1e9, float64(units.MaxTime)))
	}
}

func (n *Network) publish() {
	g, every := n.g, n.g.Setup.ReportEvery
	if every == 0 || len(g.Sites) == 1 {
		n.rounds = n.rounds[:0]
		return
	}
	if len(n.rounds) < n.Paths.Rounds(every) {
		n.rounds = append(n.rounds, make([]Report, len(g.Sites)))
	}
	round := n.rounds[len(n.rounds)-1]
	copy(n.rounds[1:], n.rounds)
	n.rounds[0] = round
	for site := range round {
		n.report(site, &round[site])
	}
	g.Clock.Schedule(g.Clock.Now+every, reportDue, 0)
}

// Across keeps the reports going while restart opens the books anew, and perhaps changes the rules.
func (n *Network) Across(restart func()) {
	for site := range n.ranBefore {
		n.ranBefore[site] += n.g.Ledger.Site(site).Sum(ledger.JobsRunning)
	}
	restart()
	if len(n.rounds) == 0 {
		n.publish()
	}
}

// Report returns the newest report of a site that has reached a viewer. A site knows itself at once,
// and all know how the others began.
func (n *Network) Report(viewer, site int) *Report {
	every := n.g.Setup.ReportEvery
	if viewer == site || every == 0 {
		n.report(site, &n.current[site])
		return &n.current[site]
	}
	back := 0
	if late := n.rounds[0][site].At + n.Paths.Path(viewer, site).Latency - n.g.Clock.Now; late > every {
		back = int((late + every - 1) / every)
	} else if late > 0 {
		back = 1
	}
	n.current[site] = n.rounds[min(back, len(n.rounds)-1)][site] // a copy, which the viewer may overwrite
	return &n.current[site]
}
