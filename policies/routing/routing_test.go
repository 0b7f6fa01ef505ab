package routing_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/routing"
	"github.com/joulegym/joulegym/power"
	"gonum.org/v1/gonum/floats"
)

func load(tb testing.TB, name string, o scenario.Options) *scenario.Scenario {
	tb.Helper()
	s, err := scenario.Load(name, o)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func lcg(tb testing.TB, set ...string) *scenario.Scenario {
	return load(tb, "lcg", scenario.Options{Trace: testdata.Path(tb, "swf", "LCG.swf.gz"), Set: set})
}

func policy(tb testing.TB, spec string) env.Policy {
	tb.Helper()
	maker, err := policies.Builtin().Resolve(spec)
	if err != nil {
		tb.Fatal(err)
	}
	return maker()
}

func summary(t *testing.T, s *scenario.Scenario, p env.Policy) record.Summary {
	t.Helper()
	episode, err := s.Episode(1, s.Span())
	e := s.NewEnv()
	if err == nil {
		err = e.Play(p, episode)
	}
	if err != nil {
		t.Fatal(err)
	}
	return e.Summary()
}

// row is sites of one host of 10 cores, each 1 s from the next.
func row(t *testing.T, sites int) env.Config {
	t.Helper()
	c := env.Config{Default: routing.EvenFit, Grid: setup.Grid{Routing: setup.Routing{MaxHops: 2}}}
	var links []setup.Link
	for i := range sites {
		c.Grid.Sites = append(c.Grid.Sites, setup.Site{Hosts: []setup.HostGroup{{Count: 1, Cores: 10, MIPS: 1000, Start: power.On}}})
		links = append(links, setup.Link{A: max(i-1, 0), B: i, Path: setup.Path{Latency: time.Second, Bandwidth: 1}})
	}
	var err error
	if c.Grid.Network, err = setup.NewNetwork(sites, links); err != nil {
		t.Fatal(err)
	}
	return c
}

// task runs for 100 s, if it starts within half a second.
func task(kind int, cores int64, utility float32) workload.Job {
	return workload.Job{Duration: 100 * time.Second, Demand: grid.Resources{CPU: cores * workload.Core}, Utility: utility,
		Detail: &workload.Detail{Type: kind, MaxWait: time.Second / 2}}
}

// hostsOf returns the host of each job, or -1.
func hostsOf(t *testing.T, c env.Config, p env.Policy, jobs ...workload.Job) []int {
	t.Helper()
	for i := range jobs {
		jobs[i].ID = int64(i)
	}
	_, rows, err := envtest.Play(c, p, env.Episode{Workload: &workload.Workload{Jobs: jobs}, To: workload.Forever})
	if err != nil {
		t.Fatal(err)
	}
	hosts := slices.Repeat([]int{-1}, len(jobs))
	for _, j := range rows.Jobs {
		if j.Host.Defined {
			hosts[j.JobID] = int(j.Host.Value)
		}
	}
	return hosts
}

func TestAdmissionByHand(t *testing.T) {
	jobs := []workload.Job{task(0, 1, 1), task(0, 6, 5), task(1, 9, 8), task(1, 4, 2)}
	for _, c := range []struct {
		spec  string
		sites int
		want  []int
	}{
		{"greedy", 1, []int{0, -1, 0, -1}},     // the richest, then what still fits
		{"threshold", 1, []int{-1, -1, 0, -1}}, // at 90%, the last core is kept for type 1
		{"threshold:above=95%", 1, []int{0, -1, 0, -1}},
		{"greedy", 2, []int{0, -1, 0, -1}}, // they would expire on the link
		{"central", 2, []int{0, 1, 0, 1}},
	} {
		if got := hostsOf(t, row(t, c.sites), policy(t, c.spec), jobs...); !slices.Equal(got, c.want) {
			t.Errorf("%s on %d sites: the hosts are %v, want %v", c.spec, c.sites, got, c.want)
		}
	}
}

func TestEvenFitByHand(t *testing.T) {
	c := row(t, 1)
	c.Grid.Sites[0].Hosts = nil
	for _, size := range [][2]int64{{100, 100}, {20, 70}, {60, 60}, {9, 10}} {
		c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, setup.HostGroup{Count: 1, Cores: float64(size[0]), Network: size[1]})
	}
	job := task(0, 10, 1)
	job.Demand.Network = 10
	// |c - n| + (c + n) / 2 is 90, 50 + 35 and 50. The last host is too small.
	if got := hostsOf(t, c, routing.EvenFit(), job); got[0] != 2 {
		t.Errorf("it took host %d", got[0])
	}
	c.Grid.Sites[0].Hosts[0].MIPS, c.Grid.Sites[0].Hosts[1].MIPS, job.Detail.MinMIPS = 2000, 2000, 2000
	if got := hostsOf(t, c, routing.EvenFit(), job); got[0] != 1 {
		t.Errorf("where host 2 is too slow, it took host %d", got[0])
	}
}

func TestEvenFitMatchesAPlainSearch(t *testing.T) {
	r, c := rand.New(rand.NewPCG(1, 2)), row(t, 1)
	c.Grid.Sites[0].Hosts = []setup.HostGroup{{Count: 1, Cores: 128, Network: 128}}
	for range 40 {
		c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, setup.HostGroup{Count: 2, Cores: float64(32 + r.IntN(96)), Network: 32 + r.Int64N(96)})
	}
	var jobs []workload.Job
	for i := range 2000 {
		jobs = append(jobs, workload.Job{Arrival: time.Duration(i) * time.Second, Duration: time.Duration(1+r.IntN(500)) * time.Second,
			Demand: grid.Resources{CPU: workload.Core * (1 + r.Int64N(30)), Network: 1 + r.Int64N(30)}})
	}
	evenFit := routing.EvenFit()
	hostsOf(t, c, env.PolicyFunc(func(o *env.Observation) env.Action {
		action := evenFit.Act(o)
		score := func(c int) float64 {
			left := o.Free(c).Minus(o.VM().Reserved())
			cpu, network := float64(left.CPU)/workload.Core, float64(left.Network)
			return math.Abs(cpu-network) + (cpu+network)/2
		}
		for c := range o.Fitting(o.VM(), grid.AllHosts) {
			if score(c) < score(action.Candidate) {
				t.Fatalf("at %v it took host %d, and %d is better", o.Now(), action.Candidate, c)
			}
		}
		return action
	}), jobs...)
}

func TestLocalQByHand(t *testing.T) {
	p := policy(t, "fal-local:epsilon=0,alpha=0.5,gamma=0.9").(*routing.Policy)
	later := task(0, 10, 4)
	later.Arrival = 200 * time.Second
	hostsOf(t, row(t, 1), p, task(0, 10, 8), task(0, 10, 1), later, later)
	// Each round admits a task to the empty site, then has nothing on offer at the full one. Q(empty) goes to
	// 0.5 × 8 = 4, Q(full) to 0.5 × 0.9 × 4 = 1.8, and Q(empty) on to 4 + 0.5 × (4 + 0.9 × 1.8 - 4).
	if empty, full := p.LocalQ(0, 1, 0, 0), p.LocalQ(0, 0, 1, 0); !floats.EqualApprox(slices.Concat(empty, full), []float64{4.81, 0, 1.8}, 1e-12) {
		t.Errorf("Q is %v at the empty site and %v at the full one", empty, full)
	}
}

func TestDualExplorationByHand(t *testing.T) {
	whole := workload.Job{Duration: 100 * time.Second, Demand: grid.Resources{CPU: 10 * workload.Core}}
	for dual, back := range map[string][]float64{"true": {0.5625}, "false": nil} {
		p := policy(t, "fal-routing:route_alpha=0.5,start_alpha=0.5,rivals=0,dual="+dual).(*routing.Policy)
		later := whole
		later.Arrival = 200 * time.Second
		if got := hostsOf(t, row(t, 2), p, whole, whole, later, later); !slices.Equal(got, []int{0, 1, 0, 1}) {
			t.Errorf("the hosts are %v", got)
		}
		// The second site starts all that comes, so it replies 1 twice. The first task carries 1 too, as records
		// begin with it. The next carries 0.625, since its site has then started one of two.
		if there, here := p.Routes(0)[[2]int{0, 2}], p.Routes(1)[[2]int{0, 2}]; !slices.Equal(there, []float64{0.75}) || !slices.Equal(here, back) {
			t.Errorf("dual %s: Q is %v there and %v back", dual, there, here)
		}
	}
}

func TestNothingIsLearnedBeforeTheReplyArrives(t *testing.T) {
	whole := workload.Job{Duration: 100 * time.Second, Demand: grid.Resources{CPU: 10 * workload.Core}}
	for to, learned := range map[time.Duration]bool{2 * time.Second: false, 2*time.Second + 1: true} {
		p := policy(t, "fal-routing:route_epsilon=0").(*routing.Policy)
		if err := env.New(row(t, 2)).Play(p, env.Episode{Workload: &workload.Workload{Jobs: []workload.Job{whole, whole}}, To: to}); err != nil {
			t.Fatal(err)
		}
		if q := p.Routes(0)[[2]int{0, 2}][0]; q > 0 != learned {
			t.Errorf("at %v, Q is %v", to, q)
		}
	}
}

func short(t *testing.T, name string, to time.Duration) *scenario.Scenario {
	return load(t, name, scenario.Options{Set: []string{"workload.to=" + to.String(), "measure.warmup=" + (to * 2 / 3).String()}})
}

func TestLearnedRoutingBeatsRandomForwardingAndQIsAChance(t *testing.T) {
	s := short(t, "clusters-light", 450*time.Second)
	random := *summary(t, s, policy(t, "greedy")).UtilityRate
	for _, spec := range []string{"fal-routing", "fal-routing:route_update=wpl", "fal-routing:route_update=giga-wolf"} {
		p := policy(t, spec).(*routing.Policy)
		if got := *summary(t, s, p).UtilityRate; got < 1.1*random {
			t.Errorf("%s earns %.0f, and greedy %.0f", spec, got, random)
		}
		for site := range 16 {
			for state, q := range p.Routes(site) {
				if !(slices.Min(q) >= 0 && slices.Max(q) <= 1+1e-12) {
					t.Errorf("%s: site %d has Q %v in state %v", spec, site, q, state)
				}
			}
		}
	}
}

func TestLearnedRoutingHalvesTheWaitOnLCG(t *testing.T) {
	s := lcg(t)
	random, learned := summary(t, s, policy(t, "greedy")), summary(t, s, policy(t, "fal-routing"))
	if *learned.WaitMeanS > *random.WaitMeanS/2 || learned.JobsCompleted != 188_041 || len(s.Config().Grid.Sites) != 170 {
		t.Errorf("%d jobs wait %.0f s, against %.0f s", learned.JobsCompleted, *learned.WaitMeanS, *random.WaitMeanS)
	}
}

func TestSavedTablesGiveAHeadStart(t *testing.T) {
	s, algorithm := short(t, "clusters-heavy", 150*time.Second), routing.Algorithm()
	episode, _ := s.Episode(2, s.Span())
	learner, _ := algorithm.Start(t.Context(), &learn.Task{Config: s.Config(), Train: []env.Episode{episode}, Settings: learn.Settings{FAL: learn.FAL{Jobs: 150_000}}})
	if _, err := learner.Iterate(t.Context(), 0); err != nil {
		t.Fatal(err)
	}
	stored, _ := json.Marshal(learner.Model())
	trained, err := algorithm.Load(stored, nil)
	if err != nil {
		t.Fatal(err)
	}
	first, again, fresh := summary(t, s, trained()), summary(t, s, trained()), summary(t, s, policy(t, "fal"))
	if first.Reward != again.Reward || first.Reward <= fresh.Reward {
		t.Errorf("the model earns %v, then %v, and fresh learners %v", first.Reward, again.Reward, fresh.Reward)
	}
	mesh := load(t, "clusters-heavy", scenario.Options{Set: []string{"links.topology=mesh"}})
	if env.Suits(trained(), new(s.Config())) != nil || env.Suits(trained(), new(mesh.Config())) == nil {
		t.Error("it must suit its own links, and no others")
	}
}

func TestABrokenModelIsRefused(t *testing.T) {
	for _, site := range []string{
		``, `{"routes": {"1": null}}`, `{"local": {"-1": {"q": [0], "pi": [1]}}}`, `{"local": {"100": {"q": [0], "pi": [1]}}}`,
		`{"neighbours": [1, 2], "routes": {"1": {"q": [0, 0], "pi": [1, 1]}}}`,
	} {
		if _, err := routing.Algorithm().Load([]byte(`{"sites": [`+site+`]}`), nil); err == nil {
			t.Errorf("%s was accepted", site)
		}
	}
}
