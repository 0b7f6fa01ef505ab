package scorer

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/learn"
)

// Algorithm describes a learner that trains a scorer. Budget picks its section of the settings.
func Algorithm(name, doc string, budget func(*learn.Settings) *learn.Budget, start func(*Trainee) (learn.Learner, error)) learn.Algorithm {
	return learn.Algorithm{Name: name, Doc: doc, Budget: budget,
		Start: func(ctx context.Context, t *learn.Task) (learn.Learner, error) {
			trainee, err := newTrainee(ctx, t, *budget(&t.Settings))
			if err != nil {
				return nil, err
			}
			return start(trainee)
		},
		Load: func(stored json.RawMessage, sets []env.Features) (func() env.Policy, error) {
			m, err := Load(stored, sets)
			return func() env.Policy { return m.Policy() }, err
		}}
}

// Trainee is what the scorer's learners share: the model to start from, the scale of its weights, and a way
// to draw episodes.
type Trainee struct {
	Task    *learn.Task
	Initial *Model
	// Units holds for each weight the change that moves a score by about 1 between the candidates of a decision.
	// Learners take their steps in these units, so that the scale of a feature does not matter. It is 0 for
	// a feature that never tells candidates apart.
	Units []float32
	// Stay is the mean time that a job spends in the grid, and Gap that between arrivals. Both are positive.
	Stay, Gap time.Duration

	budget learn.Budget
	odds   []float64 // of each training episode, cumulative
	jobs   float64   // in a training episode, on average
	work   float64   // that an episode took in the probes
}

func newTrainee(ctx context.Context, t *learn.Task, b learn.Budget) (*Trainee, error) {
	tr := &Trainee{Task: t, budget: b, Initial: &Model{Shortlist: t.Shortlist}}
	var teacher env.Policy
	if t.Teacher != nil {
		teacher = t.Teacher()
	}
	earlier := &Model{}
	if p, isModel := teacher.(*Policy); isModel {
		earlier, teacher = p.model, nil
	}
	if err := tr.build(earlier); err != nil {
		return nil, err
	}
	if err := tr.probe(ctx); err != nil {
		return nil, err
	}
	if teacher != nil {
		if err := tr.imitate(ctx); err != nil {
			return nil, fmt.Errorf("imitating %s: %w", b.Start, err)
		}
	}
	tr.rescale()
	tr.Stay, tr.Gap = tempo(t.Jobs, t.End)
	return tr, tr.weigh(ctx)
}

// build gives the initial model a network for each kind of decision: that of an earlier model, or a new one.
func (tr *Trainee) build(earlier *Model) (err error) {
	t, m := tr.Task, tr.Initial
	named, err := features.Find(t.FeatureSets, t.Features)
	if err != nil {
		return err
	}
	for kind := env.Kind(1); kind != 0; kind <<= 1 {
		if t.Kinds&kind == 0 {
			continue
		}
		if i := earlier.network(kind); i >= 0 {
			m.Networks, m.Weights = append(m.Networks, earlier.Networks[i]), append(m.Weights, earlier.Part(earlier.Weights, i)...)
			continue
		}
		sets := features.OfKind(named, kind)
		if len(sets) == 0 {
			sets, err = features.Find(t.FeatureSets, features.Defaults(t.FeatureSets, kind, &t.Config))
			if err != nil {
				return err
			}
		}
		n, err := newNetwork(sets, tr.budget.Hidden)
		if err != nil {
			return err
		}
		m.add(n, t.Rand("weights", int(kind)))
	}
	m.Profile, err = features.Fit(t.Jobs, t.End)
	return err
}

// tempo returns the mean stay of some jobs, as they look at time end, and the mean time between their arrivals.
func tempo(jobs []workload.Job, end time.Duration) (stay, gap time.Duration) {
	var stays float64
	for _, job := range jobs {
		stays += float64(min(job.Duration, end-job.Arrival))
	}
	return max(time.Duration(stays/float64(len(jobs))), time.Millisecond), max((end-jobs[0].Arrival)/time.Duration(len(jobs)), 1)
}

// Iterations returns the number that the budget gives.
func (tr *Trainee) Iterations() int { return tr.budget.Iterations }
