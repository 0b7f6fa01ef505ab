// Package cmaes searches the scorer's weights directly with CMA-ES (Hansen and Ostermeier, 2001), in
// gonum's implementation. It needs only each episode's total reward, so it is not troubled by a
// decision whose cost comes days later.
package cmaes

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

// mostWeights keeps the covariance matrix, and its update, within reason.
const mostWeights = 2000

// Algorithm returns policy search.
func Algorithm() learn.Algorithm {
	return scorer.Algorithm("cmaes", "policy search over the scorer's weights with CMA-ES", start)
}

type learner struct {
	trainee *scorer.Trainee
	search  *search
	told    int // generations that search has heard

	// Losses holds each generation's results. gonum keeps its state to itself, so a resumed search
	// is told them again, which brings it to the same place.
	Losses [][]float64
	// Average is a moving mean of the search's centre. Noisy results make the centre wander about
	// the optimum, and its mean is closer.
	Average []float32
}

func start(ctx context.Context, t *learn.Task) (learn.Learner, error) {
	trainee, err := scorer.NewTrainee(ctx, t, t.CMAES.Budget)
	if err != nil {
		return nil, err
	}
	n := len(trainee.Initial.Weights)
	if n > mostWeights {
		return nil, fmt.Errorf("cmaes can search at most %d weights, and training.cmaes.hidden makes %d", mostWeights, n)
	}
	return &learner{trainee: trainee, search: newSearch(n, t.CMAES.Population, t.Rand("search")), Average: slices.Clone(trainee.Initial.Weights)}, nil
}

func (l *learner) Iterations() int { return l.trainee.Iterations() }

func (l *learner) Model() any { return l.trainee.Initial.With(l.Average) }

func (l *learner) Iterate(ctx context.Context, i int) ([]learn.Outcome, error) {
	t, episodes := l.trainee.Task, l.trainee.Episodes(i)
	members := l.ask()
	// The whole generation meets the same arrivals, so its ranking owes little to their luck.
	outcomes, err := t.Play(ctx, len(members), func(m int) env.Policy { return l.trainee.Initial.With(members[m]).Policy() }, episodes)
	if err != nil {
		return nil, err
	}
	losses := ranks(outcomes, len(episodes))
	l.Losses = append(l.Losses, losses)
	share := float32(max(0.15, 2/float64(i+2)))
	for j, w := range centre(members, losses) {
		l.Average[j] += share * (w - l.Average[j])
	}
	return outcomes, nil
}

// ask returns the weights of the next generation's members.
func (l *learner) ask() [][]float32 {
	for ; l.told < len(l.Losses); l.told++ {
		l.search.tell(l.Losses[l.told])
	}
	members := make([][]float32, len(l.search.tasks))
	for m, task := range l.search.tasks {
		members[m] = slices.Clone(l.trainee.Initial.Weights)
		for j, step := range task.X {
			members[m][j] += float32(step * l.trainee.Task.CMAES.Spread)
		}
	}
	return members
}

// ranks returns each member's loss: how often others beat it, over the episodes. Rewards differ by
// orders of magnitude between episodes, and a mean of them would heed only the largest.
func ranks(outcomes []learn.Outcome, episodes int) []float64 {
	losses := make([]float64, len(outcomes)/episodes)
	for i, own := range outcomes {
		for other := i % episodes; other < len(outcomes); other += episodes {
			losses[i/episodes] += float64(cmp.Compare(outcomes[other].Reward, own.Reward))
		}
	}
	return losses
}

// centre returns the weighted mean of the better half of a generation, as CMA-ES takes it.
func centre(members [][]float32, losses []float64) []float32 {
	order := make([]int, len(members))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(losses[a], losses[b]) })
	mean, total := make([]float32, len(members[0])), float32(0)
	for rank, m := range order[:len(order)/2] {
		weight := float32(math.Log((float64(len(order)/2) + 0.5) / float64(rank+1)))
		total += weight
		for j, w := range members[m] {
			mean[j] += weight / total * (w - mean[j])
		}
	}
	return mean
}
