package wide

import (
	"math"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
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

// SlotsIfEmpty counts those of one host that has no VM.
func (c *Cut) SlotsIfEmpty(nodes *numa.Nodes) Slots {
	return c.SlotsIn(nodes, func(int32) workload.Resources { return nodes.Limit })
}

// SlotsIn counts those of one host, given the room on each of its nodes.
func (c *Cut) SlotsIn(nodes *numa.Nodes, room func(node int32) workload.Resources) Slots {
	if n := howMany(c.Reserved.Large, nodes, room); n > 0 {
		return Slots{n, n}
	}
	if c.Larges == c.Pieces {
		return Slots{}
	}
	return Slots{0, min(howMany(c.Reserved.Small, nodes, room), 1)}
}

// howMany returns how many VMs of a size fit on a host that has this room.
func howMany(size workload.Resources, nodes *numa.Nodes, room func(node int32) workload.Resources) (n int) {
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
func times(room, size workload.Resources) int {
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
