package grid

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// Share is the part of a divisible job's work, input and output that one site takes.
type Share struct {
	Site     int
	Fraction float64
}

// Spread runs a pending application with each component at the given site. It changes nothing if it
// returns an error.
func (g *Grid) Spread(vm *VM, sites []int) error {
	if vm.App() == nil || !g.CanSpread(vm, sites) {
		return errors.New("the job is not an application that those sites can run")
	}
	g.launchApp(vm, vm.App(), sites)
	return nil
}

// CanSpread reports whether an application could ever run with each component at the given site.
func (g *Grid) CanSpread(vm *VM, sites []int) bool {
	spec := vm.App()
	if len(sites) != len(spec.Components) {
		return false
	}
	loads := map[*Pool]*load{}
	for i, c := range spec.Components {
		site := sites[i]
		if site < 0 || site >= len(g.sites) || c.Site != workload.Anywhere && c.Site != site || !g.CanHost(site, vm, c.Demand) {
			return false
		}
		if p := g.Pool(site); spec.Class != workload.Pipeline {
			loads[p] = cmp.Or(loads[p], &load{})
			loads[p].add(vm.job, g.sized(c.Demand), c.Site)
		}
	}
	for p, l := range loads {
		if !p.packs(*l, whenEmpty) {
			return false
		}
	}
	return true
}

// CanHost reports whether a site has a host that could take one component of a VM's application.
func (g *Grid) CanHost(site int, vm *VM, size Resources) bool {
	return g.Pool(site).holds(vm.job, size)
}

// Split runs a pending divisible job as shares at several sites. It changes nothing if it returns an
// error.
func (g *Grid) Split(vm *VM, shares []Share) error {
	if !vm.Divisible() || vm.App() != nil {
		return errors.New("the job is not divisible")
	}
	spec, sites, sum := &workload.App{}, []int{}, 0.0
	for _, s := range shares {
		if s.Site < 0 || s.Site >= len(g.sites) || !(s.Fraction > 0) || !g.CanHost(s.Site, vm, vm.job.Demand) {
			return fmt.Errorf("site %d cannot take a share of %g", s.Site, s.Fraction)
		}
		spec.Components = append(spec.Components, workload.Component{Demand: vm.job.Demand, Work: vm.Work() * s.Fraction, Site: workload.Anywhere})
		sites, sum = append(sites, s.Site), sum+s.Fraction
	}
	if math.Abs(sum-1) > 1e-9 {
		return fmt.Errorf("the shares add up to %g, not 1", sum)
	}
	a := g.newApp(vm, spec, sites)
	a.shares = slices.Clone(shares)
	for rank, s := range shares {
		job := &a.jobs[rank]
		if job.Duration != workload.Forever {
			job.Duration = time.Duration(math.Round(float64(job.Duration) * s.Fraction))
		}
		job.Utility = vm.job.Utility
		job.Detail.Output = int64(float64(vm.Output()) * s.Fraction)
		if part := g.newPart(vm, a, rank, vm.site); s.Site == vm.Site() {
			g.Enqueue(part)
		} else {
			g.Forward(part, s.Site)
		}
	}
	return nil
}

// shareOf returns the share of its job's input that a VM needs.
func (g *Grid) shareOf(vm *VM) float64 {
	if vm.parent != none && g.apps[vm.parent].shares != nil {
		return g.apps[vm.parent].shares[vm.rank].Fraction
	}
	return 1
}

// divideAt launches an application, or a wide batch job, at the site where it is.
func (g *Grid) divideAt(vm *VM) {
	spec := vm.App()
	if spec == nil {
		spec = g.Pool(vm.Site()).narrow(vm.job)
	}
	g.launchApp(vm, spec, pinnedOr(spec, vm.Site()))
}

func pinnedOr(spec *workload.App, site int) []int {
	sites := make([]int, len(spec.Components))
	for i, c := range spec.Components {
		if sites[i] = c.Site; c.Site == workload.Anywhere {
			sites[i] = site
		}
	}
	return sites
}

// mostPieces bounds the pieces of one wide job.
const mostPieces = 1 << 16

// narrow cuts a job into the fewest near-equal pieces that the pool can hold at once, or returns nil.
// Pieces are whole cores where the job is, and memory and network go with the cores.
func (p *Pool) narrow(job *workload.Job) *workload.App {
	demand, grain := job.Demand, int64(1)
	if !p.grid.inMIPS && demand.CPU%workload.Core == 0 {
		grain = workload.Core
	}
	grains := demand.CPU / grain
	piece := func(n int64) Resources { return demand.Scale(float64(n) / float64(grains)) }
	var best *workload.App
	for _, k := range p.kinds {
		most := min(grains, k.limit.CPU/grain)
		if demand.Memory > 0 {
			most = min(most, int64(min(float64(grains), float64(k.limit.Memory)/float64(demand.Memory)*float64(grains))))
		}
		if most == 0 {
			continue
		}
		n := (grains + most - 1) / most
		if n > mostPieces || best != nil && int(n) >= len(best.Components) {
			continue
		}
		spec, pieces := &workload.App{Components: make([]workload.Component, n)}, load{}
		for i := range n {
			c := workload.Component{Demand: piece((grains + n - 1 - i) / n), Site: workload.Anywhere}
			if job.Detail != nil {
				c.Work = job.Detail.Work * float64(c.Demand.CPU) / float64(demand.CPU)
			}
			spec.Components[i] = c
			pieces.add(job, p.grid.sized(c.Demand), c.Site)
		}
		if p.packs(pieces, whenEmpty) {
			best = spec
		}
	}
	return best
}

// sized returns what a new VM with this demand reserves.
func (g *Grid) sized(demand Resources) Resources {
	if g.config.VMs.Headroom == 0 {
		return demand
	}
	return g.Want(&VM{job: &workload.Job{Demand: demand}, used: demand.CPU})
}
