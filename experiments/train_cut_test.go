package experiments

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

func TestABlendKeepsTheLoadOnAverageAndBurstsWhole(t *testing.T) {
	var jobs []workload.Job // bursts of three, of two sizes in turn, from 100 s on
	for i := range 600 {
		jobs = append(jobs, workload.Job{Arrival: time.Duration(100+i/3) * time.Second, Duration: 1000 * time.Second, Demand: workload.Resources{CPU: int64(1 + i/3%2)}})
	}
	const draws = 400
	rng, mean, fewest := rand.New(rand.NewPCG(1, 1)), 0.0, len(jobs)
	for range draws {
		blended := blend(jobs, jobs, -150*time.Second, rng)
		mean, fewest = mean+float64(len(blended))/draws, min(fewest, len(blended))
		sorted := slices.IsSortedFunc(blended, func(a, b workload.Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
		// Those shifted to before time 0 start then, and end when they would have: 950 s at the soonest.
		if len(blended)%3 != 0 || !sorted || blended[0].Arrival < 0 || blended[0].Duration < 950*time.Second || blended[0].Arrival == 0 && blended[0].Duration > 1000*time.Second {
			t.Fatalf("%d jobs, sorted %v, from %+v", len(blended), sorted, blended[0])
		}
	}
	if math.Abs(mean-600) > 30 || fewest > 300 {
		t.Errorf("%.0f jobs on average and %d at the fewest, of 600", mean, fewest)
	}
}
