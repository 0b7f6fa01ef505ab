// Package world attaches the features to a grid. It gives each event to its owner, and each of the grid's
// hooks to the features that it concerns. A new feature is wired in here, and nowhere else.
package world

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/faults"
	"github.com/joulegym/joulegym/env/internal/migration"
	"github.com/joulegym/joulegym/env/internal/network"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/internal/workflow"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

// World is a grid and its features. It must not be copied but by CopyFrom.
type World struct {
	Grid      *grid.Grid
	Signals   Signals
	Network   network.Network
	Migration migration.Migration
	Workflow  workflow.Workflow
	Faults    faults.Faults
}

// Start makes w an empty world for a workload, at a time. Faults are drawn from their own generator.
func (w *World) Start(s *setup.Grid, jobs *workload.Workload, now time.Duration, faultSource rand.PCG) {
	w.Grid = grid.New(s, jobs, now, hooks{w})
	w.Signals.start(w.Grid)
	w.Network, w.Migration, w.Workflow = network.New(w.Grid), migration.New(w.Grid), workflow.New(w.Grid, &w.Network)
	w.Faults = faults.New(w.parts(), faultSource)
}

func (w *World) parts() faults.Parts {
	return faults.Parts{Grid: w.Grid, Network: &w.Network, Migration: &w.Migration, Workflow: &w.Workflow}
}

// CopyFrom makes w an independent copy of another world, in the memory that w already has.
func (w *World) CopyFrom(from *World) {
	if w.Grid == nil {
		w.Grid = &grid.Grid{}
	}
	w.Grid.CopyFrom(from.Grid, hooks{w})
	w.Signals.copyFrom(&from.Signals, w.Grid)
	w.Network.CopyFrom(&from.Network, w.Grid)
	w.Migration.CopyFrom(&from.Migration, w.Grid)
	w.Workflow.CopyFrom(&from.Workflow, w.Grid, &w.Network)
	w.Faults.CopyFrom(&from.Faults, w.parts())
}

// Imagine replaces all that no policy could know: see grid.Grid.Imagine. Failed hosts, carbon intensity and
// prices stay as they are now.
func (w *World) Imagine(remaining func(grid.VMID) time.Duration) {
	w.Grid.Imagine(remaining)
	w.Signals.freeze()
	w.Faults.Imagine()
	w.Workflow.Imagine()
}

// TakeOver begins a span in a world that has been running: see grid.Grid.TakeOver.
func (w *World) TakeOver(s *setup.Grid) {
	w.Network.Across(func() {
		w.Grid.TakeOver(s)
		w.Grid.Refresh()
	})
	w.Signals.start(w.Grid)
}

// Handle carries out an event of a feature.
func (w *World) Handle(e clock.Event) {
	switch e.Kind().Owner() {
	case clock.Signals:
		w.Signals.read(int(e.Key))
	case clock.Network:
		if returned := w.Network.Handle(e); returned != nil {
			w.Workflow.Complete(returned)
		}
	case clock.Migration:
		w.Migration.Handle(e)
	case clock.Workflow:
		w.Workflow.Handle(e)
	case clock.Faults:
		w.Faults.Handle(e)
	}
}

// Unblock frees one queue that would otherwise wait needlessly or for ever, and reports whether it did. Call it
// when all that could be placed has been.
func (w *World) Unblock() bool {
	return w.Workflow.BreakDeadlock(w.Faults.Repairing) || w.Grid.Setup.VMs.Reuse && w.Grid.Displace()
}

// Live reports whether anything that is to come could still move a job on. Routine events do not count, and
// repairs only while jobs are queued, since a large grid always has one under way.
func (w *World) Live() bool {
	if w.Grid.Clock.Live() {
		return true
	}
	for site := range w.Grid.Sites {
		if w.Grid.Pool(site).QueueLen() > 0 {
			return w.Faults.Repairing(nil)
		}
	}
	return false
}

// Audit returns whatever in the grid or its features does not add up.
func (w *World) Audit() error {
	claimed, err := w.Migration.Audit()
	return errors.Join(err, w.Grid.Audit(claimed), w.Workflow.Audit(), w.Faults.Audit())
}

// hooks implements grid.Hooks.
type hooks struct{ *World }

func (h hooks) Cut(vm *grid.VM, site int) (pieces int, reserved grid.Resources, used int64) {
	c := wide.Fewest(h.Grid, vm, site)
	return c.Pieces, c.Reserved.Large, c.Large.CPU
}

func (h hooks) HasRoom(vm *grid.VM, site int) bool { return wide.HasRoom(h.Grid, vm, site) }

func (h hooks) Delay(vm *grid.VM) time.Duration {
	return h.Network.StageTime(vm, vm.Site(), h.Workflow.ShareOfInput(vm))
}

func (h hooks) Ready(vm *grid.VM) {
	if _, isPart := vm.Parent(); isPart {
		h.Workflow.Ready(vm)
	} else {
		h.Grid.Start(vm)
	}
}

func (h hooks) RunTime(part *grid.VM, computing time.Duration) time.Duration {
	return h.Workflow.RunTime(part, computing)
}

func (h hooks) Changed(vm *grid.VM, from workload.State) {
	if vm.Moving() {
		h.Migration.Slow(vm)
	} else if from == workload.Booting && vm.State() == workload.Busy {
		h.Faults.Started(vm)
	}
	if _, isPart := vm.Parent(); isPart {
		h.Workflow.Changed(vm)
	}
}

func (h hooks) Leaving(vm *grid.VM) { h.Migration.Leaving(vm) }

func (h hooks) Ended(vm *grid.VM) {
	if !h.Network.Return(vm) {
		h.Workflow.Complete(vm)
	}
}

func (h hooks) Forget(id grid.VMID) {
	h.Network.Forget(id)
	h.Migration.Forget(id)
	h.Faults.Forget(id)
}
