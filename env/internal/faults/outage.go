// Package faults makes hosts and sites fail, and gives agents the means to recover the VMs that crash.
package faults

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/migration"
	"github.com/joulegym/joulegym/env/internal/network"
	"github.com/joulegym/joulegym/env/internal/workflow"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// The kinds of event that it reports.
const (
	HostFailed   = network.Delivered + 1 + iota // Host stopped working
	HostRepaired                                // Host can be used again
	VMCrashed                                   // VM was running on Host when it failed
	Abandoned                                   // VM has crashed, and the agent that claimed it has given up
)

// The key of these numbers what fails: each host, then each site, then each listed outage.
const (
	outageBegins = clock.Faults + 0 + clock.Timers + clock.Routine + clock.Secret
	outageEnds   = clock.Faults + 1 + clock.Ends + clock.Routine + clock.Secret
)

// Parts are the parts of a world that a failure touches.
type Parts struct {
	Grid      *grid.Grid
	Network   *network.Network
	Migration *migration.Migration
	Workflow  *workflow.Workflow
}

// Faults is the failures of a grid.
type Faults struct {
	of      Parts
	source  rand.PCG           // its own, so that what fails does not depend on what is decided
	outages index.Table[int32] // that each host is in
	repairs index.Table[int32] // outages that will end, by site
	crashes index.Table[crash] // by VM

	streak   int     // host failures since a job last arrived or completed
	progress float64 // how many had done either, when that began
}

// New plans the first failures of a new grid.
func New(of Parts, source rand.PCG) Faults {
	f, g := Faults{of: of, source: source}, of.Grid
	rules, hosts, sites := &g.Setup.Faults, len(g.Hosts), len(g.Sites)
	for key := 0; rules.Host.MTBF > 0 && key < hosts; key++ {
		f.plan(&rules.Host, int64(key))
	}
	for key := hosts; rules.Site.MTBF > 0 && key < hosts+sites; key++ {
		f.plan(&rules.Site, int64(key))
	}
	for i, o := range rules.Outages {
		if o.For == workload.Forever || o.At+o.For > g.Clock.Now {
			g.Clock.Schedule(o.At, outageBegins, int64(hosts+sites+i))
		}
	}
	return f
}

// CopyFrom makes f a copy of another grid's failures, for a copy of that grid.
func (f *Faults) CopyFrom(from *Faults, of Parts) {
	*f = Faults{of, from.source, append(f.outages[:0], from.outages...), append(f.repairs[:0], from.repairs...),
		append(f.crashes[:0], from.crashes...), from.streak, from.progress}
}

// Audit checks that the hosts that have failed are those in an outage, and that they are empty.
func (f *Faults) Audit() error {
	for i := range f.of.Grid.Hosts {
		if h := &f.of.Grid.Hosts[i]; (h.State() == power.Failed) != (f.outages.Get(i) > 0) || h.State() == power.Failed && !h.Empty() {
			return fmt.Errorf("host %d is %v, with %d VMs, in %d outages", i, h.State(), h.Residents(), f.outages.Get(i))
		}
	}
	return nil
}

func (f *Faults) plan(h *setup.Hazard, key int64) {
	draw := rand.New(&f.source).ExpFloat64()
	if h.Shape > 0 {
		draw = math.Pow(draw, 1/h.Shape) / math.Gamma(1+1/h.Shape)
	}
	f.of.Grid.Clock.Schedule(f.of.Grid.Clock.Now+units.Seconds(draw*h.MTBF.Seconds()), outageBegins, key)
}

// outage returns the hosts that a key strikes, and either their hazard or their listed outage.
func (f *Faults) outage(key int64) ([]grid.Host, *setup.Hazard, *setup.Outage) {
	g, rules := f.of.Grid, &f.of.Grid.Setup.Faults
	site := int(key) - len(g.Hosts)
	switch {
	case site < 0:
		return g.Hosts[key : key+1], &rules.Host, nil
	case site < len(g.Sites):
		return g.Sites[site].Hosts, &rules.Site, nil
	}
	o := &rules.Outages[site-len(g.Sites)]
	if o.Host == setup.WholeSite {
		return g.Sites[o.Site].Hosts, nil, o
	}
	return g.Sites[o.Site].Hosts[o.Host:][:1], nil, o
}

// Handle begins or ends an outage.
func (f *Faults) Handle(e clock.Event) {
	g := f.of.Grid
	hosts, hazard, listed := f.outage(e.Key)
	for i := range hosts {
		h, outages := &hosts[i], f.outages.At(hosts[i].ID())
		if e.Kind() == outageBegins {
			*outages++
		} else {
			*outages--
		}
		if failed := h.State() == power.Failed; *outages > 0 && !failed {
			f.fail(h)
		} else if *outages == 0 {
			g.SetWorking(h, true)
			g.Refresh()
			g.Notify(grid.Event{Kind: HostRepaired, Site: h.Site(), Host: h})
			g.Notify(grid.Event{Kind: grid.Freed, Site: h.Site(), Host: h})
		}
	}
	switch repairs := f.repairs.At(hosts[0].Site()); {
	case e.Kind() == outageEnds:
		*repairs--
		if hazard != nil {
			f.plan(hazard, e.Key)
		}
	case hazard != nil:
		*repairs++
		g.Clock.Schedule(g.Clock.Now+units.Seconds(rand.New(&f.source).ExpFloat64()*hazard.Repair.Seconds()), outageEnds, e.Key)
	case listed.For != workload.Forever:
		*repairs++
		g.Clock.Schedule(listed.At+listed.For, outageEnds, e.Key)
	}
}

func (f *Faults) fail(h *grid.Host) {
	g, a := f.of.Grid, f.of.Grid.Ledger.Grid()
	g.SetWorking(h, false)
	g.Ledger.Add(h.Site(), ledger.HostFailures, 1)
	if progress := a.Count(ledger.JobsArrived) + a.Count(ledger.JobsCompleted); progress != f.progress {
		f.streak, f.progress = 0, progress
	}
	f.streak++
	g.Notify(grid.Event{Kind: HostFailed, Site: h.Site(), Host: h})
	f.of.Migration.CallOffInbound(h)
	for vm := range g.Pool(h.Site()).Residents(h) {
		switch vm.State() {
		case workload.Idle:
			g.Hold(vm, workload.Gone, vm.Site())
		case workload.Booting:
			g.Enqueue(vm, vm.Site(), true)
		default:
			g.Hold(vm, workload.Crashed, vm.Site())
			*f.crashes.At(int(vm.ID())) = crash{happened: true, at: g.Clock.Now}
			g.Notify(grid.Event{Kind: VMCrashed, VM: vm})
		}
	}
	g.Refresh()
}

// Futile returns an error once failures are so frequent that the last jobs may never complete.
func (f *Faults) Futile() error {
	const patience = 250 // failures for each host
	if a := f.of.Grid.Ledger.Grid(); f.streak <= patience*len(f.of.Grid.Hosts) || f.progress != a.Count(ledger.JobsArrived)+a.Count(ledger.JobsCompleted) {
		return nil
	}
	return fmt.Errorf("hosts have failed %d times each since a job last completed, so the run may never end: "+
		"make failures rarer, take snapshots more often, or stop it at a set time with workload.until=to", patience)
}

// Repairing reports whether a pool, or any if p is nil, has an outage that will end.
func (f *Faults) Repairing(p *grid.Pool) bool {
	for site, repairs := range f.repairs {
		if repairs > 0 && (p == nil || f.of.Grid.Pool(site) == p) {
			return true
		}
	}
	return false
}

// Imagine follows grid.Grid.Imagine, after which no outage ends.
func (f *Faults) Imagine() { clear(f.repairs) }
