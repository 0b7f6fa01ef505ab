// Package aware holds the lifetime-aware placement heuristic.
package aware

import (
	"context"
	"encoding/json"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/lifetime"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/policies/internal/shortlist"
	"github.com/joulegym/joulegym/policies/learn"
)

// policy is the lifetime-aware heuristic. It puts a VM where the draw is expected to rise least: now,
// plus at each horizon that the VM lives to see, given the VMs that will then be left on the host.
type policy struct {
	*lifetime.Tracker
	search shortlist.Search
}

// Clone returns an independent copy.
func (a *policy) Clone() env.Policy { return &policy{a.Tracker.Clone(), a.search.Clone()} }

// Hears returns the events that the forecasts and the shortlists need.
func (a *policy) Hears() grid.EventKinds { return a.Tracker.Hears() | grid.Events(grid.Freed) }

// Listen keeps those up to date.
func (a *policy) Listen(o *env.Observation, e *env.Event) {
	a.Tracker.Listen(o, e)
	a.search.Listen(o, e)
}

// Act places the VM.
func (a *policy) Act(o *env.Observation) env.Action {
	return env.Action{Candidate: a.search.Cheapest(o, differentHosts, a.expectedWatts(o))}
}

// differentHosts appends the candidates that the VM fits, but only the first of like hosts that are off.
func differentHosts(o *env.Observation, candidates []int) []int {
	var last *setup.HostGroup
	for c := range o.Fitting(o.VM(), grid.AllHosts) {
		if h := o.Host(c); h.On() {
			candidates = append(candidates, c)
		} else if h.Group() != last {
			candidates, last = append(candidates, c), h.Group()
		}
	}
	return candidates
}

// expectedWatts returns the cost of a host for the open decision's VM.
func (a *policy) expectedWatts(o *env.Observation) func(*env.Host) float64 {
	a.Advance(o.Now())
	used, runs := o.VM().Used(), &a.VM(o, o.VM()).Runs
	return func(h *env.Host) float64 {
		watts, p := o.AddedWatts(o.VM(), h), a.Host(h)
		for k := range lifetime.Horizons {
			then := int64(p.CPU[k])
			watts += float64(runs[k]) * (h.WattsAt(then+used) - h.WattsAt(then) + float64(p.Empty[k])*h.WattsAt(0))
		}
		return watts
	}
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
			return func() env.Policy { return &policy{Tracker: lifetime.NewTracker(m)} }, m.Check()
		},
	}
}

type fitted struct{ model *lifetime.Model }

func (f *fitted) Iterations() int { return 0 }

func (f *fitted) Iterate(context.Context, int) ([]learn.Outcome, error) { return nil, nil }

func (f *fitted) Model() any { return f.model }
