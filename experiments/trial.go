// Package experiments runs policies on scenarios: once, in comparisons, in training and in sweeps.
package experiments

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/power"
	"github.com/joulegym/joulegym/results"
)

// Trial is one run to make: a policy on an episode of a scenario.
type Trial struct {
	Scenario *scenario.Scenario
	Policy   *ResolvedPolicy
	Seed     int64
	Span     scenario.Span
	// Windows has an entry for each row of results. Several cut the measurement of the run by time.
	// None means one row without an id.
	Windows []Window
	// Decisions, if set, is the folder of a table to add the run's Decision rows to.
	Decisions string
	// Pictures has Record log the tables behind the report's pictures too.
	Pictures bool

	vary     func(window int, c *env.Config, e *env.Episode)
	episodes *sharedEpisodes // may be nil
}

// Window is the part of a run that a row of results measures.
type Window struct {
	ID    string
	Index int // among the windows or episodes of its comparison
	Span  scenario.Span
}

// RunID returns a short id that depends on nothing but what it is given.
func RunID(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:8])
}

func (t *Trial) windows() []Window {
	if len(t.Windows) == 0 {
		return []Window{{Span: t.Span}}
	}
	return t.Windows
}

// logIDs says which row's id a logged row takes.
func (t *Trial) logIDs() results.LogIDs {
	ids := results.LogIDs{IDs: []string{t.windows()[0].ID}}
	for _, w := range t.windows()[1:] {
		ids.IDs, ids.CutsS = append(ids.IDs, w.ID), append(ids.CutsS, power.Seconds(w.Span.From))
	}
	return ids
}

// Rows returns the trial's rows of results, without their figures.
func (t *Trial) Rows() (rows []results.Run) {
	for _, w := range t.windows() {
		row := results.Run{RunID: w.ID, Scenario: t.Scenario.Name, Policy: t.Policy.Spec, Seed: t.Seed, Window: int64(w.Index),
			TrainSeed: t.Policy.trainSeed, TestedOnTraining: t.Policy.testedOnTraining(t.Scenario, t.Seed, w.Span)}
		if t.Scenario.Trace != nil {
			row.TraceJobs = new(int64(len(t.Scenario.Trace.Jobs)))
		}
		switch {
		case w.Span.ByRows:
			row.FirstJob = new(int64(w.Span.FirstJob))
			if w.Span.Jobs > 0 {
				row.Jobs = new(int64(w.Span.Jobs))
			}
		case w.Span.To != workload.Forever:
			row.ToS = new(w.Span.To.Seconds())
			fallthrough
		default:
			row.FromS = new(w.Span.From.Seconds())
		}
		rows = append(rows, row)
	}
	return rows
}

// Run makes the trial. The log may be nil, and so may progress, which is told now and then what share
// of the run is done.
func (t *Trial) Run(ctx context.Context, log record.Log, progress func(done float64)) ([]results.Run, error) {
	episode, err := t.episodes.get(t.Scenario, t.Seed, t.Span)
	if err != nil {
		return nil, err
	}
	for _, w := range t.windows()[1:] {
		episode.Cuts = append(episode.Cuts, w.Span.From)
	}
	config := t.Scenario.Config()
	if t.vary != nil {
		t.vary(t.Windows[0].Index, &config, &episode)
	}
	e := env.New(config)
	e.Log(log)
	policy, foreign := t.Policy.newRun(t.Span)
	defer foreign.close()
	var decisions *decisionLog
	finish := func() error { return nil }
	if t.Decisions != "" {
		if decisions, err = newDecisionLog(t, e); err != nil {
			return nil, err
		}
		defer decisions.Abort()
		policy, finish = env.Watched(policy, &decisions.memory), decisions.Close
	}
	rows, counted := t.Rows(), int64(0)
	for i := range rows {
		rows[i].MaskedActions = new(int64)
	}
	_, err = learn.Play(ctx, e, policy, episode, func(steps int) error {
		if steps%256 == 255 && progress != nil {
			progress(e.Progress())
		}
		a := policy.Act(e.Observation())
		masked, err := foreign.check()
		if err != nil {
			return err
		}
		if masked > counted {
			window, _ := slices.BinarySearch(episode.Cuts, e.Observation().Now()+1)
			*rows[window].MaskedActions += masked - counted
			counted = masked
		}
		if decisions != nil {
			return decisions.step(a)
		}
		_, err = e.Step(a)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("%s on %s, seed %d: %w", t.Policy.Spec, t.Scenario.Name, t.Seed, err)
	}
	for i, summary := range e.Windows() {
		rows[i].Summary = summary
	}
	return rows, cmp.Or(t.Scenario.CheckWarmup(e.Observation().Now()-episode.From), finish())
}

// Record is Run with its rows logged into a results folder.
func (t *Trial) Record(ctx context.Context, logs *results.Logs, detail results.Detail, progress func(float64)) ([]results.Run, error) {
	if detail == results.None {
		return t.Run(ctx, nil, progress)
	}
	log, err := logs.Log(t.logIDs(), detail)
	if err != nil {
		return nil, err
	}
	defer log.Abort()
	var rowLog record.Log = log
	if t.Pictures {
		rowLog = results.PictureLog{Log: log}
	}
	rows, err := t.Run(ctx, rowLog, progress)
	if err != nil {
		return nil, err
	}
	return rows, log.Close()
}
