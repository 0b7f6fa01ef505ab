// Package agent is for what acts unasked inside a grid: the events that it hears, and its means to change things.
package agent

import (
	"iter"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/faults"
	"github.com/joulegym/joulegym/env/internal/world"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Agent acts unasked inside the grid.
type Agent interface {
	// Notice is called for every event, except the timers of others. An agent that needs only some kinds
	// speeds the run up by naming them with a method Hears() grid.EventKinds.
	Notice(*World, *grid.Event)
	// Clone returns an independent copy, for a new episode or a cloned one.
	Clone() Agent
}

// The kinds of event besides those of package grid. Policies can hear of failures too.
const (
	HostFailed   = faults.HostFailed   // Host stopped working
	HostRepaired = faults.HostRepaired // Host can be used again
	VMCrashed    = faults.VMCrashed    // VM was running on Host when it failed
	Abandoned    = faults.Abandoned    // VM has crashed, and the agent that claimed it has given up
	TimerFired   = Abandoned + 1       // the agent's timer with this Key is due
)

// World is the grid as one agent holds it. Unlike a policy, an agent sees every site, and the future of jobs.
type World struct {
	Jobs
	Recovery

	world *world.World
	g     *grid.Grid
	owner clock.Kind
}

// Jobs tells of the jobs that run as several VMs.
type Jobs interface {
	// Whole returns the job that a VM is a part of, or else the VM itself.
	Whole(*grid.VM) *grid.VM
	// Parts yields the VMs of a job that are waiting or running, by rank.
	Parts(whole *grid.VM) iter.Seq[*grid.VM]
	// Rank returns a part's number within its job.
	Rank(*grid.VM) int
	// PinnedTo returns the site that a part must run at, or workload.Anywhere.
	PinnedTo(*grid.VM) int
	// Coupled reports whether a VM is one of several that run at the same time and depend on each other.
	Coupled(*grid.VM) bool
	// Traffic returns the bytes that a VM sends to its peers and receives from them, over its whole run.
	Traffic(*grid.VM) (sent, received float64)
	// RunTimeOn returns how long all of a VM's work would take on another host.
	RunTimeOn(*grid.VM, *grid.Host) time.Duration
	// Serves reports whether the hosts that are working at a site will ever have room for a VM, beside the
	// parts there that are coupled to it and the VMs that never end.
	Serves(site int, vm *grid.VM) bool
}

// Recovery is the means to recover from failures. A VM that has crashed stays so until it is resubmitted, and
// the parts that are coupled to it stall until it has regained what it had done.
type Recovery interface {
	// Claim says that an agent is recovering a crashed VM, so that others leave it alone.
	Claim(*grid.VM)
	// Claimed reports whether one is.
	Claimed(*grid.VM) bool
	// Abandon gives up the claim to a VM, if there is one.
	Abandon(*grid.VM)
	// Resubmit queues a crashed VM first at a site that can run it, to go on from a share of its work. It
	// does nothing to a VM that has been resubmitted already.
	Resubmit(vm *grid.VM, site int, kept float64)
	// RollBack books what a VM has done beyond a share of its work as lost.
	RollBack(vm *grid.VM, kept float64)
	// Restart makes a VM begin again, and with it the unfinished parts that are coupled to it.
	Restart(*grid.VM)
	// Transplant stops a busy VM and starts it on another host, at any site, with its work kept. It does
	// nothing, and returns false, unless the VM fits there. Moving its state is the caller's to pay for.
	Transplant(vm *grid.VM, to *grid.Host) bool
	// Redirect takes a queued VM to the queue of another site that can run it: to the front if its job
	// has run before.
	Redirect(vm *grid.VM, site int)
}

// Attach returns the world as the nth agent holds it. Only the environment can call it.
func Attach(w *world.World, nth int) World {
	return World{&w.Workflow, &w.Faults, w, w.Grid, clock.FirstAgent + clock.Kind(nth)*clock.OwnerStep}
}

// Now returns the simulated time.
func (w *World) Now() time.Duration { return w.g.Clock.Now }

// After arranges a TimerFired event with this key for the agent. The episode stays alive for it
// while any job is unfinished, so a timer that recurs must stop when its work is done.
func (w *World) After(d time.Duration, key int64) {
	w.g.Clock.Schedule(w.Now()+d, w.owner+clock.Timers, key)
}

// Routinely is After for a timer that may recur for ever, since it does not keep the episode alive.
func (w *World) Routinely(d time.Duration, key int64) {
	w.g.Clock.Schedule(w.Now()+d, w.owner+clock.Timers+clock.Routine, key)
}

// Setup returns the description of the grid, which must not be changed.
func (w *World) Setup() *setup.Grid { return &w.g.Setup }

// Path returns the path between two sites, or within one.
func (w *World) Path(from, to int) setup.Path { return w.world.Network.Paths.Path(from, to) }

// Sites returns the number of sites.
func (w *World) Sites() int { return len(w.g.Sites) }

// Hosts returns all hosts, site by site. The slice must not be changed.
func (w *World) Hosts() []grid.Host { return w.g.Hosts }

// GroupOf returns a host's description, which must not be changed. Host.Group is a copy that policies could overwrite.
func (w *World) GroupOf(h *grid.Host) *setup.HostGroup { return w.g.GroupOf(h) }

// HostsAt returns those of one site.
func (w *World) HostsAt(site int) []grid.Host { return w.g.Sites[site].Hosts }

// Pool returns the pool that serves a site.
func (w *World) Pool(site int) *grid.Pool { return w.g.Pool(site) }

// VM returns the VM that has this number now.
func (w *World) VM(id grid.VMID) *grid.VM { return w.g.VM(id) }

// Find returns the VM that ref names, or nil if the name has lapsed.
func (w *World) Find(ref grid.Ref) *grid.VM { return w.g.Find(ref) }

// RunTime returns how long all of a VM's work takes at its host's full speed.
func (w *World) RunTime(vm *grid.VM) time.Duration { return w.g.RunTime(vm) }

// Progress returns the share of its work that a VM has done.
func (w *World) Progress(vm *grid.VM) float64 { return w.g.Progress(vm) }

// Pause keeps a VM from making progress until as many calls to Resume. It keeps its room and its CPU meanwhile.
func (w *World) Pause(vm *grid.VM) { w.g.Pause(vm, true) }

// Resume undoes one Pause.
func (w *World) Resume(vm *grid.VM) { w.g.Pause(vm, false) }

// ShutDown stops a VM. It does nothing unless the VM is idle.
func (w *World) ShutDown(vm *grid.VM) {
	if vm.State() == workload.Idle {
		w.g.Hold(vm, workload.Gone, vm.Site())
		w.g.Refresh()
	}
}

// SetPower wakes a host, or sends one that is on and empty to power.Off or power.Asleep.
func (w *World) SetPower(h *grid.Host, to power.State) {
	if to == power.On || to == power.Off || to == power.Asleep {
		w.g.SetPower(h, to)
		w.g.Refresh()
	}
}

// Charge bills energy that a host spends in an instant.
func (w *World) Charge(h *grid.Host, joules float64) { w.g.Charge(h, joules) }

// Add adds to a count of a site and of the grid.
func (w *World) Add(site int, c ledger.Count, amount float64) { w.g.Ledger.Add(site, c, amount) }

// Audit works out from scratch all that the simulator keeps up to date piece by piece, and returns what does
// not agree. It is for tests.
func (w *World) Audit() error {
	w.g.Refresh()
	return w.world.Audit()
}
