// Package dqn trains the scorer by double Q-learning (van Hasselt et al., 2016), with a
// duelling network (Wang et al., 2016): a critic values the state, and a
// candidate's Q differs from that as its score differs from the one that play expected there.
package dqn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

// Algorithm returns double DQN.
func Algorithm() learn.Algorithm {
	return scorer.Algorithm("dqn", "double deep Q-learning", func(s *learn.Settings) *learn.Budget { return &s.DQN.Budget }, start)
}

// scoreWorth is the value of one point of score, in typical returns. One decision among thousands
// changes a return by little, and scores should be of the order of 1.
const scoreWorth = 0.01

const (
	iterationWork = 3e4     // what an iteration's roll-outs may take, unless the settings give their jobs
	mostNumbers   = 1 << 24 // bounds the features in the replay memory, to 64 MiB
)

type learner struct {
	scorer.Descent
	Scale float64 // of the rewards, set in the first iteration
	// Players holds the weights that played each iteration in the replay memory, the latest last. A
	// resumed training plays them again, rather than read all their steps from disk.
	Players [][]float32

	learn.DQN `json:"-"`
	trainee   *scorer.Trainee
	discount  float64     // for each second
	memory    [][]rollout // a ring, by iteration
}

func start(trainee *scorer.Trainee) (learn.Learner, error) {
	l := &learner{Descent: trainee.NewDescent(), DQN: trainee.Task.DQN, trainee: trainee}
	l.memory, l.discount = make([][]rollout, l.Replay), math.Exp(-1/trainee.Stay.Seconds())
	if l.Discount != nil {
		l.discount = math.Pow(*l.Discount, 1/trainee.Gap.Seconds())
	}
	return l, nil
}

func (l *learner) Iterations() int { return l.trainee.Iterations() }

func (l *learner) Model() any { return l.trainee.Scorer(l.Weights) }

func (l *learner) Iterate(ctx context.Context, iteration int) ([]learn.Outcome, error) {
	var outcomes []learn.Outcome
	target := slices.Clone(l.Weights)
	l.Players = append(l.Players[max(len(l.Players)+1-l.Replay, 0):], target)
	for i, weights := range l.Players {
		if played := iteration + i + 1 - len(l.Players); played == iteration || l.memory[played%l.Replay] == nil {
			var err error
			if outcomes, err = l.play(ctx, played, weights); err != nil {
				return nil, err
			}
		}
	}
	if iteration == 0 {
		l.Scale = typicalReturn(l.memory[0], l.discount)
	}

	var steps []sample
	for _, rollouts := range l.memory {
		for i := range rollouts {
			for step := range rollouts[i].steps {
				steps = append(steps, sample{&rollouts[i], step})
			}
		}
	}
	rng, batch := l.trainee.Task.Rand("batches", iteration), make([]sample, l.Batch)
	rate := l.LearningRate * (1 - float64(iteration)/float64(l.Iterations()))
	for range min(l.Updates, len(steps)) {
		for i := range batch {
			batch[i] = steps[rng.IntN(len(steps))]
		}
		if err := l.Step(ctx, len(batch), rate, func(b *scorer.Bank, from, to int) { l.loss(b, batch[from:to], target) }); err != nil {
			return nil, err
		}
	}
	return outcomes, nil
}

// play puts an iteration's episodes into the replay memory, in place of the oldest.
func (l *learner) play(ctx context.Context, iteration int, weights []float32) ([]learn.Outcome, error) {
	t, episodes, rollouts := l.trainee.Task, (&scorer.Pace{}).Episodes(l.trainee, iteration, iterationWork), &l.memory[iteration%l.Replay]
	if len(*rollouts) != len(episodes) {
		*rollouts = make([]rollout, len(episodes))
	}
	outcomes, model := make([]learn.Outcome, len(episodes)), l.trainee.Scorer(weights)
	return outcomes, t.Each(ctx, len(episodes), func(i int) error {
		r := &(*rollouts)[i]
		err := r.record(ctx, t.Config, model, episodes[i], l.Horizon, mostNumbers/len(episodes)/l.Replay, l.explorer(t.Rand("actions", iteration, i)))
		outcomes[i] = r.outcome
		return err
	})
}

// explorer is epsilon-greedy.
func (l *learner) explorer(rng *rand.Rand) func([]float32) int {
	return func(scores []float32) int {
		if rng.Float64() < l.Exploration {
			return rng.IntN(len(scores))
		}
		return scorer.Best(scores)
	}
}

type sample struct {
	rollout *rollout
	step    int
}

// ahead returns the discounted rewards of a sample's next steps, the step that follows them, which
// may be one past the last, and the weight of its value: 0 if the episode truly ended there.
func (s sample) ahead(steps int, discount float64) (rewards float64, next int, weight float64) {
	r := s.rollout
	// It stops only once time has passed, so that moving and passing are valued over the same stretch of time.
	for next, weight = s.step, 1; steps > 0 && next < len(r.steps); next++ {
		taken := &r.steps[next]
		rewards, weight = rewards+weight*taken.reward, weight*math.Pow(discount, taken.seconds)
		if taken.seconds > 0 {
			steps--
		}
	}
	if next == len(r.steps) && r.terminated {
		weight = 0
	}
	return rewards, next, weight
}

// slots are where a state and its candidates lie in a bank.
type slots struct {
	value, scores scorer.Slot
	greedy        int
}

// add adds a step to a bank. After the last there is a state, but no candidates.
func add(b *scorer.Bank, r *rollout, step int) slots {
	if step == len(r.steps) {
		return slots{value: b.AddState(&r.last)}
	}
	return slots{b.AddState(&r.steps[step].state), b.Add(r.steps[step].network, r.rows[r.steps[step].from:r.steps[step].to]), r.steps[step].greedy}
}

// share returns how much of a candidate's score is in the Q of a choice. Taking off each one's chance
// under the exploring policy leaves nothing on average, so the critic's errors cannot pass for a
// preference between candidates.
func (l *learner) share(s slots, candidates, candidate, choice int) float32 {
	share := -l.Exploration / float64(candidates)
	if candidate == s.greedy {
		share -= 1 - l.Exploration
	}
	if candidate == choice {
		share++
	}
	return scoreWorth * float32(share)
}

func (l *learner) q(b *scorer.Bank, s slots, choice int) float32 {
	q, scores := b.Outputs(s.value)[0], b.Outputs(s.scores)
	for c, score := range scores {
		q += l.share(s, len(scores), c, choice) * score
	}
	return q
}

// loss sets the slopes of the Huber loss on the difference between Q and its target.
func (l *learner) loss(b *scorer.Bank, samples []sample, target []float32) {
	// A sequel is the step that a sample leads to, with the rewards on the way there.
	type sequel struct {
		slots
		choice          int
		rewards, weight float64
	}
	sequels := make([]sequel, len(samples))
	for i, s := range samples {
		rewards, next, weight := s.ahead(l.Lookahead, l.discount)
		sequels[i] = sequel{slots: add(b, s.rollout, next), rewards: rewards / l.Scale, weight: weight}
	}
	// The present weights choose the next action, and the target weights value it.
	b.Forward(l.Weights)
	for i := range sequels {
		sequels[i].choice = scorer.Best(b.Outputs(sequels[i].scores))
	}
	b.Forward(target)
	wanted := make([]float32, len(samples))
	for i, next := range sequels {
		wanted[i] = float32(next.rewards + next.weight*float64(l.q(b, next.slots, next.choice)))
	}

	b.Reset()
	taken := make([]slots, len(samples))
	for i, s := range samples {
		taken[i] = add(b, s.rollout, s.step)
	}
	b.Forward(l.Weights)
	for i, s := range samples {
		at, choice := taken[i], s.rollout.steps[s.step].choice
		slope := min(max(l.q(b, at, choice)-wanted[i], -1), 1) / float32(l.Batch)
		b.Slopes(at.value)[0] = slope
		slopes := b.Slopes(at.scores)
		for c := range slopes {
			slopes[c] = slope * l.share(at, len(slopes), c, choice)
		}
	}
}
