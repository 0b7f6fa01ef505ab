package experiments

import (
	"fmt"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

// Selection says which of a scenario's jobs a comparison or sweep runs, and how they are divided into rows.
// The zero value is the scenario's own span, in one row.
type Selection struct {
	Split    string          // train, validation or test
	Windows  int             // cuts the span, or the split, into so many
	Episodes []scenario.Span // in place of both
}

// Windows are the spans for which a policy and a seed each give a row of results.
type Windows struct {
	Spans []scenario.Span
	Whole *scenario.Span // if set, the one run whose measurement the spans cut; else each is a run of its own
	// Vary, if set, changes the grid and the jobs of each window's run.
	Vary func(window int, c *env.Config, e *env.Episode)
}

// Apply settles what every policy runs on. If a learner needs some of the scenario's own jobs to train on,
// that is the rest of them, and a note says so.
func (c Selection) Apply(s *scenario.Scenario, learns bool) (w Windows, notes []string, err error) {
	span := s.Span()
	switch {
	case c.Split != "":
		span, err = s.Part(c.Split)
	case learns && s.Trace != nil:
		span, err = s.Part("test")
		if span != s.Span() && c.Episodes == nil {
			notes = []string{fmt.Sprintf("every policy ran only on the jobs that training left unseen (%s)", flagsFor(span))}
		}
	}
	switch {
	case err != nil:
		return w, nil, err
	case c.Episodes != nil:
		w.Spans = c.Episodes
	case c.Windows <= 1:
		w.Spans = []scenario.Span{span}
	default:
		w.Spans, err = s.Windows(span, c.Windows)
		if !span.ByRows {
			w.Whole = &span
		}
	}
	return w, notes, err
}

// flagsFor returns the flags that make a scenario start where a span does.
func flagsFor(span scenario.Span) string {
	if span.ByRows {
		return fmt.Sprintf("--set workload.first_job=%d --set workload.jobs=%d", span.FirstJob, span.Jobs)
	}
	return fmt.Sprintf("--set workload.from=%v", units.Duration(span.From))
}

// ReadEpisodes reads a table with the columns first_job and jobs, an episode a row, and checks each
// against the scenario's trace.
func ReadEpisodes(path string, s *scenario.Scenario) ([]scenario.Span, error) {
	t, err := table.Open(path, func(n table.Name) bool { return n.Key == "firstjob" || n.Key == "jobs" })
	if err != nil {
		return nil, err
	}
	defer t.Close()
	first, jobs := t.Column("firstjob"), t.Column("jobs")
	if first < 0 || jobs < 0 {
		return nil, fmt.Errorf("%s:1: the header must name the columns first_job and jobs", path)
	}
	count := func(column int, least float64) int {
		v := t.Number(column)
		if v < least || v > math.MaxInt32 || v != math.Trunc(v) {
			t.Refuse(column, "is not a whole number from %g to %d", least, math.MaxInt32)
		}
		return int(v)
	}
	var spans []scenario.Span
	for t.Next() {
		span := scenario.Span{ByRows: true, FirstJob: count(first, 0), Jobs: count(jobs, 1)}
		if s.Trace != nil && span.FirstJob+span.Jobs > len(s.TraceJobs()) {
			t.Fail("the episode ends at job %d, and the trace has %d", span.FirstJob+span.Jobs, len(s.TraceJobs()))
		}
		if spans = append(spans, span); len(spans) > MaxRuns {
			t.Fail("that is past the limit of %d runs", MaxRuns)
		}
	}
	if len(spans) == 0 {
		t.FailAt(0, "it lists no episode")
	}
	return spans, t.Err()
}
