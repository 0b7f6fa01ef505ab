package power

import (
	"math"
	"testing"
	"time"
)

var rh2288 = Curve{43.5, 83.7, 101, 117, 131, 145, 164, 187, 228, 277, 329}

func TestCurveIsExactAtItsPointsAndLinearBetween(t *testing.T) {
	for _, s := range Catalogue() {
		for i, want := range s.Curve {
			if got := s.Curve.Watts(int64(i)*372, 3720); got != want {
				t.Errorf("%s at %d0%%: %v W, want %v", s.Name, i, got, want)
			}
		}
	}
	// 60 of 80 cores is halfway from 187 to 228.
	if got := rh2288.Watts(60, 80); got != 207.5 {
		t.Errorf("at 75%%: %v W, want 207.5", got)
	}
	if got := rh2288.Watts(200, 80); got != 329 {
		t.Errorf("overloaded: %v W, want 329", got)
	}
}

func TestBestLoad(t *testing.T) {
	// 187 W / 0.7 = 267.1, against 164 / 0.6 = 273.3 and 228 / 0.8 = 285.
	if load, watts := rh2288.Best(); load != 0.7 || math.Abs(watts-187/0.7) > 1e-9 {
		t.Errorf("best at %v, %v W", load, watts)
	}
}

func TestMeterBillsTheTimeBeforeAChangeAtTheOldDraw(t *testing.T) {
	var m Meter
	m.Shift(0, FromWatts(200))
	m.Shift(10*time.Second, FromWatts(8)-FromWatts(200))
	// 200 W × 10 s + 8 W × 10 s, however often it is read.
	for range 2 {
		if got := m.Joules(20 * time.Second); got != 2080 {
			t.Errorf("%v J, want 2080", got)
		}
	}
	if m.Charge(20); m.Joules(20*time.Second) != 2100 || m.Watts() != 8 {
		t.Errorf("after a charge: %v J at %v W, want 2100 at 8", m.Joules(20*time.Second), m.Watts())
	}
}

func TestSignalHoldsEachValueUntilTheNext(t *testing.T) {
	s := Signal{Times: []time.Duration{-10, 0, 10}, Values: []float64{1, 2, 3}, End: 20}
	for _, c := range []struct {
		at, until time.Duration
		value     float64
		ok        bool
	}{{-11, 0, 0, false}, {-1, 0, 1, true}, {0, 10, 2, true}, {19, 20, 3, true}, {20, 0, 0, false}} {
		if value, until, ok := s.At(c.at); value != c.value || until != c.until || ok != c.ok {
			t.Errorf("at %d: %v until %d, %v; want %+v", c.at, value, until, ok, c)
		}
	}
}
