package env

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
)

// This file is what a site knows of the others: what they have registered, what they have reported,
// and what they have sent.

// Sites returns the number of sites.
func (o *Observation) Sites() int { return len(o.env.grid.Sites()) }

// Network returns the paths between the sites.
func (o *Observation) Network() *grid.Network { return o.env.grid.Network() }

// Description returns a site's hardware, tags and PUE. They must not be changed.
func (o *Observation) Description(site int) (hosts []grid.HostGroup, tags []string, pue float64) {
	return o.env.grid.Description(site)
}

// Report returns the newest report of a site that has reached this one. It must not be changed, or
// kept beyond this decision.
func (o *Observation) Report(site int) *grid.Report { return o.env.grid.Report(o.site, site) }

// Signals returns a site's carbon intensity (g/kWh) and price (for a kWh) at a time up to now.
func (o *Observation) Signals(site int, at time.Duration) (carbon, price float64) {
	return o.env.grid.Signals(site, at)
}

// CanHost reports whether a site has a host that could take one component of the VM's application.
func (o *Observation) CanHost(site int, size grid.Resources) bool {
	return o.env.grid.CanHost(site, o.vm, size)
}

// CanSpread reports whether Step would accept these sites for the components of the VM's application.
func (o *Observation) CanSpread(sites []int) bool {
	return o.vm.App() != nil && o.env.grid.CanSpread(o.vm, sites)
}

// StageTime returns how long a share of the VM's input takes to reach a site from the nearest copies.
func (o *Observation) StageTime(site int, share float64) time.Duration {
	return o.env.grid.StageTime(o.vm, site, share)
}

// ReturnTime returns how long a share of the VM's output takes from a site to its origin.
func (o *Observation) ReturnTime(site int, share float64) time.Duration {
	return o.env.grid.ReturnTime(o.vm, site, share)
}

// ComputeTime returns how long work, in million instructions, takes with this much CPU on cores of
// this speed.
func (o *Observation) ComputeTime(work float64, cpu, mips int64) time.Duration {
	return o.env.grid.ComputeTime(work, cpu, mips)
}

// Send posts a message from this site. Listeners hear it at m.To after the path's latency.
func (o *Observation) Send(m grid.Message) {
	m.From = o.site
	o.env.grid.Send(m)
}

// Routing returns the scenario's rules for routing.
func (o *Observation) Routing() RoutingRules { return o.env.config.Routing }

// ReportEvery returns the time between the sites' reports. If it is 0 they are always current.
func (o *Observation) ReportEvery() time.Duration { return o.env.grid.Config().ReportEvery }

// SignalChanges returns a count that rises whenever any site's carbon intensity or price changes.
func (o *Observation) SignalChanges() int { return o.env.grid.SignalChanges() }

// InMIPS reports whether CPU is counted in MIPS rather than in thousandths of a core.
func (o *Observation) InMIPS() bool { return o.env.grid.InMIPS() }
