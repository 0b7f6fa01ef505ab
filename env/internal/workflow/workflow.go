// Package workflow runs jobs of several VMs: an application's components, the pieces of a wide batch job,
// and the shares of a divisible one. A job whose parts must run at the same time is called a gang.
package workflow

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/network"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
)

const none = -1

// Workflow is the jobs of a grid that have parts.
type Workflow struct {
	g        *grid.Grid
	network  *network.Network
	apps     index.Table[*app]  // by the VM of the whole job
	ranks    index.Table[int32] // by VM
	launched uint64
	spare    []*app // that have ended, and whose memory can be used again
	scratch  bundle

	// blankJobs are for the pieces of wide jobs. Copies of the grid share a job, so none is used twice.
	blankJobs []workload.Job
}

// app is a job that runs as several VMs.
type app struct {
	spec   *workload.App    // never changed
	jobs   []workload.Job   // one for each part, or for each size of piece; never changed
	shares []workload.Share // of a divisible job, whose parts are independent
	order  uint64           // of its launch

	children [][]int // of each part, if some wait for others to end; never changed

	parts   []part
	left    int  // parts not yet done
	held    int  // parts that wait for the others to be ready
	lagging int  // parts that the others wait for
	trusted bool // BreakDeadlock counts on its ending
}

type part struct {
	vm             grid.VMID // none before it is launched and after it is done
	site           int       // where it is to run, or last ran
	communicate    time.Duration
	sent, received float64 // bytes, over its whole run

	unfinishedParents int32

	ready   bool
	lagging bool    // it is off its host, or is redoing work
	reached float64 // the share of its work that it must regain
	stalled bool    // paused for one that lags
}

// together reports whether the parts must run at the same time.
func (a *app) together() bool { return a.shares == nil && !a.spec.Class.Staged() }

// New returns the workflows of a new grid.
func New(g *grid.Grid, n *network.Network) Workflow {
	return Workflow{g: g, network: n}
}

// CopyFrom makes w a copy of another grid's workflows, for a copy of that grid and its network.
func (w *Workflow) CopyFrom(from *Workflow, g *grid.Grid, n *network.Network) {
	*w = Workflow{g: g, network: n, ranks: append(w.ranks[:0], from.ranks...), launched: from.launched}
	for id, a := range from.eachApp {
		c := *a
		c.parts = slices.Clone(a.parts)
		*w.apps.At(int(id)) = &c
	}
}

// eachApp yields the jobs that have parts.
func (w *Workflow) eachApp(yield func(grid.VMID, *app) bool) {
	for id, a := range w.apps {
		if a != nil && !yield(grid.VMID(id), a) {
			return
		}
	}
}

// Imagine follows grid.Grid.Imagine: the parts that are yet to be launched take as long as their job is said to.
func (w *Workflow) Imagine() {
	for id, a := range w.eachApp {
		whole, _ := w.g.Job(w.g.VM(id))
		a.jobs = slices.Clone(a.jobs)
		for i := range a.jobs {
			a.jobs[i].Duration = whole.Duration
		}
		for i := range a.parts {
			if a.jobs[min(i, len(a.jobs)-1)].Details().Work == 0 {
				a.parts[i].reached = 0 // it is a share of the real duration
			}
		}
	}
}

// Audit checks that each job lists exactly the VMs that are its parts.
func (w *Workflow) Audit() error {
	parts := 0
	for id := range w.eachApp {
		for range w.Parts(w.g.VM(id)) {
			parts++
		}
	}
	for vm := range w.g.VMs() {
		if a, p := w.partOf(vm); a != nil && p.vm == vm.ID() {
			parts--
		} else if _, isPart := vm.Parent(); isPart {
			return fmt.Errorf("job %d has a part that it does not know", vm.JobID())
		}
	}
	if parts != 0 {
		return fmt.Errorf("jobs list %d parts that have gone", parts)
	}
	return nil
}

// partOf returns the job that a VM is a part of and its entry there, or nil.
func (w *Workflow) partOf(vm *grid.VM) (*app, *part) {
	if id, isPart := vm.Parent(); isPart && w.apps.Get(int(id)) != nil {
		a := w.apps[id]
		return a, &a.parts[w.Rank(vm)]
	}
	return nil, nil
}

// gangOf is partOf for the parts of gangs alone.
func (w *Workflow) gangOf(vm *grid.VM) (*app, *part) {
	if a, p := w.partOf(vm); a != nil && a.together() {
		return a, p
	}
	return nil, nil
}

// Rank returns a part's number within its job, or 0.
func (w *Workflow) Rank(vm *grid.VM) int {
	if _, isPart := vm.Parent(); !isPart {
		return 0
	}
	return int(w.ranks[vm.ID()])
}

// Parts yields the VMs of a job that are waiting or running, by rank.
func (w *Workflow) Parts(whole *grid.VM) iter.Seq[*grid.VM] {
	return func(yield func(*grid.VM) bool) {
		if a := w.apps.Get(int(whole.ID())); a != nil {
			for i := range a.parts {
				if id := a.parts[i].vm; id != none && !yield(w.g.VM(id)) {
					return
				}
			}
		}
	}
}

// PartsLeft returns how many parts of a job that has been launched are not yet done.
func (w *Workflow) PartsLeft(whole *grid.VM) int { return w.apps[whole.ID()].left }

// Whole returns the job that a VM is a part of, or else the VM itself.
func (w *Workflow) Whole(vm *grid.VM) *grid.VM {
	if id, isPart := vm.Parent(); isPart {
		return w.g.VM(id)
	}
	return vm
}

// Coupled reports whether a VM is a part of a gang.
func (w *Workflow) Coupled(vm *grid.VM) bool {
	a, _ := w.gangOf(vm)
	return a != nil
}

// Ready starts a part that could run, or holds it until the rest of its gang could too.
func (w *Workflow) Ready(vm *grid.VM) {
	a, p := w.partOf(vm)
	whole := w.Whole(vm)
	if p.site != vm.Site() {
		w.followToSite(a, p, vm)
	}
	switch {
	case whole.State() == workload.Busy:
		w.start(vm)
	case !a.together():
		w.g.Start(whole)
		w.start(vm)
	default:
		p.ready = true
		a.held++
		if a.held == len(a.parts) {
			w.g.Start(whole)
			for peer := range w.Parts(whole) {
				w.start(peer)
			}
		}
	}
}

func (w *Workflow) start(vm *grid.VM) {
	w.g.Use(vm, w.meanUse(vm))
	w.g.Start(vm)
}

// Changed follows a change to a part: see grid.Hooks.
func (w *Workflow) Changed(vm *grid.VM) {
	a, p := w.gangOf(vm)
	if a == nil {
		return
	}
	switch vm.State() {
	case workload.Queued:
		if p.ready {
			p.ready = false
			a.held--
		}
		w.recheck(a, vm)
	case workload.Crashed:
		w.recheck(a, vm)
		p.reached = max(p.reached, w.g.Progress(vm))
		w.setLagging(a, p, true)
	case workload.Busy:
		if left, lags := w.lag(vm); lags {
			w.g.Clock.Schedule(w.g.Clock.Now+left, catchesUp, int64(vm.Ref()))
		}
	}
}

const catchesUp = clock.Workflow + clock.Timers

// Complete finishes a VM whose output has been delivered, and its job if it was the last part.
func (w *Workflow) Complete(vm *grid.VM) {
	w.g.Finish(vm, ledger.JobsCompleted)
	a, p := w.partOf(vm)
	if a == nil {
		return
	}
	whole := w.Whole(vm)
	p.vm = none
	w.setLagging(a, p, false)
	a.left--
	if a.left == 0 {
		w.apps.Clear(int(whole.ID()))
		w.g.Finish(whole, ledger.JobsCompleted)
	} else if a.children != nil {
		for _, child := range a.children[w.Rank(vm)] {
			a.parts[child].unfinishedParents--
			w.launchIfFree(whole, a, child)
		}
	}
}

// Reject turns away a job, with all its parts.
func (w *Workflow) Reject(whole *grid.VM, reason ledger.Count) {
	for vm := range w.Parts(whole) {
		w.g.Finish(vm, reason)
	}
	w.apps.Clear(int(whole.ID()))
	w.g.Finish(whole, reason)
}

// Overtakes reports whether the VM at a place in a queue is a part, behind a part of another job. It must not
// start, or each job could hold the room that the other waits for.
func (w *Workflow) Overtakes(p *grid.Pool, place int) bool {
	own, isPart := p.Queued(place).Parent()
	for i := 0; isPart && i < place; i++ {
		if other, isPart := p.Queued(i).Parent(); isPart && other != own {
			return true
		}
	}
	return false
}
