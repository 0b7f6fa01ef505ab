// Package routing is the multi-agent resource sharing of Zhang, Lesser and Shenoy, "A Multi-Agent Learning
// Approach to Online Distributed Resource Allocation" (2009), and its baselines. Each site admits some of
// its tasks and forwards the rest to neighbours. Which host takes a task is left to a placement policy.
package routing

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sites"
	"github.com/joulegym/joulegym/internal/units"
)

// Local sets the learner of local allocation.
type Local struct {
	Alpha        float64     `yaml:"alpha" min:"0" max:"1"` // learning rate of Q
	Gamma        float64     `yaml:"gamma" min:"0" max:"1"` // discount for each decision
	Zeta         float64     `yaml:"zeta" min:"0" max:"1"`  // step of the policy
	Epsilon      float64     `yaml:"epsilon" min:"0" max:"1"`
	ExploreAbove units.Ratio `yaml:"explore_above" max:"1"`       // utilization
	ExploreNil   float64     `yaml:"explore_nil" min:"0" max:"1"` // share kept of the exploratory draws that decline
	Update       string      `yaml:"update" oneof:"fal giga-wolf wpl greedy"`
}

// Forwarding sets the learner of routing.
type Forwarding struct {
	RouteAlpha   float64 `yaml:"route_alpha" min:"0" max:"1"`
	RouteZeta    float64 `yaml:"route_zeta" min:"0" max:"1"`
	RouteEpsilon float64 `yaml:"route_epsilon" min:"0" max:"1"`
	StartAlpha   float64 `yaml:"start_alpha" above:"0" max:"1"` // weight of a task in a site's average of those that start
	Rivals       float64 `yaml:"rivals" min:"0" max:"1e6"`      // tasks taken to be on their way to a site besides the one in question
	Dual         bool    `yaml:"dual"`                          // also learns from the tasks that come
	RouteUpdate  string  `yaml:"route_update" oneof:"fal giga-wolf wpl greedy"`
}

// Both sets the two learners.
type Both struct {
	Local      `yaml:",inline"`
	Forwarding `yaml:",inline"`
}

// Threshold sets fixed admission control.
type Threshold struct {
	Above      units.Ratio `yaml:"above" max:"1"` // utilization past which only the richest type is admitted
	Forwarding `yaml:",inline"`
}

// Defaults returns the learners' settings. The paper's are not known, so these are ours.
func Defaults() Both {
	return Both{
		Local{Alpha: 0.4, Gamma: 0.98, Zeta: 0.0005, Epsilon: 0.02, ExploreAbove: 0.8, ExploreNil: 1, Update: "fal"},
		Forwarding{RouteAlpha: 0.1, RouteZeta: 0.01, RouteEpsilon: 0.02, StartAlpha: 0.01, Rivals: 10, Dual: true, RouteUpdate: "fal"},
	}
}

// QDefaults returns the settings of plain Q-routing.
func QDefaults() Forwarding {
	f := Defaults().Forwarding
	f.RouteUpdate = "greedy"
	return f
}

// ThresholdDefaults returns the settings of fixed admission control.
func ThresholdDefaults() Threshold { return Threshold{0.8, Defaults().Forwarding} }

// Policy admits and routes for every site.
type Policy struct {
	needs    env.Needs
	admitter admitter
	router   *router // nil forwards at random
	given    *model  // to start from, or nil; never changed
}

// Greedy admits the tasks of the highest utility first, and forwards the rest at random.
func Greedy() *Policy {
	return &Policy{needs: env.Needs{Kinds: env.Admit | env.Route, Random: true}, admitter: admitter{above: 1}}
}

// Central is Greedy's admission over all sites' hosts as one pool, with no delay.
func Central() *Policy {
	p := Greedy()
	p.needs = env.Needs{Kinds: env.Admit, Global: true}
	return p
}

// LearnLocal learns what to admit, and forwards at random.
func LearnLocal(l Local) *Policy {
	p := Greedy()
	p.admitter.learning, p.admitter.update = &l, updateNamed(l.Update)
	return p
}

// LearnRouting admits as Greedy does, and learns where to forward.
func LearnRouting(f Forwarding) *Policy { return Greedy().learnRouting(f) }

// LearnBoth learns what to admit and where to forward.
func LearnBoth(b Both) *Policy { return LearnLocal(b.Local).learnRouting(b.Forwarding) }

// AdmitBelow admits by a fixed threshold, and learns where to forward.
func AdmitBelow(t Threshold) *Policy {
	p := LearnRouting(t.Forwarding)
	p.admitter.above = float64(t.Above)
	return p
}

func (p *Policy) learnRouting(f Forwarding) *Policy {
	p.router = &router{Forwarding: f, update: updateNamed(f.RouteUpdate)}
	return p
}

// Clone returns an independent copy.
func (p *Policy) Clone() env.Policy {
	c := *p
	c.admitter.sites = cloneEach(p.admitter.sites, siteAdmitter.clone)
	if p.router != nil {
		c.router = new(*p.router)
		c.router.sites = cloneEach(p.router.sites, siteRouter.clone)
	}
	return &c
}

func cloneEach[T any](all []T, clone func(T) T) []T {
	c := slices.Clone(all)
	for i := range c {
		c[i] = clone(c[i])
	}
	return c
}

// Needs returns the decisions that it takes.
func (p *Policy) Needs() env.Needs { return p.needs }

// Act admits or forwards a task.
func (p *Policy) Act(o *env.Observation) env.Action {
	switch {
	case o.Kind() == env.Admit:
		return env.Action{Candidate: p.admitter.act(o, p.given)}
	case p.router != nil:
		return env.Action{Candidate: p.router.act(o, p.given)}
	}
	return env.Action{Candidate: anyNeighbour(o)}
}

// Hears returns the events that Listen needs.
func (p *Policy) Hears() grid.EventKinds {
	return grid.Events(grid.Enqueued, grid.Freed, grid.Rejected, grid.Placed, sites.Delivered)
}

// Listen keeps each site's records, and takes in its messages.
func (p *Policy) Listen(o *env.Observation, e *env.Event) {
	p.admitter.listen(o, e)
	if p.router != nil {
		p.router.listen(o, e)
	}
}
