package wide

import (
	"math"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Slots counts the pieces of a job that some hosts have room for. A host that takes no large piece may still
// take one small one. Placing a piece uses up one slot wherever it goes, so enough slots are enough for any policy.
type Slots struct{ Large, Any int }

// Plus returns s + o.
func (s Slots) Plus(o Slots) Slots { return Slots{s.Large + o.Large, s.Any + o.Any} }

// Minus returns s - o.
func (s Slots) Minus(o Slots) Slots { return Slots{s.Large - o.Large, s.Any - o.Any} }

// Fits reports whether there are slots for all the pieces.
func (c *Cut) Fits(s Slots) bool { return s.Large >= c.Larges && s.Any >= c.Pieces }

// HasRoom reports whether a site's pool has room for all the pieces of a job at once, now.
func HasRoom(g *grid.Grid, vm *grid.VM, site int) bool {
	p := g.Pool(site)
	if vm.Demand().CPU > FreeCPU(g, site) {
		return false
	}
	var c Cut
	switch _, groups := g.HostsOf(site); {
	case !vm.Wide() || g.Pool(vm.Site()) != p: // It has not been cut for these hosts.
		c = Fewest(g, vm, site)
	case len(groups) == 1 && p.EmptyHosts() >= vm.Width():
		return true
	default:
		c = CutOf(g, vm)
	}
	if c.Pieces == 0 {
		return false
	}
	var all Slots
	for h := range p.Offers(c.Reserved.Small, grid.AllHosts) {
		all = all.Plus(c.SlotsAt(g, h, vm, nil))
		if c.Fits(all) {
			return true
		}
	}
	return false
}

// FreeCPU returns at least the CPU that a queued job could be given in a site's pool now.
func FreeCPU(g *grid.Grid, site int) int64 {
	joined := g.Setup.OnePool && len(g.Sites) > 1
	if s := &g.Sites[site]; !joined && s.Capacity.CPU > 0 && !g.Setup.VMs.Reuse && !g.Setup.Overcommit.ByUse {
		return s.Free.CPU
	}
	return math.MaxInt64
}

// SlotsAt counts the slots that a working host has for a queued VM, whatever its power state. Idle VMs give way. Freed,
// which may be nil, adds to the room of each node of the grid; in GPU, to the most that one VM could be given.
func (c *Cut) SlotsAt(g *grid.Grid, h *grid.Host, vm *grid.VM, freed numa.Room) Slots {
	if h.State() == power.Failed || !h.Suits(vm) {
		return Slots{}
	}
	nodes, first := g.NodesOf(h)
	return c.slotsIn(nodes, func(node int32) grid.Resources {
		room := g.Room[first+node]
		if room.GPU > 0 {
			room.GPU = g.Pool(h.Site()).LargestGPU(h)
		}
		if freed != nil {
			room = room.Plus(freed[first+node])
		}
		if g.Setup.VMs.Reuse {
			room = room.Plus(idleRoom(g, h, first+node))
		}
		return room
	})
}

// idleRoom returns what idle VMs hold on one node of a host, numbered through the grid.
func idleRoom(g *grid.Grid, h *grid.Host, node int32) (held grid.Resources) {
	p := g.Pool(h.Site())
	if h.Nodes() == 1 {
		return p.IdleRoom(h)
	}
	for vm := range p.Residents(h) {
		if _, at := g.Job(vm); vm.State() == workload.Idle && at.First <= node && node < at.First+at.Nodes {
			held = held.Plus(numa.Share(vm.Reserved(), at.Nodes))
		}
	}
	return held
}

// SlotsIfEmpty counts those that a host would have if it had no VM.
func (c *Cut) SlotsIfEmpty(g *grid.Grid, h *grid.Host, vm *grid.VM) Slots {
	if !h.Suits(vm) {
		return Slots{}
	}
	nodes, _ := g.NodesOf(h)
	return c.slotsIn(nodes, func(int32) grid.Resources { return nodes.Limit })
}

// slotsIn counts those of one host, given the room on each of its nodes.
func (c *Cut) slotsIn(nodes *numa.Nodes, room func(node int32) grid.Resources) Slots {
	if n := howMany(c.Reserved.Large, nodes, room); n > 0 {
		return Slots{n, n}
	}
	if c.Larges == c.Pieces {
		return Slots{}
	}
	return Slots{0, min(howMany(c.Reserved.Small, nodes, room), 1)}
}

// howMany returns how many VMs of a size fit on a host that has this room.
func howMany(size grid.Resources, nodes *numa.Nodes, room func(node int32) grid.Resources) (n int) {
	if !nodes.Split(size) {
		for node := range nodes.Count {
			n += times(room(node), size)
		}
		return n
	}
	n = mostPieces
	for node := range nodes.Count {
		n = min(n, times(room(node), numa.Share(size, nodes.Count)))
	}
	return n
}

// times returns how often room holds a size.
func times(room, size grid.Resources) int {
	switch {
	case !room.Covers(size):
		return 0
	case !room.Minus(size).Covers(size):
		return 1
	}
	often := func(room, size int64) int64 {
		if size == 0 {
			return math.MaxInt64
		}
		return room / size
	}
	return int(min(often(room.CPU, size.CPU), often(room.Memory, size.Memory), often(room.Network, size.Network), often(room.GPU, size.GPU), mostPieces))
}
