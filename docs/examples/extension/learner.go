package main

import (
	"context"
	"encoding/json"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/policies/learn"
)

type climbOptions struct {
	Iterations int     `yaml:"iterations" min:"0"`
	Step       float64 `yaml:"step" above:"0"`
}

var climbLearner = policies.DefineLearner("climb", "hill climbing on the load that it aims hosts at",
	climbOptions{Iterations: 20, Step: 0.3}, func(options climbOptions) learn.Algorithm {
		return learn.Algorithm{Kinds: env.Place,
			Start: func(_ context.Context, t *learn.Task) (learn.Learner, error) {
				return &climber{Load: 1, task: t, options: options}, nil
			},
			Load: func(model json.RawMessage, _ []env.Features) (func() env.Policy, error) {
				var load float64
				err := json.Unmarshal(model, &load)
				return func() env.Policy { return aimAt(load) }, err
			}}
	})

// aimAt returns the policy that takes the powered host whose load is nearest to a given one.
func aimAt(load float64) env.Policy {
	return heuristic.Lowest(func(p *grid.Pool, _ *env.VM, candidate int) float64 {
		if h := p.Host(candidate); h.On() {
			return math.Abs(h.Load() - load)
		}
		return math.Inf(1)
	})
}

type climber struct {
	Load float64 // exported, so that a checkpoint holds it

	task    *learn.Task
	options climbOptions
}

func (c *climber) Iterations() int { return c.options.Iterations }

func (c *climber) Model() any { return c.Load }

// Iterate plays one episode with the present load and with one nearby, and keeps the better.
func (c *climber) Iterate(ctx context.Context, i int) ([]learn.Outcome, error) {
	rng := c.task.Rand("climb", i)
	loads := []float64{c.Load, min(max(c.Load+c.options.Step*rng.NormFloat64(), 0), 1)}
	episode := c.task.Train[rng.IntN(len(c.task.Train))]
	outcomes, err := c.task.Play(ctx, len(loads), func(n int) env.Policy { return aimAt(loads[n]) }, []env.Episode{episode})
	if err == nil && outcomes[1].Reward >= outcomes[0].Reward {
		c.Load = loads[1]
	}
	return outcomes, err
}
