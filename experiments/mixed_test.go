package experiments_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
)

func TestEnaCloudInsideFALRoutedSitesUnderFailures(t *testing.T) {
	s := load(t, "testdata/worlds/sites.yaml", scenario.Options{Set: []string{
		"links={topology: ring, latency: 1s}", "workload.max_wait=0", "workload.to=6h", "workload.until=done",
		"failures={hosts: {mtbf: 2h, repair: 10m}}",
	}})
	got, err := envtest.Conform(s.Config(), maker(t, "fal+enacloud"), episode(t, s, 1))
	if err != nil {
		t.Fatal(err)
	}
	if got.JobsCompleted != got.JobsArrived || got.Migrations == 0 || got.Recoveries == 0 || *got.HopsMean == 0 {
		t.Errorf("%d of %d jobs completed, with %d migrations, %d recoveries and %v hops each",
			got.JobsCompleted, got.JobsArrived, got.Migrations, got.Recoveries, *got.HopsMean)
	}
}

func TestATrainedModelWithTheIdleAgentAndCarbon(t *testing.T) {
	runner, short := experiments.Runner{Out: t.TempDir()}, "workload.to=3h"
	trained, err := runner.Train(context.Background(), load(t, "cloud", scenario.Options{Set: []string{short}}), "cmaes:iterations=3,jobs=2000", 1)
	if err != nil {
		t.Fatal(err)
	}
	var kWh []float64
	for _, after := range []string{"60s", "off"} {
		s := load(t, "cloud", scenario.Options{Set: []string{short, "workload.until=done", "sites.0.carbon=400", "sites.0.pue=1.5", "agents.idle_shutdown.after=" + after}})
		model, err := experiments.ResolvePolicy(s, trained.Path)
		if err != nil {
			t.Fatal(err)
		}
		got, err := envtest.Conform(s.Config(), model.New, episode(t, s, 1))
		if err != nil {
			t.Fatal(err)
		}
		if kWh = append(kWh, got.EnergyKWh); math.Abs(*got.CarbonKg-0.4*got.EnergyKWh) > 1e-9 {
			t.Errorf("%v kg for %v kWh at 400 g/kWh", *got.CarbonKg, got.EnergyKWh)
		}
	}
	if kWh[0] >= kWh[1] {
		t.Errorf("%v kWh with the agent, and %v without", kWh[0], kWh[1])
	}
}

func TestAMixThatMakesNoSenseIsRefusedWithTheReason(t *testing.T) {
	s := load(t, "testdata/worlds/sites.yaml", scenario.Options{})
	for spec, reason := range map[string]string{
		"enacloud+best-fit": "more than one of them takes the place decision",
		"fal+broker":        "more than one of them takes the route decision",
		"central+broker":    "nothing to route",
		"carbon-aware":      "carbon",
	} {
		if _, err := experiments.ResolvePolicy(s, spec); err == nil || !strings.Contains(strings.ReplaceAll(err.Error(), spec, ""), reason) {
			t.Errorf("%s: %v, want %q", spec, err, reason)
		}
	}
}
