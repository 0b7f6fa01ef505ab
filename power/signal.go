package power

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Signal is a figure for each kWh that changes in steps: grams of CO2, or a price. Values[i] holds
// from Times[i] until Times[i+1], and the last one until End. The zero Signal is absent.
type Signal struct {
	Name   string // where it came from, for messages
	Times  []time.Duration
	Values []float64
	End    time.Duration
	Gaps   []Gap // in order of time
}

// Gap is a stretch that a Signal does not cover. It ends at one of its Times.
type Gap struct{ From, To time.Duration }

// Present reports whether the signal has any value.
func (s *Signal) Present() bool { return len(s.Values) > 0 }

// At returns the value at t and the time at which it stops holding. It reports false if the signal
// does not cover t.
func (s *Signal) At(t time.Duration) (value float64, until time.Duration, ok bool) {
	next, _ := slices.BinarySearch(s.Times, t+1)
	if next == 0 || t >= s.End {
		return 0, 0, false
	}
	until = s.End
	if next < len(s.Times) {
		until = s.Times[next]
	}
	if i, ok := slices.BinarySearchFunc(s.Gaps, until, func(g Gap, to time.Duration) int { return cmp.Compare(g.To, to) }); ok {
		until = s.Gaps[i].From
	}
	if t >= until {
		return 0, 0, false
	}
	return s.Values[next-1], until, true
}

// Highest returns the greatest value up to a time, or 0 if there is none above that.
func (s *Signal) Highest(until time.Duration) (highest float64) {
	known := sort.Search(len(s.Times), func(i int) bool { return s.Times[i] > until })
	for _, v := range s.Values[:known] {
		if v > highest { // quicker than max, which minds NaN
			highest = v
		}
	}
	return highest
}
