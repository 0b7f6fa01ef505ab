package ppo

import (
	"slices"
	"testing"

	"github.com/joulegym/joulegym/policies/learn/scorer"
)

func TestATimeLimitIsNotAnEnd(t *testing.T) {
	// Rewards 2 and 4 at scale 2, values 1 and 3, then 8; discount and lambda 0.5.
	// Cut short: the errors are 1 + 1.5 - 1 = 1.5 and 2 + 4 - 3 = 3, so the first advantage is 1.5 + 3/4.
	// Ended: the second error is 2 - 3 = -1, and the first advantage 1.5 - 1/4.
	r := &scorer.Rollout{Steps: []scorer.Step{{Reward: 2}, {Reward: 4}}}
	for terminated, want := range map[bool][]float64{false: {2.25, 3}, true: {1.25, -1}} {
		r.Terminated = terminated
		if got := advantages(r, []float32{1, 3, 8}, 2, 0.5, 0.5); !slices.Equal(got, want) {
			t.Errorf("terminated %v: %v, want %v", terminated, got, want)
		}
	}
}
