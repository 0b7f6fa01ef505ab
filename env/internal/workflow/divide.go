package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
)

// This file turns jobs into parts.

func (w *Workflow) specOf(vm *grid.VM) *workload.App {
	job, _ := w.g.Job(vm)
	return job.Details().App
}

// CanRun reports whether a site could ever run a job: whether it has the tags, and hosts that would
// hold it if they were empty.
func (w *Workflow) CanRun(site int, vm *grid.VM) bool {
	if vm.IsApp() {
		return w.CanSpread(vm, pinnedOr(w.specOf(vm), site))
	}
	return !vm.Wide() && w.g.Pool(site).Holds(vm, vm.Reserved()) || wide.Fewest(w.g, vm, site).Pieces > 0
}

// Enqueue puts a pending job into its site's queue, which CanRun must allow. An application is queued as
// its parts.
func (w *Workflow) Enqueue(vm *grid.VM) {
	if spec := w.specOf(vm); spec == nil {
		w.g.Enqueue(vm, vm.Site(), false)
	} else {
		w.launch(vm, spec, pinnedOr(spec, vm.Site()))
	}
}

func pinnedOr(spec *workload.App, site int) []int {
	sites := make([]int, len(spec.Components))
	for i, c := range spec.Components {
		sites[i] = c.Site
		if c.Site == workload.Anywhere {
			sites[i] = site
		}
	}
	return sites
}

// Spread runs a pending application with each component at the given site. It changes nothing if it
// returns an error.
func (w *Workflow) Spread(vm *grid.VM, sites []int) error {
	if !w.CanSpread(vm, sites) {
		return errors.New("the job is not an application that those sites can run")
	}
	w.launch(vm, w.specOf(vm), sites)
	return nil
}

// CanSpread reports whether a job is an application that could ever run with each component at the given site.
func (w *Workflow) CanSpread(vm *grid.VM, sites []int) bool {
	g, spec := w.g, w.specOf(vm)
	if spec == nil || len(sites) != len(spec.Components) {
		return false
	}
	bundles := map[int]*bundle{}
	for i, c := range spec.Components {
		site := sites[i]
		if site < 0 || site >= len(g.Sites) || c.Site != workload.Anywhere && c.Site != site || !g.Pool(site).Holds(vm, c.Demand) {
			return false
		}
		if g.Setup.OnePool {
			site = everywhere
		}
		if !spec.Class.Staged() {
			bundles[site] = cmp.Or(bundles[site], &bundle{})
			bundles[site].add(vm, g.Padded(vm, c.Demand), c.Site)
		}
	}
	for site, b := range bundles {
		if !w.pack(site, *b, whenEmpty, nil) {
			return false
		}
	}
	return true
}

// Split runs a pending divisible job as shares at several sites. It changes nothing if it returns an
// error.
func (w *Workflow) Split(vm *grid.VM, shares []workload.Share) error {
	if !vm.Divisible() || vm.IsApp() {
		return errors.New("the job is not divisible")
	}
	spec, sites, sum := &workload.App{}, []int{}, 0.0
	for _, s := range shares {
		if s.Site < 0 || s.Site >= len(w.g.Sites) || !(s.Fraction > 0) || !w.g.Pool(s.Site).Holds(vm, vm.Demand()) {
			return fmt.Errorf("site %d cannot take a share of %g", s.Site, s.Fraction)
		}
		spec.Components = append(spec.Components, workload.Component{Demand: vm.Demand(), Work: vm.Work() * s.Fraction, Site: workload.Anywhere})
		sites, sum = append(sites, s.Site), sum+s.Fraction
	}
	if math.Abs(sum-1) > 1e-9 {
		return fmt.Errorf("the shares add up to %g, not 1", sum)
	}
	a := w.newApp(vm, spec, sites)
	a.shares = slices.Clone(shares)
	for rank, s := range shares {
		job := &a.jobs[rank]
		if job.Duration != workload.Forever {
			job.Duration = time.Duration(math.Round(float64(job.Duration) * s.Fraction))
		}
		job.Utility, job.Detail.Output = float32(vm.Utility()), int64(float64(vm.Output())*s.Fraction)
		if part := w.newPart(vm, a, rank, vm.Site()); s.Site == vm.Site() {
			w.g.Enqueue(part, s.Site, false)
		} else {
			w.network.Forward(part, s.Site)
		}
	}
	return nil
}

// launch queues components at all their sites in one instant. Every site then meets applications in
// the same order, so that none waits for room that a later one holds.
func (w *Workflow) launch(vm *grid.VM, spec *workload.App, sites []int) {
	a := w.newApp(vm, spec, sites)
	a.jobs[len(a.jobs)-1].Detail.Output = vm.Output()
	a.children = spec.Children()
	for _, children := range a.children {
		for _, child := range children {
			a.parts[child].unfinishedParents++
		}
	}
	for rank := range sites {
		w.launchIfFree(vm, a, rank)
	}
}

// launchIfFree queues a part unless it waits for another to end.
func (w *Workflow) launchIfFree(whole *grid.VM, a *app, rank int) {
	if p := &a.parts[rank]; p.unfinishedParents == 0 {
		w.g.Enqueue(w.newPart(whole, a, rank, p.site), p.site, false)
	}
}

// newApp turns a waiting VM into the whole of its parts, which are yet to be launched.
func (w *Workflow) newApp(vm *grid.VM, spec *workload.App, sites []int) *app {
	w.launched++
	a := &app{spec: spec, order: w.launched, jobs: w.partJobs(vm, spec), parts: make([]part, len(sites)), left: len(sites)}
	for i, site := range sites {
		a.parts[i] = part{vm: none, site: site}
	}
	for _, e := range spec.Edges {
		a.parts[e.From].sent += float64(e.Bytes)
		a.parts[e.To].received += float64(e.Bytes)
	}
	w.timeEdges(a)
	*w.apps.At(int(vm.ID())) = a
	w.g.Hold(vm, workload.Divided, vm.Site())
	return a
}

// partJobs returns the job of each part of a whole.
func (w *Workflow) partJobs(vm *grid.VM, spec *workload.App) []workload.Job {
	whole, _ := w.g.Job(vm)
	jobs, details := make([]workload.Job, len(spec.Components)), make([]workload.Detail, len(spec.Components))
	for i, c := range spec.Components {
		details[i] = partDetail(whole.Details(), c.Work)
		if c.Site != workload.Anywhere {
			details[i].Sites = []int{c.Site}
		}
		jobs[i] = *whole
		jobs[i].Demand, jobs[i].Detail = c.Demand, &details[i]
		if spec.Class != workload.Pipeline {
			jobs[i].Utility /= float32(len(jobs))
		}
	}
	return jobs
}

// partDetail returns the detail of a part that has so much work. It needs the hosts and the data that its whole does.
func partDetail(whole *workload.Detail, work float64) workload.Detail {
	return workload.Detail{Work: work, Type: whole.Type, MinMIPS: whole.MinMIPS, GPUModels: whole.GPUModels, Tags: whole.Tags, Sites: whole.Sites, Inputs: whole.Inputs}
}

func (w *Workflow) newPart(whole *grid.VM, a *app, rank, site int) *grid.VM {
	vm := w.g.Submit(&a.jobs[rank], site, whole)
	*w.ranks.At(int(vm.ID())), a.parts[rank].vm = int32(rank), vm.ID()
	return vm
}
