package faults

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// This file is the means that agents have to recover a VM. Package agent describes them.

// crash is what has befallen a VM since it last ran.
type crash struct {
	happened, claimed bool
	at                time.Duration
}

// Forget drops what is known of a VM that has gone.
func (f *Faults) Forget(id grid.VMID) { f.crashes.Clear(int(id)) }

// Started books the recovery of a VM that runs again after a crash.
func (f *Faults) Started(vm *grid.VM) {
	if g, c := f.of.Grid, f.crashes.Get(int(vm.ID())); c.happened {
		f.Forget(vm.ID())
		g.Ledger.Add(vm.Site(), ledger.Recoveries, 1)
		g.Ledger.Add(vm.Site(), ledger.RecoveryDelayS, power.Seconds(g.Clock.Now-c.at))
	}
}

// Claim implements agent.Recovery.
func (f *Faults) Claim(vm *grid.VM) { f.crashes.At(int(vm.ID())).claimed = true }

// Claimed implements agent.Recovery.
func (f *Faults) Claimed(vm *grid.VM) bool { return f.crashes.Get(int(vm.ID())).claimed }

// Abandon implements agent.Recovery.
func (f *Faults) Abandon(vm *grid.VM) {
	if f.Claimed(vm) {
		f.crashes[vm.ID()].claimed = false
		f.of.Grid.Notify(grid.Event{Kind: Abandoned, VM: vm})
	}
}

// Resubmit implements agent.Recovery.
func (f *Faults) Resubmit(vm *grid.VM, site int, kept float64) {
	if vm.State() == workload.Crashed {
		f.crashes.At(int(vm.ID())).claimed = false
		f.RollBack(vm, kept)
		f.of.Grid.Enqueue(vm, site, true)
	}
}

// RollBack implements agent.Recovery.
func (f *Faults) RollBack(vm *grid.VM, kept float64) {
	g := f.of.Grid
	if lost := g.Progress(vm) - kept; lost > 0 && vm.State() != workload.Returning && !g.Setup.Faults.KeepProgress {
		if seconds := lost * g.RunTime(vm).Seconds(); seconds > 1e-6 { // less is the rounding of its end
			g.Ledger.Add(vm.Site(), ledger.LostWorkS, seconds)
		}
		g.RollBack(vm, kept)
	}
}

// Restart implements agent.Recovery.
func (f *Faults) Restart(vm *grid.VM) {
	for peer := range f.of.Workflow.Restarting(vm) {
		f.RollBack(peer, 0)
	}
}

// Transplant implements agent.Recovery.
func (f *Faults) Transplant(vm *grid.VM, to *grid.Host) bool {
	g := f.of.Grid
	if !vm.Movable() || !g.Pool(to.Site()).Fits(vm, to.Candidate()) {
		return false
	}
	g.Hold(vm, workload.Crashed, vm.Site())
	g.Refresh()
	g.Enqueue(vm, to.Site(), true)
	g.Assign(vm, g.Seat(to.Site(), to.Candidate(), vm.Reserved()))
	g.Boot(vm)
	g.Refresh()
	return true
}

// Redirect implements agent.Recovery.
func (f *Faults) Redirect(vm *grid.VM, site int) {
	_, started := f.of.Workflow.Whole(vm).Started()
	f.of.Network.CountHop(vm)
	f.of.Grid.Hold(vm, workload.Pending, vm.Site())
	f.of.Grid.Enqueue(vm, site, started)
}
