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

func TestStraysKeepTheLoadAndFavourLargeJobs(t *testing.T) {
	// The stretch has half its CPU in one job of 99 cores. The episode has only the small ones.
	var small []workload.Job
	for i := range 99 {
		small = append(small, workload.Job{Arrival: time.Duration(i) * time.Second, Demand: workload.Resources{CPU: workload.Core}})
	}
	large := workload.Job{Arrival: time.Hour, Demand: workload.Resources{CPU: 99 * workload.Core}}
	const draws = 4000
	s, rng := newStrays(append(slices.Clone(small), large)), rand.New(rand.NewPCG(1, 2))
	var cores, larges float64
	for range draws {
		for i, job := range s.mix(small, rng) {
			cores += float64(job.Demand.CPU) / workload.Core / draws
			if job.Demand == large.Demand {
				larges += 1.0 / draws
			}
			if job.ID != int64(i) || job.Arrival >= 99*time.Second {
				t.Fatalf("job %d is %+v", i, job)
			}
		}
	}
	// A quarter of 99 cores gives way on average. A stray has 50 cores on average, and every other one is large.
	if want := 0.25 * 99 / 50 / 2; math.Abs(cores-99) > 3 || math.Abs(larges-want) > 0.03 {
		t.Errorf("an episode has %.1f cores and %.3f large jobs, want 99 and %.3f", cores, larges, want)
	}
}
