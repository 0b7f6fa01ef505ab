package enacloud

import (
	"testing"

	"github.com/joulegym/joulegym/env/grid"
)

func TestClassesAreOpenBelowAndClosedAbove(t *testing.T) {
	// In twelfths, the classes of M = 4 end at 12, 9, 8, 6, 4 and 3, and those of M = 3 at 12, 8, 6 and 4.
	for m, classes := range map[int][]int{4: {5, 5, 5, 4, 3, 3, 2, 2, 1, 0, 0, 0}, 3: {3, 3, 3, 3, 2, 2, 1, 1, 0, 0, 0, 0}} {
		s := scale{most: grid.Resources{CPU: 12 * 310}, cuts: classCuts(m)}
		for i, want := range classes {
			if got := s.class(s.size(grid.Resources{CPU: int64(i+1) * 310})); got != want {
				t.Errorf("M = %d: %d/12 is in class %d, want %d", m, i+1, got, want)
			}
		}
	}
}

func TestSizeIsTheGreatestShareOfALimitedResource(t *testing.T) {
	s := scale{most: grid.Resources{CPU: 8000, Memory: 64}}
	if got := s.size(grid.Resources{CPU: 2000, Memory: 32, Network: 1e9}); got != 0.5 {
		t.Errorf("size %v, want 0.5", got)
	}
}
