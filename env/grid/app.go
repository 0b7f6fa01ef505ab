package grid

import (
	"iter"
	"slices"
	"strconv"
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
	order  uint64         // of its launch

	parts   []part
	left    int  // parts not yet done
	held    int  // parts that wait for the others to be ready
	lagging int  // parts that the others wait for
	trusted bool // Unjam counts on its ending
}

type part struct {
	vm             VMID  // none before it is launched and after it is done
	site           int32 // where it is to run, or last ran
	communicate    time.Duration
	sent, received float64 // bytes, over its whole run

	ready   bool
	lagging bool    // it is off its host, or is redoing work
	reached float64 // the share of its work that it must regain
	stalled bool    // paused for one that lags
}

func (a *app) clone() *app {
	c := *a
	c.parts = slices.Clone(a.parts)
	return &c
}

// together reports whether the parts must run at the same time.
func (a *app) together() bool { return a.shares == nil && a.spec.Class != workload.Pipeline }

// pinned adds the tag that only one site has, so that a pin holds wherever tags do.
func pinned(tags []string, site int) []string {
	if site == workload.Anywhere {
		return tags
	}
	return append(slices.Clip(tags), "\x00"+strconv.Itoa(site))
}

// partJob returns the job of one part of a whole.
func partJob(whole *workload.Job, c *workload.Component) workload.Job {
	d := workload.Detail{Work: c.Work}
	if w := whole.Detail; w != nil {
		d.Type, d.MinMIPS, d.Tags, d.Inputs = w.Type, w.MinMIPS, w.Tags, w.Inputs
	}
	d.Tags = pinned(d.Tags, c.Site)
	return workload.Job{ID: whole.ID, Arrival: whole.Arrival, Duration: whole.Duration, Demand: c.Demand, Origin: whole.Origin, Detail: &d}
}

// newApp turns a waiting VM into the whole of its parts, which are yet to be launched.
func (g *Grid) newApp(vm *VM, spec *workload.App, sites []int) *app {
	n := len(spec.Components)
	g.clock.sequence++
	a := &app{spec: spec, order: g.clock.sequence, jobs: make([]workload.Job, n), parts: make([]part, n), left: n}
	for i := range spec.Components {
		a.jobs[i], a.parts[i] = partJob(vm.job, &spec.Components[i]), part{vm: none, site: int32(sites[i])}
		if a.jobs[i].Utility = vm.job.Utility; spec.Class != workload.Pipeline {
			a.jobs[i].Utility /= float32(n)
		}
	}
	for _, e := range spec.Edges {
		a.parts[e.From].sent += float64(e.Bytes)
		a.parts[e.To].received += float64(e.Bytes)
	}
	g.timeEdges(a)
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
			g.Enqueue(g.newPart(vm, a, rank, a.parts[rank].site))
		}
	}
}

func (g *Grid) newPart(whole *VM, a *app, rank int, site int32) *VM {
	vm := g.newVM(&a.jobs[rank], site)
	vm.parent, vm.rank, vm.state, a.parts[rank].vm = whole.id, int32(rank), Pending, vm.id
	vm.inherited = whole.inherited
	return vm
}

// Parts yields the VMs of an application that are waiting or running, by rank.
func (g *Grid) Parts(whole *VM) iter.Seq[*VM] {
	return func(yield func(*VM) bool) {
		if a := g.apps[whole.id]; a != nil {
			for i := range a.parts {
				if id := a.parts[i].vm; id != none && !yield(g.VM(id)) {
					return
				}
			}
		}
	}
}

// Whole returns the job that a VM is a part of, or else the VM itself.
func (g *Grid) Whole(vm *VM) *VM {
	if vm.parent == none {
		return vm
	}
	return g.VM(vm.parent)
}

// Coupled reports whether a VM is one of several that run at the same time and depend on each other.
func (g *Grid) Coupled(vm *VM) bool { return g.gangOf(vm) != nil }

func (g *Grid) gangOf(vm *VM) *app {
	if vm.parent == none {
		return nil
	}
	if a := g.apps[vm.parent]; a != nil && a.together() {
		return a
	}
	return nil
}

// Traffic returns the bytes that a VM sends to its peers and receives from them, over its whole run.
func (g *Grid) Traffic(vm *VM) (sent, received float64) {
	if a := g.gangOf(vm); a != nil {
		return a.parts[vm.rank].sent, a.parts[vm.rank].received
	}
	return 0, 0
}

// Rank returns a part's number within its application.
func (v *VM) Rank() int { return int(v.rank) }

func (g *Grid) partReady(vm *VM) {
	whole, a := g.VM(vm.parent), g.apps[vm.parent]
	if a.parts[vm.rank].site != vm.site {
		g.resite(a, vm)
	}
	switch {
	case whole.state == Busy:
		g.startPart(vm)
		g.awaitCatchUp(vm)
	case !a.together():
		g.markStarted(whole)
		g.startPart(vm)
	default:
		a.parts[vm.rank].ready = true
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
	if a := g.gangOf(vm); a != nil && a.parts[vm.rank].ready {
		a.parts[vm.rank].ready = false
		a.held--
	}
}

// resite follows a part to another site, which changes how long its peers take too.
func (g *Grid) resite(a *app, moved *VM) {
	a.parts[moved.rank].site = moved.site
	if len(a.spec.Edges) == 0 {
		return
	}
	whole := g.VM(moved.parent)
	for peer := range g.Parts(whole) {
		g.Pause(peer)
	}
	g.timeEdges(a)
	for peer := range g.Parts(whole) {
		if peer.state == Busy {
			g.use(peer, g.meanUse(peer))
		}
		g.Resume(peer)
	}
}

func (g *Grid) timeEdges(a *app) {
	for i := range a.parts {
		a.parts[i].communicate = 0
	}
	for _, e := range a.spec.Edges {
		from, to := &a.parts[e.From], &a.parts[e.To]
		takes := g.network.Path(int(from.site), int(to.site)).Time(e.Messages, e.Bytes)
		from.communicate = min(from.communicate+takes, units.MaxTime)
		if a.together() {
			to.communicate = min(to.communicate+takes, units.MaxTime)
		}
	}
}

func (g *Grid) startPart(vm *VM) {
	vm.used = g.meanUse(vm)
	g.start(vm)
}

// meanUse spreads a part's computing evenly over its time, since it uses no CPU to communicate.
func (g *Grid) meanUse(vm *VM) int64 {
	span := g.RunTime(vm)
	if span == 0 || span == workload.Forever {
		return vm.job.Demand.CPU
	}
	compute := g.apps[vm.parent].hasten(vm.Rank(), vm.Site(), g.computeTime(vm))
	return vm.job.Demand.Scale(float64(compute) / float64(span)).CPU
}

// hasten applies a component's speed-up at a site.
func (a *app) hasten(rank, site int, compute time.Duration) time.Duration {
	if speedup := a.spec.Components[rank].Speedup(site); speedup != 1 {
		return units.Seconds(compute.Seconds() / speedup)
	}
	return compute
}

// span returns how long a part takes, its communication included.
func (g *Grid) span(vm *VM, compute time.Duration) time.Duration {
	a := g.apps[vm.parent]
	if a == nil || compute == workload.Forever {
		return compute
	}
	p := &a.parts[vm.rank]
	return min(a.spec.Class.Span(a.hasten(vm.Rank(), int(p.site), compute), p.communicate), units.MaxTime)
}

// RunTimeOn is RunTime as it would be on another host, for a VM that declares its work.
func (g *Grid) RunTimeOn(vm *VM, h *Host) time.Duration {
	compute, a := g.ComputeTime(vm.Work(), vm.job.Demand.CPU, h.kind.MIPS), g.apps[vm.parent]
	if a == nil {
		return compute
	}
	var communicate time.Duration
	for _, e := range a.spec.Edges {
		if e.From == vm.Rank() || e.To == vm.Rank() && a.together() {
			peer := a.parts[e.From+e.To-vm.Rank()].site
			communicate = min(communicate+g.network.Path(h.Site(), int(peer)).Time(e.Messages, e.Bytes), units.MaxTime)
		}
	}
	return a.spec.Class.Span(a.hasten(vm.Rank(), h.Site(), compute), communicate)
}

func (g *Grid) partDone(vm *VM) {
	whole, a := g.VM(vm.parent), g.apps[vm.parent]
	a.parts[vm.rank].vm = none
	g.setLagging(a, vm, false)
	if a.left--; a.left == 0 {
		delete(g.apps, whole.id)
		g.complete(whole)
	} else if a.shares == nil && a.spec.Class == workload.Pipeline {
		g.Enqueue(g.newPart(whole, a, vm.Rank()+1, a.parts[vm.rank+1].site))
	}
}
