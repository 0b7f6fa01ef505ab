package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
)

// joulegym runs a command line in the test's working folder.
func joulegym(args ...string) (stdout, stderr string, code int) {
	var out, errs bytes.Buffer
	code = Run(context.Background(), policies.Builtin(), append([]string{"joulegym"}, args...), &out, &errs)
	return out.String(), errs.String(), code
}

func jsonRuns(t *testing.T, args ...string) (runs []results.Run) {
	t.Helper()
	stdout, stderr, code := joulegym(append(args, "--json")...)
	if code != 0 {
		t.Fatal(stderr)
	}
	for line := range strings.Lines(stdout) {
		var r results.Run
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		runs = append(runs, r)
	}
	return runs
}

// inFolderWith moves the test to a new folder with these files.
func inFolderWith(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

const labScenario = `version: 1
sites:
  - name: lab
    hosts:
      - {count: 2, cores: 10, memory: 16GiB, power: [100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200]}
workload: {trace: vms.csv, from: 0, to: 1h}
agents:
  idle_shutdown: {after: 300s}
`

const labTrace = "vmid,cpu,mem,at,lt\n0,4,8,0,600\n1,64,8,10,600\n2,2,4,1800,600\n"

func TestAScenarioFileWithItsTraceBesideIt(t *testing.T) {
	inFolderWith(t, map[string]string{"study/lab.yaml": labScenario, "study/vms.csv": labTrace})
	// Each job that fits runs for 600 s, at 140 W and 120 W, and its host then idles at 100 W.
	for after, joules := range map[string]float64{"300s": 156000 + 2*30000, "1m": 156000 + 2*6000, "off": 156000 + 2400*100} {
		r := jsonRuns(t, "run", "--set", "agents.idle_shutdown.after="+after, "study/lab.yaml", "--policy", "first-fit:prefer_on=false")[0]
		if r.EnergyKWh != joules/3.6e6 || r.JobsRejected != 1 || r.Scenario != "lab" || r.Policy != "first-fit:prefer_on=false" {
			t.Errorf("after %s: %v J, want %v, in %+v", after, r.EnergyKWh*3.6e6, joules, r)
		}
	}
	windows := jsonRuns(t, "compare", "study/lab.yaml", "--policy", "best-fit", "--windows", "2")
	if len(windows) != 2 || windows[0].JobsArrived != 2 || windows[1].EnergyKWh != (72000+30000)/3.6e6 {
		t.Errorf("two windows gave %+v", windows)
	}
}

func TestAMistakeGivesOneMessageWithItsPlaceAndCause(t *testing.T) {
	edited := func(old, with string) string { return strings.Replace(labScenario, old, with, 1) }
	inFolderWith(t, map[string]string{
		"lab.yaml": labScenario, "vms.csv": labTrace, "bad.csv": labTrace + "3,four,8,1900,60\n",
		"key.yaml": edited("cores", "coers"), "unit.yaml": edited("16GiB", "16"), "curve.yaml": edited(", 200]", "]"),
		"gone.yaml": edited("vms.csv", "gone.csv"), "syntax.yaml": edited("300s}", "300s"), "future.yaml": edited("version: 1", "version: 2\nnew: 1"),
		"twice.yaml": labScenario + "agents: {}\n", "huge.yaml": edited("count: 2", "count: 2000000"), "policy.yaml": labScenario + "policies: {default: frist-fit}\n",
		"episodes.csv": "first_job,jobs\n0,2\n2,5\n",
	})
	for args, want := range map[string]string{
		"run key.yaml":                 `key.yaml:5: sites.0.hosts.0: unknown key "coers"; did you mean "cores"?`,
		"run unit.yaml":                `unit.yaml:5: sites.0.hosts.0.memory: "16" has no unit`,
		"run curve.yaml":               "curve.yaml:5: power: give 11 figures",
		"run gone.yaml":                "gone.yaml:6: workload.trace: ",
		"run syntax.yaml":              "this is not valid YAML",
		"run future.yaml":              "future.yaml:1: version: this joulegym reads scenarios of version 1",
		"run twice.yaml":               `twice.yaml:9: the key "agents" is given twice`,
		"run huge.yaml":                "huge.yaml:5: sites.0.hosts.0.count: 2000000 is past the limit of 1000000",
		"run policy.yaml":              `policy.yaml:9: policies.default: unknown policy "frist-fit"; did you mean "first-fit"?`,
		"run lab.yaml --trace bad.csv": "bad.csv:5: ",
		"compare lab.yaml --episodes episodes.csv": "episodes.csv:3: the episode ends at job 7",
		"run huawei": "needs a trace: give --trace PATH. Download",
		"run huawei --trace vms.csv --set workload.to=25d": "--set workload.from=0 --set workload.to=1d",
		"run grid20":                                              `did you mean "grid200"?`,
		"run --policy best-fti":                                   `did you mean "best-fit"?`,
		"run --policy first-fit:prefer=no":                        `unknown key "prefer"`,
		"run --policy first-fit+best-fit":                         "more than one of them takes the place decision",
		"run --set agents.idle_shutdwn.after=1m":                  `--set agents.idle_shutdwn.after=1m: agents: unknown key "idle_shutdwn"`,
		"run --set sites.3.name=x":                                "the list has no item",
		"run --set workload.arrivals.per_hour=1e9":                "past the limit of 50000000",
		"run grid200 --polcy best-fit":                            `did you mean "--policy"?`,
		"compare --policy first-fit best-fit random":              "takes one [SCENARIO]",
		"compare --seeds 0":                                       "--seeds 0: give a number from 1",
		"run --out --json":                                        "--out needs a value",
		"run --trace=":                                            "--trace needs a value",
		"run lab.yaml --set workload.jobs=1 --set workload.to=5m": "but not both",
		"compare --seeds":                                         "--seeds needs a value",
		"comapre":                                                 `did you mean "compare"?`,
	} {
		stdout, stderr, code := joulegym(strings.Fields(args)...)
		if code == 0 || stdout != "" || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d with %q and %q, want %q", args, code, stdout, stderr, want)
		}
	}
	if left, _ := filepath.Glob("runs/*"); len(left) > 0 {
		t.Errorf("the mistakes left %v", left)
	}
}

func TestRunAndTrainSayOnceWhatWasRepaired(t *testing.T) {
	rows := "vmid,cpu,mem,at,lt\n"
	for i := range 100 {
		rows += fmt.Sprintf("%d,1,1,%d,%d\n", i, 60*i, i) // the first has no duration
	}
	inFolderWith(t, map[string]string{"vms.csv": rows})
	for _, args := range []string{"run", "train --algo cmaes:iterations=1"} {
		if _, stderr, code := joulegym(strings.Fields(args + " --trace vms.csv")...); code != 0 || strings.Count(stderr, "1 repaired") != 1 {
			t.Errorf("%s: exit %d with %q", args, code, stderr)
		}
	}
}

func TestResultsAreNeverOverwrittenUnasked(t *testing.T) {
	inFolderWith(t, nil)
	jsonRuns(t, "run", "cloud", "--out", "kept")
	if _, stderr, code := joulegym("run", "cloud", "--out", "kept", "--seed", "2"); code == 0 || !strings.Contains(stderr, "--overwrite") {
		t.Errorf("exit %d: %s", code, stderr)
	}
	if runs, _, err := results.Load("kept"); err != nil || runs[0].Seed != 1 {
		t.Errorf("the first results are gone: %v", err)
	}
	jsonRuns(t, "run", "cloud", "--out", "kept", "--seed", "2", "--overwrite")
	if runs, _, err := results.Load("kept"); err != nil || runs[0].Seed != 2 {
		t.Errorf("the first results are still there: %v", err)
	}
}

func TestTablesAreTheSameAtAnyWorkerCount(t *testing.T) {
	inFolderWith(t, nil)
	tables := func(workers string) (all []byte) {
		if runs := jsonRuns(t, "compare", "cloud", "--policy", "random", "--policy", "best-fit", "--workers", workers, "--out", workers); len(runs) != 20 {
			t.Fatalf("%d runs, want 10 seeds of each", len(runs))
		}
		logs, _ := filepath.Glob(workers + "/*/*.parquet")
		for _, path := range append(logs, workers+"/runs.parquet") {
			data, err := os.ReadFile(path)
			if err != nil || len(logs) == 0 {
				t.Fatal(logs, err)
			}
			all = append(all, data...)
		}
		return all
	}
	if !bytes.Equal(tables("1"), tables("5")) {
		t.Error("the tables differ")
	}
}

func TestAPrintedBuiltinRunsAsTheBuiltinDoes(t *testing.T) {
	text, _, _ := joulegym("list", "grid200")
	inFolderWith(t, map[string]string{"mine.yaml": text})
	if mine, ours := jsonRuns(t, "run", "mine.yaml")[0], jsonRuns(t, "run")[0]; mine.EnergyKWh != ours.EnergyKWh || ours.EnergyKWh == 0 {
		t.Errorf("%v kWh, and the built-in %v", mine.EnergyKWh, ours.EnergyKWh)
	}
}

func TestEveryBuiltinScenarioRuns(t *testing.T) {
	flags := map[string][]string{
		"clusters-heavy": {"--set", "workload.to=100s", "--set", "measure.warmup=0"},
		"clusters-light": {"--set", "workload.to=100s", "--set", "measure.warmup=0"},
		"faults":         {"--set", "workload.to=5d"}, "meta-apps": {"--set", "workload.to=6h"},
	}
	traces := map[string]string{
		"huawei": "huawei/Huawei-East-1-lt.csv", "huawei-numa": "huawei/events.csv.gz", "lcg": "swf/LCG.swf.gz",
		"batch": "swf/lublin_256.swf", "batch-power": "swf/lublin_256.swf", "openb": "gpu/openb/openb_pod_list_default.csv.gz",
		"planetlab": "planetlab/planetlab-2011.tar.gz", "planetlab-reserved": "planetlab/planetlab-2011.tar.gz",
	}
	for _, name := range scenario.Builtins() {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"run", name, "--out", t.TempDir(), "--log", "timeline"}, flags[name]...)
			if trace, ok := traces[name]; ok {
				args = append(args, "--trace", testdata.Path(t, trace))
			}
			r := jsonRuns(t, args...)[0]
			if r.JobsCompleted == 0 && r.FillAllocation == nil || r.EnergyKWh == 0 || r.JobsArrived != r.JobsCompleted+r.JobsRunning+r.JobsWaiting+r.JobsRejected {
				t.Errorf("%+v", r.Summary)
			}
		})
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	for _, c := range (&program{}).app().VisibleCommands() {
		if help, _, code := joulegym(c.Name, "--help"); code != 0 || !strings.Contains(help, "  joulegym "+c.Name+" ") || !strings.Contains(help, "Example") {
			t.Errorf("%s --help: %s", c.Name, help)
		}
	}
}

// The docs' program is built as they say, in a module of its own.
func TestAPolicyFromAnotherModule(t *testing.T) {
	root, _ := filepath.Abs("..")
	page, err := os.ReadFile("../docs/extending.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(string(page))
	inFolderWith(t, map[string]string{"main.go": blocks[1]})
	var output []byte
	for line := range strings.Lines(blocks[2]) {
		words := strings.Fields(line)
		for i := range words {
			words[i] = strings.Replace(words[i], "../joulegym", root, 1)
		}
		if output, err = exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, output)
		}
	}
	if !bytes.Contains(output, []byte("sweet-spot:load=0.6")) {
		t.Errorf("the table lacks the policy:\n%s", output)
	}
}
