package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// Span selects the jobs of one episode: those that arrive in [From, To) or, if ByRows, a number of rows.
type Span struct {
	From, To time.Duration // To may be workload.Forever

	ByRows   bool
	FirstJob int
	Jobs     int // 0 is all the rest
}

// Span returns the jobs that the scenario runs unless it is told otherwise.
func (s *Scenario) Span() Span {
	w := &s.File.Workload
	if w.byRows() {
		return Span{ByRows: true, FirstJob: *cmp.Or(w.FirstJob, new(0)), Jobs: *cmp.Or(w.Jobs, new(0))}
	}
	return Span{From: time.Duration(w.From), To: time.Duration(*cmp.Or(w.To, new(units.Duration(workload.Forever))))}
}

// rows returns where a span's jobs begin and end among all.
func (p Span) rows(jobs []workload.Job) (first, end int, err error) {
	if !p.ByRows {
		return workload.ArrivedBefore(jobs, p.From), workload.ArrivedBefore(jobs, p.To), nil
	}
	end = p.FirstJob + cmp.Or(p.Jobs, len(jobs)-p.FirstJob)
	if p.FirstJob >= len(jobs) || end > len(jobs) {
		return 0, 0, fmt.Errorf("rows %d to %d are past the workload's %d jobs", p.FirstJob, max(end-1, p.FirstJob), len(jobs))
	}
	return p.FirstJob, end, nil
}

// Episode returns the episode of a seed over a span.
func (s *Scenario) Episode(seed int64, span Span) (env.Episode, error) {
	w, until := &s.File.Workload, span.To
	if s.IsFill() && span != s.Span() {
		return env.Episode{}, errWholeFill
	} else if s.Trace == nil && span.ByRows {
		until = time.Duration(*w.To)
	}
	all, err := s.Jobs(seed, until)
	if err != nil {
		return env.Episode{}, err
	}
	first, end, err := span.rows(all.Jobs)
	if err != nil {
		return env.Episode{}, s.Errorf("workload", "%w", err)
	}
	part := *all
	part.Jobs = all.Jobs[first:end]
	if s.Trace != nil && all.Mix != nil && end < len(all.Jobs) {
		part.Mix = s.mixBefore(end)
	}
	e := env.Episode{Seed: seed, Workload: &part, From: span.From, To: span.To, UntilPlaced: w.Until == "placed"}
	if s.ownMachine {
		e.Sites = s.config.Grid.Sites
	} else if s.IsFill() && w.Fill.Shuffle {
		e.Sites = s.shuffledSite(seed)
	}
	if span.ByRows {
		e.From = part.Jobs[0].Arrival
	} else if span.From > 0 {
		e.History = s.history(all, seed)
	}
	if s.runsOn(span) {
		e.To = workload.Forever
	}
	if e.To == workload.Forever && !e.UntilPlaced && all.End > e.From {
		e.To = all.End // the trace says nothing of its VMs beyond this
	}
	return e, nil
}

// mixBefore returns the mix of the trace's jobs before a row. An episode shows the mix up to its own end, so that
// training and validation learn nothing of the jobs that come later.
func (s *Scenario) mixBefore(row int) workload.Mix {
	mix, _ := s.mixes.LoadOrStore(row, sync.OnceValue(func() workload.Mix { return workload.MixOf(s.jobs.Jobs[:row]) }))
	return mix.(func() workload.Mix)()
}

// history returns what warm episodes of a workload start from, or nil if they start empty.
func (s *Scenario) history(all *workload.Workload, seed int64) *env.History {
	switch {
	case !s.File.Workload.WarmStart:
		return nil
	case s.Random(env.Needs{}):
		return env.NewHistory(all, seed)
	}
	return s.sharedHistory
}

// CheckWarmup refuses a run of this length if the warm-up leaves nothing of it to measure.
func (s *Scenario) CheckWarmup(run time.Duration) error {
	if warmup := s.File.Measure.Warmup; warmup > 0 && run <= time.Duration(warmup) {
		return s.Errorf("measure.warmup", "%v leaves nothing to measure of a run of %v: shorten it, as with --set measure.warmup=0",
			warmup, units.Duration(run))
	}
	return nil
}

// checkLength applies CheckWarmup before any run, where the span says when runs end.
func (s *Scenario) checkLength() error {
	if span := s.Span(); !s.runsOn(span) && span.To != workload.Forever {
		return s.CheckWarmup(span.To - span.From)
	}
	return nil
}

// runsOn reports whether an episode goes on after its span, until its jobs are done or placed.
func (s *Scenario) runsOn(span Span) bool {
	until := s.File.Workload.Until
	return span.ByRows || until == "done" || until == "placed" || until == "" && span.To == workload.Forever
}

// ErrTooManyWindows is the error for a span with fewer rows or instants than windows.
var ErrTooManyWindows = errors.New("the span cannot be cut")

// Windows cuts a span into n that do not overlap, of equal time or of equal rows.
func (s *Scenario) Windows(whole Span, n int) ([]Span, error) {
	if s.IsFill() {
		return nil, errWholeFill
	}
	length := int64(whole.To - whole.From)
	if whole.ByRows && (s.Trace != nil || whole.Jobs > 0) {
		length = int64(cmp.Or(whole.Jobs, len(s.TraceJobs())-whole.FirstJob))
	} else if jobs := s.TraceJobs(); whole.To == workload.Forever {
		length = int64(max(jobs[len(jobs)-1].Arrival+time.Second, s.jobs.End) - whole.From)
	}
	if n < 1 || int64(n) > length {
		return nil, fmt.Errorf("%w into %d windows", ErrTooManyWindows, n)
	}
	cut := func(i int) int64 { return length/int64(n)*int64(i) + length%int64(n)*int64(i)/int64(n) }
	spans := make([]Span, n)
	for i := range spans {
		if whole.ByRows {
			spans[i] = Span{ByRows: true, FirstJob: whole.FirstJob + int(cut(i)), Jobs: int(cut(i+1) - cut(i))}
		} else {
			spans[i] = Span{From: whole.From + time.Duration(cut(i)), To: whole.From + time.Duration(cut(i+1))}
		}
	}
	return spans, nil
}

// TraceJobs returns the jobs whose rows spans and stretches count, or nil if the workload is generated. They are
// those of the trace, but for any of a batch log that are too wide.
func (s *Scenario) TraceJobs() []workload.Job {
	if s.jobs == nil {
		return nil
	}
	return s.jobs.Jobs
}
