package grid

import (
	"maps"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// Clone returns an independent copy, future and all. Every event must have been read.
func (g *Grid) Clone() *Grid {
	c := *g
	c.clock.events = g.clock.events.clone()
	c.notices, c.ledger, c.vms = notices{}, g.ledger.clone(), g.vms.clone()
	c.mail, c.reports, c.migrations = g.mail.clone(), g.reports.clone(), g.migrations.clone()
	c.sites, c.hosts, c.nodes = slices.Clone(g.sites), slices.Clone(g.hosts), slices.Clone(g.nodes)
	c.pools, c.apps, c.stirred = make([]Pool, len(g.pools)), maps.Clone(g.apps), g.stirred.clone()
	for i := range g.pools {
		c.pools[i] = g.pools[i].clone()
	}
	for id, a := range c.apps {
		c.apps[id] = a.clone()
	}
	c.connect()
	return &c
}

// Imagine returns a copy whose future is the caller's own: these jobs arrive, and each job that is
// here runs for as long again as remaining says, unless it declares its work. Use, sizes, failed hosts,
// carbon intensity and prices stay as they are now.
func (g *Grid) Imagine(remaining func(*VM) time.Duration, coming []workload.Job) *Grid {
	c := g.Clone()
	c.coming = coming
	c.clock.events, c.clock.live = calendar{}, 0
	for e := range g.clock.events.all {
		switch e.kind() {
		case vmEnds, vmUsageDue, vmResizeDue, outageBegins, outageEnds, signalDue:
		default:
			c.clock.push(e)
		}
	}
	for i := range c.pools {
		c.pools[i].stir() // a VM that was to end may now stay
	}
	for vm := range c.VMs() {
		job := *vm.job
		if job.Detail != nil {
			d := *job.Detail
			d.Usage, d.Resizes = d.Usage[:vm.usages], d.Resizes[:vm.resizes]
			job.Detail = &d
		}
		if vm.Work() > 0 {
			vm.done = c.Progress(vm)
		} else if vm.state != Idle {
			job.Duration, vm.done = remaining(g.VM(vm.id)), 0
		}
		vm.job = &job
		if a := c.apps[vm.id]; a != nil {
			a.jobs = slices.Clone(a.jobs)
			for i := range a.jobs {
				a.jobs[i].Duration = job.Duration
			}
		}
		if vm.state == Busy && vm.resident {
			c.run(vm)
		}
	}
	return c
}
