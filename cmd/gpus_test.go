package cmd_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/internal/testdata"
)

func jsonRows(t *testing.T, line string) []map[string]any {
	t.Helper()
	rows, failure := tryJSON(t, line)
	if failure != "" {
		t.Fatalf("%s: %s", line, failure)
	}
	return rows
}

func TestTheCapSweepShowsEnergyAgainstTurnaround(t *testing.T) {
	example, err := os.ReadFile("../docs/examples/gpu-cap.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// The second job waits for the first, since they overlap too briefly for the starter to give each its own hosts.
	t.Chdir(testdata.Folder(t, map[string]string{"cap.yaml": string(example), "jobs.csv": "arrival,duration,gpus\n0,1000,16\n990,1000,16\n9000,1000,16\n"}))
	if found := jsonRows(t, "inspect jobs.csv")[0]; found["peak_gpus"] != 32.0 || math.Abs(found["gpu_hours"].(float64)-48000.0/3600) > 1e-9 {
		t.Errorf("inspect found %v", found)
	}
	rows := jsonRows(t, "sweep cap.yaml --trace jobs.csv --out out")
	for i, stretch := range []float64{1, 1.013, 1.037, 1.063, 1.112, 1.173, 1.380} {
		runs := 1000 * stretch
		if got, want := rows[i]["turnaround_mean_s"].(float64), runs+(runs-990)/3; math.Abs(got-want) > 1e-3 {
			t.Errorf("cap %d has a turnaround of %g s, want %g", i, got, want)
		}
	}
	if figure, err := os.ReadFile("out/report/figure-pareto.svg"); err != nil || !strings.Contains(string(figure), "turnaround") {
		t.Errorf("the Pareto figure does not show turnaround: %v", err)
	}
}

func TestASweepRunsAgainWhenItsNodeListChanges(t *testing.T) {
	t.Chdir(testdata.Folder(t, map[string]string{"jobs.csv": "arrival,duration,gpus\n0,3600,1\n", "sweep.yaml": "version: 1\nscenario: s.yaml\npolicies: [first-fit]\n",
		"s.yaml": "version: 1\nsites: [{hosts: [{file: nodes.csv}]}]\nworkload: {trace: jobs.csv, until: done}\nagents: {idle_shutdown: off}\n"}))
	for model, watts := range map[string]float64{"T4": 120 + 70 + 10, "A100": 120 + 400 + 50} { // a busy socket, a busy GPU and an idle one
		if err := os.WriteFile("nodes.csv", []byte("cores,gpus,model\n32,2,"+model+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := jsonRows(t, "sweep sweep.yaml --out out")[0]["energy_kwh"].(float64); math.Abs(got-watts/1000) > 1e-9 {
			t.Errorf("%s: %g kWh, want %g", model, got, watts/1000)
		}
	}
	if manifest, err := os.ReadFile("out/manifest.json"); err != nil || !strings.Contains(string(manifest), `nodes.csv": "`) {
		t.Errorf("the manifest lacks the list's hash: %v", err)
	}
}

func TestASweepFitsTheStarterToTheTraceAsItsOwnSettingsReadIt(t *testing.T) {
	t.Chdir(testdata.Folder(t, map[string]string{
		"jobs.csv": "when,duration,cores,gpus\n0,3600,8,2\n",
		"s.yaml":   "version: 1\npolicies: [first-fit]\nset: {workload.columns.arrival: when, workload.columns.gpus: none}\n",
	}))
	swept := jsonRows(t, "sweep s.yaml --trace jobs.csv")[0]
	run := jsonRows(t, "run --trace jobs.csv --set workload.columns.arrival=when --set workload.columns.gpus=none")[0]
	if swept["energy_kwh"] != run["energy_kwh"] {
		t.Errorf("the sweep uses %v kWh, and the run %v", swept["energy_kwh"], run["energy_kwh"])
	}
}
