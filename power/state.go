package power

import "time"

// State is a host's power state.
type State uint8

// The power states. Stopping and Waking are the two ways of changing.
const (
	Off State = iota
	Asleep
	Stopping
	Waking
	On
	Failed
)

func (s State) String() string {
	return [...]string{"off", "asleep", "stopping", "waking", "on", "failed"}[s]
}

// Change is the cost of going from one state to another. Its energy is all that the host draws
// meanwhile, spread evenly over its time.
type Change struct {
	Time   time.Duration
	Joules float64
}

// Rest is a state in which a host does no work.
type Rest struct {
	Watts       float64
	Enter, Wake Change
}

// Model is all that decides a host's draw. The zero Rest draws nothing and changes instantly.
type Model struct {
	Curve      Curve
	Off, Sleep Rest
	Levels     []Level // below its full speed, from the fastest down
}

// Level is a frequency or a power cap at which a host can run.
type Level struct {
	Speed float64 // as a share of the full speed
	Curve Curve   // by the share of the time that its CPU is busy
}

// Level returns one of its levels. Level 0 is its full speed, and level i is Levels[i-1].
func (m *Model) Level(i int) Level {
	if i == 0 {
		return Level{1, m.Curve}
	}
	return m.Levels[i-1]
}

// Least returns the least that a host draws in this state, or on its way into or out of it.
func (r *Rest) Least() float64 {
	least := r.Watts
	for _, c := range []Change{r.Enter, r.Wake} {
		if c.Time > 0 {
			least = min(least, c.Joules/Seconds(c.Time))
		}
	}
	return least
}

// Rest returns the figures for Off or Asleep.
func (m *Model) Rest(s State) *Rest {
	if s == Asleep {
		return &m.Sleep
	}
	return &m.Off
}
