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

// Without its covariance, a search would crawl along the flat dimensions.
func TestTheSearchLearnsTheShapeOfAnEllipsoid(t *testing.T) {
	s, loss := minimise(1, 8, 16, 300, ellipsoid(1e6))
	if ratio := s.covariance.At(0, 0) / s.covariance.At(7, 7); loss > 1e-6 || ratio < 1e5 || ratio > 1e7 {
		t.Errorf("loss %g, and variances in the ratio %g, want about 1e6", loss, ratio)
	}
}
