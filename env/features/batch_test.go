package features_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

func TestBatchColumns(t *testing.T) {
	// Job a has 8 of the 16 cores until 4 h, by its estimate. Job b wants all 16. At 1 h come d and e, which fit.
	c := env.Config{EASY: true, Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{{Count: 1, Cores: 16, MIPS: 1000}}}}}}
	jobs := []workload.Job{job(a, 0, size(8, 0, 0)), job(b, 0, size(16, 0, 0)), job(d, 1, size(2, 0, 0)), job(e, 1, size(4, 0, 0))}
	for i, hours := range []time.Duration{4, 2, 1, 6} {
		jobs[i].Detail = &workload.Detail{Estimate: hours * time.Hour}
	}
	log32 := func(x float64) float64 { return math.Log2(x) / 5 }
	for _, reserved := range []bool{false, true} {
		s := playUntil(t, "batch", c, jobs, []int{0, 0, 0, 0, 0}, func(o *env.Observation) bool {
			_, has := o.Reservation()
			return o.Now() == time.Hour && has == reserved
		})
		backlog := (2*16 + 1*2 + 6*4) * 3600.0 / 16
		for i, j := range []struct{ hours, cores, waited, fits, outlasts, ofTimeLeft float64 }{{2, 16, 1, 0, 0, 2.0 / 3}, {1, 2, 0, 1, 0, 1.0 / 3}, {6, 4, 0, 1, 1, 1}} {
			estimate, width, wait := log32(j.hours+1.0/360), log32(j.cores+1e-3), log32(j.waited+1.0/360)
			want := []float64{estimate, width, wait, estimate * estimate, width * width, estimate * width, wait * width, wait * estimate,
				j.cores / 16, j.waited * 3600 / (backlog + 86400), j.fits, 0, 0, 0, 0}
			if reserved {
				copy(want[10:], []float64{0, estimate, width, j.outlasts, j.ofTimeLeft})
			}
			for column, got := range s.rows()[i] {
				if math.Abs(float64(got)-want[column]) > 1e-4 {
					t.Errorf("with a reservation %v, %s of candidate %d is %v, want %v", reserved, s.set.Columns[column], i, got, want[column])
				}
			}
		}
	}
}

func TestTheBacklogFollowsAQueueThatJobsLeaveAnywhere(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 24))
	c := env.Config{EASY: true, Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{{Count: 1, Cores: 16, MIPS: 1000}}}}}}
	w := &workload.Workload{}
	for i := range 200 {
		length := time.Duration(1+r.IntN(600)) * time.Minute
		w.Jobs = append(w.Jobs, workload.Job{ID: int64(i), Arrival: time.Duration(i) * time.Hour / 2, Duration: length,
			Demand: workload.Resources{CPU: (1 + r.Int64N(8)) * workload.Core}, Detail: &workload.Detail{Estimate: length}})
	}
	lastAllowed := func(o *env.Observation) env.Action {
		c := o.Candidates() - 2
		for o.Kind() == env.Admit && !o.Allowed(c) {
			c--
		}
		return env.Action{Candidate: max(c, 0)}
	}
	sets, err := features.Find(features.Sets(), []string{"batch"})
	if err != nil {
		t.Fatal(err)
	}
	s, longest := scene{env: env.New(c), set: sets[0].With(&env.Memory{})}, 0
	err = s.env.Begin(script{env.Admit, nil}, env.Episode{Workload: w, To: workload.Forever})
	for o := s.env.Observation(); err == nil && !s.env.Done(); _, err = s.env.Step(lastAllowed(o)) {
		if o.Kind() != env.Admit || r.IntN(4) > 0 { // so that several jobs have left and come since the last rows
			continue
		}
		var backlog float64
		for place := range o.QueueLen() {
			estimate, _ := o.Estimate(o.Queued(place))
			backlog += estimate.Seconds() * float64(o.Queued(place).Demand().CPU) / (16 * workload.Core)
		}
		longest = max(longest, o.QueueLen())
		if got, want := float64(s.rows()[0][9]), o.Queued(0).Waited(o.Now()).Seconds()/(backlog+86400); math.Abs(got-want) > 1e-6*want {
			t.Fatalf("at %v the wait over the backlog is %v, want %v", o.Now(), got, want)
		}
	}
	if err != nil || longest < 50 {
		t.Errorf("the longest queue had %d jobs: %v", longest, err)
	}
}
