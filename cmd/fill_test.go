package cmd_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
)

// inFill goes to a folder whose s.yaml fills two hosts with four GPUs each. After 400 jobs without a GPU, which all fit
// on the first host, come four with one.
func inFill(t *testing.T) {
	t.Chdir(testdata.Folder(t, map[string]string{
		"pods.csv":   "cpu,gpus\n" + strings.Repeat("0.01,0\n", 400) + strings.Repeat("1,1\n", 4),
		"turned.csv": "gpus,cpu\n" + strings.Repeat("1,1\n", 4) + strings.Repeat("0,0.01\n", 400),
		"wide.csv":   "cpu,gpus\n6,6\n6,6\n1,1\n",
		"other.csv":  "cpu,gpus\n2,1\n3,1\n",
		"s.yaml": "version: 1\nworkload: {trace: pods.csv, fill: {to: off, shuffle: false}}\nsites: [{hosts: [{count: 2, cores: 32, " +
			"power: {socket_cores: 32, idle_w: 15, busy_w: 120}, gpus: {count: 4, model: T4}}]}]\n",
	}))
}

func TestAFillHasNoDelays(t *testing.T) {
	inFill(t)
	// The first host draws 120 + 40 W, and 60 W more for each GPU. The second draws 15 + 40 W if it is on.
	for set, other := range map[string]float64{"sites.0.hosts.0.off.wake.time=1h": 0, "vms.boot=1h": 0, "policies.default=planned": 0, "sites.0.hosts.0.start=on": 55} {
		row := jsonRows(t, "run s.yaml --out out --overwrite --set "+set)[0]
		if got, want := row["power_per_gpu_w"].(float64), (4*(160+other)+10*60)/10; math.Abs(got-want) > 1e-9 || row["wait_total_s"] != 0.0 {
			t.Errorf("with %s a GPU costs %g W, want %g, and jobs wait %v s", set, got, want, row["wait_total_s"])
		}
	}
}

func TestABatchJobSpansHostsInAFill(t *testing.T) {
	inFill(t)
	// The job of six GPUs leaves two, so the second is dropped and the last is placed.
	for _, row := range jsonRows(t, "compare s.yaml --trace wide.csv --policy first-fit --policy fgd --out out") {
		if row["gpu_allocation"] != 7.0/8 || row["jobs_expired"] != 1.0 {
			t.Errorf("%v allocates %v, and drops %v", row["policy"], row["gpu_allocation"], row["jobs_expired"])
		}
	}
}

func TestTheResolvedScenarioOfAFillRunsAgain(t *testing.T) {
	inFill(t)
	first := jsonRows(t, "run s.yaml --out out")[0]
	var manifest struct{ Scenario json.RawMessage }
	text, err := os.ReadFile("out/manifest.json")
	if err := errors.Join(err, json.Unmarshal(text, &manifest)); err != nil {
		t.Fatal(err)
	}
	if again := jsonRows(t, "run --out again "+testdata.File(t, "again.yaml", string(manifest.Scenario)))[0]; again["reward"] != first["reward"] {
		t.Errorf("the reward was %v, and is now %v", first["reward"], again["reward"])
	}
}

func TestWhatNeedsAClockOrAFillIsRefusedWithoutOne(t *testing.T) {
	inFill(t)
	for line, want := range map[string]string{
		"run s.yaml --set failures.hosts.mtbf=1h --set failures.hosts.repair=1h":                         "nothing can fail",
		"run s.yaml --set measure.warmup=10s":                                                            "measured whole",
		"run s.yaml --split test":                                                                        "no splits",
		"run s.yaml --set objective=energy":                                                              "energy means nothing",
		"run s.yaml --set objective.allocation=1 --set objective.wait=1":                                 "wait means nothing",
		"run s.yaml --set training.train.traces=[wide.csv] --set training.validation.traces=[other.csv]": "own list",
		"run grid200 --set objective=allocation":                                                         "judge a fill",
		"run grid200 --set objective=gpu-watts":                                                          "judge a fill",
	} {
		if _, failure := tryJSON(t, line); !strings.Contains(failure, want) {
			t.Errorf("%s: %q, want %q", line, failure, want)
		}
	}
}

func TestAnyFillOfTheTrainingListIsTestedOnItsTraining(t *testing.T) {
	inFill(t)
	jsonRows(t, "train s.yaml --algo cmaes:iterations=1,population=4,jobs=100 --out model --set workload.fill.shuffle=true")
	for flags, want := range map[string]any{"": true, "--set workload.fill.to=130%": true, "--set workload.fill.shuffle=true": true,
		"--trace turned.csv": true, "--trace other.csv": nil} {
		if got := jsonRows(t, "run s.yaml --policy model --out out --overwrite "+flags)[0]["tested_on_training"]; got != want {
			t.Errorf("with %q tested_on_training is %v", flags, got)
		}
	}
}
