package ppo

import (
	"slices"
	"testing"

	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

func TestATimeLimitIsNotAnEnd(t *testing.T) {
	// One roll-out earns 2 and 4 with states 2, 6 and 16, and the other has only zeros. Less their mean, the
	// first earns 1 and 2, with values 1, 3 and 8. Discount and lambda are 0.5.
	// Cut short: the errors are 1 + 1.5 - 1 = 1.5 and 2 + 4 - 3 = 3, so the first advantage is 1.5 + 3/4.
	// Ended: the second error is 2 - 3 = -1, and the first advantage 1.5 - 1/4.
	critic := [stateSize]float64{1}
	for terminated, want := range map[bool][]float64{false: {2.25, 3}, true: {1.25, -1}} {
		courses := coursesOf([]rollout{
			{terminated: terminated, marks: []mark{{0, features.State{2}}, {2, features.State{6}}, {6, features.State{16}}}},
			{terminated: terminated, marks: make([]mark, 3)},
		})
		if got := courses[0].advantages(critic[:], 0.5, 0.5); !slices.Equal(got, want) {
			t.Errorf("terminated %v: %v, want %v", terminated, got, want)
		}
	}
}

func TestSamplesAreThinnedEvenlyToFitTheirRoom(t *testing.T) {
	r := rollout{rows: make([]float32, 0, 4), every: 1, marks: make([]mark, 1), chances: []float64{1}}
	for i := range 13 {
		r.keep(&scorer.Decision{Rows: []float32{float32(i)}}, 0)
	}
	var kept []float32
	for _, s := range r.samples {
		kept = append(kept, s.rows...)
	}
	if !slices.Equal(kept, []float32{0, 4, 8, 12}) || cap(r.rows) != 4 {
		t.Errorf("kept %v in room for %d", kept, cap(r.rows))
	}
}
