package routing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/policies/learn"
	"gonum.org/v1/gonum/floats"
)

// table is a site's rows by state.
type table map[int]*row

func (t table) clone() table {
	c := table{}
	for state, r := range t {
		c[state] = r.clone()
	}
	return c
}

// memory is what one site has learned.
type memory struct {
	Neighbours []int `json:"neighbours"` // the actions of Routes
	Local      table `json:"local"`
	Routes     table `json:"routes"`
}

// model is the policy of a model file.
type model struct {
	Sites []memory `json:"sites"`
}

// site returns what a site starts from, which is nothing without a model.
func (m *model) site(i int) memory {
	if m == nil {
		return memory{}
	}
	return m.Sites[i]
}

func neighbours(c *setup.Grid, site int) []int {
	if c.Network != nil {
		return c.Network.Neighbours(site)
	}
	var all []int
	for other := range c.Sites {
		if other != site {
			all = append(all, other)
		}
	}
	return all
}

// Suits requires the sites and links that its tables were learned on, if it starts from any.
func (p *Policy) Suits(c *env.Config) error {
	if p.given == nil {
		return nil
	}
	if len(p.given.Sites) != len(c.Grid.Sites) {
		return fmt.Errorf("its tables are for %d sites, not %d", len(p.given.Sites), len(c.Grid.Sites))
	}
	for i, site := range p.given.Sites {
		if !slices.Equal(site.Neighbours, neighbours(&c.Grid, i)) {
			return fmt.Errorf("site %s had other links when its tables were learned", c.Grid.Sites[i].Name)
		}
	}
	return nil
}

// policy returns the learners, going on from the tables. They leave the model as it is.
func (m *model) policy() *Policy {
	p := LearnBoth(Defaults())
	p.given = m
	return p
}

// learned returns the tables as they are now, for a policy that started from a model.
func (p *Policy) learned() model {
	sites := slices.Clone(p.given.Sites)
	for site, s := range p.admitter.sites {
		if s.rows != nil {
			sites[site].Local = s.rows
		}
	}
	for site := range p.router.sites {
		sites[site].Routes = table{}
		for state, r := range p.router.sites[site].rows {
			if r != nil {
				sites[site].Routes[state] = r
			}
		}
	}
	return model{sites}
}

// Algorithm trains both learners over one episode after another, and keeps their tables. A run of the
// model starts from those, and goes on learning.
func Algorithm() learn.Algorithm {
	return learn.Algorithm{
		Name: "fal", Doc: "each site's tables of what to admit and where to forward", Kinds: env.Admit | env.Route,
		Start: func(_ context.Context, task *learn.Task) (learn.Learner, error) {
			t := &trainer{task: task}
			for site := range task.Config.Grid.Sites {
				t.Tables.Sites = append(t.Tables.Sites, memory{Neighbours: slices.Clone(neighbours(&task.Config.Grid, site))})
			}
			return t, nil
		},
		Load: load,
	}
}

type trainer struct {
	task   *learn.Task
	Tables model
}

func (t *trainer) Iterations() int { return t.task.FAL.Iterations }

func (t *trainer) Model() any { return t.Tables }

func (t *trainer) Iterate(ctx context.Context, i int) (outcomes []learn.Outcome, err error) {
	random, tables := t.task.Rand("fal", i), t.Tables
	for jobs := 0; jobs < t.task.FAL.Jobs; {
		p, episode := tables.policy(), t.task.Train[random.IntN(len(t.task.Train))]
		episode.Seed = random.Int64() // or it would explore alike each time that it met the episode
		outcome, err := t.task.Play(ctx, 1, func(int) env.Policy { return p }, []env.Episode{episode})
		if err != nil {
			return nil, err
		}
		tables, outcomes, jobs = p.learned(), append(outcomes, outcome...), jobs+max(len(episode.Workload.Jobs), 100)
	}
	t.Tables = tables
	return outcomes, nil
}

func load(stored json.RawMessage, _ []env.Features) (func() env.Policy, error) {
	m := &model{}
	if err := json.Unmarshal(stored, m); err != nil {
		return nil, err
	}
	for i, site := range m.Sites {
		routes := func(int) int { return len(site.Neighbours) }
		if err := cmp.Or(site.Local.check(localStates, localActions), site.Routes.check(routeStates, routes)); err != nil {
			return nil, fmt.Errorf("site %d: %w", i, err)
		}
	}
	if len(m.Sites) == 0 {
		return nil, errors.New("it has no sites")
	}
	return func() env.Policy { return m.policy() }, nil
}

func (t table) check(states int, actions func(state int) int) error {
	probabilities := func(v []float64, n int) bool {
		return len(v) == n && n > 0 && slices.Min(v) >= 0 && math.Abs(floats.Sum(v)-1) < 1e-6
	}
	for _, state := range slices.Sorted(maps.Keys(t)) {
		r := t[state]
		if state < 0 || state >= states || r == nil {
			return fmt.Errorf("there is no state %d, or it is empty", state)
		}
		if n := actions(state); len(r.Q) != n || !probabilities(r.Pi, n) || r.Slow != nil && !probabilities(r.Slow, n) {
			return fmt.Errorf("state %d needs %d values, and as many probabilities that add up to 1", state, n)
		}
	}
	return nil
}
