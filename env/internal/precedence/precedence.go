// Package precedence holds back the jobs that depend on other jobs. Each stage counts its unfinished parents, and
// its jobs are released when none is left. A parent that the episode does not have counts as done long ago.
//
// It knows only the stages that have been submitted, and forgets each once its children have looked at it. So a
// reset costs nothing, and a copy costs no more than the workflows that are under way.
package precedence

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// Fate is how some jobs ended, which decides what becomes of their children.
type Fate struct {
	Rejected   ledger.Count  // the reason for which any was rejected, or 0
	Unfinished bool          // the episode ended first
	Hopeless   bool          // no policy could have completed them all
	End        time.Duration // when the last ended, or would have if it had been served
	IdealEnd   time.Duration // when the last would have ended if no job had ever waited
}

// Completed reports whether all the jobs did.
func (f Fate) Completed() bool { return f.Rejected == 0 && !f.Unfinished }

func (f Fate) and(o Fate) Fate {
	return Fate{cmp.Or(f.Rejected, o.Rejected), f.Unfinished || o.Unfinished, f.Hopeless || o.Hopeless, max(f.End, o.End), max(f.IdealEnd, o.IdealEnd)}
}

// longAgo is the fate of no jobs at all.
var longAgo = Fate{End: -units.MaxTime, IdealEnd: -units.MaxTime}

// Precedence is the stages and workflows that are under way. Its zero value has none.
type Precedence struct {
	stages    map[*workload.Stage]*stage
	workflows map[*workload.Workflow]Progress
	held      int // jobs

	submitted []*workload.Stage         // in this instant; they have yet to look at their parents
	ready     []*workload.Stage         // with no unfinished parent
	delayed   map[int64]*workload.Stage // by the key of their timers
	timers    int64
	begun     int // workflows
}

// stage is the state of a workload.Stage. Its slices only grow or are dropped, so copies can share them.
type stage struct {
	held    []*workload.Job
	waiting []*workload.Stage // the children that count it as unfinished

	unfinishedParents, unfinishedJobs int32
	childrenSeen                      int32
	idealStart                        time.Duration
	fate                              Fate // of its parents, and then of its own jobs too
}

// CopyFrom makes p an independent copy of another.
func (p *Precedence) CopyFrom(from *Precedence) {
	*p = *from
	if !from.Used() {
		return
	}
	p.workflows, p.delayed = maps.Clone(from.workflows), maps.Clone(from.delayed)
	p.submitted, p.ready = slices.Clone(from.submitted), slices.Clone(from.ready)
	p.stages = make(map[*workload.Stage]*stage, len(from.stages))
	copies := make([]stage, 0, len(from.stages))
	for key, s := range from.stages {
		copies = append(copies, *s)
		c := &copies[len(copies)-1]
		c.held, c.waiting = slices.Clip(c.held), slices.Clip(c.waiting)
		p.stages[key] = c
	}
}

// Used reports whether any job of a workflow has been submitted.
func (p *Precedence) Used() bool { return p.stages != nil }

// Held returns how many jobs wait for their parents.
func (p *Precedence) Held() int { return p.held }

// Submit takes note of a job that has a stage, and reports whether it is held back. If so, Release returns it later.
func (p *Precedence) Submit(job *workload.Job) (held bool) {
	if !p.Used() {
		p.stages, p.workflows, p.delayed = map[*workload.Stage]*stage{}, map[*workload.Workflow]Progress{}, map[int64]*workload.Stage{}
	}
	p.join(job)
	key := job.Stage()
	s := p.stages[key]
	if s == nil {
		s = &stage{fate: longAgo}
		p.stages[key] = s
	}
	s.idealStart = job.Arrival
	s.unfinishedJobs++
	if len(key.Parents) == 0 {
		return false
	}
	if len(s.held) == 0 {
		p.submitted = append(p.submitted, key)
	}
	s.held = append(s.held, job)
	p.held++
	return true
}

// CountParents has the stages that were submitted look at their parents, and reports whether there were any. Call
// it when all jobs of the instant have been submitted, since a parent may come later in it than its child.
func (p *Precedence) CountParents() bool {
	if len(p.submitted) == 0 {
		return false
	}
	for i := 0; i < len(p.submitted); i++ { // the list may grow
		key := p.submitted[i]
		s := p.stages[key]
		for _, parent := range key.Parents {
			p.lookAt(parent, key, s)
		}
		if s.unfinishedParents == 0 {
			p.ready = append(p.ready, key)
		}
	}
	p.submitted = p.submitted[:0]
	return true
}

func (p *Precedence) lookAt(parentKey, childKey *workload.Stage, child *stage) {
	parent := p.stages[parentKey]
	if parent == nil && parentKey.Jobs > 0 {
		return
	}
	if parent == nil { // A stage without jobs is submitted with its first child, and ends as it is released.
		parent = &stage{fate: longAgo, idealStart: longAgo.End, unfinishedJobs: 1}
		p.stages[parentKey], p.submitted = parent, append(p.submitted, parentKey)
	}
	parent.childrenSeen++
	if parent.unfinishedJobs > 0 {
		parent.waiting = append(parent.waiting, childKey)
		child.unfinishedParents++
		return
	}
	child.fate = child.fate.and(parent.fate)
	p.forgetIfSeen(parentKey, parent)
}

func (p *Precedence) forgetIfSeen(key *workload.Stage, s *stage) {
	if s.childrenSeen >= key.Children {
		delete(p.stages, key)
	}
}

// Leave takes note of how a job of a stage has ended. If that was the last of its workflow, it returns the workflow's progress.
func (p *Precedence) Leave(job *workload.Job, fate Fate) (ended Progress, wasLast bool) {
	s := p.stages[job.Stage()]
	if s == nil || s.unfinishedJobs == 0 { // this is an imagined future, and the job is from before it
		return ended, false
	}
	s.fate = s.fate.and(fate)
	p.finishJob(job.Stage(), s)
	return p.leave(job, fate)
}

func (p *Precedence) finishJob(key *workload.Stage, s *stage) {
	s.unfinishedJobs--
	if s.unfinishedJobs > 0 {
		return
	}
	for _, childKey := range s.waiting {
		child := p.stages[childKey]
		child.fate = child.fate.and(s.fate)
		child.unfinishedParents--
		if child.unfinishedParents == 0 {
			p.ready = append(p.ready, childKey)
		}
	}
	s.waiting = nil
	p.forgetIfSeen(key, s)
}

// IdealStart returns when a job that has not left would have started, if no job of the episode had ever waited.
func (p *Precedence) IdealStart(job *workload.Job) time.Duration {
	if s := p.stages[job.Stage()]; s != nil {
		return s.idealStart
	}
	return job.Arrival
}

// Released is a job that no longer waits for its parents.
type Released struct {
	Job     *workload.Job
	Parents Fate // it can run only if they completed
}

// Due reports whether Release has anything to do.
func (p *Precedence) Due() bool { return len(p.ready) > 0 }

// No policy knows of a job that is held back.
const delayEnds = clock.Precedence + clock.Timers + clock.Secret

// Release returns the jobs whose parents have all left, in order of submission. Each is a copy that arrives now. If
// the episode is over, it does not wait for a stage's delay.
func (p *Precedence) Release(c *clock.Clock, over bool) (released []Released) {
	for i := 0; i < len(p.ready); i++ { // the list may grow
		key := p.ready[i]
		s := p.stages[key]
		parents := s.fate
		parents.End = min(parents.End+key.Delay, units.MaxTime)
		if parents.End > c.Now && parents.Completed() && !over {
			p.timers++
			p.delayed[p.timers] = key
			c.Schedule(parents.End, delayEnds, p.timers)
			continue
		}
		s.idealStart = max(s.idealStart, min(parents.IdealEnd+key.Delay, units.MaxTime))
		for _, job := range s.held {
			released = append(released, Released{job, parents})
		}
		p.held, s.held = p.held-len(s.held), nil
		if key.Jobs == 0 {
			p.finishJob(key, s)
		}
	}
	p.ready = p.ready[:0]
	slices.SortStableFunc(released, func(a, b Released) int {
		return cmp.Or(cmp.Compare(a.Job.Arrival, b.Job.Arrival), cmp.Compare(a.Job.ID, b.Job.ID))
	})
	for i := range released {
		job := *released[i].Job
		job.PutOff(c.Now)
		released[i].Job = &job
	}
	return released
}

// Handle ends a stage's delay.
func (p *Precedence) Handle(e clock.Event) {
	p.ready = append(p.ready, p.delayed[e.Key])
	delete(p.delayed, e.Key)
}

// EndDelays makes the stages due that wait only for their delay, since the episode is over.
func (p *Precedence) EndDelays() {
	for _, key := range slices.Sorted(maps.Keys(p.delayed)) {
		p.Handle(clock.Event{Key: key})
	}
}
