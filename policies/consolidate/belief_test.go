package consolidate

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestABeliefFindsTheMeanAndVariance(t *testing.T) {
	r, b := rand.New(rand.NewPCG(1, 1)), belief{samples: 1, mean: 0.9, variance: priorSpread * priorSpread}
	var mean, variance float64
	for i := range 5200 {
		if b.learn(0.3 + 0.05*r.NormFloat64()); i >= 200 {
			mean, variance = mean+b.mean/5000, variance+b.variance/5000
		}
	}
	if math.Abs(mean-0.3) > 0.005 || math.Abs(math.Sqrt(variance)-0.05) > 0.005 {
		t.Errorf("mean %v and standard deviation %v, want 0.3 and 0.05", mean, math.Sqrt(variance))
	}
}

func TestVariancesAddAndNotDeviations(t *testing.T) {
	// The sum has a mean of 50 and a standard deviation of 5, so two of them reach 60.
	sum := load{mean: 20, variance: 9, now: 20, peak: 50}.plus(load{mean: 30, variance: 16, now: 35, peak: 50})
	if !sum.within(60, 2) || sum.within(59, 2) || sum.within(54, 0) || !sum.within(100, 50) {
		t.Errorf("%+v is misjudged", sum)
	}
}
