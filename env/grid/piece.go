package grid

import (
	"time"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
)

// This file starts and ends all the pieces of a wide job together, which is quicker than one by one.

// Divide takes a wide job out of its queue, to be the whole of its pieces.
func (g *Grid) Divide(vm *VM) {
	pieces := vm.pieces
	g.leaveQueue(vm)
	g.setState(vm, workload.Divided, vm.Site())
	vm.pieces = pieces
}

// StartPiece is Submit, Place and Start for a piece that has no Detail and need wait for nothing. It leaves the
// event of its end to the caller, who needs only one for all the pieces: see EndPiece.
func (g *Grid) StartPiece(job *workload.Job, whole *VM, h *Host, end time.Duration) *VM {
	vm := g.addVM(job, h.Site())
	vm.parent, vm.state, vm.used, vm.started, vm.end = whole.id, workload.Busy, job.Demand.CPU, g.Clock.Now, end
	g.joinHost(vm, numa.Seat{Host: h.id, First: h.firstNode, Nodes: 1}, job.Demand)
	g.notifyVM(Placed, vm)
	g.notifyVM(Started, vm)
	return vm
}

// EndPiece completes a piece that StartPiece began, and reports true, if it is due to end now. One that has been
// paused, slowed or stopped since has an event of its own.
func (g *Grid) EndPiece(vm *VM) bool {
	if !vm.ticking() || vm.end != g.Clock.Now || g.slowed(vm) {
		return false
	}
	vm.done = 1
	g.mark(g.leaveHost(vm), freed)
	g.notifyVM(Ended, vm)
	g.setState(vm, workload.Gone, vm.Site())
	g.notifyVM(Completed, vm)
	return true
}
