package features

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// packingSet describes how a placement would leave room for large VMs, whose waits are the
// ones that a scheduler can prevent. "Largest" is the largest VM of the profile.
func packingSet() env.Features {
	return set("packing", env.Place, packingRows,
		"fill", "fill_squared", "fill_by_size", "fullest_node", "room_lost", "room_lost_when_full", "node_lean", "skew_added",
		"unused", "blocks_largest", "blocks_largest_20m", "blocks_half", "blocks_quarter", "fill_10h", "joins_fill_2h", "joins_fill_10h")
}

// need returns the share that a VM takes of each node that it sits on. This set looks only at CPU and memory.
func (h *host) need(size grid.Resources) amounts {
	need := h.kind.perNode.of(size)
	if h.Splits(size) {
		return amounts{cpu: need.cpu / float32(h.Nodes()), memory: need.memory / float32(h.Nodes())}
	}
	return need
}

// fill returns how full a node with this much free is, in its scarcer resource.
func (a amounts) fill() float32 { return 1 - lesser(a.cpu, a.memory) }

// holds returns how many times need goes into this much. The margin lets an exact fit count whole.
func (a amounts) holds(need amounts) float32 {
	const margin = 1e-5
	return lesser((a.cpu+margin)/need.cpu, (a.memory+margin)/need.memory)
}

// room returns how many of the largest VM a host holds, as it is and with need taken from a
// candidate, or from all of its nodes.
func (v *site) room(o *env.Observation, h *host, candidate int, need amounts, all bool) (before, after float32) {
	largest := h.need(v.profile.Largest)
	before, after = math.MaxFloat32, math.MaxFloat32
	for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
		free := h.kind.perNode.of(o.Free(c))
		before = lesser(before, free.holds(largest))
		if all || c == candidate {
			after = lesser(after, free.minus(need).holds(largest))
		}
	}
	return before, lesser(before, after)
}

func packingRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	want, runs := o.Want(o.VM()), v.lives.VM(o, o.VM()).Runs
	for i, candidate := range candidates {
		h := v.host(o.Host(candidate))
		perNode, p := h.kind.perNode, v.lives.Host(h.Host)
		need, split := h.need(want), h.Splits(want)
		var fill, fullest, fullestAfter float32
		for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
			free := perNode.of(o.Free(c))
			fill += free.fill() / float32(h.Nodes())
			fullest += ramp(free.fill() - fullest)
			if split || c == candidate {
				free = free.minus(need)
			}
			fullestAfter += ramp(free.fill() - fullestAfter)
		}
		free, size := perNode.of(o.Free(candidate)), float32(want.CPU)*perNode.cpu+1e-3
		root := float32(math.Sqrt(float64(size)))
		room, roomAfter := v.room(o, h, candidate, need, split)
		blocks := func(part float32) float32 { return flag(room >= part) * flag(roomAfter < part) }
		in2hFill, in10hFill := p.CPU[in2h]*h.kind.perCPU, p.CPU[in10h]*h.kind.perCPU

		r := (*[16]float32)(rows[i*stride:])
		r[0], r[1], r[2], r[3] = fill, fill*fill, fill*root, fullestAfter
		r[4] = (fullestAfter - fullest) / size
		r[5] = r[4] * fullest
		r[6] = 2 * (free.fill() - fill) * flag(!split)
		r[7] = (free.minus(need).skew() - free.skew()) / size
		r[8] = flag(h.residents() == 0)
		r[9], r[10], r[11], r[12] = blocks(1), blocks(1)*runs[in20m], blocks(0.5), blocks(0.25)
		r[13], r[14], r[15] = in10hFill, runs[in2h]*in2hFill, runs[in10h]*in10hFill
	}
}
