package power

import (
	"math"
	"time"
)

// JoulesPerKWh converts between the two units of energy.
const JoulesPerKWh = 3.6e6

// Nanowatts is a draw. It is an integer so that a sum over hosts does not drift, however often
// they change, and returns to exactly zero.
type Nanowatts int64

// FromWatts rounds a draw to the nanowatt.
func FromWatts(w float64) Nanowatts { return Nanowatts(math.RoundToEven(w * 1e9)) }

// Watts returns the draw in watts.
func (n Nanowatts) Watts() float64 { return float64(n) / 1e9 }

// Seconds returns d in seconds, exactly where that is a whole number. It is cheaper than d.Seconds.
func Seconds(d time.Duration) float64 { return float64(d) / 1e9 }

// Meter integrates a draw that changes in steps. The zero Meter draws nothing.
type Meter struct {
	draw   Nanowatts
	since  time.Duration
	joules float64
}

// Shift changes the draw from now on, having billed the time before at the old draw.
func (m *Meter) Shift(now time.Duration, by Nanowatts) {
	if now != m.since {
		m.joules, m.since = m.Joules(now), now
	}
	m.draw += by
}

// Charge bills energy that is spent in an instant.
func (m *Meter) Charge(joules float64) { m.joules += joules }

// Watts returns the present draw.
func (m *Meter) Watts() float64 { return m.draw.Watts() }

// Joules returns the energy up to now, which is not before the last Shift. Reading changes nothing.
func (m *Meter) Joules(now time.Duration) float64 {
	return m.joules + float64(m.draw.Watts()*Seconds(now-m.since))
}

// Restart forgets the energy before now.
func (m *Meter) Restart(now time.Duration) { m.joules, m.since = 0, now }
