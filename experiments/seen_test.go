package experiments_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
)

type madeUpVM struct{ id, cores, at, life int }

// madeUpVMs returns ten days of VMs, 1,000 a day, with their times in steps of so many seconds.
func madeUpVMs(seed uint64, step int) (vms []madeUpVM) {
	rng := rand.New(rand.NewPCG(seed, 2))
	for i := range 10_000 {
		at, life := (864*i+rng.IntN(864))/10, 300+int(rng.ExpFloat64()*20_000)
		vms = append(vms, madeUpVM{i, 1 << rng.IntN(4), at / step * step, life / step * step})
	}
	return vms
}

func withVMs(t *testing.T, vms []madeUpVM, shift int, set ...string) *scenario.Scenario {
	var rows strings.Builder
	rows.WriteString("id,cores,arrival,duration\n")
	for _, vm := range vms {
		fmt.Fprintf(&rows, "%d,%d,%d,%d\n", vm.id, vm.cores, vm.at+shift, vm.life)
	}
	return load(t, "", scenario.Options{Trace: testdata.File(t, "vms.csv", rows.String()), Set: set})
}

func testedOnTraining(t *testing.T, s *scenario.Scenario, model string, seed int64) string {
	got := compare(t, experiments.Comparison{Scenario: s, Policies: []string{model}, FirstSeed: seed, Seeds: 1})[0].TestedOnTraining
	if got == nil {
		return "null"
	}
	return fmt.Sprint(*got)
}

// The model trains on the first 6,000 jobs or so, and is validated on the next 2,000.
func TestAModelKnowsItsJobsInAnyFile(t *testing.T) {
	const day = 86400
	for _, step := range []int{1, 300} {
		vms := madeUpVMs(1, step)
		model := train(t, withVMs(t, vms, 0), "lifetime-aware").Path
		old := testdata.File(t, "old.json", regexp.MustCompile(`,\s*"marks": "[^"]*"`).ReplaceAllString(string(file(t, model)), ""))
		fourth := slices.DeleteFunc(slices.Clone(vms), func(vm madeUpVM) bool { return vm.id%4 > 0 })
		for _, c := range []struct {
			name               string
			scenario           *scenario.Scenario
			want, withoutMarks string
		}{
			{"the same jobs", withVMs(t, vms, 0), "true", "true"},
			{"their test days", withVMs(t, vms, 0, "workload.from=8d"), "false", "false"},
			{"without the first day", withVMs(t, vms[1000:], 0), "true", "true"},
			{"a day from the middle", withVMs(t, vms[3000:4000], -3*day), "true", "null"},
			{"shifted", withVMs(t, vms, 30*day+7), "true", "null"},
			{"shifted, the test days", withVMs(t, vms, 30*day, "workload.from=38d"), "false", "null"},
			{"cut and shifted, the test days", withVMs(t, vms[7000:], -7*day, "workload.from=1d"), "false", "null"},
			{"only the test days", withVMs(t, vms[8100:], -8*day), "false", "null"},
			{"every fourth job", withVMs(t, fourth, day), "true", "null"},
			{"too few to tell", withVMs(t, vms[3001:3003], 0), "null", "null"},
			{"another trace", withVMs(t, madeUpVMs(2, step), 0), "false", "null"},
			{"generated jobs", load(t, "cloud", scenario.Options{Set: []string{"workload.to=1h"}}), "false", "false"},
		} {
			if got, gotOld := testedOnTraining(t, c.scenario, model, 1), testedOnTraining(t, c.scenario, old, 1); got != c.want || gotOld != c.withoutMarks {
				t.Errorf("%s, in steps of %d s: %s, and %s without marks; want %s and %s", c.name, step, got, gotOld, c.want, c.withoutMarks)
			}
		}
	}
}

func TestJobsThatAreAllAlikeCannotBeKnownAgain(t *testing.T) {
	vms := madeUpVMs(1, 1)
	for i := range vms {
		vms[i].cores, vms[i].life = 1, 600
	}
	model := train(t, withVMs(t, vms, 0), "lifetime-aware").Path
	if got := testedOnTraining(t, withVMs(t, vms, 3600), model, 1); got != "null" {
		t.Error(got)
	}
}

func TestAModelKnowsTheSeedsOfItsGeneratedJobs(t *testing.T) {
	s := load(t, "cloud", scenario.Options{Set: []string{"workload.to=1h"}})
	model := train(t, s, "lifetime-aware").Path
	for seed, want := range map[int64]string{1: "false", math.MinInt64 + 5: "true"} {
		if got := testedOnTraining(t, s, model, seed); got != want {
			t.Errorf("seed %d: %s, want %s", seed, got, want)
		}
	}
}

func TestAModelKnowsTheHuaweiTraceInItsOtherLayout(t *testing.T) {
	model := train(t, huawei(t, "huawei"), "lifetime-aware").Path
	text, err := os.ReadFile(testdata.Path(t, "huawei", "Huawei-East-1-lt.csv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(text)))
	part := func(from, to int) scenario.Options {
		return scenario.Options{Trace: testdata.File(t, "part.csv", lines[0]+strings.Join(lines[from:to], ""))}
	}
	events := testdata.Path(t, "huawei", "events.csv.gz")
	for i, c := range []struct {
		options scenario.Options
		want    string
	}{
		{scenario.Options{Trace: events}, "false"}, {scenario.Options{Trace: events, Set: []string{"workload.from=19d"}}, "true"},
		{part(30_000, 31_000), "true"}, {part(90_000, 100_000), "false"},
	} {
		if got := testedOnTraining(t, load(t, "huawei", c.options), model, 1); got != c.want {
			t.Errorf("case %d: %s, want %s", i, got, c.want)
		}
	}
}

// Every third row of the log is too wide for its four nodes, so job i of the 300 that remain arrives at 100 i s.
func logWithWideJobs(t *testing.T, firstID int, keepWide bool, set ...string) *scenario.Scenario {
	var jobs [][6]int
	for i := range 300 {
		jobs = append(jobs, [6]int{firstID + 2*i, 100 * i, 50 + i, 1 + i%3, -1, 400})
		if keepWide && i%2 == 0 {
			jobs = append(jobs, [6]int{firstID + 2*i + 1, 100*i + 1, 10, 9, -1, 400})
		}
	}
	return load(t, "batch", scenario.Options{Trace: swf(t, "; MaxProcs: 4\n", jobs...), Set: set})
}

var firstJobs = []string{"training.train={first_job: 0, jobs: 150}", "training.validation={first_job: 150, jobs: 50}"}

func TestAModelKnowsTheJobsOfALogWhoseWidestAreLeftOut(t *testing.T) {
	log := func(keepWide bool, set ...string) *scenario.Scenario { return logWithWideJobs(t, 1, keepWide, set...) }
	own, clean := train(t, log(true, firstJobs...), "lifetime-aware"), train(t, log(false, firstJobs...), "lifetime-aware")
	if got, want := own.Model.Validation, clean.Model.Validation; !reflect.DeepEqual(got, want) {
		t.Errorf("the validation window has the digest %s, and %s on the log without the wide jobs", got.Digest, want.Digest)
	}
	// Logs to learn from are recorded whole.
	others := []string{"training.train.traces=[" + log(true).Trace.Report.Path + "]",
		"training.validation.traces=[" + swf(t, "; MaxProcs: 4\n", [6]int{1, 0, 7, 1, 1, 7}) + "]"}
	elsewhere := train(t, logWithWideJobs(t, 1000, false, others...), "lifetime-aware")
	if got, want := elsewhere.Model.Earlier[0].Train, clean.Model.Train; got.Jobs != 300 || !bytes.HasPrefix(got.Marks, want.Marks) {
		t.Errorf("the other log's window of %d jobs is not that of the jobs that ran", got.Jobs)
	}
	for _, model := range []string{own.Path, clean.Path} {
		for _, keepWide := range []bool{true, false} {
			for first, want := range map[int]string{199: "true", 200: "false"} {
				if got := testedOnTraining(t, log(keepWide, fmt.Sprint("workload.first_job=", first)), model, 1); got != want {
					t.Errorf("from job %d, with wide jobs %v: %s, want %s", first, keepWide, got, want)
				}
			}
		}
	}
}

func TestEpisodesCountTheJobsThatALogKeeps(t *testing.T) {
	for rows, fits := range map[string]bool{"290,10": true, "290,11": false} {
		_, err := experiments.ReadEpisodes(testdata.File(t, "episodes.csv", "first_job,jobs\n"+rows+"\n"), logWithWideJobs(t, 1, true))
		if (err == nil) != fits {
			t.Errorf("%s: %v", rows, err)
		}
	}
}

func TestForeignPoliciesGetTheProfileOfTheTrainingJobsThatALogKeeps(t *testing.T) {
	profile := func(keepWide bool) *features.Profile {
		p, err := experiments.NewProfiler(logWithWideJobs(t, 1, keepWide, firstJobs...))()
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	if got := profile(true); got.Largest.CPU != 3*workload.Core || !reflect.DeepEqual(got, profile(false)) {
		t.Errorf("the profile is %+v, and %+v on the log without the wide jobs", got, profile(false))
	}
}
