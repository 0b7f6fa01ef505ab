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

// shares turns resources into shares of one NUMA node.
type shares struct{ perCPU, perByte float32 }

func sharesOf(h *env.Host) shares {
	limit := h.NodeLimit()
	return shares{1 / float32(limit.CPU), 1 / float32(max(limit.Memory, 1))}
}

// space is an amount of CPU and memory, as shares of a node.
type space struct{ cpu, memory float32 }

func (s shares) of(r grid.Resources) space {
	return space{float32(r.CPU) * s.perCPU, float32(r.Memory) * s.perByte}
}

// need returns what a VM takes of each node that it sits on.
func (s shares) need(h *env.Host, size grid.Resources) space {
	need := s.of(size)
	if h.Splits(size) {
		return space{need.cpu / float32(h.Nodes()), need.memory / float32(h.Nodes())}
	}
	return need
}

func (s space) less(o space) space { return space{s.cpu - o.cpu, s.memory - o.memory} }

// fill returns how full a node with this much free is, in its scarcer resource.
func (s space) fill() float32 { return 1 - lesser(s.cpu, s.memory) }

func (s space) skew() float32 { return ramp(s.cpu-s.memory) + ramp(s.memory-s.cpu) }

// holds returns how many times need goes into the space. The margin lets an exact fit count whole.
func (s space) holds(need space) float32 {
	const margin = 1e-5
	return lesser((s.cpu+margin)/need.cpu, (s.memory+margin)/need.memory)
}

func lesser(a, b float32) float32 {
	if a < b {
		return a
	}
	return b
}

// room returns how many of the largest VM a host holds, as it is and with need taken from a
// candidate, or from all of its nodes.
func (v *site) room(o *env.Observation, h *host, candidate int, need space, all bool) (before, after float32) {
	largest := h.kind.shares.need(h.Host, v.profile.Largest)
	before, after = math.MaxFloat32, math.MaxFloat32
	for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
		free := h.kind.shares.of(o.Free(c))
		before = lesser(before, free.holds(largest))
		if all || c == candidate {
			after = lesser(after, free.less(need).holds(largest))
		}
	}
	return before, lesser(before, after)
}

func packingRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	want, runs := o.Want(o.VM()), v.lives.VM(o, o.VM()).Runs
	for i, candidate := range candidates {
		h := v.host(o.Host(candidate))
		shares, p := h.kind.shares, v.lives.Host(h.Host)
		need, split := shares.need(h.Host, want), h.Splits(want)
		var fill, fullest, fullestAfter float32
		for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
			free := shares.of(o.Free(c))
			fill += free.fill() / float32(h.Nodes())
			fullest += ramp(free.fill() - fullest)
			if split || c == candidate {
				free = free.less(need)
			}
			fullestAfter += ramp(free.fill() - fullestAfter)
		}
		free, size := shares.of(o.Free(candidate)), float32(want.CPU)*shares.perCPU+1e-3
		root := float32(math.Sqrt(float64(size)))
		room, roomAfter := v.room(o, h, candidate, need, split)
		blocks := func(part float32) float32 { return flag(room >= part) * flag(roomAfter < part) }
		in2hFill, in10hFill := p.CPU[in2h]*h.kind.perCPU, p.CPU[in10h]*h.kind.perCPU

		r := (*[16]float32)(rows[i*stride:])
		r[0], r[1], r[2], r[3] = fill, fill*fill, fill*root, fullestAfter
		r[4] = (fullestAfter - fullest) / size
		r[5] = r[4] * fullest
		r[6] = 2 * (free.fill() - fill) * flag(!split)
		r[7] = (free.less(need).skew() - free.skew()) / size
		r[8] = flag(h.residents() == 0)
		r[9], r[10], r[11], r[12] = blocks(1), blocks(1)*runs[in20m], blocks(0.5), blocks(0.25)
		r[13], r[14], r[15] = in10hFill, runs[in2h]*in2hFill, runs[in10h]*in10hFill
	}
}
