package scorer

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"sort"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/lifetime"
	"gonum.org/v1/gonum/floats"
)

// Algorithm describes a learner that trains a scorer.
func Algorithm(name, doc string, start func(context.Context, *learn.Task) (learn.Learner, error)) learn.Algorithm {
	return learn.Algorithm{Name: name, Doc: doc, Start: start, Kinds: env.Place | env.Migrate,
		Load: func(stored json.RawMessage) (func() env.Policy, error) {
			m := &Model{}
			if err := json.Unmarshal(stored, m); err != nil {
				return nil, err
			}
			return func() env.Policy { return m.Policy() }, m.Check()
		}}
}

// Trainee is what the scorer's learners share: the untrained model, and a way to draw episodes.
type Trainee struct {
	Task    *learn.Task
	Initial *Model
	budget  learn.Budget
	draws   int       // episodes for an iteration
	odds    []float64 // of each training episode, cumulative
}

// NewTrainee fits the lifetime predictor, and builds a scorer for a task.
func NewTrainee(ctx context.Context, t *learn.Task, b learn.Budget) (*Trainee, error) {
	d := Design{Features: t.Features, Hidden: b.Hidden, Migrates: t.Migrates, Blank: b.Start == "zero"}
	if len(d.Features) == 0 {
		d.Features = []string{"energy"}
		if name := t.Config.Objective.Name; name == "wait" || name == "utility" {
			d.Features = []string{"packing"}
		}
	}
	for i := range t.Jobs {
		d.Largest = d.Largest.Max(t.Jobs[i].Demand)
	}
	var err error
	if d.Lifetimes, err = lifetime.Fit(t.Jobs, t.End); err != nil {
		return nil, err
	}
	tr := &Trainee{Task: t, budget: b}
	if tr.Initial, err = New(d, t.Rand("weights")); err != nil {
		return nil, err
	}
	jobs := 0
	for _, e := range t.Train {
		jobs += len(e.Workload.Jobs)
	}
	const mostDraws = 64
	tr.draws = min(max(int(math.Round(float64(b.Jobs)*float64(len(t.Train))/float64(jobs+1))), 1), mostDraws, len(t.Train))
	return tr, tr.weigh(ctx)
}

// weigh favours the episodes in which policies differ. Where there are many short ones, most are
// decided by the load alone, and teach nothing. It takes a few runs of each to find them.
func (tr *Trainee) weigh(ctx context.Context) error {
	const probes, fewDraws = 4, 16
	t := tr.Task
	tr.odds = slices.Repeat([]float64{1}, len(t.Train))
	if tr.draws >= fewDraws && tr.budget.Iterations*tr.draws > len(t.Train) {
		outcomes, err := t.Play(ctx, probes, func(i int) env.Policy {
			weights, rng := slices.Clone(tr.Initial.Weights), t.Rand("probe", i)
			for j := range tr.Initial.Networks[placeNetwork].Inputs {
				weights[j] += float32(rng.NormFloat64() / 4)
			}
			return tr.Initial.With(weights).Policy()
		}, t.Train)
		if err != nil {
			return err
		}
		typical := 1e-9
		for _, o := range outcomes {
			typical += math.Abs(o.Reward) / float64(len(outcomes))
		}
		for e := range tr.odds {
			var sizes [probes]float64
			for i := range sizes {
				sizes[i] = math.Log(math.Abs(outcomes[i*len(t.Train)+e].Reward) + typical/5)
			}
			tr.odds[e] = floats.Max(sizes[:]) - floats.Min(sizes[:]) + 0.01
		}
	}
	floats.CumSum(tr.odds, tr.odds)
	return nil
}

// Iterations returns the number that the budget gives.
func (tr *Trainee) Iterations() int { return tr.budget.Iterations }

// Episodes draws the episodes of an iteration.
func (tr *Trainee) Episodes(iteration int) []env.Episode {
	rng, episodes := tr.Task.Rand("episodes", iteration), make([]env.Episode, tr.draws)
	for i := range episodes {
		episodes[i] = tr.Task.Train[sort.SearchFloat64s(tr.odds, rng.Float64()*tr.odds[len(tr.odds)-1])]
	}
	return episodes
}
