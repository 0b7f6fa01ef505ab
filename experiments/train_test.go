package experiments_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
	"github.com/joulegym/joulegym/results"
)

// Small budgets for the learners that train the scorer.
var quickly = []string{"cmaes:iterations=5,population=4,jobs=1", "ppo:iterations=5,jobs=1,repeats=2,batch=64,hidden=16", "dqn:iterations=5,jobs=1,updates=4,replay=3,hidden=16"}

const ownScenario = `version: 1
sites:
  - hosts:
      - {count: 20, cores: 16, memory: 64GiB, power: dell-r740}
workload: {trace: vms.csv}
`

// ownTrace loads a user's scenario, on a made-up trace of a VM every ten minutes for ten days.
// Those that are still to end on day changeFrom get other lifetimes, and later ones other sizes.
func ownTrace(tb testing.TB, changeFrom int, set ...string) *scenario.Scenario {
	tb.Helper()
	dir, rng, rows := tb.TempDir(), rand.New(rand.NewPCG(1, 2)), "vmid,cpu,mem,at,lt\n"
	for i := range 1440 {
		cores, at := 1<<rng.IntN(4), 600*i
		life := 60 + int(rng.ExpFloat64()*float64(cores)*3600)
		if at >= changeFrom*86400 {
			cores = 3
		}
		if at+life >= changeFrom*86400 {
			life += 50_000
		}
		rows += fmt.Sprintf("%d,%d,%d,%d,%d\n", i, cores, 2*cores, at, life)
	}
	for name, text := range map[string]string{"vms.csv": rows, "own.yaml": ownScenario} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			tb.Fatal(err)
		}
	}
	return load(tb, filepath.Join(dir, "own.yaml"), scenario.Options{Set: set})
}

const unchanged = 1000

func train(tb testing.TB, s *scenario.Scenario, spec string) *experiments.Training {
	tb.Helper()
	t, err := (&experiments.Runner{Out: tb.TempDir()}).Train(context.Background(), s, spec, 1)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func resolve(tb testing.TB, s *scenario.Scenario, spec string) *experiments.ResolvedPolicy {
	tb.Helper()
	c, err := experiments.ResolvePolicy(s, spec)
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func file(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// rewards returns all that a learning curve holds but its timings.
func rewards(t *experiments.Training) []results.CurvePoint {
	curve := slices.Clone(t.Curve)
	for i := range curve {
		curve[i].WallS = 0
	}
	return curve
}

func TestTrainingRepeatsAtAnyWorkerCountAndThroughInterruptions(t *testing.T) {
	s := ownTrace(t, unchanged, "migration.budget=0.1", "training.episode.length=12h")
	for _, spec := range quickly {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			whole, err := (&experiments.Runner{Out: t.TempDir(), Workers: 1}).Train(context.Background(), s, spec, 1)
			if err != nil {
				t.Fatal(err)
			}
			runner := &experiments.Runner{Out: t.TempDir(), Workers: 3}
			for _, stop := range []int64{1, 4} {
				ctx, interrupt := context.WithCancel(context.Background())
				runner.Validated = func(p results.CurvePoint, _ int) {
					if p.Iteration == stop {
						interrupt()
					}
				}
				if _, err := runner.Train(ctx, s, spec, 1); !errors.Is(err, context.Canceled) {
					t.Fatalf("interrupted after iteration %d: %v", stop, err)
				}
			}
			if _, err := runner.Train(context.Background(), s, spec, 2); !errors.Is(err, results.ErrNotEmpty) {
				t.Errorf("another seed in the same folder: %v", err)
			}
			var redone []int64
			runner.Validated = func(p results.CurvePoint, _ int) { redone = append(redone, p.Iteration) }
			resumed, err := runner.Train(context.Background(), s, spec, 1)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.Equal(redone, []int64{4, 5}) || !bytes.Equal(file(t, resumed.Path), file(t, whole.Path)) || !reflect.DeepEqual(rewards(resumed), rewards(whole)) {
				t.Errorf("after iterations %v the result differs from that of one run", redone)
			}
		})
	}
}

func TestLearnersLearn(t *testing.T) {
	// With no weights the scorer is first-fit, which fills this server far past its best load.
	s := load(t, "cloud", scenario.Options{Set: []string{"workload.to=6h"}})
	for _, spec := range []string{"cmaes:iterations=10,population=8,jobs=1200", "ppo:iterations=20,jobs=2400,repeats=2,batch=256", "dqn:iterations=20,jobs=2400,updates=30,batch=64"} {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			runs := compare(t, experiments.Comparison{Scenario: s, Policies: []string{"first-fit", spec + ",start=zero"}, Seeds: 4})
			var excess [2]float64
			for i, r := range runs {
				excess[i/4] += r.EnergyKWh - r.EnergyBoundKWh
			}
			if excess[1] > 0.9*excess[0] {
				t.Errorf("%.2f kWh over the bound, and %.2f untrained", excess[1], excess[0])
			}
		})
	}
}

func TestAMigrationIsNotRewardedForItsExtraDecisions(t *testing.T) {
	s := load(t, "cloud", scenario.Options{Set: []string{"migration.budget=0.5", "workload.to=6h"}})
	if curve := train(t, s, "ppo:iterations=20,start=zero,jobs=1200,repeats=4,batch=256").Curve; *curve[20].ValidationReward <= *curve[0].ValidationReward {
		t.Errorf("training took the validation reward from %g to %g", *curve[0].ValidationReward, *curve[20].ValidationReward)
	}
}

func TestModelsConform(t *testing.T) {
	worlds(t, func(t *testing.T, s *scenario.Scenario) {
		s.File.Training.Migrate, s.File.Training.Features = new(true), []string{"draw", "room", "opening", "energy", "packing"}
		for _, spec := range []string{"lifetime-aware", "ppo:iterations=1,jobs=1,admit=true,power=true"} {
			got, err := envtest.Conform(s.Config(), resolve(t, s, train(t, s, spec).Path).New, episode(t, s, 1))
			if err != nil || got.JobsRefused > 0 {
				t.Errorf("%s refused %d jobs: %v", spec, got.JobsRefused, err)
			}
		}
	})
}

// watch returns the features, scores and action of every decision before a time, and of the rest.
func watch(t *testing.T, s *scenario.Scenario, p env.Policy, until time.Duration) (before, after []string) {
	e := s.NewEnv()
	err := e.Begin(p, episode(t, s, 1))
	for o := e.Observation(); err == nil && !e.Done(); {
		var seen string
		var action env.Action
		if scoring, ok := p.(*scorer.Policy); ok {
			d := scoring.Score(o)
			seen, action = fmt.Sprint(*d, scoring.State(o)), scoring.Take(o, d.Candidates[scorer.Best(d.Scores)])
		} else {
			action = p.Act(o)
		}
		if seen += fmt.Sprint(o.Kind(), action); o.Now() < until {
			before = append(before, seen)
		} else {
			after = append(after, seen)
		}
		_, err = e.Step(action)
	}
	if err != nil {
		t.Fatal(err)
	}
	return before, after
}

func TestNoFutureLeaksIntoDecisions(t *testing.T) {
	set := []string{"workload.from=8d", "workload.to=10d", "migration.budget=0.2", "training.features=[draw, room, opening, energy, packing]"}
	real, changed := ownTrace(t, unchanged, set...), ownTrace(t, 9, set...)
	for _, spec := range []string{"lifetime-aware", "cmaes:iterations=0"} {
		policy := resolve(t, real, train(t, real, spec).Path).New
		before, after := watch(t, real, policy(), 9*24*time.Hour)
		otherBefore, otherAfter := watch(t, changed, policy(), 9*24*time.Hour)
		if len(before) < 144 || !slices.Equal(before, otherBefore) || slices.Equal(after, otherAfter) {
			t.Errorf("%s: %d decisions before the change, alike: %v; alike after it: %v", spec, len(before), slices.Equal(before, otherBefore), slices.Equal(after, otherAfter))
		}
	}

	// The check has teeth: a policy that is shown true lifetimes fails it.
	set = append(set, "true_lifetimes=true")
	real, changed = ownTrace(t, unchanged, set...), ownTrace(t, 9, set...)
	policy := resolve(t, real, train(t, real, "cmaes:iterations=0").Path).New
	before, _ := watch(t, real, policy(), 9*24*time.Hour)
	if otherBefore, _ := watch(t, changed, policy(), 9*24*time.Hour); slices.Equal(before, otherBefore) {
		t.Error("true lifetimes went unnoticed")
	}
}

func TestNoTestDataLeaksIntoTraining(t *testing.T) {
	a, b := train(t, ownTrace(t, unchanged, "workload.from=8d"), quickly[0]), train(t, ownTrace(t, 8, "workload.from=8d"), quickly[0])
	if !bytes.Equal(a.Model.Policy, b.Model.Policy) || !reflect.DeepEqual(rewards(a), rewards(b)) {
		t.Error("the test days changed the training")
	}
	// Nor do the validation days change what is trained, but only which iteration is kept.
	for i, p := range train(t, ownTrace(t, 6, "workload.from=8d"), quickly[0]).Curve[1:] {
		if want := a.Curve[i+1]; *p.TrainReward != *want.TrainReward || *p.ValidationReward == *want.ValidationReward {
			t.Errorf("iteration %d: rewards %g and %g, against %g and %g", i+1, *p.TrainReward, *p.ValidationReward, *want.TrainReward, *want.ValidationReward)
		}
	}
}

func TestATraceTooShortToTestOnSaysSo(t *testing.T) {
	// Its time is 3.5 s: training has the job at 0 s, and validation, from 2 s to 3 s, the other.
	path := filepath.Join(t.TempDir(), "jobs.csv")
	if err := os.WriteFile(path, []byte("id,arrival,duration,cores\n1,0,3600,8\n2,2.5,600,1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := load(t, "", scenario.Options{Trace: path}).Split(); !strings.Contains(fmt.Sprint(err), "the trace is too short") {
		t.Errorf("got error %v", err)
	}
}

func TestSplits(t *testing.T) {
	for _, c := range []struct {
		set  []string
		want string // the rows of training, validation and test; 144 a day
	}{
		{nil, "0-864 864-1152 1152-1440"},
		{[]string{"workload.from=8d"}, "0-864 864-1152 1152-1440"},
		{[]string{"workload.from=4d", "workload.to=6d"}, "0-432 432-576 576-864"},
		{[]string{"workload.from=1d", "workload.to=6d"}, "144-576 576-720 720-864"},
		{[]string{"training.train={to: 2d}", "training.validation={first_job: 300, jobs: 100}"}, "0-288 300-400 400-1440"},
		{[]string{"training.train={to: 2d}", "training.validation={from: 47h, to: 3d}"}, "training.validation: it overlaps training.train"},
		{[]string{"training.train={to: 2d}", "training.validation={from: 20d, to: 30d}"}, "training.validation: no job"},
		{[]string{"training.train={to: 7d}", "training.validation={from: 7d, to: 10d}"}, "none of the scenario's jobs to test on"},
		{[]string{"workload.to=5m"}, "cannot be split by time"},
	} {
		s := ownTrace(t, unchanged, c.set...)
		split, err := s.Split()
		got := fmt.Sprint(err)
		if err == nil {
			test, _ := s.Stretch(split.Test)
			got = fmt.Sprintf("%d-%d %d-%d %d-%d", split.Train.First, split.Train.End, split.Validation.First, split.Validation.End, test.First, test.End)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%v: %s, want %s", c.set, got, c.want)
		}
	}
}

func TestComparisonsKeepToUnseenJobsOrSaySo(t *testing.T) {
	s := ownTrace(t, unchanged)
	runs := compare(t, experiments.Comparison{Scenario: s, Policies: []string{"first-fit", "lifetime-aware"}, FirstSeed: 3, TrainSeeds: 2})
	for i, r := range runs {
		if r.JobsArrived != 288 || *r.TestedOnTraining || (i == 0) != (r.TrainSeed == nil) || i > 0 && *r.TrainSeed != int64(2+i) || len(runs) != 3 {
			t.Errorf("run %d of %d: %+v", i, len(runs), r)
		}
	}
	model := train(t, s, "lifetime-aware").Path
	for i, r := range compare(t, experiments.Comparison{Scenario: s, Policies: []string{model}, Selection: experiments.Selection{Windows: 5}}) {
		if *r.TestedOnTraining != (i < 4) {
			t.Errorf("window %d: tested on training is %v", i, *r.TestedOnTraining)
		}
	}
	if *compare(t, experiments.Comparison{Scenario: ownTrace(t, 0), Policies: []string{model}})[0].TestedOnTraining {
		t.Error("another trace was taken for the model's own")
	}
	s = ownTrace(t, unchanged, "policies.compare=[first-fit, cmaes]")
	if runs := compare(t, experiments.Comparison{Scenario: s}); len(runs) != 1 || runs[0].JobsArrived != 1440 {
		t.Errorf("a learner that nobody asked for changed the comparison: %+v", runs)
	}
}

func TestUnsuitableModelsAreRefused(t *testing.T) {
	s := ownTrace(t, unchanged)
	path := train(t, s, "cmaes:iterations=0").Path
	good := file(t, path)
	for _, c := range [][3]string{
		{`"model_version": 2`, `"model_version": 3`, "reads models of versions 1 to 2, not 3"},
		{`"model_version": 2,`, ``, "not a model file"},
		{`"seed": 1`, `"seed": "one"`, "model.json:6: not a whole model file"},
		{`"cmaes"`, `"sarsa"`, `learner "sarsa"`},
		{`"objective": "energy"`, `"objective": "wait"`, "for the objective wait, not energy"},
		{`"cores"`, `"MIPS"`, "count CPU in MIPS, not cores"},
		{`"true_lifetimes": false`, `"true_lifetimes": true`, "true lifetimes"},
		{`"added_watts"`, `"watts"`, "features are not those that this version computes"},
		{`"weights": [`, `"weights": [1,`, "but it has"},
		{`"inputs": `, `"inputs": 1`, "impossible shape"},
		{`"hazards": [`, `"hazards": [1,`, "lifetime tree is damaged"},
	} {
		if err := os.WriteFile(path, bytes.Replace(good, []byte(c[0]), []byte(c[1]), 1), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := experiments.ResolvePolicy(s, path); err == nil || !strings.Contains(err.Error(), c[2]) || !strings.Contains(err.Error(), learn.ModelFile) {
			t.Errorf("with %s: %v, want %q", c[1], err, c[2])
		}
	}
}

func TestTheDecisionLogReplays(t *testing.T) {
	s, runner := ownTrace(t, unchanged, "workload.to=1d"), experiments.Runner{Out: t.TempDir()}
	outcome, err := runner.Compare(context.Background(), experiments.Comparison{Scenario: s, Policies: []string{"best-fit"}, Decisions: true})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := results.ReadTable[experiments.Decision](filepath.Join(runner.Out, results.DecisionsDir, "part-"+outcome.Runs[0].RunID+".parquet"))
	if err != nil || len(rows) != 144 || !rows[143].Truncated {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	runner.Overwrite = true
	if _, err := runner.Compare(context.Background(), experiments.Comparison{Scenario: s, Policies: []string{"first-fit"}}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(runner.Out, results.DecisionsDir)); err == nil {
		t.Error("the decisions of overwritten runs are still there")
	}
	e := s.NewEnv()
	o, _ := e.Reset(0)
	for _, row := range rows {
		features := make([]float32, len(row.Features))
		env.FeatureSets()[0].Fill(o, features)
		mask := o.Mask(nil)
		result, err := e.Step(env.Action{Candidate: int(row.Action)})
		if err != nil || result.Reward != row.Reward || !slices.Equal(features, row.Features) || !slices.Equal(mask, row.Mask) {
			t.Fatalf("step %d differs: %v", row.Step, err)
		}
	}
}

func BenchmarkPPOOnHuaweiNUMA(b *testing.B) {
	s, steps := huawei(b, "huawei-numa"), int64(0)
	for b.Loop() {
		curve := train(b, s, "ppo:iterations=40").Curve
		steps += curve[len(curve)-1].Steps
	}
	b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
}

func TestTrainingEpisodesStartWarmUnlessTestsDoNot(t *testing.T) {
	validation := func(set ...string) float64 {
		split := []string{"training.train={to: 6d}", "training.validation={from: 6d, to: 8d}"}
		return train(t, ownTrace(t, unchanged, append(split, set...)...), "cmaes:iterations=0").Model.ValidationReward
	}
	// Inherited VMs use energy too, so a warm episode has the lower reward.
	if warm, empty, byRow := validation(), validation("workload.warm_start=false"), validation("workload.first_job=1200"); warm >= empty || byRow != empty {
		t.Errorf("the validation reward is %g warm, %g empty, and %g where tests go by row", warm, empty, byRow)
	}
}

func TestALearnerGivenTwiceHasTwoFolders(t *testing.T) {
	runner := experiments.Runner{Out: t.TempDir(), Log: "none"}
	_, err := runner.Compare(t.Context(), experiments.Comparison{Scenario: ownTrace(t, unchanged), Policies: []string{"lifetime-aware", "lifetime-aware"}})
	if models, _ := filepath.Glob(filepath.Join(runner.Out, results.ModelsDir, "*", learn.ModelFile)); err != nil || len(models) != 2 {
		t.Errorf("the models are %v: %v", models, err)
	}
}

func TestAModelThatMigratesGetsTheDefaultMigration(t *testing.T) {
	model := train(t, ownTrace(t, unchanged, "training.migrate=true"), "cmaes:iterations=0,start=consolidate").Path
	migrations := func(set ...string) int64 {
		return compare(t, experiments.Comparison{Scenario: ownTrace(t, unchanged, set...), Policies: []string{model}})[0].Migrations
	}
	if silent, off := migrations(), migrations("migration=off"); silent == 0 || off != 0 {
		t.Errorf("%d migrations by default, and %d with migration off", silent, off)
	}
}
