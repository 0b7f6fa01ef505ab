package grid

import (
	"math/bits"
	"slices"
)

// roomKey is an amount of resources in four lanes of 15 bits: CPU, memory, network, and the lesser of
// the first two. The last lane tells a host with both free from two hosts that each lack one. Keys
// are rounded, so they can only rule candidates out. The zero key covers nothing.
type roomKey uint64

const (
	laneTop  = 1<<15 - 1
	laneSign = 0x8000_8000_8000_8000

	anyRoom roomKey = 1 // the key of a candidate that owes room; every other key covers it
)

func (k roomKey) covers(o roomKey) bool { return ((k|laneSign)-o)&laneSign == laneSign }

// max takes the greater of each lane.
func (k roomKey) max(o roomKey) roomKey {
	greater := ((k | laneSign) - o) & laneSign
	mask := greater - greater>>15
	return k&mask | o&^mask
}

// rooms finds the first candidate with enough room. It is two binary trees over the candidates, for
// powered and unpowered hosts, in which a parent holds the greatest room below it.
type rooms struct {
	on, off              []roomKey
	cpu, memory, network float64 // lane steps for each unit
}

func newRooms(candidates int, kinds []*kind) rooms {
	var most Resources
	for _, k := range kinds {
		most = most.Max(k.nodeLimit)
	}
	size := 2 << bits.Len(uint(candidates-1))
	steps := func(most int64) float64 { return (laneTop - 1) / float64(max(most, 1)) }
	return rooms{make([]roomKey, size), make([]roomKey, size), steps(most.CPU), steps(most.Memory), steps(most.Network)}
}

func (r *rooms) clone() rooms {
	c := *r
	c.on, c.off = slices.Clone(r.on), slices.Clone(r.off)
	return c
}

func (r *rooms) key(amount Resources) roomKey {
	if amount.CPU|amount.Memory|amount.Network < 0 {
		return anyRoom
	}
	lane := func(v int64, steps float64) roomKey {
		if f := float64(v) * steps; f < laneTop-1 {
			return roomKey(int64(f) + 1)
		}
		return laneTop
	}
	cpu, memory := lane(amount.CPU, r.cpu), lane(amount.Memory, r.memory)
	return cpu | memory<<16 | lane(amount.Network, r.network)<<32 | min(cpu, memory)<<48
}

// leaf returns the room of a candidate.
func (r *rooms) leaf(candidate int) roomKey {
	i := len(r.on)/2 + candidate
	return r.on[i] | r.off[i]
}

func (r *rooms) set(candidate int, key roomKey, on bool) {
	in, out := r.on, r.off
	if !on {
		in, out = out, in
	}
	setLeaf(in, candidate, key)
	setLeaf(out, candidate, 0)
}

func setLeaf(tree []roomKey, leaf int, key roomKey) {
	for i := len(tree)/2 + leaf; i > 0 && tree[i] != key; i /= 2 {
		tree[i] = key
		key = key.max(tree[i^1])
	}
}

func (r *rooms) next(from int, need roomKey, among Among) int {
	// A search that goes on from a find is often ended by one of the next few, sooner than by the trees.
	leaves := len(r.on) / 2
	for end := min(from+8, leaves); 0 < from && from < end; from++ {
		if among&PoweredHosts != 0 && r.on[leaves+from].covers(need) || among&UnpoweredHosts != 0 && r.off[leaves+from].covers(need) {
			return from
		}
	}
	switch among {
	case PoweredHosts:
		return nextLeaf(r.on, from, need)
	case UnpoweredHosts:
		return nextLeaf(r.off, from, need)
	}
	// As unsigned numbers, none is the greatest.
	return int(min(uint(nextLeaf(r.on, from, need)), uint(nextLeaf(r.off, from, need))))
}

func nextLeaf(tree []roomKey, from int, need roomKey) int {
	leaves := len(tree) / 2
	if from >= leaves {
		return none
	}
	i := leaves + from
	i >>= bits.TrailingZeros(uint(i)) // the largest subtree that begins at from
	for {
		switch {
		case !tree[i].covers(need):
			if i++; i&(i-1) == 0 {
				return none
			}
			i >>= bits.TrailingZeros(uint(i))
		case i >= leaves:
			return i - leaves
		default:
			i *= 2
		}
	}
}
