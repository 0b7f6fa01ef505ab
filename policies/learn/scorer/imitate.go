package scorer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/powering"
	"gonum.org/v1/gonum/floats"
)

// example is a decision, and the candidate that the teacher took.
type example struct {
	network, choice int
	rows            []float32
}

// imitate fits the initial model to the teacher's choices, by the cross-entropy of a softmax over the scores.
func (tr *Trainee) imitate(ctx context.Context) error {
	const episodes, updates, batch = 8, 600, 128
	t := tr.Task
	if kinds := env.NeedsOf(t.Teacher()).Kinds; kinds&t.Kinds == 0 {
		return fmt.Errorf("it takes the %v decision, and the learner takes %v", kinds, t.Kinds)
	}
	watched := make([][]example, episodes)
	err := t.Each(ctx, episodes, func(i int) (err error) {
		watched[i], err = tr.watch(t.Train[i*len(t.Train)/episodes])
		return err
	})
	examples, d, rng := slices.Concat(watched...), tr.NewDescent(), t.Rand("imitation")
	picked := make([]*example, batch)
	for update := 0; err == nil && len(examples) > 0 && update < updates; update++ {
		for i := range picked {
			picked[i] = &examples[rng.IntN(len(examples))]
		}
		err = d.Step(ctx, batch, 0.3*(1-float64(update)/updates), func(b *Bank, from, to int) { crossEntropy(b, d.Weights, picked[from:to]) })
	}
	tr.Initial = tr.Scorer(d.Weights)
	return err
}

func crossEntropy(b *Bank, weights []float32, examples []*example) {
	slots := make([]Slot, len(examples))
	for i, e := range examples {
		slots[i] = b.Add(e.network, e.rows)
	}
	b.Forward(weights)
	var chances []float64
	for i, e := range examples {
		chances = Softmax(b.Outputs(slots[i]), 1, chances)
		chances[e.choice]--
		for c, chance := range chances {
			b.Slopes(slots[i])[c] = float32(chance) / float32(len(examples))
		}
	}
}

// watch returns the teacher's choices at the start of an episode.
func (tr *Trainee) watch(episode env.Episode) (examples []example, err error) {
	const most = 2500
	e, teacher, pupil := env.New(tr.Task.Config), tr.Task.Teacher(), tr.Initial.Policy()
	err = e.Begin(env.Watched(teacher, pupil), episode)
	for o := e.Observation(); err == nil && !e.Done() && len(examples) < most; {
		action := teacher.Act(o)
		if chosen := nearest(o, action); tr.Task.Kinds&o.Kind() != 0 && o.Allowed(chosen) {
			if d := pupil.Score(o, chosen); len(d.Candidates) > 1 {
				examples = append(examples, example{d.Network, slices.Index(d.Candidates, chosen), slices.Clone(d.Rows)})
			}
		}
		_, err = e.Step(action)
	}
	return examples, err
}

// nearest returns the candidate that comes nearest to an action: for a plan of migrations, the first VM to move,
// and for a timeout, the closest that a candidate has.
func nearest(o *env.Observation, a env.Action) int {
	for c := 0; o.Kind() == env.Migrate && len(a.Moves) > 0 && c < o.Pass().Candidate; c++ {
		if o.Movable(c) == a.Moves[0].VM {
			return c
		}
	}
	if o.Kind() != env.Power || o.Power().Choice(a.Candidate).Do != powering.Stop {
		return a.Candidate
	}
	wanted, best, least := o.Power().Choice(a.Candidate), a.Candidate, math.Inf(1)
	for c := range o.Pass().Candidate {
		choice := o.Power().Choice(c)
		gap := math.Abs(math.Sqrt(choice.After.Seconds()) - math.Sqrt(cmp.Or(a.Wait, wanted.After).Seconds()))
		if choice.Do == powering.Stop && choice.Rest == wanted.Rest && gap < least {
			best, least = c, gap
		}
	}
	return best
}

// Softmax writes the chance of each candidate over chances, and returns it.
func Softmax(scores []float32, temperature float64, chances []float64) []float64 {
	chances = chances[:0]
	top, sum := scores[Best(scores)], 0.0
	for _, s := range scores {
		chance := 0.0
		if logit := float64(s-top) / temperature; logit > -20 { // smaller chances end as subnormal slopes, which are slow
			chance = math.Exp(logit)
		}
		chances, sum = append(chances, chance), sum+chance
	}
	floats.Scale(1/sum, chances)
	return chances
}
