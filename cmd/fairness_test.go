package cmd

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
)

func wantTitle(t *testing.T, want string, args ...string) {
	t.Helper()
	stdout, stderr, _ := joulegym(args...)
	if title, _, _ := strings.Cut(stdout, "\n"); title != want {
		t.Errorf("%v has the title %q, want %q\n%s", args, title, want, stderr)
	}
}

func wantError(t *testing.T, want string, args ...string) {
	t.Helper()
	if _, stderr, code := joulegym(args...); code == 0 || !strings.Contains(stderr, want) {
		t.Errorf("%v: exit code %d and %q, want %q", args, code, stderr, want)
	}
}

func TestABuiltinsSpanHoldsOnlyForTheFormatItWasMadeFor(t *testing.T) {
	const rows = "0,1,2,0,600\n1,1,2,864000,600\n2,1,2,1800000,600\n" // on days 0, 10 and 20
	copied, _, _ := joulegym("list", "huawei")
	inFolderWith(t, map[string]string{"huawei.csv": "vmid,cpu,mem,at,lt\n" + rows, "other.csv": "id,cores,memory_gib,arrival,duration\n" + rows, "huawei.yaml": copied})
	wantTitle(t, "huawei, 1 of the trace's 3 jobs, seed 1", "run", "huawei", "--trace", "huawei.csv")
	wantTitle(t, "huawei, all 3 jobs of the trace, seed 1", "run", "huawei", "--trace", "other.csv")
	wantTitle(t, "huawei, all 3 jobs of the trace, seed 1", "run", "huawei", "--set", "workload.trace=other.csv")
	wantTitle(t, "huawei, 2 of the trace's 3 jobs, seed 1", "run", "huawei", "--trace", "other.csv", "--set", "workload.to=15d")
	wantTitle(t, "huawei-numa, all 3 jobs of the trace, seed 1", "run", "huawei-numa", "--trace", "other.csv")
	wantTitle(t, "huawei, 1 of the trace's 3 jobs, seed 1", "run", "huawei.yaml", "--trace", "other.csv") // a user's file means what it says
}

func TestHuaweiRunsAllOfTheNASALog(t *testing.T) {
	wantTitle(t, "huawei, all 18,239 jobs of the trace, seed 1", "compare", "huawei", "--policy", "first-fit", "--log", "none", "--out", t.TempDir(),
		"--trace", testdata.Path(t, "swf", "NASA-iPSC-1993-3.1-cln.swf.gz"))
}

func TestEveryTitleCountsEachJobOnce(t *testing.T) {
	inFolderWith(t, map[string]string{"lab.yaml": labScenario, "vms.csv": labTrace + "3,1,1,4000,60\n", "episodes.csv": "first_job,jobs\n1,2\n0,2\n1,1\n",
		"sweep.yaml": "version: 1\nscenario: lab.yaml\ngrid: {workload.to: [1m, 1h]}\n"})
	wantTitle(t, "lab, 3 of the trace's 4 jobs, means over 3 episodes", "compare", "lab.yaml", "--episodes", "episodes.csv")
	wantTitle(t, "lab, 2 to 3 of the trace's 4 jobs, seed 1", "sweep", "sweep.yaml")
	wantTitle(t, "lab, 3 of the trace's 4 jobs, means over 2 windows and 2 seeds", "compare", "lab.yaml", "--windows", "2", "--seeds", "2", "--out", "out")
	for _, name := range []string{"report.html", "report/table.md", "report/table.tex"} {
		if text, err := os.ReadFile("out/" + name); err != nil || !strings.Contains(string(text), "lab, 3 of the trace") {
			t.Errorf("%s lacks the title: %v", name, err)
		}
	}
}

func TestStoredResultsSayHowManyJobsRan(t *testing.T) {
	inStoredFolder(t)
	wantTitle(t, "lab, all 2,795 jobs of the trace, seed 1", "report", "lab")
}

func TestMigrationIsThereUnlessItIsTurnedOff(t *testing.T) {
	// The second host is left with one small VM for a day, once the first has room for it.
	inFolderWith(t, map[string]string{"lab.yaml": labScenario, "vms.csv": "vmid,cpu,mem,at,lt\n0,1,1,0,86400\n1,9,1,0,600\n2,1,1,1,86400\n"})
	run := func(set ...string) int64 {
		args := []string{"run", "lab.yaml", "--policy", "enacloud", "--log", "none"}
		for _, s := range set {
			args = append(args, "--set", s)
		}
		return jsonRuns(t, args...)[0].Migrations
	}
	if silent, on, off := run(), run("migration=on"), run("migration=off"); silent == 0 || silent != on || off != 0 {
		t.Errorf("%d migrations by default, %d when on and %d when off", silent, on, off)
	}
}

func TestAWarmupLongerThanTheRunIsRefused(t *testing.T) {
	inFolderWith(t, map[string]string{"lab.yaml": labScenario, "vms.csv": labTrace})
	wantError(t, "measure.warmup: 2h leaves nothing to measure of a run of 1h", "run", "lab.yaml", "--set", "measure.warmup=2h")
	wantError(t, "measure.warmup: 50m leaves nothing to measure of a run of 40m", "run", "lab.yaml", "--set", "measure.warmup=50m", "--set", "workload.until=done")
	jsonRuns(t, "run", "lab.yaml", "--set", "measure.warmup=50m")
}

func TestASpanStartsWarm(t *testing.T) {
	inFolderWith(t, map[string]string{"lab.yaml": labScenario, "vms.csv": "vmid,cpu,mem,at,lt\n0,4,8,0,7200\n1,2,4,1800,7200\n"})
	for set, want := range map[string]struct {
		watts     float64
		inherited int64
	}{"workload.warm_start=true": {160, 1}, "workload.warm_start=false": {120, 0}} { // 100 W, and 10 W for each core in use
		r := jsonRuns(t, "run", "lab.yaml", "--set", "workload.from=30m", "--set", set)[0]
		if math.Abs(r.EnergyKWh-want.watts/1000/2) > 1e-12 || r.JobsArrived != 1 || r.JobsInherited != want.inherited {
			t.Errorf("%s: %g kWh, with %d jobs and %d inherited", set, r.EnergyKWh, r.JobsArrived, r.JobsInherited)
		}
	}
}

func TestSplitChoosesTheJobsAsLearnersDivideThem(t *testing.T) {
	trace := "vmid,cpu,mem,at,lt\n"
	for i := range 100 {
		trace += fmt.Sprintf("%d,1,1,%d,50\n", i, 36*i)
	}
	inFolderWith(t, map[string]string{"lab.yaml": labScenario, "vms.csv": trace, "episodes.csv": "first_job,jobs\n0,2\n"})
	for split, want := range map[string][2]int64{"train": {60, 0}, "validation": {20, 1}, "Test": {20, 2}} { // cut at 2,139 s and 2,852 s
		if r := jsonRuns(t, "run", "lab.yaml", "--split", split)[0]; [2]int64{r.JobsArrived, r.JobsInherited} != want {
			t.Errorf("%s has %d jobs and inherits %d, want %v", split, r.JobsArrived, r.JobsInherited, want)
		}
	}
	// A learner trains on the same jobs whichever part it then runs on.
	for split, seen := range map[string]bool{"validation": true, "test": false} {
		runs := jsonRuns(t, "compare", "lab.yaml", "--policy", "lifetime-aware", "--split", split, "--windows", "2")
		if runs[0].JobsArrived+runs[1].JobsArrived != 20 || *runs[0].TestedOnTraining != seen || *runs[1].TestedOnTraining != seen {
			t.Errorf("%s gives %+v", split, runs)
		}
	}
	wantError(t, `"validation"?`, "run", "lab.yaml", "--split", "validaton")
	wantError(t, "split needs a trace", "run", "cloud", "--split", "test")
	wantError(t, "--split or --episodes", "compare", "lab.yaml", "--split", "test", "--episodes", "episodes.csv")
}
