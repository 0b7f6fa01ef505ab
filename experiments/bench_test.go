package experiments_test

import (
	"context"
	"testing"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

// benchTrial times whole episodes, through Reset and Step.
func benchTrial(b *testing.B, s *scenario.Scenario, spec string, detail results.Detail) {
	policy, err := experiments.ResolvePolicy(s, spec)
	if err != nil {
		b.Fatal(err)
	}
	trial, decisions := experiments.Trial{Scenario: s, Policy: policy, Seed: 1, Span: s.Span()}, int64(0)
	logs := results.SharedLogs(b.TempDir())
	b.ReportAllocs()
	for b.Loop() {
		rows, err := trial.Record(context.Background(), logs, detail, nil)
		if err != nil {
			b.Fatal(err)
		}
		decisions += rows[0].Decisions
	}
	b.ReportMetric(float64(decisions)/b.Elapsed().Seconds(), "decisions/s")
}

func BenchmarkHuawei(b *testing.B) {
	s := huawei(b, "huawei", "workload.warm_start=false")
	for _, spec := range []string{"first-fit", "best-fit", "least-power"} {
		b.Run(spec+"/silent", func(b *testing.B) { benchTrial(b, s, spec, results.None) })
		b.Run(spec+"/logged", func(b *testing.B) { benchTrial(b, s, spec, results.All) })
	}
}

// The time of BenchmarkHundredThousandHosts includes generating its 3 million jobs.
func BenchmarkHundredThousandHosts(b *testing.B) {
	s := load(b, "testdata/large.yaml", scenario.Options{})
	for _, spec := range []string{"first-fit", "best-fit", "least-power"} {
		b.Run(spec, func(b *testing.B) { benchTrial(b, s, spec, results.None) })
	}
}

// The model is trained for a few seconds, since how many hosts are on and are rated depends on the policy.
func BenchmarkTrainedPlacer(b *testing.B) {
	s := huawei(b, "huawei")
	model := train(b, s, "cmaes:iterations=8").Path
	b.Run("huawei", func(b *testing.B) { benchTrial(b, s, model, results.None) })
}
