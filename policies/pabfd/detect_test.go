package pabfd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

func historyOf(oldestFirst ...float64) *history {
	h := &history{ahead: 1}
	for _, cpu := range oldestFirst {
		h.push(cpu)
	}
	return h
}

func noisy(r *rand.Rand, n int) *history {
	h := &history{ahead: 1.1}
	for range n {
		h.push(float64(r.IntN(500)))
	}
	return h
}

func TestCeilingsWorkedByHand(t *testing.T) {
	ramp := historyOf(10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120)
	for name, want := range map[string]float64{
		"thr": 0.8 * 1200,
		"iqr": 1200 - 1.5*(90-30),
		"mad": 1200 - 2.5*30,     // from the median of 65, the 6th and 7th nearest are 25 and 35 away
		"lr":  1200/1.2 - 10 - 1, // the next sample is 10 higher, and reaching 1,000 counts
		"lrr": 1200/1.2 - 10 - 1,
	} {
		d := detectorNamed(name)
		if got := d.ceiling(ramp, 1200, d.usual); got != want {
			t.Errorf("%s: ceiling %v, want %v", name, got, want)
		}
	}
}

func TestSpreadsEqualTheirDefinitions(t *testing.T) {
	median := func(v []float64) float64 {
		slices.Sort(v)
		return (v[(len(v)-1)/2] + v[len(v)/2]) / 2
	}
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		h := noisy(r, enough+r.IntN(window))
		cpu := slices.Clone(h.cpu[:h.length])
		middle := median(cpu)
		iqr := stat.Quantile(0.75, stat.Empirical, cpu, nil) - stat.Quantile(0.25, stat.Empirical, cpu, nil)
		for i := range cpu {
			cpu[i] = math.Abs(cpu[i] - middle)
		}
		if h.interquartileRange() != iqr || h.medianDeviation() != median(cpu) {
			t.Fatalf("%v: IQR %v and MAD %v, want %v and %v", h, h.interquartileRange(), h.medianDeviation(), iqr, median(cpu))
		}
	}
}

func TestTheForecastIsAWeightedRegression(t *testing.T) {
	h := noisy(rand.New(rand.NewPCG(2, 2)), window)
	h.cpu[6] = 3000
	var times, weights []float64
	for age := range fitted {
		d := float64(age) / 9
		times, weights = append(times, -float64(age)), append(weights, (1-d*d*d)*(1-d*d*d)*(1-d*d*d))
	}
	now, slope := stat.LinearRegression(times, h.cpu[:fitted], weights, false)
	if got, want := newRegression(false).forecast(h), now+1.1*slope; math.Abs(got-want) > 1e-9 {
		t.Errorf("LR forecasts %v, want %v", got, want)
	}
	var residuals []float64
	for age, time := range times {
		residuals = append(residuals, math.Abs(h.cpu[age]-now-slope*time))
	}
	sorted := slices.Sorted(slices.Values(residuals))
	for age, e := range residuals {
		u := min(e/(6*(sorted[4]+sorted[5])/2), 1)
		weights[age] *= (1 - u*u) * (1 - u*u)
	}
	now, slope = stat.LinearRegression(times, h.cpu[:fitted], weights, false)
	if got, want := newRegression(true).forecast(h), now+1.1*slope; math.Abs(got-want) > 1e-4 || weights[6] > 0.1 {
		t.Errorf("LRR forecasts %v, want %v, with a weight of %v on the spike", got, want, weights[6])
	}
}

func TestLeverageGivesTheMultipleCorrelation(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	series := []*history{noisy(r, 20), noisy(r, 20), noisy(r, 20), noisy(r, 20), historyOf(7, 7, 7)}
	series[0].add(series[1])
	var c correlation
	c.fit(len(series), func(i int) *history { return series[i] })
	samples := mat.NewDense(20, 4, nil)
	for i := range 4 {
		samples.SetCol(i, series[i].cpu[:20])
	}
	var correlations mat.SymDense
	var inverse mat.Dense
	stat.CorrelationMatrix(&correlations, samples, nil)
	if err := inverse.Inverse(&correlations); err != nil {
		t.Fatal(err)
	}
	for i := range 4 {
		if got, want := 1-ridge/(1-c.leverage(i)), 1-1/inverse.At(i, i); math.Abs(got-want) > 1e-3 {
			t.Errorf("series %d: R² is %v, want %v", i, got, want)
		}
	}
	if c.leverage(4) != 1 {
		t.Errorf("a constant series has leverage %v", c.leverage(4))
	}
}
