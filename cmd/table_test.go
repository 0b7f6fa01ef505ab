package cmd

import (
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/report"
	"github.com/joulegym/joulegym/results/stats"
)

func tableRuns(policy string, energies ...float64) (runs []results.Run) {
	for seed, e := range energies {
		runs = append(runs, results.Run{Scenario: "lab", Policy: policy, Seed: int64(seed), Summary: record.Summary{
			Objective: "energy", EnergyKWh: e, Reward: -e, EnergyBoundKWh: 50, JobsArrived: 1000, JobsCompleted: 990, JobsRunning: 10}})
	}
	return runs
}

func TestTableOfAComparison(t *testing.T) {
	c, err := stats.Compare(append(tableRuns("base", 99, 101), tableRuns("最好\x1b", 88, 92)...), stats.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// The differences are -11 and -9: a standard error of 1, times t = 12.706 at one degree of freedom.
	want := `lab, means over 2 seeds

policy  energy    ±  vs baseline     95% interval  bound  wins
           kWh  kWh            %                %    kWh     %
最好        90   25  (ns) -10.00  -22.71 to +2.71     50   100
base       100   13     baseline                      50     -

policy  arrived  completed  running  waiting  rejected
           jobs       jobs     jobs     jobs      jobs
最好      1,000        990       10        0         0
base      1,000        990       10        0         0
`
	if got := tableText(report.NewTable(c, tableRows), 80); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTableSaysWhatCouldMislead(t *testing.T) {
	runs := append(tableRuns("a", 10, 20), tableRuns("model.json", 5)...)
	runs[1].RunID, runs[1].Error = "r1", "no room"
	runs[2].TestedOnTraining, runs[2].TrueLifetimes, runs[2].Reward = new(true), true, -500
	var out strings.Builder
	if err := printTable(&out, runs, ""); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"1 run failed", "r1: no room", "trained on: model.json", "true lifetimes", "Ranked by reward", "No intervals"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, out.String())
		}
	}
}

func TestTableShowsUnequalWorkAndTotalsBesideTheFigure(t *testing.T) {
	table := func(work float64) string {
		runs := append(tableRuns("base", 10, 30), tableRuns("lazy", 9, 27)...)
		for i := range runs {
			r := &runs[i]
			r.Seed, r.Window, r.FromS, r.WorkDoneCoreH = 1, r.Seed, new(float64(r.Seed)), new([]float64{200, work}[i/2])
		}
		var out strings.Builder
		if err := printTable(&out, runs, ""); err != nil {
			t.Fatal(err)
		}
		return strings.Join(strings.Fields(out.String()), " ")
	}
	if got := table(190); !strings.Contains(got, "95% interval work done") || !strings.Contains(got, "36 (ns) -10.00 -73.53 to +53.53 -5.00") {
		t.Errorf("want a total of 9 + 27, and 5%% less work, in %s", got)
	}
	if got := table(200); strings.Contains(got, "work done") {
		t.Errorf("the work is equal in %s", got)
	}
}
