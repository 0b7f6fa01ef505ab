package grid

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// Faults says what fails, and when. Hosts fail whatever their power state, so that every policy meets
// the same faults.
type Faults struct {
	Host, Site Hazard
	Outages    []Outage
}

// Hazard is a recurring random failure. The zero Hazard never strikes.
type Hazard struct {
	MTBF   time.Duration // mean time from repair to failure
	Shape  float64       // of that time's Weibull distribution; 0 means 1, the exponential
	Repair time.Duration // mean of an exponential distribution
}

// Outage is a failure at a set time.
type Outage struct {
	At, For time.Duration // For may be workload.Forever
	Site    int
	Host    int // within the site, or WholeSite
}

// WholeSite is the Host of an outage of all of a site's hosts.
const WholeSite = -1

// The key of an outage event numbers what fails: each host, then each site, then each listed outage.

func (g *Grid) planFaults() {
	f, hosts, sites := &g.config.Faults, len(g.hosts), len(g.sites)
	for key := 0; f.Host.MTBF > 0 && key < hosts; key++ {
		g.planFailure(&f.Host, int64(key))
	}
	for key := hosts; f.Site.MTBF > 0 && key < hosts+sites; key++ {
		g.planFailure(&f.Site, int64(key))
	}
	for i, o := range f.Outages {
		if o.For == workload.Forever || o.At+o.For > g.clock.now {
			g.clock.schedule(o.At, outageBegins, int64(hosts+sites+i))
		}
	}
}

func (g *Grid) planFailure(h *Hazard, key int64) {
	draw := rand.New(&g.faults).ExpFloat64()
	if h.Shape > 0 {
		draw = math.Pow(draw, 1/h.Shape) / math.Gamma(1+1/h.Shape)
	}
	g.clock.schedule(g.clock.now+units.Seconds(draw*h.MTBF.Seconds()), outageBegins, key)
}

// outage returns the hosts that a key strikes, and either their hazard or their listed outage.
func (g *Grid) outage(key int64) ([]Host, *Hazard, *Outage) {
	f, i := &g.config.Faults, int(key)
	hostsOf := func(site int) []Host { return g.hosts[g.sites[site].firstHost:][:g.sites[site].hosts] }
	if i < len(g.hosts) {
		return g.hosts[i : i+1], &f.Host, nil
	}
	if i -= len(g.hosts); i < len(g.sites) {
		return hostsOf(i), &f.Site, nil
	}
	o := &f.Outages[i-len(g.sites)]
	if o.Host == WholeSite {
		return hostsOf(o.Site), nil, o
	}
	return hostsOf(o.Site)[o.Host:][:1], nil, o
}

func (g *Grid) beginOutage(key int64) {
	hosts, hazard, listed := g.outage(key)
	for i := range hosts {
		if hosts[i].outages++; hosts[i].outages == 1 {
			g.fail(&hosts[i])
		}
	}
	if hazard != nil {
		repair := units.Seconds(rand.New(&g.faults).ExpFloat64() * hazard.Repair.Seconds())
		g.clock.schedule(g.clock.now+repair, outageEnds, key)
	} else if listed.For != workload.Forever {
		g.clock.schedule(listed.At+listed.For, outageEnds, key)
	}
}

func (g *Grid) endOutage(key int64) {
	hosts, hazard, _ := g.outage(key)
	for i := range hosts {
		if h := &hosts[i]; h.outages == 1 {
			g.startHost(h)
			g.notifyHost(HostRepaired, h)
			g.notifyHost(Freed, h)
		}
		hosts[i].outages--
	}
	if hazard != nil {
		g.planFailure(hazard, key)
	}
}

func (g *Grid) fail(h *Host) {
	h.state, h.on = power.Failed, false
	g.Add(h.Site(), HostFailures, 1)
	g.notifyHost(HostFailed, h)
	g.callOffInbound(h)
	for vm := range g.Residents(h) {
		switch vm.state {
		case Idle:
			g.removeIdle(vm)
		case Booting:
			g.evict(vm)
		default:
			g.Crash(vm)
		}
	}
	s, limit := &g.sites[h.kind.site], h.kind.limited(h.kind.limit)
	s.capacity, s.free = s.capacity.Minus(limit), s.free.Minus(limit)
	g.refresh(h)
}

// evict sends a VM that has yet to start back to the queue. The caller refreshes the host.
func (g *Grid) evict(vm *VM) *Host {
	h := g.leaveHost(vm)
	vm.epoch++
	g.partUnready(vm)
	g.requeue(vm, vm.site)
	return h
}

// Crash takes a busy VM off its host with its work unfinished. It stays so until it is resubmitted.
func (g *Grid) Crash(vm *VM) {
	vm.done = g.Progress(vm)
	h := g.leaveHost(vm)
	vm.end = g.clock.now
	vm.epoch++
	g.setState(vm, Crashed, vm.site)
	g.notifyVM(VMCrashed, vm)
	g.vacated(h)
}

// Resubmit queues a crashed VM first at a site that can run it, to go on from a share of its work.
// What it had done beyond that share counts as lost.
func (g *Grid) Resubmit(vm *VM, site int, kept float64) {
	if lost := vm.done - kept; lost > 0 {
		g.Add(vm.Site(), LostWorkS, lost*g.RunTime(vm).Seconds())
	}
	vm.done = kept
	g.requeue(vm, int32(site))
}

// Progress returns the share of its work that a VM has done.
func (g *Grid) Progress(vm *VM) float64 {
	if vm.state != Busy || !vm.resident || vm.end == workload.Forever {
		return vm.done
	}
	return max(0, 1-float64(vm.end-g.clock.now)/float64(max(g.RunTime(vm), 1)))
}

// Pause keeps a VM from making progress until as many calls to Resume. It holds its room and keeps
// using its CPU meanwhile, as a process does that polls for a message.
func (g *Grid) Pause(vm *VM) {
	if vm.state == Busy {
		vm.done, vm.end = g.Progress(vm), workload.Forever
	}
	vm.pauses++
}

// Resume undoes one Pause.
func (g *Grid) Resume(vm *VM) {
	if vm.pauses--; vm.pauses == 0 && vm.state == Busy {
		g.run(vm)
	}
}
