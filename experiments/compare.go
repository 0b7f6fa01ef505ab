package experiments

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/results"
)

// DefaultSeeds is how many seeds a comparison makes where anything is random.
const DefaultSeeds = 10

// ModelsDir is where a results folder keeps the models that were trained for it.
const ModelsDir = results.ModelsDir

// MaxRuns is the limit on the runs of one comparison or sweep.
const MaxRuns = 1_000_000

// Comparison is several policies that all meet the same episodes. A single run is one of one.
type Comparison struct {
	Scenario  *scenario.Scenario
	Policies  []string // as users type them; empty means the scenario's own list
	FirstSeed int64
	Seeds     int             // 0 means DefaultSeeds where anything is random, else 1
	Spans     []scenario.Span // empty means the scenario's own
	Windows   int             // cuts the scenario's own span into so many
	// TrainSeeds is how many times each learner is trained, from FirstSeed on; 0 means once.
	TrainSeeds int
	Decisions  bool   // logs the features, mask and action of every decision
	Baseline   string // empty means the first policy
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
	if contenders, err = c.chooseSpans(contenders, m); err != nil {
		return nil, err
	}
	m.Seeds, m.Baseline = c.seeds(contenders), c.Baseline
	if runs := float64(len(contenders)*max(c.TrainSeeds, 1)) * float64(len(m.Seeds)) * float64(len(c.Spans)); runs > MaxRuns {
		return nil, fmt.Errorf("that is %.0f runs, past the limit of %d", runs, MaxRuns)
	}
	folder, err := results.Create(l.Out, l.Overwrite)
	if err != nil {
		return nil, err
	}
	defer folder.Abort()

	for _, contender := range contenders {
		m.Notes = append(m.Notes, contender.Notes(c.Scenario)...)
	}
	if contenders, err = l.trainAll(ctx, &c, contenders, folder, m); err != nil {
		return nil, err
	}
	var trials []Trial
	setting := RunID(m.Scenario)
	for i, contender := range contenders {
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
		if c.Decisions {
			trials[i].Decisions = folder.Path(results.DecisionsDir)
		}
		out.Runs[i], err = trials[i].Record(ctx, folder.Logs, detail, progress)
		return err
	})
	if err != nil {
		return nil, err
	}
	var warned []string
	for _, run := range out.Runs {
		if run.SawTrainingJobs() && !slices.Contains(warned, run.Policy) {
			warned = append(warned, run.Policy)
			m.Notes = append(m.Notes, run.Policy+" ran on jobs that it was trained or validated on, which may flatter it")
		}
	}
	m.Timings["total"] = time.Since(started).Seconds()
	err = folder.Finish(out.Runs, *m)
	m.Notes = append(m.Notes, folder.Notes...)
	return out, err
}

// chooseSpans settles what every policy runs on. Where a learner needs some of the scenario's own
// jobs to train on, that is the rest of them; but a learner that nobody asked for steps aside instead.
func (c *Comparison) chooseSpans(contenders []*Contender, m *results.Manifest) (kept []*Contender, err error) {
	s, learns := c.Scenario, func(c *Contender) bool { return c.Learns }
	if s.Trace != nil && slices.ContainsFunc(contenders, learns) {
		split, err := s.Split()
		switch whole := err == nil && split.Test == s; {
		case !whole && len(c.Policies) == 0 && slices.ContainsFunc(contenders, func(c *Contender) bool { return !c.Learns }):
			contenders = slices.DeleteFunc(contenders, learns)
			m.Notes = append(m.Notes, "learners were left out, since they would need part of the trace to train on: name one with --policy")
		case err != nil:
			return nil, err
		case !whole && len(c.Spans) == 0:
			s = split.Test
			m.Notes = append(m.Notes, fmt.Sprintf("every policy ran only on the jobs that training left unseen (%s)", Selection(s.Span())))
		}
	}
	if c.Windows > 0 {
		c.Spans, err = s.Windows(c.Windows)
	} else if len(c.Spans) == 0 {
		c.Spans = []scenario.Span{s.Span()}
	}
	return contenders, err
}

// Selection returns the flags that make a scenario start where a span does.
func Selection(span scenario.Span) string {
	if span.ByRows {
		return fmt.Sprintf("--set workload.first_job=%d --set workload.jobs=%d", span.FirstJob, span.Jobs)
	}
	return fmt.Sprintf("--set workload.from=%v", units.Duration(span.From))
}

// trainAll replaces each learner with its trained policies, and keeps their models in the folder.
func (l *Lab) trainAll(ctx context.Context, c *Comparison, contenders []*Contender, folder *results.Folder, m *results.Manifest) ([]*Contender, error) {
	var ready []*Contender
	var curves []results.CurvePoint
	started := time.Now()
	for i, contender := range contenders {
		if !contender.Learns {
			ready = append(ready, contender)
			continue
		}
		name := contender.Spec
		if !slices.Contains(learnerNames(), name) { // options are not fit for a file name
			name = fmt.Sprint("policy", i+1)
		}
		for n := range int64(max(c.TrainSeeds, 1)) {
			seed := c.FirstSeed + n
			trained, err := l.Trained(ctx, c.Scenario, contender, seed, folder.Path(filepath.Join(ModelsDir, fmt.Sprintf("%s-seed%d", name, seed))))
			if err != nil {
				return nil, err
			}
			ready, curves = append(ready, trained), append(curves, trained.Curve...)
		}
	}
	if len(curves) == 0 {
		return ready, nil
	}
	m.Timings["training"] = time.Since(started).Seconds()
	return ready, results.WriteTable(folder.Path(results.LearningFile), curves)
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
	if err != nil {
		return results.Manifest{}, err
	}
	m := results.Manifest{Version: Version(), Command: l.Command, Scenario: resolved, Traces: []trace.Report{},
		Started: started, Workers: l.workers(), Timings: map[string]float64{}, Notes: slices.Clone(s.Notes)}
	if s.Trace != nil {
		m.Traces = []trace.Report{s.Trace.Report}
	}
	m.Series, err = s.SeriesHashes()
	return m, err
}
