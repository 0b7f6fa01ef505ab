package bridge

import (
	"errors"
	"slices"
	"testing"
)

func TestSpreadDoesEachOnce(t *testing.T) {
	var c crew // whose helpers linger from one batch to the next
	for _, n := range []int{0, 1, 7, 16, 1001} {
		for _, workers := range []int{1, 5, 2} {
			calls := make([]int, n)
			err := c.run(n, workers, func(i int) error { calls[i]++; return nil })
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
		if err := new(crew).run(40, 3, func(i int) error { return outcomes[i] }); !errors.Is(err, broken) {
			t.Errorf("an error at %d came back as %v", at, err)
		}
	}
}
