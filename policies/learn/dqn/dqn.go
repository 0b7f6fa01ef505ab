// Package dqn trains the scorer by double Q-learning (van Hasselt et al., 2016), with a
// duelling network (Wang et al., 2016): a critic values the state, and a
// candidate's Q differs from that as its score differs from the one that play expected there.
package dqn

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

// Algorithm returns double DQN.
func Algorithm() learn.Algorithm { return scorer.Algorithm("dqn", "double deep Q-learning", start) }

// scoreWorth is the value of one point of score, in typical returns. One decision among thousands
// changes a return by little, and scores should be of the order of 1.
const scoreWorth = 0.01

type learner struct {
	scorer.Descent
	Scale float64 // of the rewards, set in the first iteration
	// Players holds the weights that played each iteration in the replay memory, the latest last. A
	// resumed training plays them again, rather than read all their steps from disk.
	Players [][]float32

	learn.DQN `json:"-"`
	trainee   *scorer.Trainee
	memory    [][]scorer.Rollout // a ring, by iteration
}

func start(ctx context.Context, t *learn.Task) (learn.Learner, error) {
	trainee, err := scorer.NewTrainee(ctx, t, t.DQN.Budget)
	if err != nil {
		return nil, err
	}
	return &learner{Descent: trainee.NewDescent(), DQN: t.DQN, trainee: trainee, memory: make([][]scorer.Rollout, t.DQN.Replay)}, nil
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
		l.Scale = scorer.Scale(l.memory[0], l.Discount)
	}

	var steps []sample
	for _, rollouts := range l.memory {
		for i := range rollouts {
			for step := range rollouts[i].Steps {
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
	t, episodes, rollouts := l.trainee.Task, l.trainee.Episodes(iteration), &l.memory[iteration%l.Replay]
	if *rollouts == nil {
		*rollouts = make([]scorer.Rollout, len(episodes))
	}
	outcomes, model := make([]learn.Outcome, len(episodes)), l.trainee.Scorer(weights)
	return outcomes, t.Each(ctx, len(episodes), func(i int) error {
		r := &(*rollouts)[i]
		err := r.Record(ctx, t.Config, model, episodes[i], l.Horizon, len(episodes)*l.Replay, l.explorer(t.Rand("actions", iteration, i)))
		outcomes[i] = r.Outcome()
		return err
	})
}

// explorer is epsilon-greedy.
func (l *learner) explorer(rng *rand.Rand) scorer.Chooser {
	return func(scores []float32) (int, float32) {
		if rng.Float64() < l.Exploration {
			return rng.IntN(len(scores)), 0
		}
		return scorer.Best(scores), 0
	}
}

type sample struct {
	rollout *scorer.Rollout
	step    int
}

// ahead returns the discounted rewards of a sample's next steps, the step that follows them, which
// may be one past the last, and the weight of its value: 0 if the episode truly ended there.
func (s sample) ahead(steps int, discount float64) (rewards float64, next int, weight float64) {
	r := s.rollout
	// It stops only at a new VM, so that moving and passing are valued over the same stretch of time.
	for next, weight = s.step, 1; steps > 0 && next < len(r.Steps); {
		rewards, weight = rewards+weight*r.Steps[next].Reward, weight*r.Steps[next].Discount(discount)
		if next++; next < len(r.Steps) && !r.Steps[next].Migration {
			steps--
		}
	}
	if next == len(r.Steps) && r.Terminated {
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
func add(b *scorer.Bank, r *scorer.Rollout, step int) slots {
	if step == len(r.Steps) {
		return slots{value: b.AddState(&r.Last)}
	}
	return slots{b.AddState(&r.Steps[step].State), b.Add(r.Steps[step].Network, r.Rows(step)), r.Steps[step].Greedy}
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
	type lesson struct {
		slots
		choice          int
		rewards, weight float64
	}
	lessons := make([]lesson, len(samples))
	for i, s := range samples {
		rewards, next, weight := s.ahead(l.Lookahead, l.Discount)
		lessons[i] = lesson{slots: add(b, s.rollout, next), rewards: rewards / l.Scale, weight: weight}
	}
	// The present weights choose the next action, and the target weights value it.
	b.Forward(l.Weights)
	for i := range lessons {
		lessons[i].choice = scorer.Best(b.Outputs(lessons[i].scores))
	}
	b.Forward(target)
	wanted := make([]float32, len(samples))
	for i, next := range lessons {
		wanted[i] = float32(next.rewards + next.weight*float64(l.q(b, next.slots, next.choice)))
	}

	b.Reset()
	for i, s := range samples {
		lessons[i].slots = add(b, s.rollout, s.step)
	}
	b.Forward(l.Weights)
	for i, s := range samples {
		at, choice := lessons[i].slots, s.rollout.Steps[s.step].Choice
		slope := min(max(l.q(b, at, choice)-wanted[i], -1), 1) / float32(l.Batch)
		b.Slopes(at.value)[0] = slope
		slopes := b.Slopes(at.scores)
		for c := range slopes {
			slopes[c] = slope * l.share(at, len(slopes), c, choice)
		}
	}
}
