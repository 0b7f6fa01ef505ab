package bench

import (
	"math"
	"testing"

	"github.com/joulegym/joulegym/experiments/sweep"
	"github.com/joulegym/joulegym/results"
)

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-4*max(math.Abs(want), 1e-3)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// runsOf returns the rows of a model and its copies, each on two seeds whose mean energy is given.
func runsOf(policy string, rejected int64, energies ...float64) (runs []results.Run) {
	for nth, kWh := range energies {
		for seed := range int64(2) {
			run := results.Run{Policy: policy, Seed: seed}
			run.EnergyKWh, run.EnergyBoundKWh, run.JobsRejected = kWh-1+2*float64(seed), 60, rejected
			if nth > 0 {
				run.Settings = []results.Setting{{Key: sweep.CopyKey, Value: nth}}
			}
			runs = append(runs, run)
		}
	}
	return runs
}

func TestScoresByHand(t *testing.T) {
	var all []results.Run
	for _, runs := range [][]results.Run{runsOf("poor", 0, 110), runsOf("good", 0, 100), runsOf("lazy", 1, 70),
		runsOf("learner", 0, 88, 88, 88, 88), runsOf("learner", 0, 89, 89, 89, 89), runsOf("learner", 0, 93, 96, 96, 93)} {
		all = append(all, runs...)
	}
	runs, rules := group(all), []string{"poor", "good"}
	s := energy.score(runs, "learner", rules, nil)
	if s.Rule != "good" || s.RuleScore != 100 || s.Mean != 90 || s.Median != 89 || s.Worst != 93 || s.Bound != 60 {
		t.Errorf("got %+v", s)
	}
	near(t, "the gap closed to the bound", *s.GapClosed, (100.0-90)/(100-60))
	near(t, "the margin", *s.Margin, 4.30265*math.Sqrt((4+1+9)/2.0/3)) // Student's t with two degrees of freedom
	near(t, "the noise", *s.Noise, math.Sqrt((9+9)/9.0))
	near(t, "the gap closed to a ceiling", *energy.score(runs, "learner", rules, new(80.0)).GapClosed, 0.5)
	near(t, "the gap closed under a ceiling that the rule beats", *energy.score(runs, "learner", rules, new(105.0)).GapClosed, 0.25)

	byCopies := energy
	byCopies.ByCopies = true
	near(t, "the worst median of copies", byCopies.score(runs, "learner", rules, nil).Worst, 96)

	if s := energy.score(runs, "lazy", rules, nil); !s.ServesLess || s.GapClosed != nil || s.Margin != nil || s.Noise != nil {
		t.Errorf("a rule that saves by rejecting a job gave %+v", s)
	}
	rule := Service{WorkDoneCoreH: 1000, WorkUndoneCoreH: 1}
	if (Service{WorkUndoneCoreH: 5}).lessThan(rule) || !(Service{WorkUndoneCoreH: 7}).lessThan(rule) {
		t.Error("up to 5 more core hours in 1,000 may be left undone")
	}
}

func TestAveragesOfWaitsByHand(t *testing.T) {
	near(t, "the wide score", wide.Average([]float64{0, 60_000}), 20_000) // the root of 20,000 x 80,000 is 40,000
	near(t, "SPANE's score", spane.Average([]float64{1e6, 2, 2, 2, 2, 4, 4, 4, 4, 0}), 3)
}
