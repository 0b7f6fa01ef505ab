package bridge

import (
	"errors"
	"fmt"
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

// Role says which decisions Python takes, and how it sees them.
type Role struct {
	Decisions []string `json:"decisions"`
	// Scheduling says that the decisions were given as a list. Each column's name then begins with its decision,
	// and a pupil gets all of its teacher's answer.
	Scheduling bool   `json:"scheduling"`
	Features   string `json:"features"` // names joined by +; a decision that has none gets its basic set
	MaxVMs     int    `json:"max_vms"`  // shown in a migrate or admit decision
	// Eager routes each job on arrival, or reviews after every change. If nil, Python is asked when
	// the policy that it learns from or replaces would be.
	Eager *bool `json:"eager"`
}

// view turns decisions, whose candidates come and go, into a fixed number of actions.
type view struct {
	Role
	needs   env.Needs
	blocks  []block
	columns []string
	bounds  bounds
	actions int // the most of any block

	profiled bool // its features go by a features.Profile
	oneSite  bool
	groups   int  // of hosts, at the first site
	reuse    bool // of idle VMs
}

// block is the columns and actions of one kind of decision.
type block struct {
	env.Features
	first   int // column
	actions int
}

// listsVMs reports whether the candidates are VMs, of which only some may be shown.
func (b *block) listsVMs() bool { return b.Kind&(env.Migrate|env.Admit) != 0 }

// newView returns the view of a role. The teacher may be nil.
func newView(r Role, registry *policies.Registry, c *env.Config, teacher env.Policy) (*view, error) {
	if c.EASY && r.Features == "" && slices.Contains(r.Decisions, env.Admit.String()) {
		r.Features = "batch" // the basic set shows no estimate and no reservation
	}
	kinds, sets, err := r.featureSets(registry)
	if err != nil {
		return nil, err
	}
	v, fallback := &view{Role: r, oneSite: len(c.Grid.Sites) == 1, groups: len(c.Grid.Sites[0].Hosts), reuse: c.Grid.VMs.Reuse}, env.NeedsOf(c.Default())
	if v.needs, err = r.needs(kinds, fallback, teacher); err != nil {
		return nil, err
	}
	global := v.needs.With(fallback).Global
	switch {
	case r.MaxVMs < 1 || r.MaxVMs > maxListed:
		return nil, fmt.Errorf("max_vms is %d: give a number from 1 to the limit of %d", r.MaxVMs, maxListed)
	case kinds&env.Migrate != 0 && c.Grid.Migration.Budget == 0:
		return nil, errors.New(`migration is off in this scenario: add overrides={"migration.budget": "unlimited"}`)
	case kinds&env.Route != 0 && global:
		return nil, errors.New("the scenario's default policy joins all sites into one pool, which leaves nothing to route")
	}
	for _, own := range sets {
		b := block{Features: features.Join(own), first: len(v.columns), actions: r.MaxVMs + 1}
		switch b.Kind {
		case env.Place:
			b.actions = largestPool(c, global)
		case env.Route:
			b.actions = len(c.Grid.Sites) + 1
		case env.Power:
			b.actions = powering.Candidates(&c.Grid, global)
		}
		for _, column := range b.Columns {
			if r.Scheduling {
				column = b.Kind.String() + "." + column
			}
			v.columns = append(v.columns, column)
		}
		for _, set := range own {
			if err := v.bounds.add(set, &c.Grid); err != nil {
				return nil, err
			}
		}
		v.blocks, v.actions = append(v.blocks, b), max(v.actions, b.actions)
	}
	var memory env.Memory
	v.openBlocks(&memory, nil)
	v.profiled = env.Remember(&memory, func() *features.Scene { return nil }) != nil
	return v, nil
}

// openBlocks returns the blocks for one episode, whose events the memory must hear. The profile may be nil.
func (v *view) openBlocks(memory *env.Memory, profile *features.Profile) []block {
	if profile != nil {
		features.SceneOf(memory, profile)
	}
	blocks := slices.Clone(v.blocks)
	for i := range blocks {
		blocks[i].Features = blocks[i].With(memory)
	}
	return blocks
}

// needs returns when Python is asked: when its teacher would be, or else the default policy.
func (r Role) needs(kinds env.Kind, fallback env.Needs, teacher env.Policy) (env.Needs, error) {
	var model env.Needs
	if teacher != nil {
		model = env.NeedsOf(teacher)
		if untaught := kinds &^ (model.Kinds | fallback.Kinds); model.Kinds&kinds == 0 {
			return model, fmt.Errorf("the teacher takes the %v decision, not %v", model.Kinds, kinds)
		} else if untaught != 0 {
			return model, fmt.Errorf("neither the teacher nor the default policy takes the %v decision: join one that does with +", untaught)
		}
	}
	global := model.Global
	model = model.With(fallback).With(env.Needs{Kinds: kinds, RouteOnArrival: true})
	model.Kinds, model.Global = kinds, global
	model.Spreads = model.Spreads && r.Scheduling && teacher != nil // an action names one site
	if r.Eager != nil {
		model.RouteOnArrival, model.Reroutes, model.MigrateOnChange = *r.Eager, *r.Eager && model.Reroutes, *r.Eager
	}
	return env.Needs{}.With(model), nil
}

// featureSets returns the role's kinds of decision, and the feature sets of each in turn.
func (r Role) featureSets(registry *policies.Registry) (kinds env.Kind, sets [][]env.Features, err error) {
	basic := registry.BasicFeatureSets()
	var names []string
	for _, set := range basic {
		names = append(names, set.Kind.String())
	}
	for _, name := range r.Decisions {
		at := slices.Index(names, name)
		if at < 0 {
			return 0, nil, suggest.Unknown("decision", name, names)
		}
		if kinds&basic[at].Kind != 0 {
			return 0, nil, fmt.Errorf("the decision %q is named twice", name)
		}
		kinds, sets = kinds|basic[at].Kind, append(sets, basic[at:at+1])
	}
	if kinds == env.None {
		return 0, nil, errors.New("give at least one decision")
	}
	if r.Features == "" {
		return kinds, sets, nil
	}
	suitable := slices.DeleteFunc(registry.FeatureSets(), func(f env.Features) bool { return f.Kind&kinds == 0 })
	named, err := features.Find(suitable, strings.Split(r.Features, "+"))
	for i := range sets {
		if own := features.OfKind(named, sets[i][0].Kind); len(own) > 0 {
			sets[i] = own
		}
	}
	return kinds, sets, err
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
