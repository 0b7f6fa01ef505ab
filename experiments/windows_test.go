package experiments_test

import (
	"errors"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// totals are the figures that add up over windows: all but the means, the maxima, the shares and the states at the end.
func totals() []string {
	return slices.DeleteFunc(results.Figures(), func(name string) bool {
		return slices.ContainsFunc([]string{"_mean", "utilization", "_fraction", "_rate", "_max", "_end", "allocation", "pdm", "slav"}, func(part string) bool { return strings.Contains(name, part) })
	})
}

func wantSameTotals(t *testing.T, windows []results.Run, whole *results.Run) {
	t.Helper()
	for _, name := range totals() {
		figure, sum := results.Figure(name), 0.0
		for i := range windows {
			part, _ := figure(&windows[i])
			sum += part
		}
		want, _ := figure(whole)
		tolerance := 1e-9 * max(1, math.Abs(want))
		if math.Abs(sum-want) > tolerance {
			t.Errorf("%s: %s is %v over %d windows, and %v uncut", whole.Policy, name, sum, len(windows), want)
		}
	}
}

func TestWindowsAddUpToTheUncutRunForEveryPolicy(t *testing.T) {
	worlds(t, func(t *testing.T, s *scenario.Scenario) {
		s.File.Workload.From = *s.File.Workload.To / 5 // so that it starts warm
		c := experiments.Comparison{Scenario: s, Seeds: 1}
		c.Policies = slices.DeleteFunc(policies.Builtin().Names(), func(name string) bool { return env.Suits(maker(t, name)(), new(s.Config())) != nil })
		uncut := compare(t, c)
		c.Selection.Windows = 7
		for i, windows := range slices.Collect(slices.Chunk(compare(t, c), 7)) {
			wantSameTotals(t, windows, &uncut[i])
		}
	})
}

func TestTheLastWindowIncludesTheDrain(t *testing.T) {
	c := experiments.Comparison{Scenario: ownTrace(t, unchanged, "workload.from=1d", "workload.to=3d", "workload.until=done"), Policies: []string{"best-fit"}}
	uncut := compare(t, c)
	c.Selection.Windows = 2
	windows := compare(t, c)
	wantSameTotals(t, windows, &uncut[0])
	if first, last := windows[0], windows[1]; first.DurationS != 86400 || last.DurationS <= 86400 || first.JobsCompleted != 144 || *last.FromS != 2*86400 {
		t.Errorf("the windows are %+v", windows)
	}
}

func TestWindowsOfRowsAreSeparateEpisodesThatStartEmpty(t *testing.T) {
	policy := []string{"first-fit"}
	windows := compare(t, experiments.Comparison{Scenario: ownTrace(t, unchanged, "workload.first_job=100", "workload.jobs=200"), Policies: policy,
		Selection: experiments.Selection{Windows: 2}})
	alone := compare(t, experiments.Comparison{Scenario: ownTrace(t, unchanged, "workload.first_job=200", "workload.jobs=100"), Policies: policy})[0]
	if got := windows[1]; got.EnergyKWh != alone.EnergyKWh || got.JobsInherited != 0 || *got.FirstJob != 200 {
		t.Errorf("the second window is %+v, and alone %+v", got, alone)
	}
}

func TestLoggedRowsHaveTheIDOfTheirWindow(t *testing.T) {
	type timed struct {
		TimeS float64 `parquet:"time_s"`
	}
	type job struct {
		ArrivalS float64 `parquet:"arrival_s"`
	}
	runner := experiments.Runner{Out: t.TempDir()}
	outcome, err := runner.Compare(t.Context(), experiments.Comparison{Scenario: ownTrace(t, unchanged, "workload.from=2d", "workload.to=10d"),
		Policies: []string{"first-fit", "best-fit"}, Selection: experiments.Selection{Windows: 4}, Decisions: true})
	if err != nil {
		t.Fatal(err)
	}
	decisions := map[string]int{}
	parts, _ := filepath.Glob(filepath.Join(runner.Out, results.DecisionsDir, "*"))
	for _, part := range parts {
		rows, err := results.ReadTable[experiments.Decision](part)
		if err != nil {
			t.Fatal(err)
		}
		for _, d := range rows {
			decisions[d.RunID]++
		}
	}
	for _, run := range outcome.Runs {
		id, rows := []string{run.RunID}, map[string]int{}
		count := func(table string, at float64) {
			if at >= *run.FromS && at <= *run.ToS {
				rows[table]++
			}
		}
		err := errors.Join(results.ScanLog(runner.Out, results.JobsDir, id, func(j job) { count("jobs", j.ArrivalS) }),
			results.ScanLog(runner.Out, results.StepsDir, id, func(s timed) { count("steps", s.TimeS) }),
			results.ScanLog(runner.Out, results.TimelineDir, id, func(s timed) { count("samples", s.TimeS) }))
		// Two days have 288 jobs and 576 samples. The last window also has the sample at the end.
		if want := map[string]int{"jobs": 288, "steps": 288, "samples": 576 + int(run.Window/3)}; err != nil || !maps.Equal(rows, want) || decisions[run.RunID] != 288 {
			t.Errorf("window %d has %v, and %d decisions: %v", run.Window, rows, decisions[run.RunID], err)
		}
	}
}

// The reference of -5.23% is for 67 hosts, which is a quarter more than the peak load needs.
func TestWindowsOnHuaweiNameTheWinnerOfTheUncutRun(t *testing.T) {
	all := load(t, "", scenario.Options{Trace: testdata.Path(t, "huawei", "Huawei-East-1-lt.csv"), Set: []string{"sites.0.hosts.0.count=67"}})
	c, err := stats.Compare(compare(t, experiments.Comparison{Scenario: all, Policies: []string{"first-fit", "least-power"},
		Selection: experiments.Selection{Windows: 30}}), stats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if best := c.Groups[0]; best.Policy != "least-power" || math.Abs(100*best.Versus.Mean/best.Versus.BaselineMean+5.23) > 0.005 {
		t.Errorf("%s is first, with %+v", best.Policy, best.Versus)
	}
	total := 0.0
	for _, r := range compare(t, experiments.Comparison{Scenario: huawei(t, "huawei"), Policies: []string{"first-fit"}, Selection: experiments.Selection{Windows: 11}}) {
		total += r.EnergyKWh
	}
	if math.Abs(total-1702.8207) > 1e-4 {
		t.Errorf("the 11 days of huawei add up to %.4f kWh", total)
	}
}
