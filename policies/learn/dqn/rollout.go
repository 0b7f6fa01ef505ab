package dqn

import (
	"context"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

// rollout is the record of one episode, or of its beginning.
type rollout struct {
	steps []step
	// terminated says that nothing follows. Otherwise time ran out or the record was cut short,
	// and last is the state from which more would have come.
	terminated bool
	last       features.State
	outcome    learn.Outcome
	rows       []float32
}

// step is one decision and what it brought.
type step struct {
	network, choice int
	greedy          int // the choice with the best score
	reward          float64
	// seconds is the time until the next decision. Only time is discounted: if decisions were, moving any VM
	// would seem to put off all the costs to come.
	seconds  float64
	state    features.State
	from, to int // in rows
}

// record plays at most horizon decisions of an episode over whatever r held, and fewer if their features
// would be more than so many numbers. Choose picks a candidate by its scores.
func (r *rollout) record(ctx context.Context, c env.Config, m *scorer.Model, episode env.Episode, horizon, mostNumbers int, choose func([]float32) int) error {
	r.steps, r.rows, r.terminated = r.steps[:0], r.rows[:0], false
	e, p := env.New(c), m.PolicyWithState()
	if err := e.Begin(p, episode); err != nil {
		return err
	}
	o := e.Observation()
	for r.last = p.State(o); !e.Done() && len(r.steps) < horizon && len(r.rows) < mostNumbers; r.last = p.State(o) {
		d, began := p.Score(o), o.Now()
		s := step{network: d.Network, choice: choose(d.Scores), greedy: scorer.Best(d.Scores), state: r.last, from: len(r.rows), to: len(r.rows) + len(d.Rows)}
		r.rows = append(r.rows, d.Rows...)
		result, err := e.Step(p.Take(o, d.Candidates[s.choice]))
		if err != nil {
			return err
		}
		s.reward, s.seconds = result.Reward, (o.Now() - began).Seconds()
		r.steps, r.terminated = append(r.steps, s), result.Terminated
	}
	r.outcome = learn.OutcomeOf(e, p, episode, len(r.steps))
	return ctx.Err()
}

// typicalReturn returns the size of a typical discounted return in some roll-outs, by which rewards are
// divided so that one learning rate suits joules and seconds alike.
func typicalReturn(rollouts []rollout, discount float64) float64 {
	squares, n := 0.0, 0.0
	for _, r := range rollouts {
		ahead := 0.0
		for i := len(r.steps) - 1; i >= 0; i-- {
			ahead = r.steps[i].reward + math.Pow(discount, r.steps[i].seconds)*ahead
			squares, n = squares+ahead*ahead, n+1
		}
	}
	if squares == 0 {
		return 1
	}
	return math.Sqrt(squares / n)
}
