package stats

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/results"
)

func run(policy string, seed int, energy float64) results.Run {
	return results.Run{Policy: policy, Seed: int64(seed), Summary: record.Summary{Objective: "energy", EnergyKWh: energy, Reward: -energy}}
}

func series(policy string, energies ...float64) (runs []results.Run) {
	for seed, e := range energies {
		runs = append(runs, run(policy, seed, e))
	}
	return runs
}

func compare(t *testing.T, o Options, parts ...[]results.Run) (*Comparison, map[string]*Group) {
	t.Helper()
	var runs []results.Run
	for _, p := range parts {
		runs = append(runs, p...)
	}
	c, err := Compare(runs, o)
	if err != nil {
		t.Fatal(err)
	}
	groups := map[string]*Group{}
	for _, g := range c.Groups {
		groups[g.Policy] = g
	}
	return c, groups
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6*max(1, math.Abs(want))) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// Student's sleep data. R's t.test(paired = TRUE) gives -1.58, from -2.4598858 to -0.7001142.
func TestPairedIntervalMatchesR(t *testing.T) {
	_, g := compare(t, Options{},
		series("second", 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4),
		series("first", 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0))
	d := g["first"].Versus
	near(t, "low", d.Low(), -2.4598858)
	near(t, "high", d.High(), -0.7001142)
	near(t, "improvement", d.Improvement, 0.95)               // nine wins and a tie
	near(t, "IQM", g["first"].IQM, (-0.2-0.1+0+0.7+0.8+2)/6)  // two off each end
	near(t, "trimmed", g["first"].Trimmed, (7.5+1.6-3.7)/8.0) // one off each end
	near(t, "tail", g["first"].Tail, 3.7)
	if !d.Significant() || g["first"].Rank != 1 || g["second"].Versus != nil {
		t.Errorf("got %+v", g["first"])
	}
}

func TestAPolicyAgainstItselfDiffersByExactlyZero(t *testing.T) {
	_, g := compare(t, Options{}, series("a", 0.1, 0.7, 1e9), series("a", 0.1, 0.7, 1e9))
	if d := g["a (2)"].Versus; d.Pairs != 3 || d.Mean != 0 || d.Margin != 0 || !d.Identical || d.Significant() || d.Improvement != 0.5 || g["a (2)"].Rank != 1 {
		t.Errorf("got %+v", d)
	}
}

func TestNoIntervalWithoutVariation(t *testing.T) {
	for name, seeds := range map[string]int{"one replicate": 1, "seeds that change nothing": 3} {
		_, g := compare(t, Options{}, series("a", []float64{0.1, 0.1, 0.1}[:seeds]...), series("b", []float64{0.3, 0.3, 0.3}[:seeds]...))
		if b := g["b"]; b.HasInterval || b.Versus.HasInterval || b.Versus.Significant() || b.Mean != 0.3 {
			t.Errorf("%s: got %+v, %+v", name, b, b.Versus)
		}
	}
}

func TestIdleSeedsDoNotNarrowTheIntervalOverWindows(t *testing.T) {
	var runs []results.Run
	for window, energy := range []float64{1, 2, 6} {
		for seed := range 10 {
			runs = append(runs, run("a", seed, energy))
			runs[len(runs)-1].Window = int64(window)
		}
	}
	_, g := compare(t, Options{}, runs)
	// Three windows have one cosine, (1-6)*cos(30°), so the variance is 2*18.75/9. That t has 1 degree.
	near(t, "margin", g["a"].Margin, 12.706205*math.Sqrt(2*18.75/9))
}

func windows(policy string, energies ...float64) []results.Run {
	runs := series(policy, energies...)
	for i := range runs {
		runs[i].Seed, runs[i].Window = 1, int64(i)
	}
	return runs
}

func TestWindowsNeverGiveANarrowerIntervalThanIndependentOnes(t *testing.T) {
	_, g := compare(t, Options{}, windows("a", 1, 4, 1))        // its one cosine is zero
	near(t, "margin", g["a"].Margin, 4.302653*math.Sqrt(3.0/3)) // t at 2 degrees; variance (1+4+1)/2
}

func TestEpisodesAreNeighboursByRowAndNotByTheirPlaceInTheFile(t *testing.T) {
	runs := windows("a", 1, 6, 2)
	for i, first := range []int64{0, 200, 100} {
		runs[i].FirstJob, runs[i].Jobs = &first, new(int64(100))
	}
	_, g := compare(t, Options{}, runs, windows("b", 1, 2, 6))
	near(t, "margin", g["a"].Margin, g["b"].Margin)
}

// Each window's difference is -3 plus noise that has a given correlation with the window before.
func TestCoverageWhereNeighboursAreAlike(t *testing.T) {
	const trials = 4000
	for _, c := range []struct {
		windows, seeds     int
		correlation, least float64
	}{{30, 1, 0.5, 0.92}, {11, 1, 0.5, 0.92}, {5, 1, 0.5, 0.88}, {30, 3, 0.5, 0.92}, {30, 1, 0.8, 0.85}, {30, 1, 0, 0.94}, {5, 1, 0, 0.94}} {
		rng, covered := rand.New(rand.NewPCG(5, 6)), 0
		energy := MustMetric("energy_kwh")
		ours, theirs := make([]*results.Run, c.windows*c.seeds), make([]*results.Run, c.windows*c.seeds)
		for i := range ours {
			ours[i], theirs[i] = new(run("", i%c.seeds, 0)), new(run("", i%c.seeds, 100))
			ours[i].Window, theirs[i].Window = int64(i/c.seeds), int64(i/c.seeds)
		}
		for range trials {
			noise := rng.NormFloat64()
			for _, r := range ours {
				if r.Seed == 0 {
					noise = c.correlation*noise + math.Sqrt(1-c.correlation*c.correlation)*rng.NormFloat64()
				}
				r.EnergyKWh = 97 + noise + 0.3*float64(min(c.seeds-1, 1))*rng.NormFloat64()
			}
			if d := energy.Difference(ours, theirs); d.HasInterval && d.Low() <= -3 && -3 <= d.High() {
				covered++
			}
		}
		share := float64(covered) / trials
		t.Logf("%d windows, %d seeds, correlation %g: covers %.1f%%", c.windows, c.seeds, c.correlation, 100*share)
		if share < c.least || share > 0.98 {
			t.Errorf("want %.0f to 98%%", 100*c.least)
		}
	}
}

// With two seeds the difference has a t of 1 degree, whose p-value is 1 - 2*atan(t)/pi.
func TestHolmsMethodByHand(t *testing.T) {
	at := func(policy string, p float64) []results.Run {
		mean := math.Tan((1 - p) * math.Pi / 2) // the standard error is 1
		return series(policy, mean-1, mean+1)
	}
	c, g := compare(t, Options{}, series("base", 0, 0), at("a", 0.012), at("b", 0.016), at("c", 0.03), at("d", 0.04), series("same", 0, 0))
	near(t, "p", g["a"].Versus.P, 0.012)
	// The limits are 0.05/4, /3 and /2. The fourth would pass its own, but the third has failed.
	for policy, want := range map[string]bool{"a": true, "b": true, "c": false, "d": false} {
		if d := g[policy].Versus; d.Significant() != want || d.Low() <= 0 || c.Tested != 4 {
			t.Errorf("%s, one of %d: significant is %v with %+v", policy, c.Tested, d.Significant(), d)
		}
	}
}

func TestCoverageOfTwentyTies(t *testing.T) {
	const trials = 500
	rng, misled := rand.New(rand.NewPCG(7, 8)), 0
	for range trials {
		var runs []results.Run
		for i := range 21 * 10 {
			runs = append(runs, run(string(rune('a'+i/10)), i%10, rng.NormFloat64()))
		}
		c, _ := compare(t, Options{}, runs)
		if slices.ContainsFunc(c.Groups, func(g *Group) bool { return g.Versus != nil && g.Versus.Significant() }) {
			misled++
		}
	}
	t.Logf("some tie is significant in %.1f%% of tables", 100*float64(misled)/trials)
	if misled == 0 || misled > 0.07*trials {
		t.Error("want about 5% or a little less")
	}
}

func TestRefusingWorkDoesNotWin(t *testing.T) {
	lazy := series("lazy", 1, 2)
	lazy[0].Reward, lazy[1].Reward = -100, -100
	c, g := compare(t, Options{}, lazy, series("honest", 10, 11))
	if g["honest"].Rank != 1 || c.Metric.Column != "energy_kwh" || c.RankedBy.Column != "reward" {
		t.Errorf("%s comes first, by %s", c.Groups[0].Policy, c.RankedBy.Column)
	}
	if _, g = compare(t, Options{Metric: "energy_kwh"}, lazy, series("honest", 10, 11)); g["lazy"].Rank != 1 {
		t.Error("a chosen metric does not rank")
	}
}

func TestFailedRunsLeaveOnlyWholePairs(t *testing.T) {
	b, broken := series("b", 0, 18, 27), series("broken", 0)
	b[0].Error, broken[0].Error = "x", "x"
	_, g := compare(t, Options{Baseline: "a"}, broken, series("a", 10, 20, 30), b)
	if d := g["b"].Versus; d.Pairs != 2 || d.Mean != -2.5 || d.BaselineMean != 25 || g["broken"].Rank != 3 || g["broken"].Versus != nil {
		t.Errorf("got %+v and %+v", d, g["broken"])
	}
}

func TestPairingBySettings(t *testing.T) {
	with := func(r results.Run, settings ...results.Setting) results.Run { r.Settings = settings; return r }
	load := func(v any) results.Setting { return results.Setting{Key: "load", Value: v} }
	alpha := results.Setting{Key: "alpha", Value: 0.1}
	c, _ := compare(t, Options{}, []results.Run{
		with(run("base", 0, 10), load(1)), with(run("base", 0, 20), load(2)),
		with(run("p", 0, 9), alpha, load(1.0)), with(run("p", 0, 17), load(2), alpha),
	})
	near(t, "at load 1", c.Groups[2].Versus.Mean, -1)
	near(t, "at load 2", c.Groups[3].Versus.Mean, -3)

	c, _ = compare(t, Options{}, []results.Run{with(run("p", 0, 10), load(1)), with(run("p", 0, 14), load(2))})
	near(t, "one policy against its first settings", c.Groups[1].Versus.Mean, 4)
}

func TestUnknownNames(t *testing.T) {
	for o, want := range map[Options]string{{Baseline: "frist-fit"}: `"first-fit"?`, {Metric: "energy_kw"}: `"energy_kwh"?`,
		{Metric: "carbon_kg"}: "null in every run"} {
		if _, err := Compare(series("first-fit", 1), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", o, err)
		}
	}
}

// TestCoverage draws experiments in which a policy truly uses 3 kWh less than the baseline, and
// counts how often the interval says so.
func TestCoverage(t *testing.T) {
	const trials = 2000
	for _, c := range []struct {
		name                             string
		seeds, windows, models, theirs   int
		bySeed, byWindow, byModel, noise float64
		skewed                           bool
	}{
		{"10 seeds", 10, 1, 1, 1, 1, 0, 0, 1, false},
		{"10 seeds, skewed", 10, 1, 1, 1, 1, 0, 0, 1, true},
		{"10 idle seeds, 5 windows", 10, 5, 1, 1, 0, 1, 0, 0, false},
		{"10 seeds, 5 windows", 10, 5, 1, 1, 1, 1, 0, 1, false},
		{"10 seeds, 5 windows, only noise", 10, 5, 1, 1, 0, 0, 0, 1, false},
		{"5 models, 10 seeds", 10, 1, 5, 1, 1, 0, 2, 1, false},
		{"3 models, 10 seeds", 10, 1, 3, 1, 1, 0, 1, 1, false},
		{"5 models against 4, 10 seeds", 10, 1, 5, 4, 1, 0, 1, 1, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			draw := func(n int, spread float64) []float64 {
				x := make([]float64, n)
				for i := range x {
					if x[i] = spread * rng.NormFloat64(); c.skewed {
						x[i] = spread * (rng.ExpFloat64() - 1)
					}
				}
				return x
			}
			policy := func(mean float64, models int, workload []float64) (runs []*results.Run) {
				seed, window, model := draw(c.seeds, c.bySeed), draw(c.windows, c.byWindow), draw(models, c.byModel*float64(min(models-1, 1)))
				for i, noise := range draw(c.seeds*c.windows*models, c.noise) {
					s, w, m := i%c.seeds, i/c.seeds%c.windows, i/c.seeds/c.windows
					r := run("", s, mean+workload[s]+seed[s]+window[w]+model[m]+noise)
					r.Window, r.TrainSeed = int64(w), new(int64(m))
					runs = append(runs, &r)
				}
				return runs
			}
			energy, covered := MustMetric("energy_kwh"), 0
			for range trials {
				workload := draw(c.seeds, 20) // far larger than the difference, but pairing removes it
				ours := policy(97, c.models, workload)
				if c.skewed { // or the two skews would cancel
					c.bySeed, c.noise = 0, 0
				}
				d := energy.Difference(ours, policy(100, c.theirs, workload))
				if c.skewed {
					c.bySeed, c.noise = 1, 1
				}
				if d.HasInterval && d.Low() <= -3 && -3 <= d.High() {
					covered++
				}
			}
			share := float64(covered) / trials
			t.Logf("covers %.1f%%", 100*share)
			most := 0.98
			if c.bySeed+c.byWindow+c.byModel == 0 {
				most = 0.99 // a part estimated below zero counts as zero, which errs on the wide side
			}
			if share < 0.92 || share > most {
				t.Errorf("want 92 to %.0f%%", 100*most)
			}
		})
	}
}

// Each job adds noise around zero to every episode that holds it. Taken as independent, these
// episodes would give intervals that cover zero about half the time.
func TestCoverageWithOverlappingEpisodes(t *testing.T) {
	const trials, length, rows = 1000, 20, 1000
	rng := rand.New(rand.NewPCG(3, 4))
	energy, covered := MustMetric("energy_kwh"), 0
	for range trials {
		sums := make([]float64, rows+length)
		for i := 1; i < len(sums); i++ {
			sums[i] = sums[i-1] + rng.NormFloat64()
		}
		var runs []*results.Run
		for window := range int64(400) {
			first := rng.Int64N(rows)
			r := run("", 1, sums[first+length]-sums[first])
			r.Window, r.FirstJob, r.Jobs = window, &first, new(int64(length))
			runs = append(runs, &r)
		}
		if e, _ := energy.Estimate(runs); e.HasInterval && !e.Significant() {
			covered++
		}
	}
	t.Logf("covers %.1f%%", 100*float64(covered)/trials)
	if covered < 0.92*trials || covered > 0.98*trials {
		t.Error("want 92 to 98%")
	}
}

func TestTheDefaultBaselineHasNoSweptOptions(t *testing.T) {
	runs := []results.Run{run("tuned", 0, 7), run("plain", 0, 10), run("tuned", 0, 9)}
	runs[0].Settings, runs[2].Settings = []results.Setting{{Key: "policy.z", Value: 1}}, []results.Setting{{Key: "policy.z", Value: 2}}
	c, _ := compare(t, Options{}, runs)
	if c.Baseline != "plain" {
		t.Fatalf("the baseline is %s", c.Baseline)
	}
	near(t, "z = 1", c.Groups[0].Versus.Mean, 7-10)
	near(t, "z = 2", c.Groups[2].Versus.Mean, 9-10)
}
