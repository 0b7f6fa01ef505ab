package bridge

import (
	"errors"
	"slices"
	"testing"
)

func TestSpreadDoesEachOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 16, 1001} {
		for _, workers := range []int{1, 2, 5} {
			calls := make([]int, n)
			err := inParallel(n, workers, func(i int) error { calls[i]++; return nil })
			if err != nil || !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
				t.Errorf("%d on %d workers: %v, %v", n, workers, calls, err)
			}
		}
	}
}

func TestSpreadReturnsAnyWorkersError(t *testing.T) {
	broken := errors.New("broken")
	for at := range 40 {
		outcomes := map[int]error{at: broken}
		if err := inParallel(40, 3, func(i int) error { return outcomes[i] }); !errors.Is(err, broken) {
			t.Errorf("an error at %d came back as %v", at, err)
		}
	}
}
