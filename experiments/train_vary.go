package experiments

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// blend merges two lists of jobs, the second shifted in time. Of each size of job in each list it keeps a
// random share, so the load is the same on average, in another mix. A burst is kept or dropped whole.
func blend(first, second []workload.Job, shift time.Duration, rng *rand.Rand) (jobs []workload.Job) {
	for list, shift := range []time.Duration{0, shift} {
		shares, kept, last := map[workload.Resources]float64{}, false, workload.Job{Arrival: -1}
		for _, job := range [][]workload.Job{first, second}[list] {
			if _, known := shares[job.Demand]; !known {
				shares[job.Demand] = rng.Float64()
			}
			if job.Arrival != last.Arrival || job.Demand != last.Demand || job.Detail != last.Detail {
				kept, last = rng.Float64() < shares[job.Demand], job
			}
			job.Arrival += shift
			if job.Arrival < 0 && job.Duration != workload.Forever { // it still ends when it would have
				job.Duration += job.Arrival
			}
			if kept && (job.Arrival >= 0 || job.Duration > 0) {
				job.Arrival = max(job.Arrival, 0)
				jobs = append(jobs, job)
			}
		}
	}
	slices.SortStableFunc(jobs, func(a, b workload.Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for i := range jobs {
		jobs[i].ID = int64(i)
	}
	return jobs
}

// strays are the jobs of a stretch, to be drawn with odds in proportion to their CPU. Large jobs are rare and
// decide much, and a learner that met each only among its own neighbours would learn those cases by heart.
type strays struct {
	jobs []workload.Job
	odds []float64 // cumulative
	mean float64   // CPU of a drawn job
}

func newStrays(jobs []workload.Job) strays {
	s, total := strays{jobs: jobs, odds: make([]float64, len(jobs))}, 0.0
	for i := range jobs {
		cpu := float64(jobs[i].Demand.CPU + 1)
		total += cpu
		s.odds[i], s.mean = total, s.mean+cpu*cpu
	}
	s.mean /= total
	return s
}

// mix returns jobs in which a random share of the CPU, up to mostStrays, has given way to strays.
func (s strays) mix(jobs []workload.Job, rng *rand.Rand) (mixed []workload.Job) {
	const mostStrays = 0.5
	share := mostStrays * rng.Float64()
	for _, job := range jobs {
		if rng.Float64() >= share {
			mixed = append(mixed, job)
		}
		if rng.Float64()*s.mean < share*float64(job.Demand.CPU+1) {
			stray := s.jobs[sort.SearchFloat64s(s.odds, rng.Float64()*s.odds[len(s.odds)-1])]
			stray.Arrival = job.Arrival
			mixed = append(mixed, stray)
		}
	}
	for i := range mixed {
		mixed[i].ID = int64(i)
	}
	return mixed
}
