// Package grid is the simulated world: sites, hosts and VMs, moved on by one clock.
//
// Only methods of Grid change anything, and only agents and the environment hold the Grid. Policies
// are given its sites, pools, hosts and VMs, whose methods just read, and never show the future.
package grid

import (
	"math/rand/v2"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// Grid is one episode's world. Its parts refer to each other by number, so that copying it is cheap.
type Grid struct {
	config *Config
	inMIPS bool
	batch  bool
	coming []workload.Job // the jobs that have not arrived
	err    error

	clock   clock
	notices notices
	ledger  ledger

	sites []Site
	pools []Pool
	kinds []*kind
	hosts []Host
	nodes []node
	vms   slab

	stirred stirred
	scale   Scale
	fastest int64 // MIPS of a core

	network    *Network
	mail       mail
	reports    reports
	migrations migrations
	apps       map[VMID]*app
	faults     rand.PCG
	drought    drought
}

// New returns a grid at time start, with the workload's jobs still to come. Faults are drawn from
// their own generator, so that they do not depend on what is decided.
func New(c *Config, w *workload.Workload, start time.Duration, faults rand.PCG) *Grid {
	g := &Grid{config: c, inMIPS: w.InMIPS, batch: w.Batch, coming: w.Jobs, network: c.Network, faults: faults}
	g.clock.now = start
	if g.network == nil {
		g.network = freeNetwork(len(c.Sites))
	}
	g.buildSites()
	g.buildPools()
	g.connect()
	for i := range g.sites {
		g.readSignals(&g.sites[i])
	}
	for i := range g.hosts {
		g.startHost(&g.hosts[i])
		g.warm(&g.hosts[i])
	}
	g.publish()
	g.planFaults()
	return g
}

// connect sets the few pointers between the parts, in a new grid or a copy.
func (g *Grid) connect() {
	g.ledger.connect(&g.clock)
	for i := range g.sites {
		g.sites[i].account = g.ledger.site(i)
	}
	for i := range g.pools {
		p := &g.pools[i]
		p.grid = g
		p.hosts = g.hosts[p.firstHost:][:len(p.hosts)]
		p.nodes = g.nodes[p.firstNode:][:len(p.nodes)]
	}
}

// Config returns the description that the grid was built from.
func (g *Grid) Config() *Config { return g.config }

// InMIPS reports whether CPU is counted in MIPS rather than in thousandths of a core.
func (g *Grid) InMIPS() bool { return g.inMIPS }

// Now returns the simulated time.
func (g *Grid) Now() time.Duration { return g.clock.now }

// Err returns what keeps the episode from going on, such as a signal that has run out.
func (g *Grid) Err() error { return g.err }

// Sites returns all sites.
func (g *Grid) Sites() []Site { return g.sites }

// Hosts returns all hosts, site by site.
func (g *Grid) Hosts() []Host { return g.hosts }

// Pool returns the pool that serves a site.
func (g *Grid) Pool(site int) *Pool { return &g.pools[min(site, len(g.pools)-1)] }

// Coming returns the number of jobs that have yet to arrive.
func (g *Grid) Coming() int { return len(g.coming) }

// Next returns when the next thing happens, and whether it or any later one could still move a job
// on. Routine events, such as reports, recur for ever and do not count.
func (g *Grid) Next() (at time.Duration, live bool) {
	at = g.clock.next()
	if len(g.coming) > 0 {
		return min(at, g.coming[0].Arrival), true
	}
	return at, g.clock.live > 0 || g.awaitsRepair()
}

// Advance sets the clock to t, which must not be after Next.
func (g *Grid) Advance(t time.Duration) { g.clock.now = t }

// Tick carries out one event that is due now, and reports whether there was one. Within an instant
// the order is ends, timers, jobs from other sites, then new jobs.
func (g *Grid) Tick() bool {
	switch {
	case g.clock.next() <= g.clock.now:
		g.handle(g.clock.pop())
	case len(g.coming) > 0 && g.coming[0].Arrival <= g.clock.now:
		g.arrive(&g.coming[0])
		g.coming = g.coming[1:]
	default:
		return false
	}
	return true
}

// TickEnd is Tick for the last instant of an episode, in which things end and nothing begins.
func (g *Grid) TickEnd() bool {
	return g.clock.next() <= g.clock.now && g.clock.events.soon[0].kind().phase() == ends && g.Tick()
}

func (g *Grid) handle(e event) {
	kind := e.kind()
	if kind <= lastVMEvent {
		if vm := g.Find(Ref(e.key)); vm != nil {
			g.handleVM(kind, vm)
		}
		return
	}
	switch kind {
	case hostChanged:
		g.finishChange(&g.hosts[e.key])
	case outageBegins:
		g.beginOutage(e.key)
	case outageEnds:
		g.endOutage(e.key)
	case mailDue:
		g.deliver(int32(e.key))
	case signalDue:
		g.readSignals(&g.sites[e.key])
	case reportDue:
		g.publish()
	default:
		g.notify(Event{Kind: TimerFired, Owner: kind.owner(), Key: e.key})
	}
}

func (g *Grid) handleVM(kind eventKind, vm *VM) {
	switch kind {
	case vmEnds:
		if vm.end == g.clock.now { // else it was paused or moved to a host of another speed
			g.end(vm)
		}
	case vmReturned:
		g.complete(vm)
	case vmMoved:
		g.landMove(vm)
	case vmBooted:
		g.booted(vm)
	case vmUsageDue:
		g.nextUsage(vm)
	case vmResizeDue:
		g.nextResize(vm)
	case vmExpires:
		g.expire(vm)
	case vmCatchesUp:
		g.catchUp(vm)
	case vmReaches:
		g.reach(vm)
	}
}
