package grid

import (
	"fmt"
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
	Host, Site   Hazard
	Outages      []Outage
	KeepProgress bool // jobs are VMs with lifetimes, which a crash does not set back
}

// Any reports whether anything can fail.
func (f *Faults) Any() bool { return f.Host.MTBF > 0 || f.Site.MTBF > 0 || len(f.Outages) > 0 }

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

// HostsAt returns a site's hosts.
func (g *Grid) HostsAt(site int) []Host {
	return g.hosts[g.sites[site].firstHost:][:g.sites[site].hosts]
}

// outage returns the hosts that a key strikes, and either their hazard or their listed outage.
func (g *Grid) outage(key int64) ([]Host, *Hazard, *Outage) {
	f, i := &g.config.Faults, int(key)
	if i < len(g.hosts) {
		return g.hosts[i : i+1], &f.Host, nil
	}
	if i -= len(g.hosts); i < len(g.sites) {
		return g.HostsAt(i), &f.Site, nil
	}
	o := &f.Outages[i-len(g.sites)]
	if o.Host == WholeSite {
		return g.HostsAt(o.Site), nil, o
	}
	return g.HostsAt(o.Site)[o.Host:][:1], nil, o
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
	if completed := g.Account().Count(JobsCompleted); completed != g.drought.completed || len(g.coming) > 0 {
		g.drought = drought{completed: completed}
	}
	g.drought.failures++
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

// drought counts the host failures since a job last arrived or completed.
type drought struct {
	completed float64
	failures  int
}

// Futile returns an error once failures are so frequent that the last jobs may never complete.
func (g *Grid) Futile() error {
	const patience = 250 // failures for each host
	if g.drought.failures <= patience*len(g.hosts) {
		return nil
	}
	return fmt.Errorf("hosts have failed %d times each since a job last completed, so the run may never end: "+
		"make failures rarer, take snapshots more often, or stop it at a set time with workload.until=to", patience)
}

// repairs yields the site of each outage that will end.
func (g *Grid) repairs(yield func(site int) bool) {
	for e := range g.clock.events.all {
		if e.kind() == outageEnds {
			if hosts, _, _ := g.outage(e.key); !yield(hosts[0].Site()) {
				return
			}
		}
	}
}

// awaitsRepair reports whether a repair could still move a job on. Repairs alone do not keep an
// episode going, since a large grid always has one under way.
func (g *Grid) awaitsRepair() bool {
	for i := range g.pools {
		if g.pools[i].QueueLen() > 0 {
			for range g.repairs {
				return true
			}
			break
		}
	}
	return false
}
