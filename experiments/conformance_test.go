package experiments_test

import (
	"path/filepath"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
)

func load(tb testing.TB, name string, o scenario.Options) *scenario.Scenario {
	tb.Helper()
	s, err := scenario.Load(name, o)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func episode(tb testing.TB, s *scenario.Scenario, seed int64) env.Episode {
	tb.Helper()
	e, err := s.Episode(seed, s.Span())
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func maker(tb testing.TB, spec string) policies.Maker {
	tb.Helper()
	m, err := policies.Builtin().Resolve(spec)
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// worlds calls test for each small scenario, without and with failures.
func worlds(t *testing.T, test func(*testing.T, *scenario.Scenario)) {
	paths, _ := filepath.Glob("testdata/worlds/*.yaml")
	if len(paths) == 0 {
		t.Fatal("no worlds")
	}
	for _, path := range paths {
		for suffix, set := range map[string][]string{"": nil, "+failures": {"failures={hosts: {mtbf: 3h, repair: 10m}, sites: {mtbf: 6h, repair: 5m}}"}} {
			s := load(t, path, scenario.Options{Set: set})
			t.Run(s.Name+suffix, func(t *testing.T) {
				t.Parallel()
				test(t, s)
			})
		}
	}
}

func TestEveryPolicyConforms(t *testing.T) {
	worlds(t, func(t *testing.T, s *scenario.Scenario) {
		for _, name := range policies.Builtin().Names() {
			t.Run(name, func(t *testing.T) {
				m := maker(t, name)
				if err := env.Suits(m(), new(s.Config())); err != nil {
					t.Skip(err)
				}
				got, err := envtest.Conform(s.Config(), m, episode(t, s, 1))
				if err != nil {
					t.Fatal(err)
				}
				if got.JobsCompleted < got.JobsArrived/3 || got.JobsRefused > 0 {
					t.Errorf("of %d jobs, %d completed and %d were refused", got.JobsArrived, got.JobsCompleted, got.JobsRefused)
				}
			})
		}
	})
}

// fixed takes the given kinds of decision by a rule.
type fixed struct {
	env.PolicyFunc
	needs env.Needs
}

func (f fixed) Needs() env.Needs { return f.needs }

func anyAllowed(o *env.Observation) env.Action {
	for {
		if c := o.Rand().IntN(o.Candidates()); o.Allowed(c) {
			return env.Action{Candidate: c}
		}
	}
}

func passIfAllowed(o *env.Observation) env.Action {
	if pass := o.Pass(); o.Kind() == env.Place || o.Allowed(pass.Candidate) {
		return pass
	}
	return anyAllowed(o)
}

func TestBadPoliciesEndAndStallingLoses(t *testing.T) {
	all := env.Place | env.Route | env.Admit | env.Migrate
	bad := map[string]fixed{
		"always refuse":     {passIfAllowed, env.Needs{Kinds: env.Place}},
		"never admit":       {passIfAllowed, env.Needs{Kinds: env.Admit}},
		"always defer":      {passIfAllowed, env.Needs{Kinds: env.Route, RouteOnArrival: true}},
		"random":            {anyAllowed, env.Needs{Kinds: all}},
		"random on arrival": {anyAllowed, env.Needs{Kinds: all, RouteOnArrival: true, MigrateOnChange: true}},
	}
	worlds(t, func(t *testing.T, s *scenario.Scenario) {
		sane, _, err := envtest.Play(s.Config(), maker(t, "first-fit")(), episode(t, s, 2))
		if err != nil {
			t.Fatal(err)
		}
		for name, p := range bad {
			got, err := envtest.Conform(s.Config(), func() env.Policy { return p }, episode(t, s, 2))
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got.Reward >= sane.Reward && p.needs.Kinds != all { // at random it may overtake a blocked queue
				t.Errorf("%s scores %g, and first-fit %g", name, got.Reward, sane.Reward)
			}
		}
	})
}
