package workflow

import (
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// A wide job waits as one VM, and holds nothing. In the instant in which it is placed it becomes a gang of
// pieces, so that failures, migration and slowed hosts treat it as they do any other.

const piecesEnd = clock.Workflow + 8 + clock.Ends + clock.Secret // the key is the job's Ref

// wideSpec describes a job that is cut so as an application.
func wideSpec(whole *grid.VM, c wide.Cut) *workload.App {
	spec := &workload.App{Components: make([]workload.Component, c.Pieces)}
	for rank := range spec.Components {
		size := c.Large
		if rank >= c.Larges {
			size = c.Small
		}
		spec.Components[rank] = workload.Component{Demand: size, Work: whole.Work() * float64(size.CPU) / float64(whole.Demand().CPU), Site: workload.Anywhere}
	}
	return spec
}

// pieceSpec is the spec of every wide job that has been placed. Its pieces exchange nothing, and none is pinned.
var pieceSpec, anyPiece = &workload.App{}, &workload.Component{Site: workload.Anywhere}

// component returns the description of a part.
func (a *app) component(rank int) *workload.Component {
	if a.spec == pieceSpec {
		return anyPiece
	}
	return &a.spec.Components[rank]
}

// Launch turns a queued wide job into its pieces, and places each on its host: that of the large piece at the given
// node. Those that have no host, or turn out not to fit it, go to the front of the queue.
func (w *Workflow) Launch(whole *grid.VM, hosts []*grid.Host, node int) {
	g, site, cut := w.g, whole.Site(), wide.CutOf(w.g, whole)
	a := w.newWideApp(whole, cut)
	jobOf := func(rank int) *workload.Job {
		switch {
		case rank == cut.Pieces-1:
			return &a.jobs[len(a.jobs)-1]
		case rank < cut.Larges:
			return &a.jobs[0]
		}
		return &a.jobs[1]
	}
	if job := &a.jobs[0]; job.Detail == nil && len(hosts) == cut.Pieces && w.startsAtOnce(hosts) {
		end := workload.Forever
		if job.Duration != workload.Forever {
			end = g.Clock.Now + job.Duration
			g.Clock.Schedule(end, piecesEnd, int64(whole.Ref()))
		}
		g.Start(whole)
		for rank, h := range hosts {
			w.enlist(a, rank, g.StartPiece(jobOf(rank), whole, h, end))
		}
		return
	}
	var left []*grid.VM
	for rank := range a.parts {
		vm := g.Submit(jobOf(rank), site, whole)
		w.enlist(a, rank, vm)
		if rank >= len(hosts) || !w.PlaceOn(vm, hosts[rank], node) {
			left = append(left, vm)
		}
		node = 0
	}
	for _, vm := range slices.Backward(left) {
		g.Enqueue(vm, site, true)
	}
}

// startsAtOnce reports whether grid.Grid.StartPiece can serve on all of these hosts.
func (w *Workflow) startsAtOnce(hosts []*grid.Host) bool {
	vms := &w.g.Setup.VMs
	return vms.Boot == 0 && vms.Headroom == 0 && !vms.Reuse &&
		!slices.ContainsFunc(hosts, func(h *grid.Host) bool {
			return h.State() != power.On || h.Nodes() > 1 || h.Speed() != 1 || h.Used() > h.Capacity().CPU
		})
}

// PlaceOn places a VM at the first of a host's nodes, from a given one on, that it fits, and reports whether there is one.
func (w *Workflow) PlaceOn(vm *grid.VM, h *grid.Host, node int) bool {
	for ; node < h.Nodes(); node++ {
		if w.g.Place(vm, h.Candidate()+node, 0) {
			return true
		}
	}
	return false
}

func (w *Workflow) enlist(a *app, rank int, vm *grid.VM) {
	p := &a.parts[rank]
	*p = part{} // Filling it where it lies is much quicker than copying it there.
	*w.ranks.At(int(vm.ID())), p.vm, p.site = int32(rank), vm.ID(), vm.Site()
}

// newWideApp is newApp for a wide job. Its pieces share a few jobs: a large one, a small one if the sizes differ,
// and one for the last piece if that returns the output.
func (w *Workflow) newWideApp(vm *grid.VM, cut wide.Cut) *app {
	const mostJobs, jobsAtOnce = 3, 32
	if len(w.spare) == 0 {
		w.spare = append(w.spare, &app{})
	}
	if len(w.blankJobs) < mostJobs {
		w.blankJobs = make([]workload.Job, jobsAtOnce)
	}
	a := w.spare[len(w.spare)-1]
	parts := slices.Grow(a.parts[:0], cut.Pieces)[:cut.Pieces]
	w.spare, w.launched, *a = w.spare[:len(w.spare)-1], w.launched+1, app{}
	a.spec, a.jobs, a.order, a.parts, a.left = pieceSpec, w.blankJobs[:0], w.launched, parts, cut.Pieces
	whole, _ := w.g.Job(vm)
	d := whole.Details()
	piece := func(size grid.Resources, output int64) {
		a.jobs = append(a.jobs, *whole)
		job := &a.jobs[len(a.jobs)-1]
		job.Demand, job.Utility, job.Detail = size, whole.Utility/float32(cut.Pieces), nil
		if d.Work > 0 || d.Type != 0 || d.Output > 0 || len(d.Inputs) > 0 || !d.AnyHost() {
			job.Detail = new(partDetail(d, d.Work*float64(size.CPU)/float64(whole.Demand.CPU)))
			job.Detail.Output = output
		}
	}
	piece(cut.Large, 0)
	if cut.Larges < cut.Pieces || d.Output > 0 {
		piece(cut.Small, 0)
	}
	if d.Output > 0 {
		piece(cut.Small, d.Output)
	}
	w.blankJobs = w.blankJobs[len(a.jobs):]
	*w.apps.At(int(vm.ID())) = a
	w.g.Divide(vm)
	return a
}

// endPieces completes the pieces of a wide job that nothing has delayed, and the job if those are all.
func (w *Workflow) endPieces(whole *grid.VM) {
	a := w.apps.Get(int(whole.ID()))
	for i := range a.parts {
		if p := &a.parts[i]; p.vm != none && !p.lagging && w.g.EndPiece(w.g.VM(p.vm)) {
			p.vm = none
			a.left--
		}
	}
	if a.left == 0 {
		w.apps.Clear(int(whole.ID()))
		w.spare = append(w.spare, a)
		w.g.Finish(whole, ledger.JobsCompleted)
	}
}
