package learn_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/cmaes"
	"github.com/joulegym/joulegym/policies/learn/dqn"
	"github.com/joulegym/joulegym/policies/learn/ppo"
	"github.com/joulegym/joulegym/power"
)

const rounds = 20

// patienceTask has a known optimum, which the greedy choice misses. Two hosts of four cores draw nothing when
// idle: the first 10 W for each busy core, and the second 30 W. Every 100 s a VM of one core comes for 90 s, and 10 s
// later one of four cores for 80 s, which gets whichever host is left.
// The small VM on the frugal host costs 900 J + 9,600 J a round, and on the other 2,700 J + 3,200 J.
// The only feature is from outside the built-in sets.
func patienceTask() *learn.Task {
	host := func(wattsPerCore float64) setup.HostGroup {
		g := setup.HostGroup{Type: "four", Count: 1, Cores: 4, MIPS: 1000, Start: power.On}
		for i := range g.Power.Curve {
			g.Power.Curve[i] = wattsPerCore * 4 * float64(i) / 10
		}
		return g
	}
	var jobs []workload.Job
	for i := range time.Duration(rounds) {
		jobs = append(jobs,
			workload.Job{ID: int64(2 * i), Arrival: i * 100 * time.Second, Duration: 90 * time.Second, Demand: grid.Resources{CPU: workload.Core}},
			workload.Job{ID: int64(2*i + 1), Arrival: (i*100 + 10) * time.Second, Duration: 80 * time.Second, Demand: grid.Resources{CPU: 4 * workload.Core}})
	}
	episodes := []env.Episode{{Workload: &workload.Workload{Jobs: jobs}, To: rounds * 100 * time.Second}}
	second := env.Features{Name: "second", Kind: env.Place, Columns: []string{"is_second"},
		Row: func(_ *env.Observation, candidate int, row []float32) { row[0] = float32(candidate) }}
	t := &learn.Task{Settings: learn.Defaults(), Kinds: env.Place, FeatureSets: append(features.Sets(), second), Seed: 1,
		Config: env.Config{Grid: setup.Grid{Sites: []setup.Site{{Name: "lab", Hosts: []setup.HostGroup{host(10), host(30)}}}}},
		Train:  episodes, Validation: episodes, Jobs: jobs, End: episodes[0].To}
	t.Features = []string{"second"}
	return t
}

func TestLearnersFindAKnownOptimum(t *testing.T) {
	for _, algorithm := range []learn.Algorithm{cmaes.Algorithm(), ppo.Algorithm(), dqn.Algorithm()} {
		for seed := range int64(3) {
			task := patienceTask()
			budget := algorithm.Budget(&task.Settings)
			task.Seed, budget.Iterations, budget.Jobs, task.DQN.Batch = seed, 30, 4*rounds, 32
			var curve []learn.Point
			run := learn.Run{Algorithm: algorithm, Task: task, Dir: t.TempDir(), Report: func(c []learn.Point, _ int) error {
				curve = c
				return nil
			}}
			if _, err := run.Train(context.Background()); err != nil {
				t.Fatal(err)
			}
			joules := func(p learn.Point) float64 { return -*p.Validation * power.JoulesPerKWh / rounds }
			if first, last := joules(curve[0]), joules(curve[30]); math.Abs(first-10_500) > 1e-6 || math.Abs(last-5900) > 1e-6 {
				t.Errorf("%s, seed %d: from %g J a round to %g J, want from 10,500 to 5,900", algorithm.Name, seed, first, last)
			}
		}
	}
}
