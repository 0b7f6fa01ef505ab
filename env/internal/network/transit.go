package network

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
)

// Forward sends a pending or queued VM to another site, where it is pending again.
func (n *Network) Forward(vm *grid.VM, to int) {
	at := n.g.Clock.Now + n.Paths.Path(vm.Site(), to).Latency
	n.CountHop(vm)
	n.g.Hold(vm, workload.InTransit, to)
	n.g.Clock.ScheduleIn(clock.Forwards, at, vmReaches, int64(vm.Ref()))
}

// CountHop records that a VM leaves its site.
func (n *Network) CountHop(vm *grid.VM) {
	n.g.Ledger.Tally(vm.Site(), vm.Arrival(), ledger.Forwards, 1)
	*n.hops.At(int(vm.ID()))++
}

// Hops returns how often a VM has been forwarded.
func (n *Network) Hops(vm *grid.VM) int { return int(n.hops.Get(int(vm.ID()))) }

// Forget drops what is known of a VM that has gone.
func (n *Network) Forget(id grid.VMID) { n.hops.Clear(int(id)) }

// Return sends the output of a VM that has ended to its origin, and reports whether that takes any time.
func (n *Network) Return(vm *grid.VM) bool {
	delay := n.ReturnTime(vm, vm.Site(), 1)
	if delay > 0 {
		n.g.Hold(vm, workload.Returning, vm.Site())
		n.g.Clock.Schedule(n.g.Clock.Now+delay, vmReturned, int64(vm.Ref()))
	}
	return delay > 0
}

// StageTime returns how long a share of a VM's input takes to reach a site. Its data sets travel side
// by side, each from the copy that delivers it soonest.
func (n *Network) StageTime(vm *grid.VM, site int, share float64) (longest time.Duration) {
	job, _ := n.g.Job(vm)
	for _, name := range job.Details().Inputs {
		data := n.g.Setup.Data[name]
		if len(data.Sites) == 0 || slices.Contains(data.Sites, site) {
			continue
		}
		soonest := workload.Forever
		for _, from := range data.Sites {
			soonest = min(soonest, n.Paths.Path(from, site).Time(1, int64(float64(data.Bytes)*share)))
		}
		longest = max(longest, soonest)
	}
	return longest
}

// ReturnTime returns how long a share of a VM's output takes from a site to its origin.
func (n *Network) ReturnTime(vm *grid.VM, site int, share float64) time.Duration {
	if vm.Output() == 0 || vm.Origin()%len(n.g.Sites) == site {
		return 0
	}
	return n.Paths.Path(site, vm.Origin()%len(n.g.Sites)).Time(1, int64(float64(vm.Output())*share))
}
