// Package wide looks after wide jobs while they wait. A wide job is a batch job that no host of its pool could hold.
// It waits as one VM, which wants the room of its largest piece, and it has room only when all its pieces have.
// This package cuts it, counts its room and chooses its hosts. From then on, package workflow runs it.
package wide

import (
	"github.com/joulegym/joulegym/env/grid"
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
type Sizes struct{ Large, Small grid.Resources }

// IsPiece reports whether a VM is a piece of a wide job.
func IsPiece(g *grid.Grid, vm *grid.VM) bool {
	whole, isPart := vm.Parent()
	return isPart && g.VM(whole).Wide()
}

// CutOf returns the cut of a VM that is queued, or of a wide job that has been placed. A job that is not wide is
// one large piece.
func CutOf(g *grid.Grid, vm *grid.VM) Cut {
	if !vm.Wide() {
		size := Sizes{vm.Reserved(), vm.Reserved()}
		return Cut{1, 1, size, size}
	}
	return cutInto(g, vm, new(workload.GrainsOf(vm.Demand(), g.InMIPS)), int64(vm.Width()))
}

func cutInto(g *grid.Grid, vm *grid.VM, grains *workload.Grains, pieces int64) Cut {
	each, left := grains.Count/pieces, grains.Count%pieces
	c := Cut{Pieces: int(pieces), Larges: int(pieces)}
	c.Small = grains.Size(each)
	c.Large = c.Small
	if left > 0 {
		c.Larges, c.Large = int(left), grains.Size(each+1)
	}
	c.Reserved = c.Sizes
	if g.Setup.VMs.Headroom > 0 {
		c.Reserved = Sizes{g.Padded(vm, c.Large), g.Padded(vm, c.Small)}
	}
	return c
}

// Fewest returns the cut of a job into the fewest pieces that a site's pool could hold at once, or with a negative
// site the whole grid. It has no pieces if there is none, or if the VM is not a batch job that has yet to start.
func Fewest(g *grid.Grid, vm *grid.VM, site int) (best Cut) {
	_, isPart := vm.Parent()
	if _, started := vm.Started(); !g.Batch || isPart || started || vm.IsApp() {
		return best
	}
	_, groups := g.HostsOf(site)
	grains, room := workload.GrainsOf(vm.Demand(), g.InMIPS), 0.0
	for _, first := range groups {
		if h := &g.Hosts[first]; h.Suits(vm) {
			room += float64(grains.Within(h.Limit())) * float64(g.GroupOf(h).Count)
		}
	}
	if room < float64(grains.Count) {
		return best
	}
	for _, first := range groups {
		most := grains.Within(g.Hosts[first].Limit())
		// Unequal hosts may hold a job only if the larger ones take several pieces each.
		for perHost := int64(1); perHost <= min(most, mostPerHost) && (perHost == 1 || len(groups) > 1); perHost++ {
			n := (grains.Count + most/perHost - 1) / (most / perHost)
			if n > mostPieces || best.Pieces > 0 && int(n) >= best.Pieces {
				break
			}
			if c := cutInto(g, vm, &grains, n); c.fitsEmpty(g, vm, groups) {
				best = c
			}
		}
	}
	return best
}

// fitsEmpty reports whether some groups of hosts, each given by its first, would hold all the pieces if they were empty.
func (c *Cut) fitsEmpty(g *grid.Grid, vm *grid.VM, groups []int) bool {
	var all Slots
	for _, first := range groups {
		h := &g.Hosts[first]
		each, hosts := c.SlotsIfEmpty(g, h, vm), g.GroupOf(h).Count
		all = all.Plus(Slots{each.Large * hosts, each.Any * hosts})
	}
	return c.Fits(all)
}
