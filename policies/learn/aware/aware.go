// Package aware holds the lifetime-aware placement heuristic.
package aware

import (
	"context"
	"encoding/json"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/lifetime"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/policies/learn"
)

// policy is the lifetime-aware heuristic. It puts a VM where the draw is expected to rise least: now,
// plus at each horizon that the VM lives to see, given the VMs that will then be left on the host.
type policy struct{ *lifetime.Tracker }

// Clone returns an independent copy.
func (a policy) Clone() env.Policy { return policy{a.Tracker.Clone()} }

// Act places the VM.
func (a policy) Act(o *env.Observation) env.Action {
	a.Advance(o.Now())
	vm := o.VM()
	runs := a.VM(o, vm).Runs
	best, least := env.Refuse, math.Inf(1)
	var rated *setup.HostGroup // whose hosts that are off, being all alike, need no second look
	for c := range o.Fitting(vm, grid.AllHosts) {
		h := o.Host(c)
		if !h.On() {
			if h.Group() == rated {
				continue
			}
			rated = h.Group()
		}
		watts, p := h.AddedWatts(vm.Used()), a.Host(h)
		for k := range lifetime.Horizons {
			then := int64(p.CPU[k])
			watts += float64(runs[k]) * (h.WattsAt(then+vm.Used()) - h.WattsAt(then) + float64(p.Empty[k])*h.WattsAt(0))
		}
		if watts < least {
			best, least = c, watts
		}
	}
	return env.Action{Candidate: best}
}

// Algorithm returns the heuristic as a learner, whose whole training is to fit the predictor.
func Algorithm() learn.Algorithm {
	return learn.Algorithm{
		Name: "lifetime-aware", Doc: "the host whose draw is expected to rise least over the VM's predicted life", Kinds: env.Place,
		Start: func(_ context.Context, t *learn.Task) (learn.Learner, error) {
			m, err := lifetime.Fit(t.Jobs, t.End)
			return &fitted{m}, err
		},
		Load: func(stored json.RawMessage, _ []env.Features) (func() env.Policy, error) {
			m := &lifetime.Model{}
			if err := json.Unmarshal(stored, m); err != nil {
				return nil, err
			}
			return func() env.Policy { return policy{lifetime.NewTracker(m)} }, m.Check()
		},
	}
}

type fitted struct{ model *lifetime.Model }

func (f *fitted) Iterations() int { return 0 }

func (f *fitted) Iterate(context.Context, int) ([]learn.Outcome, error) { return nil, nil }

func (f *fitted) Model() any { return f.model }
