package backfill

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// queueIndex has the jobs of a queue, by their shape. It keeps some that have left.
type queueIndex struct {
	built   bool
	classes []class // by shape
	entries int
	last    int32 // the newest ticket
}

// shape is what some jobs have in common, of which one with more memory has room only where one with less has too.
type shape struct {
	cpu, demand  int64 // the CPU that they want, and that they demand
	gpu, network int64
	pieces       int
	variant      int64 // sets apart the jobs that more memory, or other needs, might help to fit
}

// shapeOf returns that of a queued job. More memory may give it the size of an idle VM, or split it over NUMA nodes.
// A job that asks more of a host than room may have idle VMs of its own, which serve it where the others have no room.
func shapeOf(g *grid.Grid, vm *grid.VM) shape {
	wants := vm.Wants()
	s := shape{cpu: wants.CPU, demand: vm.Demand().CPU, gpu: vm.Demand().GPU, network: wants.Network, pieces: vm.Width()}
	hosts, groups := g.HostsOf(vm.Site())
	job, _ := g.Job(vm)
	switch hasNodes := g.Pool(vm.Site()).Size() > len(hosts); {
	case g.Setup.VMs.Reuse && !job.Details().AnyHost():
		s.variant = none
	case g.Setup.VMs.Reuse || hasNodes && vm.Wide():
		s.variant = wants.Memory
	case hasNodes:
		for _, first := range groups {
			if g.Hosts[first].Splits(wants) {
				s.variant++
			}
		}
	}
	return s
}

// class is the jobs of one shape, in the queue's order.
type class struct {
	shape
	jobs []grid.VMID
	tree []bounds // the leaves are the jobs', and a parent has the least below it

	pick          int      // the last for which it was searched
	failed        []bounds // in that pick, no job can start that has at least the memory and the estimate of one of these
	triedSmallest bool     // in that pick
}

type bounds struct {
	arrival, estimate time.Duration
	memory            int64
	ticket            int32
}

// atLeast reports whether it has at least the estimate and the memory of another.
func (b *bounds) atLeast(o *bounds) bool { return b.estimate >= o.estimate && b.memory >= o.memory }

// gone is the estimate of a job that has left, and every other is less.
const gone = workload.Forever

var nobody = bounds{arrival: workload.Forever, estimate: gone, memory: math.MaxInt64}

// least joins the bounds of some jobs and of those that follow them.
func least(a, later *bounds) bounds {
	if a.estimate == gone {
		return *later
	}
	return bounds{min(a.arrival, later.arrival), min(a.estimate, later.estimate), min(a.memory, later.memory), a.ticket}
}

func (x *queueIndex) add(g *grid.Grid, vm *grid.VM, estimate time.Duration) {
	if x.entries > 0 && vm.Ticket()-x.last <= 0 { // it was put at the front
		x.built = false
		return
	}
	own := shapeOf(g, vm)
	at, found := slices.BinarySearchFunc(x.classes, own, func(c class, s shape) int {
		return cmp.Or(cmp.Compare(c.cpu, s.cpu), cmp.Compare(c.demand, s.demand), cmp.Compare(c.gpu, s.gpu),
			cmp.Compare(c.network, s.network), c.pieces-s.pieces, cmp.Compare(c.variant, s.variant))
	})
	if !found {
		x.classes = slices.Insert(x.classes, at, class{shape: own, tree: []bounds{nobody, nobody}})
	}
	c := &x.classes[at]
	if leaves := len(c.tree) / 2; len(c.jobs) == leaves {
		old := c.tree[leaves:]
		c.tree = slices.Repeat([]bounds{nobody}, 4*leaves)
		copy(c.tree[2*leaves:], old)
		for i := 2*leaves - 1; i > 0; i-- {
			c.tree[i] = least(&c.tree[2*i], &c.tree[2*i+1])
		}
	}
	c.set(len(c.jobs), bounds{vm.Arrival(), min(estimate, gone-1), vm.Wants().Memory, vm.Ticket()})
	c.jobs, x.entries, x.last = append(c.jobs, vm.ID()), x.entries+1, vm.Ticket()
}

func (c *class) set(leaf int, b bounds) {
	for i := len(c.tree)/2 + leaf; i > 0 && c.tree[i] != b; i /= 2 {
		c.tree[i] = b
		b = least(&c.tree[i&^1], &c.tree[i|1])
	}
}
