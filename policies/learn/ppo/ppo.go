// Package ppo trains the scorer by proximal policy optimisation (Schulman et al., 2017). The policy is
// a softmax over the scores of the allowed candidates, which is how masking enters.
package ppo

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
	"gonum.org/v1/gonum/stat"
)

const (
	iterationWork = 2e5     // what an iteration's roll-outs may take, unless the settings give their jobs
	mostNumbers   = 1 << 24 // bounds the features in all of an iteration's samples, to 64 MiB
	stays         = 2.0     // rewards fade over so many times a job's mean stay, unless the settings give a discount
	intervals     = 32.0    // between the marks of that time
)

// Algorithm returns masked PPO.
func Algorithm() learn.Algorithm {
	return scorer.Algorithm("ppo", "masked proximal policy optimisation", func(s *learn.Settings) *learn.Budget { return &s.PPO.Budget }, start)
}

type learner struct {
	scorer.Descent
	scorer.Pace
	Critic critic

	learn.PPO `json:"-"`
	trainee   *scorer.Trainee
	interval  time.Duration // between the marks of a roll-out
	discount  float64       // for each interval
	rollouts  []rollout
	rows      []float32 // which the roll-outs share out
}

func start(trainee *scorer.Trainee) (learn.Learner, error) {
	l := &learner{Descent: trainee.NewDescent(), PPO: trainee.Task.PPO, trainee: trainee, rows: make([]float32, mostNumbers)}
	reach := stays * trainee.Stay.Seconds()
	seconds := reach / intervals
	l.discount = math.Exp(-seconds / reach)
	if l.Discount != nil {
		l.discount = math.Pow(*l.Discount, seconds/trainee.Gap.Seconds())
	}
	l.interval = time.Duration(math.Ceil(seconds * 1e9))
	return l, nil
}

func (l *learner) Iterations() int { return l.trainee.Iterations() }

func (l *learner) Model() any { return l.trainee.Scorer(l.Weights) }

func (l *learner) Iterate(ctx context.Context, iteration int) ([]learn.Outcome, error) {
	t, episodes := l.trainee.Task, l.Episodes(l.trainee, iteration, iterationWork/float64(l.Repeats))
	if n := len(episodes) * l.Repeats; len(l.rollouts) != n {
		l.rollouts = make([]rollout, n)
	}
	outcomes := make([]learn.Outcome, len(l.rollouts))
	err := t.Each(ctx, len(l.rollouts), func(i int) error {
		r := &l.rollouts[i]
		r.Policy, r.rng = l.trainee.Scorer(l.Weights).PolicyWithState(), t.Rand("actions", iteration, i)
		room := mostNumbers / len(l.rollouts)
		r.temperature, r.rows = l.Temperature, l.rows[i*room:][:0:room]
		err := r.record(ctx, t.Config, episodes[i/l.Repeats], l.interval, l.Horizon)
		outcomes[i], r.Policy = r.outcome, nil
		return err
	})
	if err != nil {
		return nil, err
	}
	l.Note(outcomes)
	samples, rng := l.appraise(), t.Rand("batches", iteration)
	left := 1 - float64(iteration)/float64(l.Iterations())
	for range l.Epochs {
		rng.Shuffle(len(samples), func(a, b int) { samples[a], samples[b] = samples[b], samples[a] })
		for batches, i := (len(samples)+l.Batch-1)/l.Batch, 0; err == nil && i < batches; i++ {
			batch := samples[len(samples)*i/batches : len(samples)*(i+1)/batches]
			err = l.Step(ctx, len(batch), l.LearningRate*left, func(b *scorer.Bank, from, to int) { l.loss(b, batch[from:to], len(batch), l.Entropy*left*left) })
		}
	}
	return outcomes, err
}

// appraise returns the samples of the roll-outs with their advantages, and fits the critic anew.
func (l *learner) appraise() (samples []*sample) {
	var all []course
	var groups [][]*sample
	var spreads []float64
	for group := range slices.Chunk(l.rollouts, l.Repeats) {
		var own []*sample
		courses, squares := coursesOf(group), 0.0
		for i, c := range courses {
			advantages := c.advantages(l.Critic.Weights[:], l.discount, l.Lambda)
			for j := range group[i].samples {
				if s := &group[i].samples[j]; s.mark < len(advantages) {
					s.advantage = advantages[s.mark]
					own, squares = append(own, s), squares+s.advantage*s.advantage
				}
			}
		}
		all, groups, spreads = append(all, courses...), append(groups, own), append(spreads, math.Sqrt(squares/float64(len(own)+1)))
	}
	// Episodes differ in their stakes by orders of magnitude, so each is scaled by its own. Half of the mean is
	// added, or one whose roll-outs hardly differ would be magnified into noise.
	least := stat.Mean(spreads, nil)/2 + 1e-12
	for g, own := range groups {
		for _, s := range own {
			s.advantage /= spreads[g] + least
		}
	}
	l.Critic.fit(all, l.discount)
	return slices.Concat(groups...)
}

// loss sets the slopes of the clipped objective and of a bonus for entropy, for some of the samples of a batch.
func (l *learner) loss(b *scorer.Bank, samples []*sample, batch int, bonus float64) {
	slots := make([]scorer.Slot, len(samples))
	for i, s := range samples {
		slots[i] = b.Add(s.network, s.rows)
	}
	b.Forward(l.Weights)
	var chances, logs []float64
	var entropy float64
	for i, s := range samples {
		chances = scorer.Softmax(b.Outputs(slots[i]), l.Temperature, chances)
		ratio := chances[s.choice] / s.chance
		pull := s.advantage * ratio
		if s.advantage > 0 && ratio > 1+l.Clip || s.advantage < 0 && ratio < 1-l.Clip {
			pull = 0
		}
		logs, entropy = logs[:0], 0
		for _, chance := range chances {
			logs = append(logs, math.Log(chance+1e-12))
			entropy -= chance * logs[len(logs)-1]
		}
		slopes := b.Slopes(slots[i])
		for c, chance := range chances {
			slope := pull*chance + bonus*chance*(logs[c]+entropy)
			if c == s.choice {
				slope -= pull
			}
			slopes[c] = float32(slope / l.Temperature / float64(batch))
		}
	}
}
