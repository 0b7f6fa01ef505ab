package cmaes

import (
	"math"
	"math/rand/v2"
	"testing"
)

// minimise runs a search from a standard normal distribution, and returns it with the loss of its centre.
func minimise(seed uint64, dimensions, population, generations int, loss func([]float64) float64) (*search, float64) {
	s, rng := newSearch(dimensions, population, 1), rand.New(rand.NewPCG(seed, 0))
	for range generations {
		var losses []float64
		for _, member := range s.ask(rng) {
			losses = append(losses, loss(member))
		}
		s.tell(losses)
	}
	return s, loss(s.mean.RawVector().Data)
}

// ellipsoid has its least value, 0, at all ones, and is so many times as steep in its last dimension as in its first.
func ellipsoid(condition float64) func([]float64) float64 {
	return func(x []float64) (loss float64) {
		for i := range x {
			loss += math.Pow(condition, float64(i)/float64(len(x)-1)) * (x[i] - 1) * (x[i] - 1)
		}
		return loss
	}
}

func TestTheSearchNarrowsOnASphere(t *testing.T) {
	for seed := range uint64(5) {
		if s, loss := minimise(seed, 32, 48, 100, ellipsoid(1)); loss >= 0.02 || s.sigma > 0.1 {
			t.Errorf("seed %d: loss %g, step size %g", seed, loss, s.sigma)
		}
	}
}

// The covariance of so many dimensions would hardly have moved by then.
func TestTheSearchSoonLearnsTheScaleOfEachDimension(t *testing.T) {
	s, _ := minimise(1, 64, 24, 100, ellipsoid(400))
	if ratio := s.scales.AtVec(0) / s.scales.AtVec(63); ratio < 5 || ratio > 80 {
		t.Errorf("scales in the ratio %g, want about 20", ratio)
	}
}

// Without its covariance, a search would crawl along a valley that follows no axis.
func TestTheSearchFollowsASlantedValley(t *testing.T) {
	valley := func(x []float64) float64 {
		return ellipsoid(1e6)([]float64{x[0] + x[1] + x[2] + x[3], x[0] - x[1] + x[2] - x[3], x[0] + x[1] - x[2] - x[3], x[0] - x[1] - x[2] + x[3]})
	}
	for seed := range uint64(5) {
		if _, loss := minimise(seed, 4, 16, 300, valley); loss > 1e-9 {
			t.Errorf("seed %d: loss %g", seed, loss)
		}
	}
}

func TestNeitherNoiseNorAPlateauFreezesTheSearch(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for name, loss := range map[string]func([]float64) float64{
		"noise":     func([]float64) float64 { return rng.Float64() },
		"a plateau": func([]float64) float64 { return 0 },
	} {
		if s, _ := minimise(1, 60, 24, 100, loss); s.sigma < 0.5 || s.sigma > 1 {
			t.Errorf("%s leaves a step size of %g", name, s.sigma)
		}
	}
}
