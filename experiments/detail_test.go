package experiments

import (
	"slices"
	"testing"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

func TestLargeLogsKeepToTheFirstSeedsUnlessAskedFor(t *testing.T) {
	// The scenario has about 2,400 jobs a run, so two million are two seeds of 350 policies.
	for name, c := range map[string]struct {
		policies  int
		flag, key string
		seeds     int
	}{
		"few":             {policies: 5, seeds: 10},
		"many":            {policies: 350, seeds: 2},
		"too many":        {policies: 5000, seeds: 1},
		"asked by a flag": {policies: 350, flag: "all", seeds: 10},
		"asked by a key":  {policies: 350, key: "measure.log=all", seeds: 10},
	} {
		s, err := scenario.Load("cloud", scenario.Options{Set: slices.DeleteFunc([]string{c.key}, func(key string) bool { return key == "" })})
		if err != nil {
			t.Fatal(err)
		}
		cell := &Cell{Windows: Windows{Spans: []scenario.Span{s.Span()}}}
		plan, output := NewPlan(slices.Repeat([]*Cell{cell}, c.policies), 1, 10), &Output{Detail: results.All}
		notes, err := (&Runner{Log: c.flag}).limitDetail(s, plan, output)
		logged := slices.DeleteFunc(slices.Clone(plan.Seeds), func(seed int64) bool { return output.detail(seed) != results.All })
		if err != nil || len(logged) != c.seeds || (len(notes) == 0) != (c.seeds == 10) {
			t.Errorf("%s: the seeds %v are logged in full, with the notes %q and the error %v; want %d", name, logged, notes, err, c.seeds)
		}
	}
}
