package cmd

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/joulegym/joulegym/results"
)

// inStoredFolder moves the test to a copy of the files that release 0.1.0 wrote.
func inStoredFolder(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/0.1.0")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
}

func loadRuns(t *testing.T, dir string) []results.Run {
	t.Helper()
	runs, _, err := results.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

// sameOutcome compares the energy of two runs, and what became of their jobs.
func sameOutcome(a, b results.Run) bool {
	counts := func(r results.Run) [6]int64 {
		return [...]int64{r.JobsArrived, r.JobsCompleted, r.JobsRunning, r.JobsWaiting, r.JobsRejected, r.Migrations}
	}
	near := func(x, y float64) bool { return math.Abs(x-y) <= 1e-9*math.Abs(y) }
	return counts(a) == counts(b) && near(a.EnergyKWh, b.EnergyKWh) && near(a.WaitTotalS, b.WaitTotalS)
}

func TestStoredScenariosAndModelsGiveTheSameEnergyAndJobs(t *testing.T) {
	inStoredFolder(t)
	for name, rows := range map[string]int{"lab": 5, "numa": 2, "sites": 2} {
		stored := loadRuns(t, name)
		if len(stored) != rows {
			t.Fatalf("%s has %d runs, want %d", name, len(stored), rows)
		}
		for _, want := range stored {
			got := jsonRuns(t, "run", name+".yaml", "--policy", want.Policy, "--log", "none")[0]
			if !sameOutcome(got, want) {
				t.Errorf("%s on %s gives\n%+v\nbut 0.1.0 gave\n%+v", want.Policy, name, got.Summary, want.Summary)
			}
		}
	}
}

func TestStoredFoldersAreReported(t *testing.T) {
	inStoredFolder(t)
	// These are the figures that 0.1.0 printed for first-fit.
	first := jsonRuns(t, "report", "lab")[0]
	if math.Abs(first.EnergyKWh-136.94) > 0.005 || math.Abs(*first.CarbonKg-41.08) > 0.005 || first.JobsCompleted != 2795 || first.Settings != nil {
		t.Errorf("the first run is %+v", first)
	}
	for dir, figure := range map[string]string{"lab": "host-types", "sweep": "sweep-1", "learner-sweep": "learning", "models/ppo": "learning"} {
		_, stderr, code := joulegym("report", dir)
		if _, err := os.Stat(filepath.Join(dir, results.ReportDir, "figure-"+figure+".pdf")); code != 0 || err != nil {
			t.Errorf("report %s: %v\n%s", dir, err, stderr)
		}
	}
}

// The ids of a sweep's runs must stay as they were, or its saved runs would not be found.
func TestStoredSweepsResume(t *testing.T) {
	inStoredFolder(t)
	stored := loadRuns(t, "sweep")
	for _, dir := range []string{"sweep", "half-sweep"} {
		runs := jsonRuns(t, "sweep", "sweep.yaml", "--out", dir, "--any-build")
		if len(runs) != 6 {
			t.Fatalf("%s has %d runs", dir, len(runs))
		}
		for i, got := range runs[:3] { // the other three have a workload.from
			if want := stored[i]; got.RunID != want.RunID || !sameOutcome(got, want) {
				t.Errorf("%s has\n%+v\nbut 0.1.0 gave\n%+v", dir, got, want)
			}
		}
	}
}
