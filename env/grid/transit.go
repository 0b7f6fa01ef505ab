package grid

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// CanRun reports whether a site could ever run a VM: whether it has the tags, and hosts that would
// hold it if they were empty.
func (g *Grid) CanRun(site int, vm *VM) bool {
	if vm.App() != nil {
		return g.CanSpread(vm, pinnedOr(vm.App(), site))
	}
	p := g.Pool(site)
	return p.holds(vm.job, vm.reserved) || g.batch && vm.parent == none && p.narrow(vm.job) != nil
}

// Forward sends a pending or queued VM to another site, where it is pending again.
func (g *Grid) Forward(vm *VM, to int) {
	at := g.clock.now + g.network.Path(vm.Site(), to).Latency
	g.withdraw(vm)
	g.tally(vm, Forwards, 1)
	vm.hops++
	g.setState(vm, InTransit, int32(to))
	g.clock.schedule(at, vmReaches, int64(vm.Ref()))
}

func (g *Grid) reach(vm *VM) {
	if vm.parent != none {
		g.Enqueue(vm)
		return
	}
	g.setState(vm, Pending, vm.site)
	g.notifyVM(Reached, vm)
}

// StageTime returns how long a share of a VM's input takes to reach a site. Its data sets travel side
// by side, each from the copy that delivers it soonest.
func (g *Grid) StageTime(vm *VM, site int, share float64) (longest time.Duration) {
	for _, name := range vm.detail().Inputs {
		data := g.config.Data[name]
		if len(data.Sites) == 0 || slices.Contains(data.Sites, site) {
			continue
		}
		soonest := workload.Forever
		for _, from := range data.Sites {
			soonest = min(soonest, g.network.Path(from, site).Time(1, int64(float64(data.Bytes)*share)))
		}
		longest = max(longest, soonest)
	}
	return longest
}

// ReturnTime returns how long a share of a VM's output takes from a site to its origin.
func (g *Grid) ReturnTime(vm *VM, site int, share float64) time.Duration {
	origin := vm.Origin()
	if vm.Output() == 0 || origin%len(g.sites) == site {
		return 0
	}
	return g.network.Path(site, origin%len(g.sites)).Time(1, int64(float64(vm.Output())*share))
}
