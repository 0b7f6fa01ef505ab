package experiments_test

import (
	"context"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/internal/trimmed"
	"github.com/joulegym/joulegym/results"
)

func huawei(tb testing.TB, name string, set ...string) *scenario.Scenario {
	return load(tb, name, scenario.Options{Trace: testdata.Path(tb, "huawei", "Huawei-East-1-lt.csv"), Set: set})
}

func compare(t *testing.T, c experiments.Comparison) []results.Run {
	t.Helper()
	runner := experiments.Runner{Out: filepath.Join(t.TempDir(), "out"), Log: "none"}
	outcome, err := runner.Compare(context.Background(), c)
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Runs
}

// The expected energies come from a simulator written apart from this one. DSLab and CloudSim Plus give
// the same for the grids that start empty.
func TestHuaweiGivesTheReferenceEnergies(t *testing.T) {
	for _, c := range []struct {
		set                      string
		jobs                     int64
		firstFit, bestFit, bound float64
	}{
		{"workload.from=20d", 43476, 1702.8207, 1798.9846, 1391.68},
		{"workload.warm_start=false", 43476, 1150.8078, 1190.7932, 960.56},
		{"workload.from=0", 116313, 5441.5059, 5795.7191, 4558.15},
	} {
		for _, layout := range []string{"Huawei-East-1-lt.csv", "events.csv.gz"} {
			s := load(t, "huawei", scenario.Options{Trace: testdata.Path(t, "huawei", layout), Set: []string{c.set}})
			runs := compare(t, experiments.Comparison{Scenario: s, Policies: []string{"first-fit", "best-fit"}})
			for i, want := range []float64{c.firstFit, c.bestFit} {
				if r := runs[i]; math.Abs(r.EnergyKWh-want) > 1e-4 || math.Abs(r.EnergyBoundKWh-c.bound) > 0.01 || r.JobsCompleted != c.jobs {
					t.Errorf("%s with %s on %s: %.4f kWh, bound %.2f, %d jobs; want %v", r.Policy, c.set, layout, r.EnergyKWh, r.EnergyBoundKWh, r.JobsCompleted, c)
				}
			}
		}
	}
}

func TestHuaweiNUMAGivesTheWaitsOfSPANE(t *testing.T) {
	s := huawei(t, "huawei-numa")
	spans, err := experiments.ReadEpisodes(testdata.Path(t, "huawei", "spane-episodes.csv"), s)
	if err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(testdata.Path(t, "huawei", "spane-expected.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	expected, err := csv.NewReader(f).ReadAll()
	if err != nil || len(expected) != 51 {
		t.Fatal(len(expected), err)
	}
	for column, c := range []struct {
		policy string
		score  float64
	}{{"first-fit", 89822.5225}, {"balance-fit", 86009.90875}} {
		var waits []float64
		for i, run := range compare(t, experiments.Comparison{Scenario: s, Policies: []string{c.policy}, Selection: experiments.Selection{Episodes: spans}}) {
			if waits = append(waits, run.WaitTotalS); i < 50 && strconv.FormatFloat(run.WaitTotalS, 'f', -1, 64) != expected[i+1][2+column] {
				t.Errorf("%s waits %v s in episode %d, want %s", c.policy, run.WaitTotalS, i, expected[i+1][2+column])
			}
		}
		if got := trimmed.Mean(waits, 0.1); math.Abs(got-c.score) > 1e-6 {
			t.Errorf("%s scores %v, want %v", c.policy, got, c.score)
		}
	}
}

func TestGrid200DrawsTheSameUntil300SecondsAndLessAfter(t *testing.T) {
	for seed := range int64(3) {
		var with, without envtest.Rows
		var waits []float64
		for _, c := range []struct {
			rows  *envtest.Rows
			after string
		}{{&with, "300s"}, {&without, "off"}} {
			s := load(t, "grid200", scenario.Options{Set: []string{"agents.idle_shutdown.after=" + c.after}})
			e := s.NewEnv()
			e.Log(c.rows)
			if err := e.Play(maker(t, "first-fit")(), episode(t, s, seed)); err != nil {
				t.Fatal(err)
			}
			waits = append(waits, e.Summary().WaitTotalS)
		}
		if len(with.HostTypes) != 2*(24*60+1) || waits[0] <= waits[1] {
			t.Fatalf("%d samples; waits %v", len(with.HostTypes), waits)
		}
		for i, row := range with.HostTypes {
			if other := without.HostTypes[i].PowerW; row.TimeS < 300 && row.PowerW != other || row.TimeS >= 300 && row.PowerW >= other {
				t.Fatalf("seed %d, %s at %v s: %v W with the agent and %v W without", seed, row.HostType, row.TimeS, row.PowerW, other)
			}
		}
	}
}
