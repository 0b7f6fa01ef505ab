package cmd_test

import (
	"math"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
)

// inFill goes to a folder whose s.yaml fills two hosts with four GPUs each. After 400 jobs without a GPU, which all fit
// on the first host, come four with one.
func inFill(t *testing.T) {
	t.Chdir(testdata.Folder(t, map[string]string{
		"pods.csv":  "cpu,gpus\n" + strings.Repeat("0.01,0\n", 400) + strings.Repeat("1,1\n", 4),
		"other.csv": "cpu,gpus\n2,1\n3,1\n",
		"s.yaml": "version: 1\nworkload: {trace: pods.csv, fill: {to: off, shuffle: false}}\nsites: [{hosts: [{count: 2, cores: 32, " +
			"power: {socket_cores: 32, idle_w: 15, busy_w: 120}, gpus: {count: 4, model: T4}}]}]\n",
	}))
}

func TestAFillHasNoDelays(t *testing.T) {
	inFill(t)
	// The first host draws 120 + 40 W, and 60 W more for each GPU. The second draws 15 + 40 W if it is on.
	for set, other := range map[string]float64{"sites.0.hosts.0.off.wake.time=1h": 0, "vms.boot=1h": 0, "sites.0.hosts.0.start=on": 55} {
		row := jsonRows(t, "run s.yaml --out out --overwrite --set "+set)[0]
		if got, want := row["power_per_gpu_w"].(float64), (4*(160+other)+10*60)/10; math.Abs(got-want) > 1e-9 || row["wait_total_s"] != 0.0 {
			t.Errorf("with %s a GPU costs %g W, want %g, and jobs wait %v s", set, got, want, row["wait_total_s"])
		}
	}
}

func TestWhatNeedsAClockOrAFillIsRefusedWithoutOne(t *testing.T) {
	inFill(t)
	for line, want := range map[string]string{
		"run s.yaml --set failures.hosts.mtbf=1h --set failures.hosts.repair=1h": "nothing can fail",
		"run grid200 --set objective=allocation":                                 "judge a fill",
		"run grid200 --set objective=gpu-watts":                                  "judge a fill",
	} {
		if _, failure := tryJSON(t, line); !strings.Contains(failure, want) {
			t.Errorf("%s: %q, want %q", line, failure, want)
		}
	}
}

func TestAnUnshuffledFillIsTestedOnItsTraining(t *testing.T) {
	inFill(t)
	jsonRows(t, "train s.yaml --algo cmaes:iterations=1,population=4,jobs=100 --out model")
	for flags, want := range map[string]bool{"": true, "--set workload.fill.to=130%": true, "--set workload.fill.shuffle=true": false, "--trace other.csv": false} {
		if got := jsonRows(t, "run s.yaml --policy model --out out --overwrite "+flags)[0]["tested_on_training"]; got != want {
			t.Errorf("with %q tested_on_training is %v", flags, got)
		}
	}
}
