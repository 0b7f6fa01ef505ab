// Package experiments runs policies on scenarios: once, in comparisons, in training and in sweeps.
package experiments

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/results"
)

// Trial is one run to make: a policy on an episode of a scenario.
type Trial struct {
	ID       string
	Scenario *scenario.Scenario
	Policy   *Contender
	Seed     int64
	Window   int // among the spans of its comparison
	Span     scenario.Span
	// Decisions, if set, is the folder of a table to add the run's Decision rows to.
	Decisions string
}

// RunID returns a short id that depends on nothing but what it is given.
func RunID(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:8])
}

// Row returns the trial's row of results, without its figures.
func (t *Trial) Row() results.Run {
	row := results.Run{RunID: t.ID, Scenario: t.Scenario.Name, Policy: t.Policy.Spec, Seed: t.Seed, Window: int64(t.Window)}
	row.TrainSeed, row.TestedOnTraining = t.Policy.trainSeed, t.Policy.testedOnTraining(t.Scenario, t.Seed, t.Span)
	if t.Scenario.Trace != nil {
		row.TraceJobs = new(int64(len(t.Scenario.Trace.Jobs)))
	}
	switch {
	case t.Span.ByRows:
		row.FirstJob = new(int64(t.Span.FirstJob))
		if t.Span.Jobs > 0 {
			row.Jobs = new(int64(t.Span.Jobs))
		}
	case t.Span.To != workload.Forever:
		row.ToS = new(t.Span.To.Seconds())
		fallthrough
	default:
		row.FromS = new(t.Span.From.Seconds())
	}
	return row
}

// Run makes the trial. The log may be nil, and so may progress, which is told now and then what share
// of the run is done.
func (t *Trial) Run(ctx context.Context, log record.Log, progress func(done float64)) (results.Run, error) {
	row := t.Row()
	episode, err := t.Scenario.Episode(t.Seed, t.Span)
	if err != nil {
		return row, err
	}
	e := t.Scenario.NewEnv()
	e.Log(log)
	take, finish := e.Step, func() error { return nil }
	if t.Decisions != "" {
		decisions, err := newDecisionLog(t, e)
		if err != nil {
			return row, err
		}
		defer decisions.Abort()
		take, finish = decisions.step, decisions.Close
	}
	steps := 0
	_, err = learn.Play(ctx, e, t.Policy.New(), episode, func(a env.Action) (env.Result, error) {
		steps++
		if steps%256 == 0 && progress != nil {
			progress(e.Progress())
		}
		return take(a)
	})
	if err != nil {
		return row, fmt.Errorf("%s on %s, seed %d: %w", t.Policy.Spec, t.Scenario.Name, t.Seed, err)
	}
	row.Summary = e.Summary()
	return row, cmp.Or(t.Scenario.CheckWarmup(e.Observation().Now()-episode.From), finish())
}

// Record is Run with its rows logged into a results folder.
func (t *Trial) Record(ctx context.Context, logs *results.Logs, detail results.Detail, progress func(float64)) (results.Run, error) {
	if detail == results.None {
		return t.Run(ctx, nil, progress)
	}
	log, err := logs.Log(t.ID, detail)
	if err != nil {
		return t.Row(), err
	}
	defer log.Abort()
	row, err := t.Run(ctx, log, progress)
	if err != nil {
		return row, err
	}
	return row, log.Close()
}
