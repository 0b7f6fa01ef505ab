package bridge

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/policies"
)

// maxListed is the limit on Role.MaxVMs.
const maxListed = 1 << 20

// Role says which decision Python takes, and how it sees it.
type Role struct {
	Decision string `json:"decision"`
	Features string `json:"features"` // names joined by +; empty means the decision's basic set
	MaxVMs   int    `json:"max_vms"`  // shown in a migrate or admit decision
	// Eager routes each job on arrival, or reviews after every change. If nil, Python is asked when
	// the policy that it learns from or replaces would be.
	Eager *bool `json:"eager"`
}

// view turns a decision, whose candidates come and go, into a fixed number of actions.
type view struct {
	needs    env.Needs
	features env.Features
	actions  int
}

// newView returns the view of a role. The teacher may be nil.
func newView(r Role, registry *policies.Registry, c *env.Config, teacher env.Policy) (*view, error) {
	features, err := r.features(registry)
	if err != nil {
		return nil, err
	}
	kind, deputy := features.Kind, env.NeedsOf(c.Default())
	model := env.Needs{RouteOnArrival: true}
	if teacher != nil {
		if model = env.NeedsOf(teacher); model.Kinds&kind == 0 {
			return nil, fmt.Errorf("the teacher takes the %v decision, not %v", model.Kinds, kind)
		}
	} else if deputy.Kinds&kind != 0 {
		model = deputy
	}
	model.Kinds, model.Global = kind, model.Global && teacher != nil
	model.Spreads = false // an action names one site
	if r.Eager != nil {
		model.RouteOnArrival, model.Reroutes, model.MigrateOnChange = *r.Eager, *r.Eager && model.Reroutes, *r.Eager
	}
	v := &view{needs: env.Needs{}.With(model), features: features, actions: r.MaxVMs + 1}
	switch kind {
	case env.Place:
		v.actions = largestPool(c, v.needs.With(deputy).Global)
	case env.Route:
		v.actions = len(c.Grid.Sites) + 1
	case env.Power:
		v.actions = powering.Candidates(&c.Grid, v.needs.With(deputy).Global)
	}
	switch {
	case r.MaxVMs < 1 || r.MaxVMs > maxListed:
		return nil, fmt.Errorf("max_vms is %d: give a number from 1 to the limit of %d", r.MaxVMs, maxListed)
	case kind == env.Migrate && c.Grid.Migration.Budget == 0:
		return nil, errors.New(`migration is off in this scenario: add overrides={"migration.budget": "unlimited"}`)
	case kind == env.Route && v.needs.With(deputy).Global:
		return nil, errors.New("the scenario's default policy joins all sites into one pool, which leaves nothing to route")
	}
	return v, nil
}

func (r Role) features(registry *policies.Registry) (env.Features, error) {
	var decisions []string
	for _, basic := range registry.BasicFeatureSets() {
		decisions = append(decisions, basic.Kind.String())
		switch {
		case basic.Kind.String() != r.Decision:
		case r.Features == "":
			return basic, nil
		default:
			sets, err := features.Find(features.OfKind(registry.FeatureSets(), basic.Kind), strings.Split(r.Features, "+"))
			if err != nil {
				return env.Features{}, err
			}
			return features.Join(sets), nil
		}
	}
	return env.Features{}, suggest.Unknown("decision", r.Decision, decisions)
}

func largestPool(c *env.Config, global bool) (largest int) {
	size := 0
	for _, site := range c.Grid.Sites {
		if !global {
			size = 0
		}
		for _, group := range site.Hosts {
			size += group.Count * max(group.Nodes, 1)
		}
		largest = max(largest, size)
	}
	return largest
}

// listsVMs reports whether the candidates are VMs, of which only some may be shown.
func (v *view) listsVMs() bool { return v.needs.Kinds&(env.Migrate|env.Admit) != 0 }

// copyView is a view of one copy's decisions, in its rows of the shared arrays.
type copyView struct {
	*view
	set    env.Features // the view's, for the episode under way
	shared *sharedArrays
	index  int
	matrix []float32
	mask   []bool
	listed []int // the candidate of each action, where they are VMs
	ranks  []float64
}

func (v *view) forCopy(s *sharedArrays, i int) copyView {
	return copyView{view: v, shared: s, index: i, matrix: row(s, s.observations, i), mask: row(s, s.masks, i)}
}

// remember gives the features a new memory, which must hear the events of the next episode.
func (w *copyView) remember() *env.Memory {
	memory := &env.Memory{}
	w.set = w.features.With(memory)
	return memory
}

// begin clears the rows for a new episode. One without decisions accepts any action.
func (w *copyView) begin() {
	clear(w.matrix)
	for a := range w.mask {
		w.mask[a] = true
	}
	w.shared.steps[w.index], w.shared.invalid[w.index], w.shared.advice[w.index] = 0, 0, 0
}

// show writes the open decision. Actions that stand for nothing have a row of zeros, and are masked.
func (w *copyView) show(o *env.Observation) {
	w.shared.times[w.index], w.shared.sites[w.index] = o.Now().Seconds(), int64(o.Site())
	width := len(w.set.Columns)
	if !w.listsVMs() {
		w.set.Fill(o, w.matrix)
		n := len(o.Mask(w.mask[:0]))
		clear(w.matrix[n*width:])
		clear(w.mask[n:])
		return
	}
	w.list(o)
	clear(w.matrix)
	clear(w.mask)
	for a, c := range w.listed {
		w.set.Row(o, c, w.matrix[a*width:][:width])
		w.mask[a] = o.Allowed(c)
	}
	w.mask[w.actions-1] = true
}

// list chooses the VMs to show: the head of the queue or, for migration, those that matter most, which
// are on overloaded hosts and then on the least loaded.
func (w *copyView) list(o *env.Observation) {
	w.listed, w.ranks = w.listed[:0], w.ranks[:0]
	if o.Kind() == env.Admit {
		for c := range min(o.QueueLen(), w.actions-1) {
			w.listed = append(w.listed, c)
		}
		return
	}
	for c := range o.Candidates() - 1 {
		load := o.HostOf(o.Movable(c)).Load()
		if load > 1 {
			load = math.Inf(-1)
		}
		w.listed, w.ranks = append(w.listed, c), append(w.ranks, load)
	}
	slices.SortFunc(w.listed, func(a, b int) int { return cmp.Or(cmp.Compare(w.ranks[a], w.ranks[b]), a-b) })
	w.listed = w.listed[:min(len(w.listed), w.actions-1)]
}

// allowedFrom returns the first action that the mask allows, going round from a.
func (w *copyView) allowedFrom(a int) int {
	if later := slices.Index(w.mask[a:], true); later >= 0 {
		return a + later
	}
	return slices.Index(w.mask, true)
}

// answer returns what Python's action stands for. A masked one is counted, and the next allowed is taken.
func (w *copyView) answer(o *env.Observation) env.Action {
	a := int(w.shared.actions[w.index])
	w.shared.steps[w.index]++
	if !w.mask[a] {
		w.shared.invalid[w.index]++
		a = w.allowedFrom(a)
	}
	switch {
	case !w.listsVMs():
		return env.Action{Candidate: a}
	case a < len(w.listed):
		return env.Action{Candidate: w.listed[a]}
	}
	return o.Pass()
}
