package features_test

import (
	"math"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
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
