package index

import (
	"math"
	"slices"
	"time"
)

// MinTree is a list of durations that finds the next short one in O(log n). Its zero value is empty.
type MinTree struct {
	tree []time.Duration // the second half is the list, and a parent is the least below it
	n    int
}

// Append adds a duration to the end of the list.
func (t *MinTree) Append(d time.Duration) {
	if full := t.tree[len(t.tree)/2:]; t.n == len(full) {
		leaves := max(2*t.n, 1)
		t.tree = slices.Repeat([]time.Duration{math.MaxInt64}, 2*leaves)
		copy(t.tree[leaves:], full)
		for i := leaves - 1; i > 0; i-- {
			t.tree[i] = min(t.tree[2*i], t.tree[2*i+1])
		}
	}
	t.Set(t.n, d)
	t.n++
}

// Set changes the duration at a place in the list.
func (t *MinTree) Set(place int, d time.Duration) {
	for i := len(t.tree)/2 + place; i > 0 && t.tree[i] != d; i /= 2 {
		t.tree[i], d = d, min(d, t.tree[i^1])
	}
}

// Next returns the first place, from a given one on, whose duration is at most a limit. That must be less than
// the longest duration that there can be.
func (t *MinTree) Next(from int, limit time.Duration) int {
	leaves := len(t.tree) / 2
	if from >= leaves || t.tree[1] > limit {
		return none
	}
	i := leaves + from
	if from == 0 {
		i = 1
	}
	for t.tree[i] > limit {
		for i%2 == 1 {
			i /= 2
		}
		if i == 0 {
			return none
		}
		i++
	}
	for i < leaves {
		i *= 2
		if t.tree[i] > limit {
			i++
		}
	}
	return i - leaves
}
