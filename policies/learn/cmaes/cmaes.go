// Package cmaes searches the scorer's weights directly with CMA-ES (Hansen and Ostermeier, 2001). It needs
// only each episode's total reward, so it is not troubled by a decision whose cost comes days later.
package cmaes

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
	"gonum.org/v1/gonum/floats"
)

const (
	mostWeights    = 2000 // keeps the covariance matrix, and its update, within reason
	generationWork = 7e5  // what a generation may take, unless the settings give its jobs
	leastShare     = 0.1  // of the newest centre in their moving mean
)

// Algorithm returns policy search.
func Algorithm() learn.Algorithm {
	return scorer.Algorithm("cmaes", "policy search over the scorer's weights with CMA-ES", func(s *learn.Settings) *learn.Budget { return &s.CMAES.Budget }, start)
}

type learner struct {
	trainee *scorer.Trainee
	free    []int // the weights that are searched
	search  *search

	scorer.Pace
	// Losses holds each generation's results. A resumed search is told them again, which brings it to the same
	// place, and they are far smaller than its covariance.
	Losses [][]float64
	// Average is a moving mean of the search's centre. Noisy results make the centre wander about
	// the optimum, and its mean is closer.
	Average []float64
}

func start(trainee *scorer.Trainee) (learn.Learner, error) {
	l := &learner{trainee: trainee}
	for j, unit := range trainee.Units {
		if unit > 0 {
			l.free = append(l.free, j)
		}
	}
	if len(l.free) > mostWeights {
		return nil, fmt.Errorf("cmaes can search at most %d weights, and training.cmaes.hidden makes %d", mostWeights, len(l.free))
	}
	// Where no decision offers a choice, there is one dimension that changes nothing.
	l.Average = make([]float64, max(len(l.free), 1))
	l.search = newSearch(len(l.Average), trainee.Task.CMAES.Population, trainee.Task.CMAES.Spread)
	return l, nil
}

func (l *learner) Iterations() int { return l.trainee.Iterations() }

func (l *learner) Model() any { return l.model(l.Average) }

// model returns the scorer at a point of the search.
func (l *learner) model(point []float64) *scorer.Model {
	weights := slices.Clone(l.trainee.Initial.Weights)
	for i, j := range l.free {
		weights[j] += float32(point[i]) * l.trainee.Units[j]
	}
	return l.trainee.Initial.With(weights)
}

func (l *learner) Iterate(ctx context.Context, i int) ([]learn.Outcome, error) {
	t := l.trainee.Task
	for l.search.generation < i {
		l.search.ask(t.Rand("search", l.search.generation))
		l.search.tell(l.Losses[l.search.generation])
	}
	members := l.search.ask(t.Rand("search", i))
	// The whole generation meets the same arrivals, so its ranking owes little to their luck.
	episodes := l.Episodes(l.trainee, i, generationWork/float64(len(members)))
	outcomes, err := t.Play(ctx, len(members), func(m int) env.Policy { return l.model(members[m]).Policy() }, episodes)
	if err != nil {
		return nil, err
	}
	l.Note(outcomes)
	l.Losses = append(l.Losses, losses(outcomes, len(episodes)))
	l.search.tell(l.Losses[i])
	share := max(leastShare, 3/float64(i+3))
	floats.Scale(1-share, l.Average)
	floats.AddScaled(l.Average, share, l.search.mean.RawVector().Data)
	return outcomes, nil
}

// losses returns each member's loss over the episodes. Rewards can differ by orders of magnitude between
// episodes, and their mean would heed only the largest. So each counts by about its logarithm, except near zero.
func losses(outcomes []learn.Outcome, episodes int) []float64 {
	small := learn.TypicalReward(outcomes) / 5
	losses := make([]float64, len(outcomes)/episodes)
	for i, o := range outcomes {
		losses[i/episodes] -= math.Asinh(o.Reward / small)
	}
	return losses
}
