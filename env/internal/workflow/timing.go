package workflow

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// This file is how long parts take: their communication, and their waiting for one that has fallen behind.

// Traffic returns the bytes that a VM sends to its peers and receives from them, over its whole run.
func (w *Workflow) Traffic(vm *grid.VM) (sent, received float64) {
	if a, p := w.gangOf(vm); a != nil {
		return p.sent, p.received
	}
	return 0, 0
}

// ShareOfInput returns the share of its job's input that a VM needs.
func (w *Workflow) ShareOfInput(vm *grid.VM) float64 {
	if a, _ := w.partOf(vm); a != nil && a.shares != nil {
		return a.shares[w.Rank(vm)].Fraction
	}
	return 1
}

// followToSite follows a part to another site, which changes how long its peers take too.
func (w *Workflow) followToSite(a *app, p *part, moved *grid.VM) {
	p.site = moved.Site()
	if len(a.spec.Edges) == 0 {
		return
	}
	for peer := range w.Parts(w.Whole(moved)) {
		w.g.Pause(peer, true)
	}
	w.timeEdges(a)
	for peer := range w.Parts(w.Whole(moved)) {
		if peer.State() == workload.Busy {
			w.g.Use(peer, w.meanUse(peer))
		}
		w.g.Pause(peer, false)
	}
}

func (w *Workflow) timeEdges(a *app) {
	for i := range a.parts {
		a.parts[i].communicate = 0
	}
	for _, e := range a.spec.Edges {
		from, to := &a.parts[e.From], &a.parts[e.To]
		takes := w.network.Paths.Path(from.site, to.site).Time(e.Messages, e.Bytes)
		from.communicate = min(from.communicate+takes, units.MaxTime)
		if a.together() {
			to.communicate = min(to.communicate+takes, units.MaxTime)
		}
	}
}

// meanUse spreads a part's computing evenly over its time, since it uses no CPU to communicate.
func (w *Workflow) meanUse(vm *grid.VM) int64 {
	job, at := w.g.Job(vm)
	span := w.g.RunTime(vm)
	if span == 0 || span == workload.Forever {
		return job.Demand.CPU
	}
	a, _ := w.partOf(vm)
	computing := a.hasten(w.Rank(vm), vm.Site(), job.Length(w.g.GroupOf(&w.g.Hosts[at.Host]).MIPS, w.g.InMIPS))
	return job.Demand.Scale(float64(computing) / float64(span)).CPU
}

// hasten applies a component's speed-up at a site.
func (a *app) hasten(rank, site int, computing time.Duration) time.Duration {
	if speedup := a.component(rank).Speedup(site); speedup != 1 {
		return units.Seconds(computing.Seconds() / speedup)
	}
	return computing
}

// RunTime returns how long a part takes that computes for so long, its communication included.
func (w *Workflow) RunTime(vm *grid.VM, computing time.Duration) time.Duration {
	a, p := w.partOf(vm)
	if a == nil || computing == workload.Forever {
		return computing
	}
	return min(a.spec.Class.Span(a.hasten(w.Rank(vm), p.site, computing), p.communicate), units.MaxTime)
}

// RunTimeOn returns how long all of a VM's work would take on another host.
func (w *Workflow) RunTimeOn(vm *grid.VM, h *grid.Host) time.Duration {
	job, _ := w.g.Job(vm)
	computing, rank := job.Length(w.g.GroupOf(h).MIPS, w.g.InMIPS), w.Rank(vm)
	a, _ := w.partOf(vm)
	if a == nil {
		return computing
	}
	var communicate time.Duration
	for _, e := range a.spec.Edges {
		if e.From == rank || e.To == rank && a.together() {
			path := w.network.Paths.Path(h.Site(), a.parts[e.From+e.To-rank].site)
			communicate = min(communicate+path.Time(e.Messages, e.Bytes), units.MaxTime)
		}
	}
	return a.spec.Class.Span(a.hasten(rank, h.Site(), computing), communicate)
}

// setLagging stalls the parts of a gang that do not lag for as long as any does.
func (w *Workflow) setLagging(a *app, p *part, lagging bool) {
	if p.lagging == lagging {
		return
	}
	before := a.lagging
	p.lagging = lagging
	if lagging {
		a.lagging++
	} else {
		a.lagging--
	}
	if before > 0 && a.lagging > 0 {
		w.stallOrResume(a, p)
		return
	}
	for i := range a.parts {
		w.stallOrResume(a, &a.parts[i])
	}
}

func (w *Workflow) stallOrResume(a *app, p *part) {
	if stalled := a.lagging > 0 && !p.lagging; p.vm != none && p.stalled != stalled {
		p.stalled = stalled
		w.g.Pause(w.g.VM(p.vm), stalled)
	}
}

// lag returns how long a part that is running must go on, at least, to regain what it had done.
func (w *Workflow) lag(vm *grid.VM) (left time.Duration, lags bool) {
	a, p := w.gangOf(vm)
	if a == nil || !p.lagging || vm.State() != workload.Busy || vm.Paused() {
		return 0, false
	}
	return time.Duration(math.Round(max(p.reached-w.g.Progress(vm), 0) * float64(w.g.RunTime(vm)))), true
}

// Handle ends a wide job, or lets a gang go on once the part that lagged has caught up.
func (w *Workflow) Handle(e clock.Event) {
	vm := w.g.Find(grid.Ref(e.Key))
	if vm == nil {
		return
	}
	if e.Kind() == piecesEnd {
		w.endPieces(vm)
	} else if left, lags := w.lag(vm); lags && left == 0 {
		a, p := w.gangOf(vm)
		w.setLagging(a, p, false)
	} else {
		w.Changed(vm)
	}
}

// Restarting yields the VMs that must begin again if this one does: itself, and the rest of its gang. None of
// them has anything to regain afterwards.
func (w *Workflow) Restarting(vm *grid.VM) func(func(*grid.VM) bool) {
	return func(yield func(*grid.VM) bool) {
		if !w.Coupled(vm) {
			yield(vm)
			return
		}
		for peer := range w.Parts(w.Whole(vm)) {
			_, p := w.partOf(peer)
			p.reached = 0
			if !yield(peer) {
				return
			}
		}
	}
}
