package experiments_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies/learn/scorer"
	"github.com/joulegym/joulegym/results"
)

func summary(t *testing.T, s *scenario.Scenario, spec string) record.Summary {
	t.Helper()
	e := s.NewEnv()
	if err := e.Play(resolve(t, s, spec).New(), episode(t, s, 11)); err != nil {
		t.Fatal(err)
	}
	return e.Summary()
}

func shortCloud(t *testing.T, set ...string) *scenario.Scenario {
	return load(t, "cloud", scenario.Options{Set: append(set, "workload.to=6h")})
}

func TestALearnerCanStartAsARule(t *testing.T) {
	// These two rules lie on either side of first-fit, which is where zero starts.
	s := shortCloud(t)
	zero := summary(t, s, train(t, s, "cmaes:iterations=0").Path).EnergyKWh
	for _, rule := range []string{"least-power", "worst-fit"} {
		want, got := summary(t, s, rule).EnergyKWh, summary(t, s, train(t, s, "cmaes:iterations=0,start="+rule).Path).EnergyKWh
		if share := (got - zero) / (want - zero); share < 0.7 || share > 1.3 {
			t.Errorf("%s uses %.3f kWh, its imitation %.3f, and zero weights %.3f", rule, want, got, zero)
		}
	}
}

func TestALearnerCanStartAsAPowerRule(t *testing.T) {
	// With zero weights it stops an idle VM at once, so nearly every job waits for one to boot.
	s := load(t, "grid200", scenario.Options{Set: []string{"workload.to=3h"}})
	wait := func(spec string) float64 { return summary(t, s, spec).WaitTotalS }
	const power = "cmaes:iterations=0,place=false,power=true"
	if zero, got, want := wait(train(t, s, power).Path), wait(train(t, s, power+",start=spare").Path), wait("spare"); got > 1.5*want || zero < 2*want {
		t.Errorf("jobs wait %.0f s under spare, %.0f s under its imitation, and %.0f s with zero weights", want, got, zero)
	}
}

func TestALearnerCanGoOnFromAModel(t *testing.T) {
	s := ownTrace(t, unchanged)
	first := train(t, s, "cmaes:iterations=3,population=4,jobs=1")
	if got, want := summary(t, s, train(t, s, "ppo:iterations=0,start="+first.Path).Path), summary(t, s, first.Path); got.EnergyKWh != want.EnergyKWh {
		t.Errorf("it uses %g kWh, and the model that it started from %g", got.EnergyKWh, want.EnergyKWh)
	}
	next := train(t, s, "ppo:iterations=0,migrate=true,start="+first.Path)
	if moved := summary(t, s, next.Path).Migrations; moved != 0 || resolve(t, s, next.Path).Needs.Kinds != env.Place|env.Migrate {
		t.Errorf("a new network for migration is missing, or makes %d moves untrained", moved)
	}
	if again := train(t, s, "cmaes:iterations=0,start="+next.Path); resolve(t, s, again.Path).Needs.Kinds != env.Place|env.Migrate {
		t.Error("a network of the model that it started from was dropped")
	}
	// What the first model has seen, one that goes on from it has seen too.
	tuned := train(t, ownTrace(t, 0), "cmaes:iterations=0,start="+first.Path).Path
	if runs := compare(t, experiments.Comparison{Scenario: s, Policies: []string{tuned}}); !runs[0].SawTrainingJobs() {
		t.Error("the jobs of the first model were forgotten")
	}
}

func TestThePresetOpensAsZeroWithANote(t *testing.T) {
	s := shortCloud(t, "training.cmaes.start=preset")
	preset, zero := train(t, s, "cmaes:iterations=0"), train(t, s, "cmaes:iterations=0,start=zero")
	if notes := resolve(t, s, "cmaes").Notes(s); preset.Model.ID != zero.Model.ID || len(notes) != 1 || !slices.Equal(notes, preset.Notes) || zero.Notes != nil {
		t.Errorf("the notes are %q, and %q after training", notes, preset.Notes)
	}
}

func TestBadLearnerOptionsAreRefused(t *testing.T) {
	s := shortCloud(t, "migration=off")
	for spec, want := range map[string]string{
		"cmaes:start=best-fat": `did you mean "best-fit"`,
		"cmaes:start=ppo":      "has yet to be trained",
		"cmaes:start=greedy":   "and the learner takes place",
		"cmaes:place=false":    "no decision to learn",
		"cmaes:migrate=true":   "migration is off",
	} {
		if _, err := (&experiments.Runner{Out: t.TempDir()}).Train(t.Context(), s, spec+",iterations=0", 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", spec, err, want)
		}
	}
}

func TestADecisionRatesFewHostsOfAnyNumber(t *testing.T) {
	s := shortCloud(t)
	model := train(t, s, "cmaes:iterations=0,start=least-power").Path
	large := shortCloud(t, "sites.0.hosts.0.count=1000", "workload.arrivals.per_hour=3000")
	e, p := large.NewEnv(), resolve(t, large, model).New().(*scorer.Policy)
	if err := e.Play(p, episode(t, large, 11)); err != nil {
		t.Fatal(err)
	}
	got, rule := e.Summary(), summary(t, large, "least-power")
	if rated := float64(p.Rated()) / float64(got.Decisions); rated > 20 || *got.HostsOnMean < 80 || got.EnergyKWh > 1.02*rule.EnergyKWh {
		t.Errorf("it rates %.1f of %.0f hosts, and uses %.1f kWh to its teacher's %.1f", rated, *got.HostsOnMean, got.EnergyKWh, rule.EnergyKWh)
	}
}

func TestADecisionRatesFewHostsThatAllDiffer(t *testing.T) {
	s := shortCloud(t, "sites.0.hosts.0.count=300", "sites.0.vary={cores: 10%}")
	e, p := s.NewEnv(), resolve(t, s, train(t, shortCloud(t), "cmaes:iterations=0").Path).New().(*scorer.Policy)
	if err := e.Play(p, episode(t, s, 11)); err != nil {
		t.Fatal(err)
	}
	if rated := float64(p.Rated()) / float64(e.Summary().Decisions); rated > 35 {
		t.Errorf("it rates %.1f of 300 hosts", rated)
	}
}

func TestACopyOfAScorerPlaysOnAlike(t *testing.T) {
	s := shortCloud(t, "training.shortlist=4", "training.features=[draw, room, opening, energy]")
	e := s.NewEnv()
	err := e.Begin(resolve(t, s, train(t, s, "cmaes:iterations=0,migrate=true,start=consolidate").Path).New(), episode(t, s, 11))
	var copies []*env.Env
	for step := 0; err == nil && !e.Done(); step++ {
		if step%97 == 0 || e.Observation().Migrating() && step%3 == 0 {
			copies = append(copies, e.Clone())
		}
		_, err = e.Step(e.Policy().Act(e.Observation()))
	}
	if err != nil || e.Summary().Migrations == 0 {
		t.Fatalf("%d migrations: %v", e.Summary().Migrations, err)
	}
	for i, c := range copies {
		if err := c.Finish(c.Policy()); err != nil || !reflect.DeepEqual(c.Summary(), e.Summary()) {
			t.Fatalf("copy %d ends with a reward of %v, not %v: %v", i, c.Return(), e.Return(), err)
		}
	}
}

func TestOtherDaysCanBeTrainedOn(t *testing.T) {
	var days []string
	for day := range 4 {
		r, files := rand.New(rand.NewPCG(uint64(day), 0)), map[string]string{}
		for vm := range 20 + day {
			// Use rises after an hour, which overloads the hosts unless VMs are moved.
			files[fmt.Sprint("vm", vm)] = strings.Repeat("10\n", 12)
			for range 276 {
				files[fmt.Sprint("vm", vm)] += fmt.Sprintln(30 + r.IntN(40))
			}
		}
		days = append(days, filepath.ToSlash(testdata.Folder(t, files)))
	}
	on := func(test int, train, validation string) *scenario.Scenario {
		return load(t, "planetlab", scenario.Options{Trace: days[test], Set: []string{"sites.0.hosts.0.count=10", "sites.0.hosts.1.count=10",
			"training.train.traces=[" + train + "]", "training.validation.traces=[" + validation + "]"}})
	}
	s := on(3, days[0]+", "+days[1], days[2])
	trained := train(t, s, "cmaes:iterations=4,population=8,jobs=1")
	if first, last := *trained.Curve[0].ValidationReward, trained.Model.ValidationReward; last <= first {
		t.Errorf("training took the validation reward from %g to %g", first, last)
	}
	for day, seen := range []bool{true, true, true, false} {
		runs := compare(t, experiments.Comparison{Scenario: on(day, "a", "b"), Policies: []string{trained.Path}})
		if runs[0].SawTrainingJobs() != seen {
			t.Errorf("day %d: tested on training is not %v", day, seen)
		}
	}
	for want, s := range map[string]*scenario.Scenario{
		"is the same as the trace to test on": on(0, days[0], days[1]),
		"in training.train.traces":            on(0, days[1], days[1]),
		"training.validation.traces":          on(0, days[1], "missing"),
		"name others to learn from":           load(t, "planetlab", scenario.Options{Trace: days[0]}),
	} {
		if _, err := (&experiments.Runner{Out: t.TempDir()}).Train(t.Context(), s, "cmaes:iterations=0", 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestTheDecisionLogTakesTheLearnersFeatures(t *testing.T) {
	s, runner := ownTrace(t, unchanged, "workload.to=1d", "measure.features=[draw, room]"), experiments.Runner{Out: t.TempDir()}
	outcome, err := runner.Compare(t.Context(), experiments.Comparison{Scenario: s, Policies: []string{"best-fit"}, Decisions: true})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := results.ReadTable[experiments.Decision](filepath.Join(runner.Out, results.DecisionsDir, "part-"+outcome.Runs[0].RunID+".parquet"))
	sets, _ := features.Find(features.Sets(), []string{"draw", "room"})
	e, memory := s.NewEnv(), &env.Memory{}
	set := features.Join(sets).With(memory)
	e.Control(env.Needs{Kinds: env.Place}, memory)
	o, _ := e.Reset(0)
	for i := 0; err == nil && !e.Done(); i++ {
		want := make([]float32, 20*len(set.Columns))
		if set.Fill(o, want); !slices.Equal(rows[i].Features, want) {
			t.Fatalf("step %d differs", i)
		}
		_, err = e.Step(env.Action{Candidate: int(rows[i].Action)})
	}
	if err != nil || len(rows) != 144 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
}
