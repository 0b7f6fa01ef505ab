package experiments_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
)

func firstAllowed(o *env.Observation) env.Action {
	return env.Action{Candidate: slices.Index(o.Mask(nil), true)}
}

// player is an episode under way, and the policy that takes its decisions.
type player struct {
	*env.Env
	policy env.Policy
}

func (p player) step(tb testing.TB) {
	if _, err := p.Step(p.policy.Act(p.Observation())); err != nil {
		tb.Fatal(err)
	}
}

// copyInto returns a copy in the buffer, or a new one if that is nil.
func (p player) copyInto(buffer *env.Env) player {
	if buffer == nil {
		buffer = p.Clone()
	} else {
		buffer.CopyFrom(p.Env)
	}
	if own := buffer.Policy(); own != nil {
		return player{buffer, own}
	}
	if stateful, ok := p.policy.(interface{ Clone() env.Policy }); ok {
		return player{buffer, stateful.Clone()}
	}
	return player{buffer, p.policy}
}

// relay plays an episode and returns its windows. With a buffer, it goes on in a copy every so often. Each original
// is played a little further, which would show any state that the two share, and then becomes the buffer.
func relay(t *testing.T, c env.Config, p env.Policy, episode env.Episode, buffer **env.Env, gap int) []record.Summary {
	now, r := player{env.New(c), p}, rand.New(rand.NewPCG(1, 2))
	if err := now.Begin(p, episode); err != nil {
		t.Fatal(err)
	}
	for !now.Done() {
		if buffer != nil && r.IntN(gap) == 0 {
			old := now
			now = old.copyInto([]*env.Env{nil, *buffer, *buffer}[r.IntN(3)])
			for i := 0; i < 2 && !old.Done(); i++ {
				old.step(t)
			}
			*buffer = old.Env
		}
		now.step(t)
	}
	return now.Windows()
}

// checkCopies tests a policy as the caller, and as the default beside a caller that takes another decision.
func checkCopies(t *testing.T, name string, s *scenario.Scenario, newPolicy func() env.Policy, buffer **env.Env) {
	c, needs, whole := s.Config(), env.NeedsOf(newPolicy()), episode(t, s, 1)
	c.TrueLifetimes = strings.HasPrefix(name, "clairvoyant")
	if env.Suits(newPolicy(), &c) != nil {
		return
	}
	whole.Cuts = []time.Duration{whole.From + 3*time.Second, whole.From + time.Hour}
	other, asDefault := fixed{firstAllowed, env.Needs{Kinds: env.Admit}}, c
	if needs.Kinds&env.Admit != 0 {
		other.needs.Kinds = env.Place
	}
	asDefault.Default = func() env.Policy {
		members := []env.Policy{newPolicy()}
		if needs.Kinds&env.Place == 0 {
			members = append(members, maker(t, "best-fit")())
		}
		team, err := env.Join(members...)
		if err != nil {
			t.Fatal(err)
		}
		return team
	}
	whole.History = nil
	for role, test := range map[string]struct {
		config env.Config
		caller func() env.Policy
	}{"the caller": {c, newPolicy}, "the default": {asDefault, func() env.Policy { return other }}} {
		want := relay(t, test.config, test.caller(), whole, nil, 0)
		decisions := want[0].Decisions + want[1].Decisions + want[2].Decisions
		if got := relay(t, test.config, test.caller(), whole, buffer, 1+int(decisions)/25); !reflect.DeepEqual(got, want) {
			t.Errorf("with %s as %s, a copy plays on differently", name, role)
		}
	}
}

// Between them these worlds have every feature and every agent.
func TestACopyPlaysOnAsTheOriginalWould(t *testing.T) {
	all := pinnedWorlds(t)
	all["reuse+levels"] = load(t, "testdata/worlds/reuse.yaml", scenario.Options{Set: []string{"sites.0.hosts.0.levels=[{speed: 0.6, watts: [80, 100]}]",
		"failures={hosts: {mtbf: 6h, repair: 10m}}"}})
	for _, names := range []string{"apps+failures elastic+failures planetlab reuse+levels", "links+failures faults sites lcg unequal"} {
		t.Run(names, func(t *testing.T) {
			t.Parallel()
			buffer := &env.Env{} // it passes from world to world
			for _, spec := range slices.Concat(policies.Builtin().Names(), pinnedVariants) {
				for name := range strings.FieldsSeq(names) {
					checkCopies(t, spec+" on "+name, all[name], maker(t, spec), &buffer)
				}
			}
		})
	}
}

func TestACopyOfALearnedPolicyPlaysOnAsTheOriginalWould(t *testing.T) {
	s, buffer := ownTrace(t, 0), &env.Env{}
	for _, spec := range append([]string{"lifetime-aware"}, quickly...) {
		checkCopies(t, spec, s, resolve(t, s, train(t, s, spec).Path).New, &buffer)
	}
}

// midRun returns a run of first-fit that is half way through its jobs.
func midRun(tb testing.TB, s *scenario.Scenario) *env.Env {
	p := player{s.NewEnv(), maker(tb, "first-fit")()}
	if err := p.Begin(p.policy, episode(tb, s, 1)); err != nil {
		tb.Fatal(err)
	}
	for p.Progress() < 0.5 {
		p.step(tb)
	}
	return p.Env
}

func TestACopyIntoAUsedBufferAllocatesNothing(t *testing.T) {
	check := func(t *testing.T, s *scenario.Scenario) {
		e := midRun(t, s)
		buffer := e.Clone()
		if allocations := testing.AllocsPerRun(10, func() { buffer.CopyFrom(e) }); allocations > 0 {
			t.Errorf("a copy makes %v allocations", allocations)
		}
	}
	t.Run("made-up jobs", func(t *testing.T) {
		check(t, load(t, "huawei", scenario.Options{Trace: madeUpLog(t), Set: []string{"workload.from=1h"}}))
	})
	t.Run("the trace", func(t *testing.T) { check(t, huawei(t, "huawei")) })
}

func BenchmarkCopyOfHuawei(b *testing.B) {
	e := midRun(b, huawei(b, "huawei"))
	buffer := e.Clone()
	b.ReportAllocs()
	for b.Loop() {
		buffer.CopyFrom(e)
	}
}
