package env_test

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// rotating has state, and no Clone.
type rotating struct{ turn int }

func (p *rotating) Act(o *env.Observation) env.Action {
	p.turn++
	return steady{victim: o.VM().JobID(), host: p.turn}.Act(o)
}

func TestACopyThatCannotBeMadeRefusesToPlay(t *testing.T) {
	team, err := env.Join(&rotating{}, migrator{})
	if err != nil {
		t.Fatal(err)
	}
	for name, test := range map[string]struct {
		listener env.Listener
		fallback env.Policy
		want     string
	}{
		"a listener":            {endings{}, firstFit, "the policy that listens"},
		"a default policy":      {nil, &rotating{}, "default policy"},
		"one that is a closure": {nil, env.PolicyFunc(firstFit.Act), "default policy"},
		"one in a team":         {nil, team, "default policy"},
	} {
		c := tenCores(9)
		c.Default = func() env.Policy { return test.fallback }
		e := env.New(c)
		e.Control(env.Needs{Kinds: env.Admit}, test.listener)
		if _, err := e.ResetTo(until(workload.Forever, someJobs(1, 5)...)); err != nil {
			t.Fatal(err)
		}
		for _, copied := range []*env.Env{e.Clone(), e.Clone().Clone()} {
			if _, err := copied.Step(env.Action{}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("with %s that cannot be copied, Step gives %v", name, err)
			}
		}
		if _, err := e.Step(env.Action{}); err != nil {
			t.Errorf("with %s that cannot be copied, the original fails: %v", name, err)
		}
	}
}

// These worlds have what the scenarios of the built-in policies lack: jobs that are turned away, and slowed hosts.
func TestACopyAtEveryStepChangesNothing(t *testing.T) {
	buffers := [2]*env.Env{{}, {}}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 21))
		c, episode := roomyWorld(t, r)
		c.Grid.Overcommit.CPU = oneOf(r, 1., 3)
		hostsOf(&c).Power.Levels = []power.Level{{Speed: 0.5, Curve: line(10, 40)}}
		p := steady{victim: int64(len(episode.Workload.Jobs) - 1), dodge: oneOf(r, nil, neverAdmit, refuseAt(env.Place)), power: anyPowerRule(r)}
		e := env.New(c)
		err := e.Begin(p, episode)
		for step := 0; err == nil && !e.Done(); step++ {
			buffers[step%2].CopyFrom(e)
			e = buffers[step%2]
			_, err = e.Step(p.Act(e.Observation()))
		}
		if got, want := e.Summary(), played(t, c, p, episode); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: the reward is %v with copies and %v without, and the error %v", seed, got.Reward, want.Reward, err)
		}
	}
}

// Such a history cannot be kept, so it is run again for each span.
func TestAHistoryWhosePolicyCannotBeCopiedRepeats(t *testing.T) {
	c := tenCores(9)
	c.Agents, c.Default = idleAfter(0), func() env.Policy { return &rotating{} }
	episode := warmFrom(300*sec, until(workload.Forever, someJobs(1, 60)...))
	admits := admitter{}
	if first, again := played(t, c, admits, episode), played(t, c, admits, episode); !reflect.DeepEqual(first, again) {
		t.Errorf("the reward is %v, and then %v", first.Reward, again.Reward)
	}
}

// admitter and migrator each take only one kind of decision.
type (
	admitter struct{ steady }
	migrator struct{ shuffler }
)

func (admitter) Needs() env.Needs { return env.Needs{Kinds: env.Admit} }
func (migrator) Needs() env.Needs { return env.Needs{Kinds: env.Migrate} }
