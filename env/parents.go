package env

import (
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/precedence"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// This file is the jobs that depend on other jobs. Such a job arrives when its last parent completes, and until
// then neither the grid nor any policy knows of it.

// submit lets a job of the workload arrive, unless it must wait for its parents.
func (e *Env) submit(job *workload.Job) {
	if job.Stage() != nil {
		e.grid.Heard |= grid.Events(grid.Completed)
		if e.precedence.Submit(job) {
			return
		}
	}
	e.arrive(job)
}

// release lets the jobs arrive whose parents have completed, and rejects those with a parent that was rejected.
func (e *Env) release() {
	for _, r := range e.precedence.Release(&e.grid.Clock, false) {
		if r.Parents.Completed() {
			e.arrive(r.Job)
		} else {
			e.rejectChild(r)
		}
	}
}

// rejectChild books a job as rejected for the same reason as its parent.
func (e *Env) rejectChild(r precedence.Released) {
	e.unheard(func() { e.rejectAfter(e.enter(r.Job), r.Parents.Rejected, r.Parents) })
}

// unheard makes a change of which no policy or agent is told.
func (e *Env) unheard(change func()) {
	heard := e.grid.Heard
	e.grid.Heard = 0
	change()
	e.grid.Heard = heard
}

// leaveUnfinished charges each job that is unfinished when the episode ends, parents first. Those that were held
// back arrive now, so that they count as waiting.
func (e *Env) leaveUnfinished(charge func(vm *VM, parents precedence.Fate) precedence.Fate) {
	leave := func(vm *VM, parents precedence.Fate) {
		fate := charge(vm, parents)
		fate.Unfinished = true
		e.handOn(vm, fate)
	}
	for vm := range e.jobs {
		leave(vm, precedence.Fate{})
	}
	e.precedence.EndDelays()
	for e.precedence.Due() {
		for _, r := range e.precedence.Release(&e.grid.Clock, true) {
			if r.Parents.Rejected != 0 {
				e.rejectChild(r)
			} else {
				e.unheard(func() { leave(e.enter(r.Job), r.Parents) })
			}
		}
	}
}

// handOn tells a job's children how it has ended, and records its workflow if it was the last.
func (e *Env) handOn(vm *VM, fate precedence.Fate) {
	job, _ := e.grid.Job(vm)
	if _, isPart := vm.Parent(); isPart || job.Stage() == nil {
		return
	}
	length := job.Length(e.grid.Fastest, e.grid.InMIPS)
	fate.Hopeless = fate.Hopeless || length == workload.Forever
	fate.IdealEnd = min(e.precedence.IdealStart(job)+min(length, units.MaxTime), units.MaxTime)
	if w, wasLast := e.precedence.Leave(job, fate); wasLast {
		e.closeWorkflow(w)
	}
}

// makespans sums up completed workflows.
type makespans struct {
	count   int64
	seconds float64
}

// closeWorkflow records a workflow that was submitted in the span.
func (e *Env) closeWorkflow(w precedence.Progress) {
	if w.Submitted < e.grid.Ledger.Since || e.replaying {
		return
	}
	row := record.Workflow{Workflow: w.Name, FirstJobID: w.FirstJob, Jobs: int64(w.Jobs), JobsCompleted: int64(w.Completed), SubmitS: power.Seconds(w.Submitted)}
	switch j := &e.journal; {
	case w.Completed == w.Jobs:
		row.Status, row.EndS, row.MakespanS = "completed", record.Some(power.Seconds(w.Fate.End)), record.Some(power.Seconds(w.Fate.End-w.Submitted))
		m := j.makespans.At(e.windowAt(w.Submitted))
		m.count, m.seconds = m.count+1, m.seconds+row.MakespanS.Value
	case w.Fate.Rejected != 0:
		row.Status = "rejected"
	case w.Fate.Unfinished:
		row.Status = "unfinished"
	default:
		row.Status = "partial"
	}
	if e.journal.log != nil {
		e.journal.log.Workflow(row)
	}
}

// addMakespans gives a summary the figures of the workflows of some windows.
func addMakespans(s *record.Summary, windows ...makespans) {
	seconds := 0.0
	for _, m := range windows {
		s.WorkflowsCompleted, seconds = s.WorkflowsCompleted+m.count, seconds+m.seconds
	}
	s.MakespanMeanS = ratio(seconds, float64(s.WorkflowsCompleted))
}
