package experiments_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments/scenario"
)

type means struct{ hosts, utilization, kWh, migrations float64 }

func overSeeds(t *testing.T, s *scenario.Scenario, spec string, seeds int64) (m means) {
	for seed := range seeds {
		got, n := outcome(t, s, spec, seed+1), float64(seeds)
		m = means{m.hosts + *got.HostsOnMean/n, m.utilization + *got.Utilization/n, m.kWh + got.EnergyKWh/n, m.migrations + float64(got.Migrations)/n}
	}
	return m
}

func TestEnaCloudKeepsFewerHostsOnAndUsesLessEnergy(t *testing.T) {
	s := load(t, "enacloud", scenario.Options{})
	ena, first, best := overSeeds(t, s, "enacloud", 10), overSeeds(t, s, "first-fit", 10), overSeeds(t, s, "best-fit", 10)
	if ena.hosts > 0.9*first.hosts || ena.hosts > 0.92*best.hosts || ena.utilization <= 0.9 || ena.kWh >= min(first.kWh, best.kWh) {
		t.Errorf("EnaCloud %+v, first-fit %+v, best-fit %+v", ena, first, best)
	}
}

func TestMigrationsFallAsAlphaRises(t *testing.T) {
	s := load(t, "enacloud", scenario.Options{Set: []string{"workload.elastic.resize=true"}})
	last := overSeeds(t, s, "enacloud", 2)
	for _, alpha := range []string{"0.1", "0.2", "0.3"} {
		next := overSeeds(t, s, "enacloud:alpha="+alpha, 2)
		if next.migrations >= last.migrations || next.hosts <= last.hosts {
			t.Errorf("alpha %s gives %+v after %+v", alpha, next, last)
		}
		last = next
	}
}

func TestMigrationPoliciesPlanValidlyUnderAnyRules(t *testing.T) {
	paths, _ := filepath.Glob("testdata/worlds/*.yaml")
	const failures = "failures={hosts: {mtbf: 2h, repair: 5m}}"
	rules := [][]string{
		{"migration={mode: instant}", failures},
		{"migration={budget: 10%, review: 1m}", "vms.reuse=true"},
		{"migration={bandwidth: 100Mbit/s, review: 1m}", "overcommit={by_use: true, cpu: 1.5}", failures},
		{"migration=off"},
	}
	specs := []string{"enacloud:alpha=0.2,m=3", "enacloud:direct=true,m=6", "pabfd:detect=lrr,select=mc", "pabfd:detect=iqr,select=rs", "consolidate:price_j=0"}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			for _, set := range rules {
				if filepath.Base(path) == "gpus.yaml" && strings.Contains(fmt.Sprint(set), "overcommit") {
					set = append(slices.Clip(set), "sites.0.hosts.0.gpus.cap=250") // that is none, since caps cannot go with overcommit
				}
				s := load(t, path, scenario.Options{Set: set})
				for i, spec := range specs {
					if _, _, err := envtest.Play(s.Config(), maker(t, spec)(), episode(t, s, int64(i))); err != nil {
						t.Errorf("%s with %v: %v", spec, set, err)
					}
				}
			}
		})
	}
}

func TestMigrationPoliciesPlaceTheVMsThatAnotherChoosesToMove(t *testing.T) {
	for _, spec := range []string{"enacloud", "pabfd", "consolidate"} {
		s := load(t, "testdata/worlds/elastic.yaml", scenario.Options{Set: []string{"policies.default=" + spec}})
		got, _, err := envtest.Play(s.Config(), fixed{anyAllowed, env.Needs{Kinds: env.Migrate}}, episode(t, s, 1))
		if err != nil || got.Migrations == 0 {
			t.Errorf("%s: %d migrations, %v", spec, got.Migrations, err)
		}
	}
}

func TestPlanningAllocatesNothing(t *testing.T) {
	s := load(t, "enacloud", scenario.Options{Set: []string{"migration.mode=timed", "workload.to=12d", "workload.elastic.resize=true"}})
	for _, spec := range []string{"enacloud", "pabfd:detect=mad,select=mc", "pabfd:detect=lrr", "consolidate"} {
		e, p := s.NewEnv(), maker(t, spec)()
		err := e.Begin(p, episode(t, s, 1))
		steps := func() {
			for i := 0; i < 500 && err == nil; i++ {
				_, err = e.Step(p.Act(e.Observation()))
			}
		}
		for range 15 {
			steps() // buffers grow to the size of the load
		}
		if allocations := testing.AllocsPerRun(20, steps); err != nil || allocations > 0 {
			t.Errorf("%s: %v allocations in 500 steps (%v)", spec, allocations, err)
		}
	}
}

// BenchmarkMigrationAtScale shows how planning grows with the hosts and the jobs.
func BenchmarkMigrationAtScale(b *testing.B) {
	for _, times := range []int{10, 100} {
		s := load(b, "enacloud", scenario.Options{Set: []string{
			fmt.Sprint("sites.0.hosts.0.count=", 60*times), fmt.Sprint("workload.elastic.per_hour=", 72*times)}})
		for _, spec := range []string{"enacloud", "pabfd", "consolidate"} {
			b.Run(fmt.Sprint(spec, "/", 60*times, "hosts"), func(b *testing.B) {
				for b.Loop() {
					outcome(b, s, spec, 1)
				}
			})
		}
	}
}
