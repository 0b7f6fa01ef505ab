package grid

import (
	"iter"
	"math"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// A batch job that no host of its pool could hold is wide. It waits as one VM, which wants the room of its
// largest piece, and it has room only when all its pieces have. Package wide has the arithmetic of that.

// Wide reports whether it is a job that runs in pieces on several hosts.
func (v *VM) Wide() bool { return v.wide }

// IsPiece reports whether a VM is a piece of a wide job.
func (g *Grid) IsPiece(vm *VM) bool { return vm.parent != none && g.VM(vm.parent).wide }

// Wants returns what a queued VM needs in all: its reservation or, if it is a wide job, the demand of all its pieces.
func (v *VM) Wants() Resources {
	if v.wide {
		return v.job().Demand
	}
	return v.reserved
}

// Width returns the number of pieces that a queued job starts as.
func (p *Pool) Width(vm *VM) int {
	if !vm.wide {
		return 1
	}
	return p.grid.cuts[vm.id].Pieces
}

// CutOf returns the cut of a VM that is queued, or of a wide job that has been placed.
func (g *Grid) CutOf(vm *VM) wide.Cut {
	if vm.wide {
		return g.cuts[vm.id]
	}
	return wide.Uncut(vm.reserved)
}

// CutFor returns the cut into the fewest pieces that a site's pool could hold at once, or with a negative site
// the whole grid. It has no pieces if there is none.
func (g *Grid) CutFor(vm *VM, site int) wide.Cut {
	switch {
	case !g.batch || vm.parent != none || vm.IsApp() || vm.started != workload.Forever:
		return wide.Cut{}
	case site >= 0:
		return g.cut(vm, g.Pool(site).groups)
	}
	var groups []*group
	for i := range g.pools {
		groups = append(groups, g.pools[i].groups...)
	}
	return g.cut(vm, groups)
}

// cut makes pieces of whole cores, if the job is of whole cores.
func (g *Grid) cut(vm *VM, groups []*group) wide.Cut {
	demand, grain := vm.Demand(), int64(1)
	if !g.InMIPS && demand.CPU%workload.Core == 0 {
		grain = workload.Core
	}
	hosts := make([]wide.Hosts, 0, 8)
	for _, k := range groups {
		usable := 0
		if k.suits(vm.job()) {
			usable = k.Count
		}
		hosts = append(hosts, wide.Hosts{Usable: usable, Nodes: &k.nodes})
	}
	return wide.Fewest(demand, grain, hosts, func(size Resources) Resources {
		if g.Setup.VMs.Headroom == 0 {
			return size
		}
		return g.Padded(vm, size)
	})
}

// FreeCPU returns at least the CPU that a queued job could be given in the pool now.
func (p *Pool) FreeCPU() int64 {
	g := p.grid
	if s := &g.Sites[p.id]; len(s.Hosts) == len(p.hosts) && s.Capacity.CPU > 0 && !g.Setup.VMs.Reuse && !g.Setup.Overcommit.ByUse {
		return s.Free.CPU
	}
	return math.MaxInt64
}

// hasWideRoom is HasRoom for a wide job.
func (p *Pool) hasWideRoom(vm *VM) bool {
	c := &p.grid.cuts[vm.id]
	if p.grid.Pool(vm.Site()) != p { // it would be cut anew here
		c = new(p.grid.cut(vm, p.groups))
	}
	switch {
	case c.Pieces == 0 || vm.job().Demand.CPU > p.FreeCPU():
		return false
	case p.Uniform() && p.empty >= c.Pieces:
		return true
	}
	var all wide.Slots
	for h := range p.Offers(c.Reserved.Small, AllHosts) {
		all = all.Plus(p.grid.SlotsAt(h, vm, c, nil))
		if c.Fits(all) {
			return true
		}
	}
	return false
}

// Offers yields, in order, the hosts that may have a slot for a piece of this size now.
func (p *Pool) Offers(piece Resources, among Among) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		on, off := among&PoweredHosts != 0, among&UnpoweredHosts != 0
		off = off && !p.grid.AwakeOnly()
		if !on && !off {
			return
		}
		need := p.need(piece)
		if p.grid.Setup.VMs.Reuse {
			need = p.need(Resources{}) // the index does not know what idle VMs would give up
		}
		for next := p.capacity.Next(0, need, on, off); next != none; {
			h := p.Host(next)
			if p.grid.open(h) && !yield(h) {
				return
			}
			next = p.capacity.Next(h.Candidate()+h.Nodes(), need, on, off)
		}
	}
}

// SlotsAt counts the slots that a host has for a queued VM, whatever its power state. Idle VMs give way. Freed,
// which may be nil, adds to the room of each node of the grid; in GPU, to the most that one VM could be given.
func (g *Grid) SlotsAt(h *Host, vm *VM, c *wide.Cut, freed numa.Room) wide.Slots {
	if h.state == power.Failed || !h.group.suits(vm.job()) {
		return wide.Slots{}
	}
	var idle Resources
	if g.Setup.VMs.Reuse {
		idle = g.Pool(h.Site()).idleRoom(h).Scale(1 / float64(h.group.nodes.Count))
	}
	return c.SlotsIn(&h.group.nodes, func(node int32) Resources {
		room := g.offer(h, h.firstNode+node).Plus(idle)
		if freed != nil {
			room = room.Plus(freed[h.firstNode+node])
		}
		return room
	})
}

// cutIfWide cuts a job that is too wide for the hosts of a site's pool.
func (g *Grid) cutIfWide(vm *VM, site int) {
	if !g.Pool(site).Holds(vm, vm.reserved) {
		if c := g.CutFor(vm, site); c.Pieces > 1 {
			*g.cuts.At(int(vm.id)) = c
			vm.wide, vm.reserved, vm.used = true, c.Reserved.Large, c.Large.CPU
		}
	}
}

// leaveQueue takes a VM out of its queue. A wide job is whole again.
func (g *Grid) leaveQueue(vm *VM) {
	g.Pool(vm.Site()).remove(vm)
	g.Sites[vm.site].Queued = g.Sites[vm.site].Queued.Minus(vm.Wants())
	if vm.wide {
		vm.wide, vm.used = false, vm.job().Demand.CPU
		vm.reserved = g.want(vm)
	}
}
