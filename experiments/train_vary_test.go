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

func TestShiftedUsersKeepTheirHoursAndTheLoad(t *testing.T) {
	// For six weeks and a half, user u submits a job at u o'clock of each day. Its CPU says which day that was.
	const day, users = 24 * time.Hour, 8
	var all []workload.Job
	for i := range 46 * users {
		d, u := int64(i/users), int64(i%users)
		all = append(all, workload.Job{Arrival: time.Duration(24*d+u) * time.Hour, Demand: workload.Resources{CPU: d}, Detail: &workload.Detail{User: u}})
	}
	if !canShiftUsers(all, 6*week) || canShiftUsers(all, 6*week+1) || canShiftUsers(all[:28*users], day) || canShiftUsers(withoutUser(all, 3), day) {
		t.Error("it takes eight users, four weeks, and as many whole weeks as an episode lasts")
	}
	rng, days, mixed := rand.New(rand.NewPCG(1, 3)), map[int64]bool{}, 0
	for range 50 {
		jobs := shiftUsers(all, 30*day, 2*week, rng)
		if len(jobs) != 14*users {
			t.Fatalf("two weeks have %d jobs", len(jobs))
		}
		for i, job := range jobs {
			d, u := int64(30+i/users), int64(i%users)
			if job.Arrival != time.Duration(24*d+u)*time.Hour || job.Detail.User != u || (job.Demand.CPU-d)%7 != 0 || job.ID != int64(i) {
				t.Fatalf("job %d is %+v", i, job)
			}
			days[job.Demand.CPU] = true
		}
		if jobs[0].Demand != jobs[1].Demand {
			mixed++
		}
	}
	// Two users come from the same one of six weeks in about 8 of 50 draws.
	if len(days) != 42 || days[3] || mixed < 35 {
		t.Errorf("the jobs come from %d days, and two users from different weeks in %d draws", len(days), mixed)
	}
}

func withoutUser(jobs []workload.Job, user int64) []workload.Job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j workload.Job) bool { return j.Detail.User == user })
}
