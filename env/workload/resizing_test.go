package workload

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func elasticJobs(t *testing.T, resize bool) []Job {
	t.Helper()
	var e Elastic
	e.SetDefaults()
	e.PerHour, e.Host, e.Resize = 72, Size{Cores: 2, Memory: 4096e6}, resize
	w, err := e.Generate(rand.New(rand.NewPCG(1, 1)), 500*time.Hour, []string{"pool"})
	if err != nil {
		t.Fatal(err)
	}
	return w.Jobs
}

func TestElasticHasItsStatedRatesAndTheSameVMsEitherWay(t *testing.T) {
	fixed, jobs := elasticJobs(t, false), elasticJobs(t, true)
	var share, minutes, resizes float64
	for i, job := range jobs {
		for _, r := range job.Detail.Resizes {
			if resizes++; r.Demand.CPU < 40 || r.Demand.CPU > 1800 || r.After >= job.Duration || r.After%time.Minute != 0 {
				t.Fatalf("job %d resizes to %v after %v of %v", i, r.Demand, r.After, job.Duration)
			}
		}
		if job.Detail = nil; job != fixed[i] || job.Demand.Memory != job.Demand.CPU*2_048_000 {
			t.Fatalf("job %d is %v with resizing, and %v without", i, job, fixed[i])
		}
		share, minutes = share+float64(job.Demand.CPU)/2000, minutes+job.Duration.Minutes()
	}
	n := float64(len(jobs))
	for what, ratio := range map[string]float64{"jobs": n / (72 * 500), "share": share / n / 0.325, "lifetime": minutes / n / 60, "resizes": resizes / minutes / 0.05} {
		if math.Abs(ratio-1) > 0.025 {
			t.Errorf("%s: %.3f of what is stated", what, ratio)
		}
	}
}
