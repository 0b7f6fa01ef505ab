package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/results"
)

// DefaultSeeds is how many seeds a comparison makes where anything is random.
const DefaultSeeds = 10

// MaxRuns is the limit on the runs of one comparison or sweep.
const MaxRuns = 1_000_000

// Comparison is several policies that all meet the same episodes. A single run is one of one.
type Comparison struct {
	Scenario  *scenario.Scenario
	Policies  []string // as users type them; empty means the scenario's own list
	FirstSeed int64
	Seeds     int             // 0 means DefaultSeeds where anything is random, else 1
	Spans     []scenario.Span // empty means the scenario's own
	Baseline  string          // empty means the first policy
}

// Outcome is what an experiment leaves in its results folder.
type Outcome struct {
	Runs     []results.Run
	Manifest results.Manifest
}

// Compare makes a comparison's runs, and writes them to the lab's results folder.
func (l *Lab) Compare(ctx context.Context, c Comparison) (*Outcome, error) {
	started := time.Now()
	contenders, err := c.contenders()
	if err != nil {
		return nil, err
	}
	out := &Outcome{}
	if out.Manifest, err = l.Manifest(c.Scenario, started); err != nil {
		return nil, err
	}
	m := &out.Manifest
	m.Seeds, m.Baseline = c.seeds(contenders), c.Baseline
	if len(c.Spans) == 0 {
		c.Spans = []scenario.Span{c.Scenario.Span()}
	}
	if runs := float64(len(contenders)) * float64(len(m.Seeds)) * float64(len(c.Spans)); runs > MaxRuns {
		return nil, fmt.Errorf("that is %.0f runs, past the limit of %d", runs, MaxRuns)
	}
	folder, err := results.Create(l.Out, l.Overwrite)
	if err != nil {
		return nil, err
	}
	defer folder.Abort()

	var trials []Trial
	setting := RunID(m.Scenario)
	for i, contender := range contenders {
		m.Notes = append(m.Notes, contender.Notes(c.Scenario)...)
		for _, seed := range m.Seeds {
			for window, span := range c.Spans {
				trials = append(trials, Trial{ID: RunID(setting, i, contender.Spec, seed, window, span),
					Scenario: c.Scenario, Policy: contender, Seed: seed, Window: window, Span: span})
			}
		}
	}
	out.Runs = make([]results.Run, len(trials))
	detail := l.Detail(c.Scenario.File.Measure.Log)
	err = l.Each(ctx, "running", len(trials), func(ctx context.Context, i int, progress func(float64)) (err error) {
		out.Runs[i], err = trials[i].Record(ctx, folder.Logs, detail, progress)
		return err
	})
	if err != nil {
		return nil, err
	}
	m.Timings["total"] = time.Since(started).Seconds()
	return out, folder.Finish(out.Runs, *m)
}

func (c *Comparison) contenders() ([]*Contender, error) {
	specs := c.Policies
	if len(specs) == 0 {
		specs = c.Scenario.File.Policies.Compare
	}
	var contenders []*Contender
	for i, spec := range specs {
		contender, err := NewContender(c.Scenario, spec)
		if err != nil && len(c.Policies) == 0 {
			err = c.Scenario.Errorf(fmt.Sprint("policies.compare.", i), "%w", err)
		}
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, contender)
	}
	switch {
	case len(specs) == 0:
		return nil, c.Scenario.Errorf("policies.compare", "give at least one policy")
	case c.Baseline != "" && !slices.Contains(specs, c.Baseline):
		return nil, suggest.Unknown("baseline", c.Baseline, specs)
	}
	return contenders, nil
}

func (c *Comparison) seeds(contenders []*Contender) []int64 {
	n := 1
	if slices.ContainsFunc(contenders, func(p *Contender) bool { return c.Scenario.Random(p.Needs) }) {
		n = DefaultSeeds
	}
	seeds := make([]int64, min(cmp.Or(c.Seeds, n), MaxRuns+1))
	for i := range seeds {
		seeds[i] = c.FirstSeed + int64(i)
	}
	return seeds
}

// Manifest starts the manifest of an experiment on a scenario.
func (l *Lab) Manifest(s *scenario.Scenario, started time.Time) (results.Manifest, error) {
	resolved, err := s.Resolved()
	m := results.Manifest{Version: Version(), Command: l.Command, Scenario: resolved, Traces: []trace.Report{},
		Started: started, Workers: l.workers(), Timings: map[string]float64{}}
	if s.Trace != nil {
		m.Traces = []trace.Report{s.Trace.Report}
	}
	return m, err
}
