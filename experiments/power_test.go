package experiments_test

import (
	"reflect"
	"testing"

	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

// placements returns a run's summary and tables, without the steps that the power decision adds.
func placements(t *testing.T, s *scenario.Scenario, spec string) (record.Summary, *envtest.Rows) {
	t.Helper()
	e, rows := s.NewEnv(), &envtest.Rows{}
	e.Log(rows)
	if err := e.Play(maker(t, spec)(), episode(t, s, 1)); err != nil {
		t.Fatal(err)
	}
	var steps []record.Step
	for _, step := range rows.Steps {
		if step.Kind == "place" {
			steps = append(steps, record.Step{TimeS: step.TimeS, Site: step.Site, Action: step.Action, PowerW: step.PowerW, HostsOn: step.HostsOn})
		}
	}
	summary := e.Summary()
	rows.Steps, summary.Decisions = steps, 0
	return summary, rows
}

func TestTimeoutGivesTheAgentsTables(t *testing.T) {
	for name, s := range pinnedWorlds(t) {
		want, wantRows := placements(t, s, "best-fit")
		if got, rows := placements(t, s, "best-fit+timeout"); !reflect.DeepEqual(got, want) || !reflect.DeepEqual(rows, wantRows) {
			t.Errorf("%s: timeout uses %v kWh and the agent %v, or their tables differ", name, got.EnergyKWh, want.EnergyKWh)
		}
	}
	for _, after := range []string{"0s", "77s", "off"} {
		span := "workload.to=3h"
		want, wantRows := placements(t, load(t, "grid200", scenario.Options{Set: []string{span, "agents.idle_shutdown.after=" + after}}), "best-fit")
		got, rows := placements(t, load(t, "grid200", scenario.Options{Set: []string{span}}), "best-fit+timeout:after="+after)
		if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(rows, wantRows) {
			t.Errorf("after %s: timeout uses %v kWh and the agent %v, or their tables differ", after, got.EnergyKWh, want.EnergyKWh)
		}
	}
}

func TestSpareAndTheCeilingSaveOnGrid200(t *testing.T) {
	s := load(t, "grid200", scenario.Options{Set: []string{"true_lifetimes=true"}})
	var last record.Summary
	for i, spec := range []string{"best-fit", "best-fit+spare", "clairvoyant"} {
		got, _ := placements(t, s, spec)
		if got.EnergyKWh < got.EnergyBoundKWh || i > 0 && got.Reward < last.Reward*0.99 {
			t.Errorf("%s has a reward of %g after %g, and uses %g kWh against a bound of %g", spec, got.Reward, last.Reward, got.EnergyKWh, got.EnergyBoundKWh)
		}
		last = got
	}
}

func BenchmarkGrid200(b *testing.B) {
	s := load(b, "grid200", scenario.Options{})
	for _, spec := range []string{"best-fit", "best-fit+timeout", "best-fit+spare"} {
		b.Run(spec, func(b *testing.B) { benchTrial(b, s, spec, results.None) })
	}
}
