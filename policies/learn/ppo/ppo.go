// Package ppo trains the scorer by proximal policy optimisation (Schulman et al., 2017). The policy is
// a softmax over the scores of the allowed candidates, which is how masking enters.
package ppo

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
	"gonum.org/v1/gonum/floats"
)

// Algorithm returns masked PPO.
func Algorithm() learn.Algorithm {
	return scorer.Algorithm("ppo", "masked proximal policy optimisation", start)
}

type learner struct {
	scorer.Descent
	Scale float64 // of the rewards, set in the first iteration

	learn.PPO `json:"-"`
	trainee   *scorer.Trainee
	rollouts  []scorer.Rollout
}

// sample is a step, with what it is to teach.
type sample struct {
	rollout           *scorer.Rollout
	step              int
	advantage, target float64
}

func start(ctx context.Context, t *learn.Task) (learn.Learner, error) {
	trainee, err := scorer.NewTrainee(ctx, t, t.PPO.Budget)
	if err != nil {
		return nil, err
	}
	return &learner{Descent: trainee.NewDescent(), PPO: t.PPO, trainee: trainee}, nil
}

func (l *learner) Iterations() int { return l.trainee.Iterations() }

func (l *learner) Model() any { return l.trainee.Scorer(l.Weights) }

func (l *learner) Iterate(ctx context.Context, iteration int) ([]learn.Outcome, error) {
	t, episodes := l.trainee.Task, l.trainee.Episodes(iteration)
	if l.rollouts == nil {
		l.rollouts = make([]scorer.Rollout, len(episodes)*l.Repeats)
	}
	outcomes := make([]learn.Outcome, len(l.rollouts))
	err := t.Each(ctx, len(l.rollouts), func(i int) error {
		defer func() { outcomes[i] = l.rollouts[i].Outcome() }()
		return l.rollouts[i].Record(ctx, t.Config, l.trainee.Scorer(l.Weights), episodes[i/l.Repeats], l.Horizon, len(l.rollouts),
			l.sampler(t.Rand("actions", iteration, i)))
	})
	if err != nil {
		return nil, err
	}
	if iteration == 0 {
		l.Scale = scorer.Scale(l.rollouts, l.Discount)
	}
	groups := make([][]sample, len(episodes))
	err = t.Each(ctx, len(groups), func(g int) error {
		groups[g] = l.appraise(l.rollouts[g*l.Repeats:][:l.Repeats])
		return nil
	})
	samples, rng := slices.Concat(groups...), t.Rand("batches", iteration)
	rate := l.LearningRate * (1 - float64(iteration)/float64(l.Iterations()))
	for range l.Epochs {
		rng.Shuffle(len(samples), func(a, b int) { samples[a], samples[b] = samples[b], samples[a] })
		for batch := range slices.Chunk(samples, l.Batch) {
			if err == nil {
				err = l.Step(ctx, len(batch), rate, func(b *scorer.Bank, from, to int) { l.loss(b, batch[from:to]) })
			}
		}
	}
	return outcomes, err
}

// softmax writes the chance of each candidate over chances, and returns it.
func softmax(scores []float32, temperature float64, chances []float64) []float64 {
	chances = chances[:0]
	top, sum := scores[scorer.Best(scores)], 0.0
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

func (l *learner) sampler(rng *rand.Rand) scorer.Chooser {
	var chances []float64
	return func(scores []float32) (int, float32) {
		chances = softmax(scores, l.Temperature, chances)
		left := rng.Float64()
		for choice, chance := range chances {
			if left -= chance; left < 0 {
				return choice, float32(chance)
			}
		}
		best := scorer.Best(scores) // rounding left a sliver over
		return best, float32(chances[best])
	}
}

// appraise returns the samples of several roll-outs of one episode. Most of a step's advantage is
// the luck of the arrivals that follow, which the roll-outs share: so their mean at the same job is
// taken off, after Mao et al. (2019).
func (l *learner) appraise(group []scorer.Rollout) (samples []sample) {
	var sums, counts []float64
	bank := scorer.NewBank(l.trainee.Initial)
	for i := range group {
		r := &group[i]
		bank.Reset()
		for s := range r.Steps {
			bank.AddState(&r.Steps[s].State)
		}
		bank.AddState(&r.Last)
		bank.Forward(l.Weights)
		values := bank.Values()
		for s, advantage := range advantages(r, values, l.Scale, l.Discount, l.Lambda) {
			samples = append(samples, sample{r, s, advantage, advantage + float64(values[s])})
			job := r.Steps[s].Job
			if job == len(sums) {
				sums, counts = append(sums, 0), append(counts, 0)
			}
			sums[job], counts[job] = sums[job]+advantage, counts[job]+1
		}
	}
	// Episodes differ in their stakes by orders of magnitude, so each group is scaled by its own.
	squares := 0.0
	for i := range samples {
		s := &samples[i]
		job := s.rollout.Steps[s.step].Job
		s.advantage -= sums[job] / counts[job]
		squares += s.advantage * s.advantage
	}
	spread := math.Sqrt(squares/float64(len(samples)+1)) + leastSpread
	for i := range samples {
		samples[i].advantage /= spread
	}
	return samples
}

// leastSpread keeps a group whose roll-outs hardly differ from being magnified into noise.
const leastSpread = 0.03

// advantages is generalised advantage estimation (Schulman et al., 2016). The last of values is
// that of the state after the last step, which counts unless the episode truly ended there.
func advantages(r *scorer.Rollout, values []float32, scale, discount, lambda float64) []float64 {
	result, next, ahead := make([]float64, len(r.Steps)), float64(values[len(r.Steps)]), 0.0
	if r.Terminated {
		next = 0
	}
	for s := len(r.Steps) - 1; s >= 0; s-- {
		value, discount := float64(values[s]), r.Steps[s].Discount(discount)
		ahead = r.Steps[s].Reward/scale + discount*next - value + discount*lambda*ahead
		result[s], next = ahead, value
	}
	return result
}

// loss sets the slopes of the clipped objective and of the critic's squared error.
func (l *learner) loss(b *scorer.Bank, samples []sample) {
	slots := make([][2]scorer.Slot, len(samples))
	for i, s := range samples {
		step := &s.rollout.Steps[s.step]
		slots[i] = [2]scorer.Slot{b.Add(step.Network, s.rollout.Rows(s.step)), b.AddState(&step.State)}
	}
	b.Forward(l.Weights)
	weight := 1 / float64(l.Batch)
	var chances []float64
	for i, s := range samples {
		scores, value, step := slots[i][0], slots[i][1], &s.rollout.Steps[s.step]
		b.Slopes(value)[0] = float32(weight * (float64(b.Outputs(value)[0]) - s.target))

		chances = softmax(b.Outputs(scores), l.Temperature, chances)
		ratio := chances[step.Choice] / float64(step.Chance)
		if s.advantage > 0 && ratio > 1+l.Clip || s.advantage < 0 && ratio < 1-l.Clip {
			continue
		}
		chances[step.Choice]--
		slopes := b.Slopes(scores)
		for c, chance := range chances {
			slopes[c] = float32(weight * s.advantage * ratio * chance / l.Temperature)
		}
	}
}
