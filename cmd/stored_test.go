package cmd

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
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
	// The same sweep, as 0.1.0 left it if it was killed just before the manifest.
	if err := errors.Join(os.CopyFS("killed", os.DirFS("sweep")), os.Remove("killed/manifest.json")); err != nil {
		t.Fatal(err)
	}
	says(t, 0, "3 done", "sweep", "sweep.yaml", "--out", "killed", "--any-build")
	fresh := jsonRuns(t, "sweep", "sweep.yaml", "--out", "fresh")
	// The first three of the six runs start at 0, and the others have a workload.from.
	for dir, found := range map[string]string{"sweep": "3 done, 3 to make\nnote: 3 runs", "half-sweep": "2 done, 4 to make\nnote: 1 run"} {
		says(t, 0, found+" of another release must be made again, since a span now starts warm", "sweep", "sweep.yaml", "--out", dir, "--any-build")
		runs := loadRuns(t, dir)
		if len(runs) != 6 {
			t.Fatalf("%s has %d runs", dir, len(runs))
		}
		for i, want := range slices.Concat(stored[:3], fresh[3:]) {
			if got := runs[i]; got.RunID != stored[i].RunID || !sameOutcome(got, want) || !sameOutcome(got, fresh[i]) {
				t.Errorf("%s has\n%+v\nwant\n%+v", dir, got, want)
			}
		}
	}
	if logs, _ := filepath.Glob("half-sweep/timeline/*"); len(logs) != 2 {
		t.Errorf("only the two runs that were kept should have logs, but there are %v", logs)
	}
}
