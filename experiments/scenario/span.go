package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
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

// madeFor lists the trace formats that a built-in scenario's span and training splits were chosen for.
var madeFor = map[string][]string{"huawei": {"huawei", "huawei-events"}, "huawei-numa": {"huawei", "huawei-events"}}

// chooseSpan settles which of the keys that select jobs hold, and refuses a span that has no job.
func (s *Scenario) chooseSpan() error {
	w := &s.File.Workload
	overridden := s.given(true, "from", "to", "first_job", "jobs")
	if overridden {
		forget(s, "workload.first_job", &w.FirstJob)
		forget(s, "workload.jobs", &w.Jobs)
	}
	if formats := madeFor[s.Name]; formats != nil && s.Trace != nil && s.isBuiltin() && !slices.Contains(formats, s.Trace.Report.Format) {
		s.forgetSelection()
	}
	switch {
	case w.byRows() && s.Trace != nil && (s.given(true, "from", "to") || s.given(false, "from", "to") && !s.given(true, "first_job", "jobs")):
		return s.Errorf("workload", "give from and to, or first_job and jobs, but not both")
	case w.To != nil && *w.To <= w.From && !w.byRows():
		return s.Errorf("workload.to", "%v is not after workload.from, %v", *w.To, w.From)
	case s.Trace == nil:
		return nil
	}
	jobs := s.jobs.Jobs
	first, end, err := s.Span().rows(jobs)
	switch {
	case first < end:
		return nil
	case s.options.Trace != "" && !overridden:
		s.forgetSelection()
		s.Notes = append(s.Notes, "the trace lacks the jobs that the scenario's workload selects, so all of it is run")
		return nil
	case err != nil:
		return s.Errorf("workload", "%w", err)
	}
	return s.Errorf("workload.from", "no job of %s arrives in the scenario's span: its jobs arrive from %.0fs to %.0fs, so set "+
		"workload.from and workload.to, as in --set workload.from=0 --set workload.to=%v", s.Trace.Report.Path,
		jobs[0].Arrival.Seconds(), jobs[len(jobs)-1].Arrival.Seconds(), units.Duration((jobs[len(jobs)-1].Arrival + units.Day).Truncate(units.Day)))
}

// forgetSelection drops all that the scenario's file says of which jobs to run and to train on, since it
// was meant for another trace. What an override says is kept.
func (s *Scenario) forgetSelection() {
	w, t := &s.File.Workload, &s.File.Training
	forget(s, "workload.from", &w.From)
	forget(s, "workload.to", &w.To)
	forget(s, "workload.first_job", &w.FirstJob)
	forget(s, "workload.jobs", &w.Jobs)
	forget(s, "training.episode.complete", &t.Episode.Complete)
	if !s.overrides("training.train") && !s.overrides("training.validation") {
		t.Train, t.Validation = nil, nil
	}
}

// forget clears the field of a key, unless an override has set it.
func forget[T any](s *Scenario, key string, field *T) {
	if !s.overrides(key) {
		*field = *new(T)
	}
}

// overrides reports whether a key, or one directly below it, was set from outside the scenario's file.
func (s *Scenario) overrides(key string) bool {
	outside := func(v *yamlfile.Value) bool { return !v.SameSource(s.source) }
	return s.source.Has(key) && (outside(s.source.At(key)) || slices.ContainsFunc(s.source.At(key).Items(), outside))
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
