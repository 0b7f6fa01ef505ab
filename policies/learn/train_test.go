package learn

import "testing"

func TestOnlyAClearLossOnValidationCounts(t *testing.T) {
	leader := []float64{-100, -200, -300, -400}
	for _, c := range []struct {
		rewards []float64
		worse   bool
	}{
		{[]float64{-101, -201, -301, -401}, true},  // 1 lower, with no noise once the episodes are paired
		{[]float64{-104, -198, -304, -398}, false}, // 1 lower, with a standard error of √12 / 2
		{[]float64{-107, -201, -307, -401}, true},  // 4 lower, with the same
		{[]float64{-99, -199, -299, -399}, false},
	} {
		if got := new(Task).clearlyWorse(c.rewards, leader); got != c.worse {
			t.Errorf("%v: clearly worse is %v", c.rewards, got)
		}
	}
}
