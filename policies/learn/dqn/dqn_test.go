package dqn

import "testing"

func TestATimeLimitIsNotAnEnd(t *testing.T) {
	for _, c := range []struct {
		step, next      int
		terminated      bool
		rewards, weight float64
	}{
		{0, 2, true, 1 + 2.0/2, 0.25}, // the end is beyond its two steps
		{1, 3, true, 2 + 4.0/2, 0},
		{1, 3, false, 2 + 4.0/2, 0.25},
		{2, 3, false, 4, 0.5},
	} {
		r := &rollout{steps: []step{{reward: 1, seconds: 1}, {reward: 2, seconds: 1}, {reward: 4, seconds: 1}}, terminated: c.terminated}
		if rewards, next, weight := (sample{r, c.step}).ahead(2, 0.5); rewards != c.rewards || next != c.next || weight != c.weight {
			t.Errorf("%+v: rewards %g, next %d, weight %g", c, rewards, next, weight)
		}
	}
}
