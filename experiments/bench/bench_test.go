package bench

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/results"
	"gonum.org/v1/gonum/stat"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newBench(t *testing.T, said *[]string, specs ...string) *Bench {
	return &Bench{Runner: experiments.Runner{Out: t.TempDir()}, Registry: policies.Builtin(), Policies: specs, TrainSeeds: 2, Split: Validation,
		Say: func(format string, args ...any) { *said = append(*said, fmt.Sprintf(format, args...)) }}
}

func run(t *testing.T, b *Bench, task Task) (*Trial, []Score) {
	t.Helper()
	trial := must(b.Open(t.Context(), task))
	for _, part := range trial.Parts {
		if err := part.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return trial, must(trial.Scores())
}

// shortened returns measures with at most so many episodes, and two copies.
func shortened(measures []Measure, episodes int) []Measure {
	measures = slices.Clone(measures)
	for i := range measures {
		m := &measures[i]
		if m.Copies = 2; m.Drawn != nil {
			m.Drawn = &Drawing{episodes, m.Drawn.Varied}
		}
	}
	return measures
}

// A task's scores can be compared only while its scenario and episodes stay the same. These are best-fit's or fcfs's, on validation data.
func TestATaskChangesOnlyWithItsVersion(t *testing.T) {
	pinned := map[string]float64{
		"place v1": 246.501, "power v1": 246.501, "slow-wake v1": 246.911, "cloud v1": 60.0409, "unequal v1": 70.0066, "migrate v1": 43.2368,
		"huawei v1": 1014.11, "huawei-migrate v1": 1014.11, "numa v1 wide": 120_688, "numa v1 spane": 223_120,
		"kth v1": 91.8765, "sdsc v1": 81.4355, "nasa v1": 2857.33, "gpu v1 unallocated": 8.22046, "gpu v1 watts": 267.319,
	}
	for _, task := range Tasks() {
		t.Run(task.Name, func(t *testing.T) {
			pinnedRule := "best-fit"
			if task.Decisions&env.Place == 0 {
				pinnedRule = "fcfs"
			}
			b := newBench(t, new([]string), pinnedRule)
			if task.Trace.Path != "" {
				b.Data = testdata.Path(t)
			}
			s := must(scenario.Load("cloud", scenario.Options{Set: []string{"true_lifetimes=true"}}))
			for _, rule := range task.Rules {
				if kinds := must(experiments.ResolvePolicy(s, rule)).Needs.Kinds; kinds&^task.Decisions != 0 {
					t.Errorf("the rule %s takes %v", rule, kinds)
				}
			}
			task.Rules, task.Ceiling, task.Measures = []string{pinnedRule}, "", shortened(task.Measures, 50)
			_, scores := run(t, b, task)
			for _, s := range scores {
				near(t, s.label(), s.Mean, pinned[s.label()])
			}
		})
	}
}

// ownTask returns numa on a trace of 3,000 made-up rows, a third for each split, and the folder of that trace. The
// large VMs of a split are known by their memory: 61, 62 or 63 GiB.
func ownTask(t *testing.T) (Task, string) {
	rng, rows := rand.New(rand.NewPCG(1, 2)), "vmid,cpu,mem,at,lt\n"
	for i := range 3000 {
		cores := []int{2, 4, 8, 16, 32}[rng.IntN(5)]
		memory := 2 * cores
		if cores == 32 {
			memory = 61 + i/1000
		}
		rows += fmt.Sprintf("%d,%d,%d,%d,%d\n", i, cores, memory, 10*i, 1+rng.IntN(800))
	}
	data, task := t.TempDir(), must(Select([]string{"numa"}))[0]
	if err := os.WriteFile(filepath.Join(data, "own.csv"), []byte(rows), 0o666); err != nil {
		t.Fatal(err)
	}
	task.Trace, task.Measures = File{"traces/own.csv", 3000}, shortened(task.Measures, 10)
	task.Set = []string{"workload.first_job=2000", "training.train={first_job: 0, jobs: 1000}", "training.validation={first_job: 1000, jobs: 1000}"}
	return task, data
}

func TestDrawnEpisodesKeepToTheirSplitAndEndAfterFirstFitBlocks(t *testing.T) {
	task, data := ownTask(t)
	s := must(scenario.Load(task.Scenario, scenario.Options{Set: append(task.Set, "workload.trace="+filepath.Join(data, "own.csv"))}))
	for third, split := range map[int]string{1: Validation, 2: Test} {
		d, hosts := must(Drawing{60, true}.draw(t.Context(), &experiments.Runner{}, s, split)), map[int]bool{}
		for i, span := range d.spans {
			config, episode := s.Config(), must(s.Episode(1, span))
			d.apply(i, &config, &episode)
			hosts[config.Grid.Sites[0].Hosts[0].Count] = true
			foreign := func(j workload.Job) bool { return j.Demand.CPU == largeCPU && j.Demand.Memory>>30 != int64(61+third) }
			if span.FirstJob/1000 != third || (span.FirstJob+span.Jobs-1)/1000 != third || slices.ContainsFunc(episode.Workload.Jobs, foreign) {
				t.Fatalf("%s episode %d, of %+v, has jobs of another split", split, i, span)
			}
			waitWithout := func(last int) float64 {
				cut, jobs := episode, *episode.Workload
				jobs.Jobs, cut.Workload = jobs.Jobs[:len(jobs.Jobs)-last], &jobs
				e := env.New(config)
				for err := e.Begin(heuristic.FirstFit{}, cut); err == nil && !e.Done(); {
					_, err = e.Step(heuristic.FirstFit{}.Act(e.Observation()))
				}
				return e.Summary().WaitTotalS
			}
			if waitWithout(40) != 0 || waitWithout(39) == 0 {
				t.Fatalf("in %s episode %d, the first job to wait is not the 40th from the end", split, i)
			}
		}
		if len(hosts) != 5 || !hosts[3] || !hosts[7] || s.Config().Grid.Sites[0].Hosts[0].Count != 5 {
			t.Errorf("the episodes had %v hosts", hosts)
		}
	}
}

func TestTheWideMixHasItsStatedDistributions(t *testing.T) {
	rows := make([]workload.Job, 4000) // a small flavour and a large one in turn, a second apart
	for i := range rows {
		rows[i] = workload.Job{Arrival: time.Duration(i) * time.Second, Demand: workload.Resources{CPU: []int64{1000, largeCPU}[i%2]}}
	}
	d := &drawn{large: []workload.Job{{Demand: workload.Resources{CPU: 2 * largeCPU}}}}
	var logScales, shares, chances []float64
	for seed := range uint64(1000) {
		jobs, _ := d.remix(rows, 5000, rand.New(rand.NewPCG(seed, 1)))
		count := map[int64]float64{}
		for _, job := range jobs {
			count[job.Demand.CPU]++
		}
		if count[largeCPU] != 2000 {
			t.Fatal("the large flavour was thinned")
		}
		logScales = append(logScales, math.Log(jobs[len(jobs)-1].Arrival.Seconds()/3999))
		shares, chances = append(shares, count[1000]/2000), append(chances, count[2*largeCPU]/(count[1000]+2000))
	}
	for what, figures := range map[string][2]float64{
		"the spread of the log of the scale": {stat.StdDev(logScales, nil), 0.5},
		"the share of a small flavour":       {mean(shares), 0.4 + 0.6*0.5},
		"the chance of a large VM":           {mean(chances), math.Exp(0.7*0.7/2) / 200},
	} {
		if math.Abs(figures[0]/figures[1]-1) > 0.08 {
			t.Errorf("%s is %v, want %v", what, figures[0], figures[1])
		}
	}
}

func TestMeasuresAndSplitsShareTheirModels(t *testing.T) {
	var said []string
	task, data := ownTask(t)
	b := newBench(t, &said, "cmaes:iterations=1,population=4,jobs=100", "balance-fit")
	b.Data = data
	_, validated := run(t, b, task)
	if s := validated[0]; len(validated) != 4 || len(s.ByTrainSeed) != 2 || s.Noise == nil || validated[1].Noise != nil {
		t.Fatalf("got %+v", validated)
	}
	b.Split = Test
	trial, tested := run(t, b, task)
	if len(tested) != 2 || !strings.Contains(strings.Join(said, "\n"), "numa spane is skipped: it needs spane-episodes.csv") {
		t.Errorf("without the published episodes there were %d scores, and it said %q", len(tested), said)
	}
	runs, _, _ := results.Load(trial.Parts[0].Dir)
	if want := (3 + 2*(1+2)) * 10; len(runs) != want || slices.ContainsFunc(runs, func(r results.Run) bool { return r.SawTrainingJobs() }) {
		t.Errorf("there are %d runs, want %d, all on unseen jobs", len(runs), want)
	}
	if !slices.ContainsFunc(runs, func(r results.Run) bool { return r.JobsArrived != *r.Jobs }) {
		t.Error("the wide test ran the trace's rows as they are")
	}
	if err := os.WriteFile(filepath.Join(data, "spane-episodes.csv"), []byte("first_job,jobs\n2100,300\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	trial, _ = run(t, b, task)
	if runs, _, _ = results.Load(trial.Parts[1].Dir); len(runs) != 9 || *runs[0].FirstJob != 2100 {
		t.Errorf("the published episode gave %d runs", len(runs))
	}
	if models := must(filepath.Glob(filepath.Join(b.Runner.Out, "*", "models", "*", "model.json"))); len(models) != 2 {
		t.Errorf("two training seeds left the models %v", models)
	}
}

func TestGeneratedTasksHaveOtherSeedsForEachSplit(t *testing.T) {
	task := Task{Name: "short", Scenario: "cloud", Set: []string{"workload.to=2h", "workload.arrivals.per_hour=50"}, Decisions: env.Place | env.Power,
		Rules: []string{"first-fit"}, Ceiling: "clairvoyant", Measures: shortened([]Measure{energy}, 0)}
	b := newBench(t, new([]string), "cmaes:iterations=0")
	for split, first := range map[string]int64{Validation: 1001, Test: 1} {
		b.Split = split
		trial, scores := run(t, b, task)
		_, manifest, _ := results.Load(trial.Parts[0].Dir)
		if seeds := manifest.Seeds; len(seeds) != 10 || seeds[0] != first {
			t.Errorf("%s ran the seeds %v", split, seeds)
		}
		// From zero weights every choice is a tie, which any noise settles otherwise.
		if s := scores[0]; s.Policy != "cmaes:power=true,iterations=0" || s.Ceiling == nil || *s.Noise == 0 {
			t.Errorf("got %+v", s)
		}
	}
}
