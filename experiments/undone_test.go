package experiments_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
)

// These tests are comparisons in which doing less, or doing it slowly or twice, could look like the better policy.

// written loads a scenario from its text, with a table of jobs if that is not empty.
func written(t *testing.T, text, jobs string, set ...string) *scenario.Scenario {
	o := scenario.Options{Set: set}
	if jobs != "" {
		o.Trace = testdata.File(t, "jobs.csv", jobs)
	}
	return load(t, testdata.File(t, "written.yaml", "version: 1\n"+text), o)
}

func playedBy(t *testing.T, s *scenario.Scenario, p env.Policy, seed int64) record.Summary {
	t.Helper()
	e := s.NewEnv()
	if err := e.Play(p, episode(t, s, seed)); err != nil {
		t.Fatal(err)
	}
	return e.Summary()
}

func wantWithin(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

var neverAdmits = fixed{passIfAllowed, env.Needs{Kinds: env.Admit}}

func TestNeverPlacingLosesThoughEveryDeadlineIsFarOff(t *testing.T) {
	for _, objective := range []string{"energy", "wait", "carbon", "cost"} {
		for _, to := range []string{"1h", "12h", "3d"} {
			s := load(t, "cloud", scenario.Options{Set: []string{"workload.slack=1d", "workload.to=" + to, "carbon=250", "price=0.2", "objective=" + objective}})
			if idle, working := playedBy(t, s, neverAdmits, 1), outcome(t, s, "first-fit", 1); idle.Reward >= working.Reward {
				t.Errorf("by %s after %s, never placing scores %v and working %v", objective, to, idle.Reward, working.Reward)
			}
		}
	}
}

func TestAPriceForWaitingAppliesToJobsWithDeadlines(t *testing.T) {
	const text = "sites: [{hosts: [{cores: 2, power: dell-r240}]}]\nworkload: {slack: 1d}"
	for set, want := range map[string]float64{"objective=energy": 0, "penalties.wait_w=700": 0.7 * 2} {
		got := outcome(t, written(t, text, "arrival,duration,cores\n0,7200,2\n0,60,2\n", set), "first-fit", 1)
		wantWithin(t, "with "+set+" the reward", got.Reward, -got.EnergyKWh-want, 1e-9)
	}
}

func TestThePolicyThatCanRunAnApplicationComesFirst(t *testing.T) {
	s := written(t, `
sites:
  - {name: east, hosts: [{count: 3, cores: 8, power: dell-r710}]}
  - {name: west, hosts: [{count: 3, cores: 8, power: dell-r710}]}
workload:
  to: 12h
  applications: [{class: parallel, at: [1h], duration: 6h, components: [{name: rank, replicas: 5, cores: 8}]}]`, "")
	spread := outcome(t, s, "metascheduler", 1)
	for _, spec := range []string{"single-site", "broker"} {
		got := outcome(t, s, spec, 1)
		if spread.JobsCompleted != 1 || got.JobsUnfit != 1 || got.Reward >= spread.Reward {
			t.Errorf("%s finds %d jobs unfit and scores %v; metascheduler completes %d and scores %v", spec, got.JobsUnfit, got.Reward, spread.JobsCompleted, spread.Reward)
		}
		wantWithin(t, "the work that "+spec+" leaves undone", *got.WorkUndoneCoreH, 5*8*6, 1e-9)
	}
}

func TestPassingOverAWideJobLoses(t *testing.T) {
	s := written(t, "sites: [{hosts: [{count: 12, cores: 8, power: dell-r710}]}]\nworkload: {to: 10h}", "arrival,duration,cores\n0,36000,96\n", "workload.wide=split")
	working := outcome(t, s, "first-fit", 1)
	wantWithin(t, "the work done", *working.WorkDoneCoreH, 960, 1e-9)
	for _, kind := range []env.Kind{env.Place, env.Admit, env.Route} {
		got := playedBy(t, s, fixed{passIfAllowed, env.Needs{Kinds: kind, RouteOnArrival: true}}, 1)
		if got.Reward >= working.Reward {
			t.Errorf("passing at %v scores %v, and working %v", kind, got.Reward, working.Reward)
		}
	}
}

func TestWorkThatIsDoneTwiceEarnsOnce(t *testing.T) {
	s := written(t, `
sites: [{hosts: [{count: 3, cores: 2, power: dell-r240}]}]
workload: {to: 2h, until: done, tasks: {types: [{cores: 2, duration: 90m, lengths: fixed, utility: 2, rate: 2}]}}
failures: {hosts: {mtbf: 1h, repair: 2m}}
objective: utility`, "")
	for seed := range int64(3) {
		got := outcome(t, s, "first-fit", seed)
		wantWithin(t, "the utility", got.Reward, float64(got.JobsArrived)*2*5400, 1e-6)
		if got.Restarts == 0 {
			t.Errorf("with seed %d no job began again", seed)
		}
	}
}

func TestSlowHostsEarnNoMore(t *testing.T) {
	s := written(t, `
sites: [{hosts: [{count: 6, cores: 2, mips: 3000, power: dell-r240}, {count: 6, cores: 2, mips: 500, power: dell-r240}]}]
workload: {to: 12h, until: done, tasks: {types: [{cores: 2, work: 3e6, utility: 1, rate: 4}]}}
objective: utility`, "")
	fast, mixed := outcome(t, s, "first-fit", 1), outcome(t, s, "round-robin", 1)
	wantWithin(t, "the utility of round-robin", mixed.Reward, fast.Reward, 1e-6)
	if *mixed.TurnaroundMeanS < 2**fast.TurnaroundMeanS {
		t.Errorf("round-robin did not use the slow hosts: its jobs take %v s, against %v", *mixed.TurnaroundMeanS, *fast.TurnaroundMeanS)
	}
}

func TestUnlimitedOvercommitIsNoSaving(t *testing.T) {
	for _, until := range []string{"to", "done"} {
		span := "workload.until=" + until
		plain := outcome(t, load(t, "cloud", scenario.Options{Set: []string{span}}), "first-fit", 1)
		got := outcome(t, load(t, "cloud", scenario.Options{Set: []string{span, "overcommit={cpu: unlimited, memory: unlimited}"}}), "first-fit", 1)
		if got.EnergyKWh < got.EnergyBoundKWh || got.Reward >= plain.Reward || (got.JobsCompleted == plain.JobsCompleted) != (until == "done") {
			t.Errorf("until %s: %v kWh with a bound of %v, a reward of %v against %v, and %d jobs completed against %d",
				until, got.EnergyKWh, got.EnergyBoundKWh, got.Reward, plain.Reward, got.JobsCompleted, plain.JobsCompleted)
		}
		wantWithin(t, "until "+until+" the work done and undone", *got.WorkDoneCoreH+*got.WorkUndoneCoreH, *plain.WorkDoneCoreH+*plain.WorkUndoneCoreH, 1e-6)
	}
}

func TestAVMOfATraceKeepsItsLifetimeWhenItsHostFails(t *testing.T) {
	t.Run("made-up VMs", func(t *testing.T) {
		trace := "vmid,cpu,memory,time,type\n"
		for kind, at := range []int{0, 10 * 86400} {
			for vm := range 8 {
				trace += fmt.Sprintf("%d,16,32,%d,%d\n", vm, at+vm, kind)
			}
		}
		s := load(t, "huawei", scenario.Options{Trace: testdata.File(t, "vms.csv", trace+"9,1,1,2000000,0\n9,1,1,2000001,1\n"),
			Set: []string{"workload.from=0", "failures.hosts={mtbf: 2d, repair: 1h}"}})
		got := outcome(t, s, "first-fit", 1)
		wantWithin(t, "the mean life", *got.TurnaroundMeanS, 8*10*86400/9, 0.01)
		if got.Recoveries < 8 || got.LostWorkS > 0 || got.JobsCompleted != 9 {
			t.Errorf("%d recoveries lost %v s of work, and %d VMs completed", got.Recoveries, got.LostWorkS, got.JobsCompleted)
		}
	})
	t.Run("the Huawei trace", func(t *testing.T) {
		got := outcome(t, huawei(t, "huawei", "workload.from=0", "failures.hosts={mtbf: 14d, repair: 4h}"), "first-fit", 1)
		wantWithin(t, "the energy", got.EnergyKWh, 5431, 0.01)
		wantWithin(t, "the days", got.DurationS/86400, 31, 0.02)
	})
}

func TestTheWaitAfterACrashIsInTheJobsRow(t *testing.T) {
	s := written(t, "sites: [{name: only, hosts: [{cores: 2, power: dell-r240}]}]\nfailures: {events: [{at: 20m, for: 2h, site: only}]}", "arrival,duration,cores\n0,1800,2\n")
	got, rows, err := envtest.Play(s.Config(), maker(t, "first-fit")(), episode(t, s, 1))
	if err != nil {
		t.Fatal(err)
	}
	// The monitor gives up on the job after three reports a minute apart, and it then waits for the repair.
	wantWithin(t, "the total wait", got.WaitTotalS, 7200-180, 1e-9)
	wantWithin(t, "the job's wait", rows.Jobs[0].WaitS, 7200-180, 1e-9)
}
