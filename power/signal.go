package power

import (
	"slices"
	"time"
)

// Signal is a figure for each kWh that changes in steps: grams of CO2, or a price. Values[i] holds
// from Times[i] until Times[i+1], and the last one until End. The zero Signal is absent.
type Signal struct {
	Name   string // where it came from, for messages
	Times  []time.Duration
	Values []float64
	End    time.Duration
}

// Present reports whether the signal has any value.
func (s *Signal) Present() bool { return len(s.Values) > 0 }

// At returns the value at t and the time at which it stops holding. It reports false if the signal
// does not cover t.
func (s *Signal) At(t time.Duration) (value float64, until time.Duration, ok bool) {
	next, _ := slices.BinarySearch(s.Times, t+1)
	if next == 0 || t >= s.End {
		return 0, 0, false
	}
	if next == len(s.Times) {
		return s.Values[next-1], s.End, true
	}
	return s.Values[next-1], s.Times[next], true
}

// Highest returns the greatest value, or 0 if there is none above that.
func (s *Signal) Highest() (highest float64) {
	for _, v := range s.Values {
		highest = max(highest, v)
	}
	return highest
}
