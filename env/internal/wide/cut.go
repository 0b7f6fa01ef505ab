// Package wide is the arithmetic of wide jobs, which are the batch jobs that no single host could hold: how one is
// cut into pieces, and how many pieces some hosts have room for.
package wide

import (
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
)

// These are the limits on the pieces of one job, and on those into which a cut divides one host.
const mostPieces, mostPerHost = 1 << 20, 256

// Cut is how a job is divided among hosts: into near-equal pieces, of which the first few are large.
type Cut struct {
	Pieces, Larges int
	Sizes                // that the pieces ask for
	Reserved       Sizes // those, with any headroom
}

// Sizes are those of a large piece and of a small one.
type Sizes struct{ Large, Small workload.Resources }

// Uncut returns the cut of a job that is not wide, which is one large piece.
func Uncut(size workload.Resources) Cut { return Cut{1, 1, Sizes{size, size}, Sizes{size, size}} }

// Hosts is a group of like hosts.
type Hosts struct {
	Usable int // how many of them the job may use
	Nodes  *numa.Nodes
}

// Fewest returns the cut of a demand into the fewest pieces that the hosts could hold at once, or one without pieces
// if there is none. A piece has whole GPUs or, if the job has none, a whole number of grains of CPU, and the other
// resources go with those. Reserve returns what a piece of some size reserves.
func Fewest(demand workload.Resources, grain int64, groups []Hosts, reserve func(workload.Resources) workload.Resources) (best Cut) {
	grains := demand.CPU / grain
	if demand.GPU > 0 {
		grains = int64(gpu.Count(demand.GPU))
	}
	piece := func(n int64) workload.Resources {
		if demand.Memory|demand.Network|demand.GPU == 0 {
			return workload.Resources{CPU: n * grain}
		}
		return demand.Scale(float64(n) / float64(grains))
	}
	within := func(limit, whole int64) int64 {
		return int64(min(float64(grains), float64(limit)*float64(grains)/float64(max(whole, 1))))
	}
	largestOn := func(k Hosts) int64 {
		limit := k.Nodes.HostLimit()
		if demand.GPU > 0 {
			return min(limit.GPU/gpu.Whole, within(limit.CPU, demand.CPU), within(limit.Memory, demand.Memory))
		}
		return min(limit.CPU/grain, within(limit.Memory, demand.Memory))
	}
	room := 0.0
	for _, k := range groups {
		room += float64(largestOn(k)) * float64(k.Usable)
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
			c := Cut{Pieces: int(n), Larges: int((grains-1)%n + 1), Sizes: Sizes{piece((grains + n - 1) / n), piece(grains / n)}}
			c.Reserved = Sizes{reserve(c.Large), reserve(c.Small)}
			if c.fitsEmpty(groups) {
				best = c
			}
		}
	}
	return best
}

func (c *Cut) fitsEmpty(groups []Hosts) bool {
	var all Slots
	for _, k := range groups {
		if k.Usable > 0 {
			each := c.SlotsIfEmpty(k.Nodes)
			all = all.Plus(Slots{each.Large * k.Usable, each.Any * k.Usable})
		}
	}
	return c.Fits(all)
}
