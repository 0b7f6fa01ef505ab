package ppo

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

// rollout is one play of an episode by the stochastic policy. It is the policy too, while it plays.
type rollout struct {
	*scorer.Policy
	rng         *rand.Rand
	temperature float64
	chances     []float64

	outcome    learn.Outcome
	terminated bool
	marks      []mark
	samples    []sample
	rows       []float32 // its capacity is all the room that it has
	every      int       // one in so many choices is kept as a sample
	choices    int
}

// mark is how an episode stood at one of evenly spaced times, or at its end.
type mark struct {
	earned float64 // rewards so far
	state  features.State
}

// sample is a choice, with what it is to teach.
type sample struct {
	rows            []float32
	network, choice int
	mark            int // the last before it
	chance          float64
	advantage       float64
}

// record plays at most horizon decisions of an episode, over whatever r held, with a mark after each interval.
func (r *rollout) record(ctx context.Context, c env.Config, episode env.Episode, interval time.Duration, horizon int) error {
	const mostMarks = 1 << 14
	r.marks, r.samples, r.rows, r.every, r.choices, r.terminated = r.marks[:0], r.samples[:0], r.rows[:0], 1, 0, false
	e := env.New(c)
	if err := e.Begin(r, episode); err != nil {
		return err
	}
	o, steps := e.Observation(), 0
	began := o.Now()
	r.marks = append(r.marks, mark{e.Return(), r.State(o)})
	for ; !e.Done() && steps < horizon; steps++ {
		from, earned := o.Now(), e.Return()
		result, err := e.Step(r.Act(o))
		if err != nil {
			return err
		}
		r.terminated = result.Terminated
		// A step's reward is spread evenly over its time.
		for at := began + time.Duration(len(r.marks))*interval; at <= o.Now() && len(r.marks) < mostMarks; at += interval {
			r.marks = append(r.marks, mark{earned + (e.Return()-earned)*float64(at-from)/float64(o.Now()-from), r.State(o)})
		}
	}
	r.marks, r.outcome = append(r.marks, mark{e.Return(), r.State(o)}), learn.OutcomeOf(e, r, episode, steps)
	return ctx.Err()
}

// Act draws a candidate from the softmax of the scores.
func (r *rollout) Act(o *env.Observation) env.Action {
	d := r.Score(o)
	r.chances = scorer.Softmax(d.Scores, r.temperature, r.chances)
	choice, left := 0, r.rng.Float64()
	for ; choice < len(r.chances) && left >= r.chances[choice]; choice++ {
		left -= r.chances[choice]
	}
	if choice == len(r.chances) { // rounding left a sliver over
		choice = scorer.Best(d.Scores)
	}
	if slices.Max(r.chances) < 0.999 { // a foregone conclusion has next to no gradient
		r.keep(d, choice)
	}
	return r.Take(o, d.Candidates[choice])
}

// keep stores a choice. Whenever the room for rows runs out, every other one is dropped, and from then on too.
func (r *rollout) keep(d *scorer.Decision, choice int) {
	if len(r.rows)+len(d.Rows) > cap(r.rows) {
		all := r.samples
		r.samples, r.rows, r.every = r.samples[:0], r.rows[:0], 2*r.every
		for i := 0; i < len(all); i += 2 {
			r.add(all[i])
		}
	}
	if r.choices%r.every == 0 {
		r.add(sample{rows: d.Rows, network: d.Network, choice: choice, mark: len(r.marks) - 1, chance: r.chances[choice]})
	}
	r.choices++
}

func (r *rollout) add(s sample) {
	r.rows = append(r.rows, s.rows...)
	s.rows = r.rows[len(r.rows)-len(s.rows):]
	r.samples = append(r.samples, s)
}
