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
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/internal/shortlist"
)

// policy is the lifetime-aware heuristic. It puts a VM where the draw is expected to rise least: now,
// plus at each horizon that the VM lives to see, given the VMs that will then be left on the host.
type policy struct {
	*lifetime.Tracker
	lists sidetable.ByID[*shortlist.Hosts] // by the site of a pool's first host

	candidates []int // scratch, as are the scores
	scores     []float32
}

// Clone returns an independent copy.
func (a *policy) Clone() env.Policy {
	c := &policy{Tracker: a.Tracker.Clone()}
	for site, l := range a.lists {
		if l != nil {
			*c.lists.At(site) = new(l.Clone())
		}
	}
	return c
}

// Hears returns the events that the forecasts and the shortlists need.
func (a *policy) Hears() grid.EventKinds { return a.Tracker.Hears() | grid.Events(grid.Freed) }

// Listen keeps those up to date.
func (a *policy) Listen(o *env.Observation, e *env.Event) {
	if e.Kind != grid.Freed {
		a.Tracker.Listen(o, e)
	} else if l := *a.lists.At(o.Host(0).Site()); l != nil && e.Host != nil {
		l.NoteFreed(e.Host)
	}
}

// Act places the VM. It rates every host until a pool turns out to have too many, and a shortlist from then on.
func (a *policy) Act(o *env.Observation) env.Action {
	a.Advance(o.Now())
	known := a.lists.At(o.Host(0).Site())
	if *known == nil {
		*known = new(shortlist.New(o, shortlist.Default))
	}
	list := *known
	if !list.Crowded() {
		a.candidates = differentHosts(o, a.candidates[:0])
		list.NoteAll(o, a.candidates)
	}
	if !list.Crowded() {
		return a.cheapest(o)
	}
	a.candidates = list.Append(o, a.candidates[:0])
	action := a.cheapest(o)
	list.NoteScores(a.candidates, a.scores)
	return action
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

// cheapest rates the candidates, and takes the best.
func (a *policy) cheapest(o *env.Observation) env.Action {
	used, runs := o.VM().Used(), a.VM(o, o.VM()).Runs
	best, least := env.Refuse, math.Inf(1)
	a.scores = a.scores[:0]
	for _, c := range a.candidates {
		h := o.Host(c)
		watts, p := o.AddedWatts(o.VM(), h), a.Host(h)
		for k := range lifetime.Horizons {
			then := int64(p.CPU[k])
			watts += float64(runs[k]) * (h.WattsAt(then+used) - h.WattsAt(then) + float64(p.Empty[k])*h.WattsAt(0))
		}
		a.scores = append(a.scores, float32(-watts))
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
			return func() env.Policy { return &policy{Tracker: lifetime.NewTracker(m)} }, m.Check()
		},
	}
}

type fitted struct{ model *lifetime.Model }

func (f *fitted) Iterations() int { return 0 }

func (f *fitted) Iterate(context.Context, int) ([]learn.Outcome, error) { return nil, nil }

func (f *fitted) Model() any { return f.model }
