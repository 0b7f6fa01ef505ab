package grid

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// app is a job that runs as several VMs: an application's components, the pieces of a wide batch job,
// or the shares of a divisible one.
type app struct {
	spec   *workload.App  // never changed
	jobs   []workload.Job // one for each part; never changed
	shares []Share        // of a divisible job, whose parts are independent

	parts []VMID  // none before a part is launched and after it is done
	sites []int32 // where each part is to run, or last ran
	ready []bool
	left  int // parts not yet done
	held  int // parts that wait for the others to be ready
}

func (a *app) clone() *app {
	c := *a
	c.parts, c.sites, c.ready = slices.Clone(a.parts), slices.Clone(a.sites), slices.Clone(a.ready)
	return &c
}

// together reports whether the parts must start at the same instant.
func (a *app) together() bool { return a.shares == nil && a.spec.Class != workload.Pipeline }

// partJob returns the job of one part of a whole.
func partJob(whole *workload.Job, c workload.Component) workload.Job {
	d := workload.Detail{Work: c.Work}
	if w := whole.Detail; w != nil {
		d.Type, d.MinMIPS, d.Tags, d.Inputs = w.Type, w.MinMIPS, w.Tags, w.Inputs
	}
	return workload.Job{ID: whole.ID, Arrival: whole.Arrival, Duration: whole.Duration, Demand: c.Demand, Origin: whole.Origin, Detail: &d}
}

// newApp turns a waiting VM into the whole of its parts, which are yet to be launched.
func (g *Grid) newApp(vm *VM, spec *workload.App, sites []int) *app {
	n := len(spec.Components)
	a := &app{spec: spec, parts: slices.Repeat([]VMID{none}, n), ready: make([]bool, n), left: n}
	for i, c := range spec.Components {
		a.jobs, a.sites = append(a.jobs, partJob(vm.job, c)), append(a.sites, int32(sites[i]))
	}
	if g.apps == nil {
		g.apps = map[VMID]*app{}
	}
	g.apps[vm.id] = a
	g.leaveQueue(vm)
	g.setState(vm, Divided, vm.site)
	return a
}

// launchApp queues components at all their sites in one instant. Every site then meets applications in
// the same order, so that none waits for room that a later one holds.
func (g *Grid) launchApp(vm *VM, spec *workload.App, sites []int) {
	a := g.newApp(vm, spec, sites)
	a.jobs[len(a.jobs)-1].Detail.Output = vm.Output()
	for rank := range a.parts {
		if rank == 0 || a.together() {
			g.Enqueue(g.newPart(vm, a, rank, a.sites[rank]))
		}
	}
}

func (g *Grid) newPart(whole *VM, a *app, rank int, site int32) *VM {
	part := g.newVM(&a.jobs[rank], site)
	part.parent, part.rank, part.state, a.parts[rank] = whole.id, int32(rank), Pending, part.id
	return part
}

// Parts yields the VMs of an application that are waiting or running, by rank.
func (g *Grid) Parts(whole *VM) iter.Seq[*VM] {
	return func(yield func(*VM) bool) {
		if a := g.apps[whole.id]; a != nil {
			for _, id := range a.parts {
				if id != none && !yield(g.VM(id)) {
					return
				}
			}
		}
	}
}

// Coupled reports whether an application's parts run at the same time and depend on each other.
func (g *Grid) Coupled(whole *VM) bool {
	a := g.apps[whole.id]
	return a != nil && a.together()
}

// Rank returns a part's number within its application.
func (v *VM) Rank() int { return int(v.rank) }

func (g *Grid) partReady(part *VM) {
	whole, a := g.VM(part.parent), g.apps[part.parent]
	a.sites[part.rank] = part.site
	switch {
	case whole.state == Busy:
		g.startPart(part)
	case !a.together():
		g.markStarted(whole)
		g.startPart(part)
	default:
		a.ready[part.rank] = true
		if a.held++; a.held == len(a.parts) {
			g.markStarted(whole)
			for peer := range g.Parts(whole) {
				g.startPart(peer)
			}
		}
	}
}

// partUnready follows the eviction of any VM.
func (g *Grid) partUnready(vm *VM) {
	if a := g.apps[vm.parent]; a != nil && a.ready[vm.rank] {
		a.ready[vm.rank] = false
		a.held--
	}
}

// startPart spreads a part's computing evenly over its time, since it uses no CPU to communicate.
func (g *Grid) startPart(part *VM) {
	if span := g.RunTime(part); span > 0 && span != workload.Forever {
		part.used = part.job.Demand.Scale(float64(g.computeTime(part)) / float64(span)).CPU
	}
	g.start(part)
}

// span returns how long a part takes, its communication included.
func (g *Grid) span(part *VM, compute time.Duration) time.Duration {
	a := g.apps[part.parent]
	if a == nil || compute == workload.Forever {
		return compute
	}
	var communicate time.Duration
	for _, e := range a.spec.Edges {
		if e.From == part.Rank() || e.To == part.Rank() && a.spec.Class != workload.Pipeline {
			communicate += g.network.Path(int(a.sites[e.From]), int(a.sites[e.To])).Time(e.Messages, e.Bytes)
		}
	}
	return a.spec.Class.Span(compute, communicate)
}

func (g *Grid) partDone(part *VM) {
	whole, a := g.VM(part.parent), g.apps[part.parent]
	a.parts[part.rank] = none
	if a.left--; a.left == 0 {
		delete(g.apps, whole.id)
		g.complete(whole)
	} else if a.shares == nil && a.spec.Class == workload.Pipeline {
		g.Enqueue(g.newPart(whole, a, part.Rank()+1, a.sites[part.rank+1]))
	}
}

// effort returns about how much host time a job needs in all.
func (g *Grid) effort(vm *VM) (seconds float64) {
	p := g.Pool(vm.Site())
	if vm.App() == nil {
		hosts := math.Ceil(float64(vm.job.Demand.CPU) / float64(p.kinds[0].capacity.CPU))
		return min(g.computeTime(vm), units.MaxTime).Seconds() * max(hosts, 1)
	}
	for _, c := range vm.App().Components {
		seconds += max(vm.job.Duration, g.ComputeTime(c.Work, c.Demand.CPU, p.slowest)).Seconds()
	}
	return seconds
}
