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
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
)

// DefaultSeeds is how many seeds a comparison makes where anything is random.
const DefaultSeeds = 10

// MaxRuns is the limit on the runs of one comparison or sweep.
const MaxRuns = 1_000_000

// Comparison is several policies that all meet the same episodes, as in a sweep with nothing swept. A
// single run is one of one.
type Comparison struct {
	Scenario  *scenario.Scenario
	Policies  []string // as users type them; empty means the scenario's own list
	FirstSeed int64
	Seeds     int // 0 means DefaultSeeds where anything is random, else 1
	Selection Selection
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

// Compare makes a comparison's runs, and writes them to the runner's results folder.
func (r *Runner) Compare(ctx context.Context, c Comparison) (*Outcome, error) {
	started := time.Now()
	resolved, err := c.resolvePolicies()
	if err != nil {
		return nil, err
	}
	out := &Outcome{}
	if out.Manifest, err = r.Manifest(c.Scenario, started); err != nil {
		return nil, err
	}
	m := &out.Manifest
	if c.learnersStepAside(resolved) {
		resolved = slices.DeleteFunc(resolved, learns)
		m.Notes = append(m.Notes, "learners were left out, since they would need part of the trace to train on: name one with --policy")
	}
	windows, notes, err := c.Selection.Apply(c.Scenario, slices.ContainsFunc(resolved, learns))
	if err != nil {
		return nil, err
	}
	m.Baseline, m.Notes = c.Baseline, append(m.Notes, notes...)
	seeds := c.seeds(resolved)
	if runs := float64(len(resolved)*max(c.TrainSeeds, 1)) * float64(seeds) * float64(len(windows.Spans)); runs > MaxRuns {
		return nil, fmt.Errorf("that is %.0f runs, past the limit of %d", runs, MaxRuns)
	}
	folder, err := results.Create(r.Out, r.Overwrite)
	if err != nil {
		return nil, err
	}
	defer folder.Abort()
	trainings := newTrainingFolders(r.Out, m, c.Scenario)
	defer trainings.dropUnlessInterrupted(ctx)

	for _, policy := range resolved {
		m.Notes = append(m.Notes, policy.Notes(c.Scenario)...)
	}
	plan := NewPlan(c.cells(resolved, windows, RunID(m.Scenario), trainings), c.FirstSeed, seeds)
	plan.episodes = &sharedEpisodes{}
	m.Seeds, out.Runs = plan.Seeds, make([]results.Run, len(plan.IDs))
	output := Output{Logs: folder.Logs, Detail: r.Detail(c.Scenario.File.Measure.Log), Save: func(i int, row results.Run) error {
		out.Runs[i] = row
		return nil
	}}
	if c.Decisions {
		output.Decisions = folder.Path(results.DecisionsDir)
	}
	notes, err = r.limitDetail(c.Scenario, plan, &output)
	if err != nil {
		return nil, err
	}
	m.Notes = append(m.Notes, notes...)
	rows := make([]int, len(plan.IDs))
	for i := range rows {
		rows[i] = i
	}
	err = r.Make(ctx, plan, rows, &output)
	if err == nil && len(output.Curves) > 0 {
		m.Timings["training"] = output.TrainingTime.Seconds()
		err = cmp.Or(trainings.moveInto(folder), results.WriteTable(folder.Path(results.LearningFile), output.Curves))
	}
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

func learns(p *ResolvedPolicy) bool { return p.Learns }

// learnersStepAside reports whether learners that nobody asked for would take jobs from the other policies.
func (c *Comparison) learnersStepAside(resolved []*ResolvedPolicy) bool {
	s := c.Scenario
	if s.Trace == nil || len(c.Policies) > 0 || c.Selection.Split != "" || !slices.ContainsFunc(resolved, learns) ||
		!slices.ContainsFunc(resolved, func(p *ResolvedPolicy) bool { return !p.Learns }) {
		return false
	}
	test, err := s.Part("test")
	return err != nil || test != s.Span()
}

// cells returns a cell for each policy, and for a learner one for each training seed.
func (c *Comparison) cells(resolved []*ResolvedPolicy, windows Windows, scenarioID string, folders *trainingFolders) (cells []*Cell) {
	for i, policy := range resolved {
		name, trainings := policy.Spec, 1
		repeated := slices.ContainsFunc(cells, func(c *Cell) bool { return c.Policy == name })
		if repeated || !slices.Contains(c.Scenario.Policies().NamesOf(policies.Learners), name) { // each needs a folder of its own, and options are not fit for its name
			name = fmt.Sprint("policy", i+1)
		}
		if policy.Learns {
			trainings = max(c.TrainSeeds, 1)
		}
		for n := range int64(trainings) {
			seed := c.FirstSeed + n
			id := RunID(scenarioID, len(cells), policy.Spec)
			cell := &Cell{ID: id, Policy: policy.Spec, Learns: policy.Learns, TrainSeed: seed, Windows: windows,
				Resolve: func() (*scenario.Scenario, *ResolvedPolicy, error) { return c.Scenario, policy, nil }}
			if policy.Learns {
				dir := folders.add(cell, fmt.Sprintf("%s-seed%d", name, seed))
				cell.ModelDir = func() (string, error) { return dir, nil }
			}
			cells = append(cells, cell)
		}
	}
	return cells
}

func (c *Comparison) resolvePolicies() ([]*ResolvedPolicy, error) {
	specs := c.Policies
	if len(specs) == 0 {
		specs = c.Scenario.File.Policies.Compare
	}
	var resolved []*ResolvedPolicy
	for i, spec := range specs {
		policy, err := ResolvePolicy(c.Scenario, spec)
		if err != nil && len(c.Policies) == 0 {
			err = c.Scenario.Errorf(fmt.Sprint("policies.compare.", i), "%w", err)
		}
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, policy)
	}
	switch {
	case len(specs) == 0:
		return nil, c.Scenario.Errorf("policies.compare", "give at least one policy")
	case c.Baseline != "" && !slices.Contains(specs, c.Baseline):
		return nil, suggest.Unknown("baseline", c.Baseline, specs)
	}
	return resolved, nil
}

func (c *Comparison) seeds(resolved []*ResolvedPolicy) int {
	if slices.ContainsFunc(resolved, func(p *ResolvedPolicy) bool { return c.Scenario.Random(p.Needs) }) {
		return cmp.Or(c.Seeds, DefaultSeeds)
	}
	return max(c.Seeds, 1)
}

// Manifest starts the manifest of an experiment on a scenario.
func (r *Runner) Manifest(s *scenario.Scenario, started time.Time) (results.Manifest, error) {
	resolved, err := s.Resolved()
	if err != nil {
		return results.Manifest{}, err
	}
	m := results.Manifest{Version: Version(), Command: r.Command, Scenario: resolved, Traces: []trace.Report{},
		Started: started, Workers: r.workers(), Timings: map[string]float64{}, Notes: slices.Clone(s.Notes)}
	if s.Input != nil {
		m.Traces = []trace.Report{s.Input.Report}
	}
	m.Series, err = s.InputHashes()
	return m, err
}
