package sweep_test

import (
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

func TestEachRowIsTheRunThatItsColumnsName(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", head+`policies: [first-fit, worst-fit]
seeds: 2
first_seed: 7
set: {vms.boot: 10s, queue.backfill: 3}
grid:
  agents.idle_shutdown.after: [60s, off]
  sites.0.hosts.0.count: [3, 5]
  policy.prefer_on: [true, false]
`)
	printed := sweep(t, 0, "24 runs", "s.yaml", "--out", "o", "--json", "--set", "vms.boot=20s") // 2 x 2 x (2 + 1) x 2 seeds
	runs := load(t, "o")
	if len(runs) != 24 || strings.Count(printed, "\n") != 24 {
		t.Fatalf("%d rows, and printed:\n%s", len(runs), printed)
	}
	for _, r := range runs {
		set := []string{"vms.boot=20s", "queue.backfill=3"}
		spec := r.Policy
		for _, s := range r.Settings {
			if s.Key == "policy.prefer_on" {
				spec += fmt.Sprint(":prefer_on=", s.Value)
			} else {
				set = append(set, fmt.Sprint(s.Key, "=", s.Value))
			}
		}
		s, err := scenario.Load("lab.yaml", scenario.Options{Set: set})
		must(t, err)
		policy, err := experiments.ResolvePolicy(s, spec)
		must(t, err)
		rows, err := (&experiments.Trial{Scenario: s, Policy: policy, Seed: r.Seed, Span: s.Span()}).Run(t.Context(), nil, nil)
		must(t, err)
		if want := rows[0]; r.EnergyKWh != want.EnergyKWh || r.WaitTotalS != want.WaitTotalS || r.Seed != 7 && r.Seed != 8 {
			t.Errorf("%s with %q, seed %d: %g kWh, but %g alone", spec, set, r.Seed, r.EnergyKWh, want.EnergyKWh)
		}
	}
	if !exists("o/report.html") || exists("o/steps") || exists("o/timeline") {
		t.Error("want a report and no logs")
	}
}

func TestAnOptionConcernsOnlyItsPolicy(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", head+"policies: [best-fit, 'probe:fail=no']\nseeds: 1\ngrid: {policy.probe.weight: [1, 2]}")
	sweep(t, 0, "", "s.yaml", "--out", "o")
	if got, want := column(load(t, "o"), "policy.probe.weight"), "best-fit/<nil> probe:fail=no/1 probe:fail=no/2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestPathsCountFromTheSweepFile(t *testing.T) {
	workspace(t, "a/b/lab.yaml", traced, "a/one.csv", vms, "a/two.csv", vms+"4000,60,1,1\n", "a/episodes.csv", "first_job,jobs\n0,1\n1,3\n",
		"a/s.yaml", "version: 1\nscenario: b/lab.yaml\npolicies: best-fit\nepisodes: episodes.csv\ngrid: {workload.trace: [one.csv, two.csv]}",
		"a/w.yaml", "version: 1\nscenario: b/lab.yaml\npolicies: best-fit\nwindows: 2\nset: {workload.trace: two.csv}")
	for file, want := range map[string]string{"s": "1 3 1 3 ", "w": "3 2 "} { // the windows part at 2,000.5 s
		sweep(t, 0, "x 1 seed x 2 windows", "a/"+file+".yaml", "--out", file)
		got := ""
		for _, r := range load(t, file) {
			got += fmt.Sprint(r.JobsArrived, " ")
		}
		if got != want {
			t.Errorf("%s: jobs %s, want %s", file, got, want)
		}
	}
}

func TestRandomSamples(t *testing.T) {
	const text = head + `policies: probe
seeds: 1
samples: %d
random:
  agents.idle_shutdown.after: {min: 1s, max: 10000s, log: true}
  sites.0.hosts.0.count: {min: 3, max: 5, whole: true}
  policy.weight: {min: 0, max: 1}
  workload.arrivals.per_hour: [1, 2]
`
	workspace(t, "lab.yaml", generated, "s.yaml", fmt.Sprintf(text, 50))
	sweep(t, 0, "0 done, 50 to make", "s.yaml", "--out", "o")
	write(t, "s.yaml", fmt.Sprintf(text, 300))
	sweep(t, 0, "50 done, 250 to make", "s.yaml", "--out", "o")
	short, light, counts := 0, 0, map[any]int{}
	for _, r := range load(t, "o") {
		seconds, err := strconv.ParseFloat(strings.TrimSuffix(results.Value(r.Settings, after).(string), "s"), 64)
		if err != nil || seconds < 1 || seconds > 10000 {
			t.Fatal(r.Settings)
		}
		if seconds < 100 {
			short++
		}
		if results.Value(r.Settings, "policy.weight").(float64) < 0.5 {
			light++
		}
		counts[results.Value(r.Settings, "sites.0.hosts.0.count")]++
	}
	// Half of 300 has a standard deviation of 8.7, and a third one of 8.2.
	if short < 120 || short > 180 || light < 120 || light > 180 || len(counts) != 3 || counts[int64(3)] < 72 || counts[int64(5)] < 72 {
		t.Errorf("%d below 100 s, %d weights below a half, counts %v", short, light, counts)
	}

	write(t, "s.yaml", head+"policies: probe\nseeds: 1\nsamples: 40\nrandom: {vms.boot: [1s, 2s]}")
	sweep(t, 0, "2 runs", "s.yaml", "--dry-run") // a sample drawn twice is no new replicate
}

func TestMistakesAreFoundBeforeAnyRun(t *testing.T) {
	thousand := "["
	for i := range 1000 {
		thousand += fmt.Sprint(i, "s, ")
	}
	for _, c := range []struct{ text, flag, want string }{
		{text: "seed: 3", want: `s.yaml:3: unknown key "seed"`},
		{text: "seeds: 0", want: "s.yaml:3: seeds: 0 is below"},
		{text: "policies:\n- first-fit\n- best-fat", want: `s.yaml:5: policies.1: unknown policy "best-fat"`},
		{text: "policies: [random, random]", want: "s.yaml:3: policies.1: random is listed twice"},
		{text: "policies: [pabfd:detect=lr,select=mu]", want: "s.yaml:3: policies.1: in a list, a comma ends a policy: put quotes around 'pabfd:detect=lr,select=mu'"},
		{text: "policies: []", want: "s.yaml:3: policies: give at least one"},
		{text: "policies: [random]\nbaseline: best-fit", want: "s.yaml:4: baseline: unknown policy"},
		{text: "grid:\n  agents.idle_shutdown.aftr: [1s]", want: `s.yaml:4: agents.idle_shutdown: unknown key "aftr"`},
		{text: "grid:\n  vms.boot:\n  - 1s\n  - 2\n  - 3", want: `s.yaml:6: vms.boot: "2" has no unit`},
		{text: "grid:\n  vms.boot: [1s, 1s]", want: "s.yaml:4: vms.boot: 1s is listed twice"},
		{text: "grid:\n  vms.boot: []", want: "s.yaml:4: vms.boot: give a dotted key a list"},
		{text: "grid:\n  vms: {boot: [1s]}", want: "s.yaml:4: vms: give a dotted key a list"},
		{text: "grid: [vms.boot]", want: "s.yaml:3: grid: expected dotted keys"},
		{text: "grid:\n  workload.from: [1h, 3h]", want: "(with workload.from=3h)"},
		{text: "grid:\n  vms.boot: [1s]\n  vms: [{}]", want: "s.yaml:5: vms: it overlaps the swept key vms.boot"},
		{text: "grid:\n  vms.boot: [1s]", flag: "--set=vms.boot=2s", want: "s.yaml:4: vms.boot: it is swept, so --set"},
		{text: "grid:\n  workload.trace: [a]", flag: "--trace=b", want: "so --trace cannot"},
		{text: "grid:\n  workload.trace: [absent.csv]", want: "s.yaml:4: workload.trace:"},
		{text: "grid:\n  policy.prefer: [true]", want: `s.yaml:4: unknown option "policy.prefer"`},
		{text: "policies: probe\ngrid:\n  policy.weight: [1, -1]\n  policy.fail: [no]", want: `s.yaml:5: policy "probe:weight=-1": weight: -1 is below`},
		{text: "policies: probe\ngrid:\n  policy.weight: ['1,fail=panic']", want: "s.yaml:5: policy.weight: a policy's option takes one plain value"},
		{text: "policies: random\ngrid:\n  training.trim: [0.1]", want: "s.yaml:5: training.trim: no policy of the sweep is trained"},
		{text: "policies: cmaes\ngrid:\n  training.cmaes.population: [1]", want: "s.yaml:5: training.cmaes.population: 1 is below"},
		{text: "random:\n  vms.boot: [1s]", want: "say how many samples"},
		{text: "samples: 3", want: "s.yaml:3: samples: there is no key to draw"},
		{text: "samples: 3\nrandom:\n  vms.boot: {min: 1s, max: 2GB}", want: "s.yaml:5: vms.boot: min and max must both be"},
		{text: "samples: 3\nrandom:\n  vms.boot: {min: 2s, max: 1s}", want: "s.yaml:5: vms.boot: min, 2s, is not below"},
		{text: "samples: 3\nrandom:\n  vms.boot: {min: 0, max: 1s, log: true}", want: "min must be more than 0"},
		{text: "samples: 3\nrandom:\n  queue.backfill: {min: 1, max: 9}", want: "s.yaml:5: queue.backfill: "},
		{text: "windows: 2\nepisodes: e.csv", want: "s.yaml:4: episodes: give windows or episodes"},
		{text: "sbatch: [--array=1-3]", want: "s.yaml:3: sbatch.0: --array is set by the sweep"},
		{text: "seeds: 1000000", want: "4000000 runs, past the limit of 1000000"},
		{text: fmt.Sprintf("grid: {vms.boot: &v %s], measure.warmup: *v, workload.slack: *v}", thousand), want: "4000000000 runs, past the limit"},
		{flag: "--shard=0/4", want: "K from 1 to N"},
		{flag: "--shards=4", want: "need --slurm"},
		{flag: "--expect=other", want: "has changed since this job was submitted"},
	} {
		t.Run(c.want, func(t *testing.T) {
			workspace(t, "lab.yaml", generated, "s.yaml", head+c.text)
			sweep(t, 1, c.want, append([]string{"s.yaml"}, strings.Fields(c.flag)...)...)
			if exists("runs") {
				t.Error("a folder was made")
			}
		})
	}
}

func TestDryRunCountsAndWritesNothing(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", head+"grid: {vms.boot: [1s, 2s, 3s]}")
	// The scenario's 4 policies, and 10 seeds since its jobs are drawn.
	if got := sweep(t, 0, "", "s.yaml", "--dry-run", "--json"); got != `{"runs":120,"done":0}`+"\n" {
		t.Error(got)
	}
	if entries, _ := os.ReadDir("."); len(entries) != 2 {
		t.Error(entries)
	}
}

func TestWindowsOfOneRunStayTogetherInShardsAndLogs(t *testing.T) {
	workspace(t, "lab.yaml", traced, "vms.csv", vms, "whole.yaml", head+"policies: [first-fit, best-fit]\n", "s.yaml", head+"policies: [first-fit, best-fit]\nwindows: 3")
	sweep(t, 0, "has 3 of 6", "s.yaml", "--out", "o", "--log", "all", "--shard", "2/2")
	sweep(t, 0, "3 done, 3 to make", "s.yaml", "--out", "o", "--log", "all")
	sweep(t, 0, "6 done, 0 to make", "s.yaml", "--out", "o", "--log", "all")
	sweep(t, 0, "", "whole.yaml", "--out", "whole")
	runs := load(t, "o")
	if sum, want := runs[0].EnergyKWh+runs[1].EnergyKWh+runs[2].EnergyKWh, load(t, "whole")[0].EnergyKWh; math.Abs(sum-want) > 1e-12 {
		t.Errorf("the windows add up to %v kWh, want %v", sum, want)
	}
	// A kill can come between the rows of a run.
	journal := glob(t, "o/sweep-state/journal/*")[0]
	text, err := os.ReadFile(journal)
	must(t, err)
	write(t, journal, string(text[:len(text)-10]))
	sweep(t, 0, "5 done, 1 to make", "s.yaml", "--out", "o", "--log", "all")
	if again := load(t, "o"); !reflect.DeepEqual(again, runs) || len(glob(t, "o/jobs/*")) != 2 {
		t.Errorf("the rows are now %+v, with the logs %v", again, glob(t, "o/jobs/*"))
	}
}
