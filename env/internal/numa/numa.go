// Package numa is the arithmetic of reservations on a host's NUMA nodes. A host without them is one node.
package numa

import (
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
)

// Seat is where a reservation lies: on one node of a host, or in equal shares on all of them.
type Seat struct {
	Host         int32
	First, Nodes int32   // the nodes that it lies on, numbered through the grid
	GPUs         gpu.Set // that it holds
}

// Nowhere is the seat of a VM that has had no host.
var Nowhere = Seat{Host: -1}

// Nodes describes those of one host.
type Nodes struct {
	Count      int32
	Limit      workload.Resources // what each may promise
	SplitAbove int64              // the memory above which a VM spans them all, if it is not 0
}

// HostLimit returns what they may promise together.
func (n *Nodes) HostLimit() workload.Resources { return n.Limit.Times(int64(n.Count)) }

// Split reports whether they divide a VM of this size among them all.
func (n *Nodes) Split(size workload.Resources) bool {
	return n.Count > 1 && (n.SplitAbove > 0 && size.Memory > n.SplitAbove || !n.Limit.Covers(size))
}

// Share returns one of n equal shares, rounded up. GPUs are not divided.
func Share(r workload.Resources, n int32) workload.Resources {
	if n == 1 {
		return r
	}
	by := int64(n)
	return workload.Resources{CPU: (r.CPU + by - 1) / by, Memory: (r.Memory + by - 1) / by, Network: (r.Network + by - 1) / by, GPU: r.GPU}
}

// Room is an amount on each node.
type Room []workload.Resources

// Change replaces one reservation at a seat with another, and returns the room that this frees in all.
func (r Room) Change(at Seat, from, to workload.Resources) workload.Resources {
	each := Share(from, at.Nodes).Minus(Share(to, at.Nodes))
	for i := at.First; i < at.First+at.Nodes; i++ {
		r[i] = r[i].Plus(each)
	}
	return each.Times(int64(at.Nodes))
}

// Most returns the largest reservation that a seat could take. Freed, which may be nil, adds to the room.
func (r Room) Most(at Seat, freed Room) (least workload.Resources) {
	for i := at.First; i < at.First+at.Nodes; i++ {
		room := r[i]
		if freed != nil {
			room = room.Plus(freed[i])
		}
		if i == at.First {
			least = room
		}
		least = least.Min(room)
	}
	return least.Times(int64(at.Nodes))
}
