package precedence

import (
	"maps"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// Progress is how far a workflow has come.
type Progress struct {
	*workload.Workflow
	FirstJob  int64
	Submitted time.Duration // its first job
	Completed int           // jobs
	Fate      Fate          // of the jobs that have left

	left   int
	number int // in order of submission
}

func (p *Precedence) join(job *workload.Job) {
	w := job.Stage().Workflow
	if _, known := p.workflows[w]; !known {
		p.begun++
		p.workflows[w] = Progress{Workflow: w, FirstJob: job.ID, Submitted: job.Arrival, number: p.begun}
	}
}

func (p *Precedence) leave(job *workload.Job, fate Fate) (ended Progress, wasLast bool) {
	w, known := p.workflows[job.Stage().Workflow]
	if !known { // a blend of windows for training may have a job twice
		return w, false
	}
	w.left, w.Fate = w.left+1, w.Fate.and(fate)
	if fate.Completed() {
		w.Completed++
	}
	if w.left < w.Jobs {
		p.workflows[w.Workflow] = w
		return w, false
	}
	delete(p.workflows, w.Workflow)
	return w, true
}

// Open returns the workflows that have jobs which have not left, or were never submitted, in order of submission.
func (p *Precedence) Open() []Progress {
	return slices.SortedFunc(maps.Values(p.workflows), func(a, b Progress) int { return a.number - b.number })
}
