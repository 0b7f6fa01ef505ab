// Package grid is the core of the simulation: hosts, VMs, their queues and their progress.
//
// Only methods of Grid change anything, and only the simulator holds the Grid. Policies are given its pools,
// hosts and VMs, whose methods just read, and never show the future.
package grid

import (
	"time"

	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Resources is an amount of CPU, memory, network and GPU.
type Resources = workload.Resources

const none = -1

// Grid is one episode's hosts and VMs. Its parts refer to each other by number, so that copying it is cheap.
// A change marks the hosts that it touches, and Refresh then books and indexes each of them once.
type Grid struct {
	Setup   setup.Grid
	InMIPS  bool    // CPU is counted in MIPS rather than in thousandths of a core
	Batch   bool    // a job that is wider than a host runs in pieces
	GPUs    int     // on all its hosts
	Fastest int64   // MIPS of a core
	Peak    float64 // the greatest draw of any host, and at least 1 W
	Clock   clock.Clock
	Ledger  ledger.Ledger
	Sites   []site
	Hosts   []Host     // site by site
	Room    numa.Room  // what each node can still promise
	Used    index.Set  // the first host of each group that has had a job
	Touched index.Set  // the pools with a queue in which anything has changed; its reader clears it
	Rested  [2]bool    // whether any host has been sent to power.Off, and to power.Asleep
	Heard   EventKinds // the others are not reported, which saves making them

	hooks   Hooks
	closed  uint8 // a bit for each power state in which a host takes no VM
	pools   []Pool
	poolOf  []*Pool // each site
	hostOf  []int32 // each node
	groups  []int   // the first host of each
	vms     index.Slab[VM]
	gpus    index.Table[hostGPUs] // by host, as far as the last that has any
	slow    []slowClock           // by host, once any has been slowed
	marked  []int32               // hosts
	crowded index.Set             // like Touched, for Displace
	notices notices
	version int // rises whenever its contents are replaced, which outdates the indexes that policies keep

	worstCycle power.Change // of the groups in Used
}

// site is what the hosts and the queue of one site add up to.
type site struct {
	Hosts          []Host
	Groups         []int     // the first host of each
	Capacity, Free Resources // of its working hosts
	Queued         Resources
	Completed      int // jobs, inherited or not

	first int
}

// Hooks let features take part in the life of a VM. They are called only for one that is a part of a job, is wider
// than a host, has data to move, or has been in a feature's hands, so a plain VM pays one branch.
type Hooks interface {
	// Cut returns how many pieces a batch job would run as in a site's pool, or 0 if it could not run there; and what
	// the largest would reserve and use.
	Cut(vm *VM, site int) (pieces int, reserved Resources, used int64)
	// HasRoom reports whether all the pieces of a wide job fit a site's pool now.
	HasRoom(vm *VM, site int) bool
	// Delay returns how long a VM that has just been placed must wait at least.
	Delay(*VM) time.Duration
	// Ready is called in place of Start, once a placed VM could run.
	Ready(*VM)
	// RunTime returns how long a part takes that computes for so long.
	RunTime(part *VM, computing time.Duration) time.Duration
	// Changed follows a change of state; or, from Busy to Busy, of its use or of whether it is paused.
	Changed(vm *VM, from workload.State)
	// Leaving is called when a VM that holds a Claim leaves its host in any other way than by Relocate.
	Leaving(*VM)
	// Ended is called in place of Finish, once a VM has done its work and left its host.
	Ended(*VM)
	// Forget says that a VM's number is being given to another.
	Forget(VMID)
}

// New returns an empty grid for a workload, at a time.
func New(s *setup.Grid, jobs *workload.Workload, now time.Duration, hooks Hooks) *Grid {
	g := &Grid{Setup: *s, InMIPS: jobs.InMIPS, Batch: jobs.Batch, GPUs: s.GPUs(), Peak: 1, closed: 1 << power.Failed, Heard: ^EventKinds(0), hooks: hooks, Sites: make([]site, len(s.Sites))}
	g.Clock.Now = now
	g.Ledger = ledger.New(&g.Clock.Now, len(s.Sites))
	g.buildHosts()
	g.buildPools()
	g.Used = index.NewSet(len(g.Hosts))
	for i := range g.Hosts {
		g.SetLevel(&g.Hosts[i], g.Hosts[i].group.Level)
		g.SetWorking(&g.Hosts[i], true)
		g.warm(&g.Hosts[i])
		g.Refresh()
	}
	return g
}

// Pool returns the pool that serves a site.
func (g *Grid) Pool(site int) *Pool { return g.poolOf[site] }

// HostsOf returns the hosts of a site's pool, or with a negative site of the whole grid, and the first of each group among them.
func (g *Grid) HostsOf(site int) (hosts []Host, groups []int) {
	if site < 0 || g.Setup.OnePool {
		return g.Hosts, g.groups
	}
	return g.Sites[site].Hosts, g.Sites[site].Groups
}

// The grid's own events. The key is a Ref, with which the event lapses, or else a host.
const (
	vmEnds      = clock.Grid + 0 + clock.Ends + clock.Secret
	vmBooted    = clock.Grid + 1 + clock.Timers
	vmUsageDue  = clock.Grid + 2 + clock.Timers + clock.Secret
	vmResizeDue = clock.Grid + 3 + clock.Timers + clock.Secret
	hostChanged = clock.Grid + 4 + clock.Ends
	slowEndDue  = clock.Grid + 5 + clock.Ends + clock.Secret
)

// Handle carries out one of the grid's own events.
func (g *Grid) Handle(e clock.Event) {
	switch e.Kind() {
	case hostChanged:
		g.finishChange(&g.Hosts[e.Key])
		return
	case slowEndDue:
		g.endSlowed(&g.Hosts[e.Key])
		return
	}
	vm := g.Find(Ref(e.Key))
	if vm == nil {
		return
	}
	switch e.Kind() {
	case vmEnds:
		if vm.end == g.Clock.Now && !g.slowed(vm) { // else it has been paused, slowed or moved since
			g.end(vm)
		}
	case vmBooted:
		g.ready(vm)
	case vmUsageDue:
		g.nextUsage(vm)
	case vmResizeDue:
		g.nextResize(vm)
	}
}
