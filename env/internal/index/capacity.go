package index

import (
	"math/bits"

	"github.com/joulegym/joulegym/env/workload"
)

// Key is an amount of resources in four lanes of 15 bits: CPU, memory, network, and GPU or, without GPUs,
// the lesser of the first two. That tells a host with both free from two hosts that each lack one. Keys
// are rounded, so they can only rule candidates out. The zero key covers nothing.
type Key uint64

const (
	laneTop  = 1<<15 - 1
	laneSign = 0x8000_8000_8000_8000
)

// AnyRoom is the key of a candidate that owes room. Every key but zero covers it.
const AnyRoom Key = 1

func (k Key) covers(o Key) bool { return ((k|laneSign)-o)&laneSign == laneSign }

// max takes the greater of each lane.
func (k Key) max(o Key) Key {
	greater := ((k | laneSign) - o) & laneSign
	mask := greater - greater>>15
	return k&mask | o&^mask
}

// Capacity finds the first candidate with enough room. It is two binary trees over the candidates, for
// powered and unpowered hosts, in which a parent holds the greatest room below it.
type Capacity struct {
	on, off                   []Key
	cpu, memory, network, gpu float64 // lane steps for each unit
	firsts                    firsts
}

// NewCapacity returns an index in which no candidate has room. Most is the greatest that any can have.
func NewCapacity(candidates int, most workload.Resources) Capacity {
	size := 2 << bits.Len(uint(candidates-1))
	steps := func(most int64) float64 { return (laneTop - 1) / float64(max(most, 1)) }
	r := Capacity{on: make([]Key, size), off: make([]Key, size), cpu: steps(most.CPU), memory: steps(most.Memory), network: steps(most.Network)}
	if most.GPU > 0 {
		r.gpu, r.firsts = steps(most.GPU), newFirsts(candidates)
	}
	return r
}

// CopyFrom makes r an independent copy of another index.
func (r *Capacity) CopyFrom(from *Capacity) {
	*r = Capacity{append(r.on[:0], from.on...), append(r.off[:0], from.off...), from.cpu, from.memory, from.network, from.gpu, from.firsts.blank(r.firsts)}
}

// Most returns, in each resource, the most room that any candidate has, or a little more.
func (r *Capacity) Most() workload.Resources {
	key := r.on[1].max(r.off[1])
	lane := func(shift int, steps float64) int64 { return int64(float64(key>>shift&laneTop) / steps) }
	most := workload.Resources{CPU: lane(0, r.cpu), Memory: lane(16, r.memory), Network: lane(32, r.network)}
	if r.gpu > 0 {
		most.GPU = lane(48, r.gpu)
	}
	return most
}

// Key returns the key of an amount.
func (r *Capacity) Key(amount workload.Resources) Key {
	if amount.CPU|amount.Memory|amount.Network < 0 {
		return AnyRoom
	}
	lane := func(v int64, steps float64) Key {
		if f := float64(v) * steps; f < laneTop-1 {
			return Key(int64(f) + 1)
		}
		return laneTop
	}
	cpu, memory := lane(amount.CPU, r.cpu), lane(amount.Memory, r.memory)
	last := min(cpu, memory)
	if r.gpu > 0 {
		last = lane(amount.GPU, r.gpu)
	}
	return cpu | memory<<16 | lane(amount.Network, r.network)<<32 | last<<48
}

// Room returns the room of a candidate.
func (r *Capacity) Room(candidate int) Key {
	i := len(r.on)/2 + candidate
	return r.on[i] | r.off[i]
}

// Set gives a candidate its room, and says whether its host is powered.
func (r *Capacity) Set(candidate int, key Key, on bool) {
	in, out := r.on, r.off
	if !on {
		in, out = out, in
	}
	if r.firsts.gained != nil && !in[len(in)/2+candidate].covers(key) {
		r.firsts.gain(candidate)
	}
	setLeaf(in, candidate, key)
	if out[len(out)/2+candidate] != 0 {
		setLeaf(out, candidate, 0)
	}
}

func setLeaf(tree []Key, leaf int, key Key) {
	for i := len(tree)/2 + leaf; i > 0 && tree[i] != key; i /= 2 {
		tree[i] = key
		key = key.max(tree[i^1])
	}
}

// Next returns the first candidate, from a given one on, that may have the room, on hosts that are on or off
// as asked.
func (r *Capacity) Next(from int, need Key, on, off bool) int {
	if from == 0 && r.firsts.gained != nil {
		return r.first(query{need, on, off})
	}
	return r.search(from, need, on, off)
}

func (r *Capacity) search(from int, need Key, on, off bool) int {
	// A search that goes on from a find is often ended by one of the next few, sooner than by the trees.
	leaves := len(r.on) / 2
	for end := min(from+8, leaves); 0 < from && from < end; from++ {
		if on && r.on[leaves+from].covers(need) || off && r.off[leaves+from].covers(need) {
			return from
		}
	}
	switch {
	case !off:
		return nextLeaf(r.on, from, need)
	case !on:
		return nextLeaf(r.off, from, need)
	}
	// As unsigned numbers, none is the greatest.
	return int(min(uint(nextLeaf(r.on, from, need)), uint(nextLeaf(r.off, from, need))))
}

func nextLeaf(tree []Key, from int, need Key) int {
	leaves := len(tree) / 2
	if from >= leaves {
		return none
	}
	i := leaves + from
	i >>= bits.TrailingZeros(uint(i)) // the largest subtree that begins at from
	for {
		switch {
		case !tree[i].covers(need):
			i++
			if i&(i-1) == 0 {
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
