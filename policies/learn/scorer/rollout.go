package scorer

import (
	"context"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/learn"
)

// Rollout is the record of one episode, or of its beginning.
type Rollout struct {
	Steps []Step
	// Terminated says that nothing follows. Otherwise time ran out or the record was cut short,
	// and Last is the state from which more would have come.
	Terminated bool
	Last       State

	rows []float32
}

// Step is one decision and what it brought.
type Step struct {
	Network int
	Choice  int
	Greedy  int // the choice with the best score
	Job     int // how many new VMs had been placed before it
	Reward  float64
	State   State
	// Chance is for the chooser to note how likely its choice was.
	Chance float32
	// Migration says that it belongs to a review of migrations, and placed no new VM.
	Migration bool

	from, to int
}

// Discount returns the weight of what follows the step. Only arrivals are discounted: if a migration's
// decisions were too, moving any VM would seem to put off all the costs to come.
func (s *Step) Discount(perArrival float64) float64 {
	if s.Migration {
		return 1
	}
	return perArrival
}

// Rows returns the features of a step's candidates.
func (r *Rollout) Rows(step int) []float32 { return r.rows[r.Steps[step].from:r.Steps[step].to] }

// Outcome returns the roll-out's totals.
func (r *Rollout) Outcome() learn.Outcome {
	o := learn.Outcome{Steps: len(r.Steps)}
	for i := range r.Steps {
		o.Reward += r.Steps[i].Reward
	}
	return o
}

// Chooser picks a candidate by its scores, and says how likely that was.
type Chooser func(scores []float32) (choice int, chance float32)

// mostFeatures bounds the numbers in all of a learner's roll-outs, to 1 GiB. A decision has a row for
// each host in use, so on a large grid the roll-outs are shorter.
const mostFeatures = 1 << 28

// Record plays at most horizon decisions of an episode, over whatever r held. It is one of so many
// roll-outs that are kept.
func (r *Rollout) Record(ctx context.Context, c env.Config, m *Model, episode env.Episode, horizon, kept int, choose Chooser) error {
	r.Steps, r.rows = r.Steps[:0], r.rows[:0]
	e, p := env.New(c), m.Policy()
	if err := e.Begin(p, episode); err != nil {
		return err
	}
	o, job := e.Observation(), 0
	var result env.Result
	for !e.Done() {
		d := p.Score(o)
		if r.Last = p.State(o); len(r.Steps) == horizon || len(r.rows) > mostFeatures/kept {
			break
		}
		step := Step{Network: d.Network, Greedy: Best(d.Scores), Job: job, State: r.Last, from: len(r.rows), to: len(r.rows) + len(d.Rows)}
		step.Choice, step.Chance = choose(d.Scores)
		r.rows = append(r.rows, d.Rows...)
		if step.Migration = o.Kind() != env.Place || o.Migrating(); !step.Migration {
			job++
		}
		var err error
		if result, err = e.Step(p.Take(o, step.Choice)); err != nil {
			return err
		}
		step.Reward = result.Reward
		r.Steps = append(r.Steps, step)
	}
	if r.Terminated = result.Terminated; result.Truncated {
		r.Last = p.State(o)
	}
	return ctx.Err()
}

// Scale returns the size of a typical discounted return in some roll-outs, by which rewards are
// divided so that one learning rate suits joules and seconds alike.
func Scale(rollouts []Rollout, discount float64) float64 {
	squares, n := 0.0, 0.0
	for _, r := range rollouts {
		ahead := 0.0
		for i := len(r.Steps) - 1; i >= 0; i-- {
			ahead = r.Steps[i].Reward + r.Steps[i].Discount(discount)*ahead
			squares, n = squares+ahead*ahead, n+1
		}
	}
	if squares == 0 {
		return 1
	}
	return math.Sqrt(squares / n)
}
