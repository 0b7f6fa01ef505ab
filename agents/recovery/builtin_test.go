package recovery_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
)

// runs plays the first seeds of a scenario with its default policy, and requires every job to complete.
func runs(tb testing.TB, s *scenario.Scenario, seeds int64) (all []record.Summary) {
	tb.Helper()
	for seed := range seeds {
		e := s.NewEnv()
		episode, err := s.Episode(1+seed, s.Span())
		if err == nil {
			err = e.Play(s.Config().Default(), episode)
		}
		got := e.Summary()
		if err != nil || got.JobsCompleted != got.JobsArrived || got.JobsArrived == 0 {
			tb.Fatalf("seed %d: %d of %d jobs completed: %v", 1+seed, got.JobsCompleted, got.JobsArrived, err)
		}
		all = append(all, got)
	}
	return all
}

func TestSnapshotsCutLostWorkOnFaults(t *testing.T) {
	lost := map[string]float64{}
	for _, every := range []string{"off", "auto", "10m"} {
		for _, s := range runs(t, load(t, "faults", "agents.sentinel.snapshot_every="+every), 2) {
			lost[every] += s.LostWorkS
		}
	}
	if !(lost["off"] > 3*lost["auto"] && lost["auto"] > lost["10m"] && lost["10m"] > 0) {
		t.Errorf("seconds lost: %v", lost)
	}
}

// One kind of job, so that Young's rule gives one interval, on the larger cluster with hosts to spare.
func TestTheBestIntervalIsNearYoungs(t *testing.T) {
	// A snapshot of 400 MB takes 20 s to write and 3.2 s to send, and one of 8 hosts fails every 42 hours.
	young := time.Duration(math.Sqrt(2*23.2*42*3600)) * time.Second
	best, least := 0.0, math.Inf(1)
	for _, factor := range []float64{1.0 / 8, 1.0 / 4, 1.0 / 2, 1, 2, 4, 8} {
		s := runs(t, load(t, "faults", fmt.Sprintf("agents.sentinel.snapshot_every=%gs", factor*young.Seconds()), "workload.to=1s",
			"workload.applications={at: 0s, components: {replicas: 8, cores: 1, memory: 400MB, work: 4e10}}"), 1)[0]
		if t.Logf("%g × %v: %.0f s, %d crashes", factor, young, s.DurationS, s.Recoveries); s.DurationS < least {
			best, least = factor, s.DurationS
		}
	}
	if best < 0.5 || best > 2 {
		t.Errorf("the best interval is %g times Young's", best)
	}
}

func TestARunThatCannotFinishIsRefused(t *testing.T) {
	// A job of 1,000 s begins again at each crash, and its host lasts 10 s.
	s := load(t, world, noSentinel, "failures.hosts={mtbf: 10s, repair: 1s}")
	episode, err := s.Episode(1, s.Span())
	if err == nil {
		err = s.NewEnv().Play(s.Config().Default(), episode)
	}
	if err == nil || !strings.Contains(err.Error(), "may never end") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func BenchmarkAMonthOf1000Hosts(b *testing.B) {
	for _, sentinel := range []string{"off", "on"} {
		s := load(b, "testdata/month.yaml", "agents.sentinel="+sentinel)
		b.Run("sentinel="+sentinel, func(b *testing.B) {
			var last record.Summary
			for b.Loop() {
				last = runs(b, s, 1)[0]
			}
			b.ReportMetric(float64(last.JobsArrived), "jobs")
			b.ReportMetric(float64(last.Recoveries), "recoveries")
			b.ReportMetric(float64(last.Snapshots), "snapshots")
		})
	}
}
