// Package sites is what one site knows of them all: what they have registered, what they have reported,
// and what they have sent.
package sites

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/network"
	"github.com/joulegym/joulegym/env/internal/world"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

type (
	// Report is what a site tells the others: when it was made (At), the Capacity and Free room of its working
	// hosts, the Room on any one, what its queue wants (Queued), its jobs Waiting and Running, its HostsOn and
	// Watts, and the MeanRun of its completed jobs.
	Report = network.Report
	// Message is a note From one site's policy To another's. Its Topic, Keys and Value mean what they like.
	Message = network.Message
)

// The kinds of event besides those of package grid.
const (
	Reached   = network.Reached   // VM came to Site from another
	Delivered = network.Delivered // a message reached Site: see View.Message
)

// View is the sites as one of them sees them.
type View struct {
	w    *world.World
	here int
}

// From returns the view from a site. Policies get theirs from their observation.
func From(w *world.World, site int) View { return View{w, site} }

// Count returns the number of sites.
func (v View) Count() int { return len(v.w.Grid.Sites) }

// Description returns a copy of what a site has registered: its hardware, its tags and its PUE.
func (v View) Description(site int) (hosts []setup.HostGroup, tags []string, pue float64) {
	s := &v.w.Grid.Setup.Sites[site]
	hosts = slices.Clone(s.Hosts)
	for i := range hosts {
		hosts[i].Power.Levels = slices.Clone(hosts[i].Power.Levels)
	}
	return hosts, slices.Clone(s.Tags), cmp.Or(s.PUE, 1)
}

// HostCount returns how many hosts a site has.
func (v View) HostCount(site int) int { return len(v.w.Grid.Sites[site].Hosts) }

// Level returns one of this site's own present levels, such as its hosts that are on.
func (v View) Level(l ledger.Level) float64 { return v.w.Grid.Ledger.Site(v.here).Level(l) }

// Own returns what this site's working hosts can promise in all, what they still can, and what its queue wants.
func (v View) Own() (capacity, free, queued grid.Resources) {
	s := &v.w.Grid.Sites[v.here]
	return s.Capacity, s.Free, s.Queued
}

// Path returns the path between two sites, or within one.
func (v View) Path(from, to int) setup.Path { return v.w.Network.Paths.Path(from, to) }

// Neighbours appends the sites that one is linked to, in order.
func (v View) Neighbours(list []int, site int) []int {
	return append(list, v.w.Network.Paths.Neighbours(site)...)
}

// Report returns the newest report of a site that has reached this one. It is valid until that site's is
// asked for again.
func (v View) Report(site int) *Report { return v.w.Network.Report(v.here, site) }

// ReportEvery returns the time between the sites' reports. If it is 0 they are always current.
func (v View) ReportEvery() time.Duration { return v.w.Grid.Setup.ReportEvery }

// Routing returns the scenario's rules for routing.
func (v View) Routing() setup.Routing { return v.w.Grid.Setup.Routing }

// Hops returns how often a VM has been forwarded.
func (v View) Hops(vm *grid.VM) int { return v.w.Network.Hops(vm) }

// Signals returns a site's carbon intensity (g/kWh) and price (for a kWh) at a time up to now. They are public
// knowledge. What is unknown is 0.
func (v View) Signals(site int, at time.Duration) (carbon, price float64) {
	return v.w.Signals.At(site, at)
}

// SignalChanges returns a count that rises whenever any site's carbon intensity or price changes.
func (v View) SignalChanges() int { return v.w.Signals.Changes }

// CanHost reports whether a site has a host that could take a component of this size of a VM's application.
func (v View) CanHost(site int, vm *grid.VM, size grid.Resources) bool {
	return v.w.Grid.Pool(site).Holds(vm, size)
}

// CanSpread reports whether Step would accept these sites for the components of a VM's application.
func (v View) CanSpread(vm *grid.VM, sites []int) bool { return v.w.Workflow.CanSpread(vm, sites) }

// StageTime returns how long a share of a VM's input takes to reach a site from the nearest copies.
func (v View) StageTime(vm *grid.VM, site int, share float64) time.Duration {
	return v.w.Network.StageTime(vm, site, share)
}

// ReturnTime returns how long a share of a VM's output takes from a site to its origin.
func (v View) ReturnTime(vm *grid.VM, site int, share float64) time.Duration {
	return v.w.Network.ReturnTime(vm, site, share)
}

// ComputeTime returns how long work, in million instructions, takes with this much CPU on cores of this speed.
func (v View) ComputeTime(work float64, cpu, mips int64) time.Duration {
	return workload.ComputeTime(work, cpu, mips, v.InMIPS())
}

// InMIPS reports whether CPU is counted in MIPS rather than in thousandths of a core.
func (v View) InMIPS() bool { return v.w.Grid.InMIPS }

// HasGPUs reports whether any site has a host with GPUs.
func (v View) HasGPUs() bool { return v.w.Grid.GPUs > 0 }

// CPUPerCore returns the CPU of one core, in the workload's units. In MIPS, it is that of the fastest.
func (v View) CPUPerCore() float64 {
	if v.InMIPS() {
		return float64(v.w.Grid.Fastest)
	}
	return workload.Core
}

// Totals returns the books of the whole grid, from which rewards come. They are no part of what a site knows.
func (v View) Totals() *ledger.Account { return v.w.Grid.Ledger.Grid() }

// Send posts a message from this site. Listeners hear of it at m.To after the path's latency.
func (v View) Send(m Message) {
	m.From = v.here
	v.w.Network.Send(m)
}

// Message returns the message that a Delivered event tells of.
func (v View) Message() Message { return v.w.Network.Message }
