package grid

import (
	"math"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// A batch job that no host of its pool could hold is wide. It waits as one VM, which wants the room of its
// largest piece, and it has room only when all its pieces have. This file is the arithmetic of that.

// Cut is how a job is divided among hosts: into near-equal pieces, of which the first few are large.
// A job that is not wide is one large piece.
type Cut struct {
	Pieces, Larges int
	Large, Small   Resources // what a piece asks for

	large, small Resources // what it reserves
}

// These are the limits on the pieces of one job, and on those into which a cut divides one host.
const mostPieces, mostPerHost = 1 << 20, 256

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
func (g *Grid) CutOf(vm *VM) Cut {
	if vm.wide {
		return g.cuts[vm.id]
	}
	return Cut{1, 1, vm.reserved, vm.reserved, vm.reserved, vm.reserved}
}

// CutFor returns the cut into the fewest pieces that a site's pool could hold at once, or with a negative site
// the whole grid. It has no pieces if there is none.
func (g *Grid) CutFor(vm *VM, site int) Cut {
	switch {
	case !g.batch || vm.parent != none || vm.IsApp() || vm.started != workload.Forever:
		return Cut{}
	case site >= 0:
		return g.cut(vm, g.Pool(site).groups)
	}
	var groups []*group
	for i := range g.pools {
		groups = append(groups, g.pools[i].groups...)
	}
	return g.cut(vm, groups)
}

// cut makes pieces of whole GPUs or, if the job has none, of whole cores where it is of whole cores. The other
// resources go with those.
func (g *Grid) cut(vm *VM, groups []*group) (best Cut) {
	demand, grain := vm.Demand(), int64(1)
	if !g.InMIPS && demand.CPU%workload.Core == 0 {
		grain = workload.Core
	}
	grains := demand.CPU / grain
	if demand.GPU > 0 {
		grains = int64(gpu.Count(demand.GPU))
	}
	piece := func(n int64) Resources {
		if demand.Memory|demand.Network|demand.GPU == 0 {
			return Resources{CPU: n * grain}
		}
		return demand.Scale(float64(n) / float64(grains))
	}
	largestOn := func(k *group) int64 {
		within := func(limit, whole int64) int64 {
			return int64(min(float64(grains), float64(limit)*float64(grains)/float64(max(whole, 1))))
		}
		if demand.GPU > 0 {
			return min(int64(k.GPUs), within(k.limit.CPU, demand.CPU), within(k.limit.Memory, demand.Memory))
		}
		return min(k.limit.CPU/grain, within(k.limit.Memory, demand.Memory))
	}
	room := 0.0
	for _, k := range groups {
		if k.suits(vm.job()) {
			room += float64(largestOn(k)) * float64(k.Count)
		}
	}
	if room < float64(grains) {
		return best
	}
	for _, k := range groups {
		most := largestOn(k)
		// Unequal hosts may hold a job only if the larger ones take several pieces each.
		for perHost := int64(1); perHost <= min(most, mostPerHost) && (perHost == 1 || len(groups) > 1); perHost++ {
			n := (grains + most/perHost - 1) / (most / perHost)
			if n > mostPieces || best.Pieces > 0 && int(n) >= best.Pieces {
				break
			}
			c := Cut{Pieces: int(n), Larges: int((grains-1)%n + 1), Large: piece((grains + n - 1) / n), Small: piece(grains / n)}
			c.large, c.small = c.Large, c.Small
			if g.Setup.VMs.Headroom > 0 {
				c.large, c.small = g.Padded(vm, c.Large), g.Padded(vm, c.Small)
			}
			if c.fitsEmpty(vm, groups) {
				best = c
			}
		}
	}
	return best
}

func (c *Cut) fitsEmpty(vm *VM, groups []*group) bool {
	var all Slots
	for _, k := range groups {
		if k.suits(vm.job()) {
			s := c.slots(k, func(int32) Resources { return k.nodeLimit })
			all = all.Plus(Slots{s.Large * k.Count, s.Any * k.Count})
		}
	}
	return c.Fits(all)
}

// Slots counts the pieces of a job that some hosts have room for. A host that takes no large piece may still
// take one small one. Placing a piece uses up one slot wherever it goes, so enough slots are enough for any policy.
type Slots struct{ Large, Any int }

// Plus returns s + o.
func (s Slots) Plus(o Slots) Slots { return Slots{s.Large + o.Large, s.Any + o.Any} }

// Minus returns s - o.
func (s Slots) Minus(o Slots) Slots { return Slots{s.Large - o.Large, s.Any - o.Any} }

// Fits reports whether there are slots for all the pieces.
func (c *Cut) Fits(s Slots) bool { return s.Large >= c.Larges && s.Any >= c.Pieces }

// slots counts those of one host, given the room on each of its nodes.
func (c *Cut) slots(k *group, room func(node int32) Resources) Slots {
	if n := k.howMany(c.large, room); n > 0 {
		return Slots{n, n}
	}
	if c.Larges == c.Pieces {
		return Slots{}
	}
	return Slots{0, min(k.howMany(c.small, room), 1)}
}

// howMany returns how many VMs of a size fit on a host that has this room.
func (k *group) howMany(size Resources, room func(node int32) Resources) (n int) {
	if !k.splits(size) {
		for node := range k.nodes {
			n += times(room(node), size)
		}
		return n
	}
	n = mostPieces
	for node := range k.nodes {
		n = min(n, times(room(node), numa.Share(size, k.nodes)))
	}
	return n
}

// times returns how often room holds a size.
func times(room, size Resources) int {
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

// SlotsAt counts the slots that a host has for a queued VM, whatever its power state. Idle VMs give way. Freed,
// which may be nil, adds to the room of each node of the grid; in GPU, to the most that one VM could be given.
func (g *Grid) SlotsAt(h *Host, vm *VM, c *Cut, freed numa.Room) Slots {
	if h.state == power.Failed || !h.group.suits(vm.job()) {
		return Slots{}
	}
	var idle Resources
	if g.Setup.VMs.Reuse {
		idle = g.Pool(h.Site()).idleRoom(h).Scale(1 / float64(h.group.nodes))
	}
	return c.slots(h.group, func(node int32) Resources {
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
			vm.wide, vm.reserved, vm.used = true, c.large, c.Large.CPU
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
