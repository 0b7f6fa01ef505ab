package experiments

import (
	"fmt"
	"math"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/table"
)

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
		if s.Trace != nil && span.FirstJob+span.Jobs > len(s.Trace.Jobs) {
			t.Fail("the episode ends at job %d, and the trace has %d", span.FirstJob+span.Jobs, len(s.Trace.Jobs))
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
