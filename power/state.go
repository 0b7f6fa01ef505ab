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
}

// Rest returns the figures for Off or Asleep.
func (m *Model) Rest(s State) *Rest {
	if s == Asleep {
		return &m.Sleep
	}
	return &m.Off
}
