package routing_test

import (
	"testing"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
)

// bench times whole episodes, without making or reading their jobs.
func bench(b *testing.B, s *scenario.Scenario, specs ...string) {
	episode, err := s.Episode(1, s.Span())
	if err != nil {
		b.Fatal(err)
	}
	for _, spec := range specs {
		b.Run(spec, func(b *testing.B) {
			e, decisions := s.NewEnv(), int64(0)
			b.ReportAllocs()
			for b.Loop() {
				if err := e.Play(policy(b, spec), episode); err != nil {
					b.Fatal(err)
				}
				decisions += e.Summary().Decisions
			}
			b.ReportMetric(float64(decisions)/b.Elapsed().Seconds(), "decisions/s")
		})
	}
}

func BenchmarkClustersHeavy(b *testing.B) {
	bench(b, load(b, "clusters-heavy", scenario.Options{Set: []string{"workload.to=2000s", "measure.warmup=0"}}), "greedy", "fal", "central")
}

func BenchmarkLCG(b *testing.B) {
	bench(b, lcg(b, "carbon="+testdata.Path(b, "carbon")), "greedy", "fal-routing", "broker", "carbon-aware")
}
