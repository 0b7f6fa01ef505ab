package experiments_test

import (
	"testing"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
)

// This is small enough for the race detector: each learner trains on several workers, beside the others.
func TestLearnersTrainSideBySideAsTheyDoAlone(t *testing.T) {
	s, err := scenario.Load("cloud", scenario.Options{Set: []string{"workload.to=20m", "sites.0.hosts.0.count=4"}})
	if err != nil {
		t.Fatal(err)
	}
	comparison := experiments.Comparison{Scenario: s, Seeds: 2, Policies: []string{"cmaes:iterations=2,population=4,jobs=100,migrate=true",
		"ppo:iterations=2,jobs=100,batch=64", "dqn:iterations=2,jobs=100,updates=2,batch=16", "lifetime-aware"}}
	var rewards [2][8]float64
	for i, workers := range []int{1, 12} {
		out, err := (&experiments.Runner{Out: t.TempDir(), Workers: workers, Log: "none"}).Compare(t.Context(), comparison)
		if err != nil {
			t.Fatal(err)
		}
		for j, run := range out.Runs {
			rewards[i][j] = run.Reward
		}
	}
	if rewards[0] != rewards[1] || rewards[0][7] >= 0 {
		t.Errorf("one worker gave %v, and twelve %v", rewards[0], rewards[1])
	}
}
