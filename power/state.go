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
	Sockets    Sockets // if it has any, they take the place of Curve, which is then their Line
	GPU        GPU     // each of its GPUs, besides
	Off, Sleep Rest
	Levels     []Level // below its full speed, from the fastest down
}

// Level is a frequency or a power cap at which a host can run.
type Level struct {
	Speed   float64 // as a share of the full speed
	Curve   Curve   // by the share of the time that its CPU is busy
	Sockets Sockets
	GPU     GPU
	Cap     bool // it is a cap on the GPUs, which slows only the jobs that have one
}

// Watts returns the draw, without that of any GPU, when used of capacity is in use.
func (l *Level) Watts(used, capacity int64) float64 {
	if l.Sockets.PerHost > 0 {
		return l.Sockets.Watts(used, capacity)
	}
	return l.Curve.Watts(used, capacity)
}

// Peak returns the greatest draw of a host with so many GPUs.
func (l *Level) Peak(gpus int) float64 {
	return max(l.Curve.Peak(), l.Sockets.Watts(1, 1)) + max(l.GPU.Watts(gpus, 0), l.GPU.Watts(gpus, gpus))
}

// Level returns one of its levels. Level 0 is its full speed, and level i is Levels[i-1]. A cap changes only
// what a busy GPU draws, and any other level only the curve.
func (m *Model) Level(i int) Level {
	l := Level{Speed: 1, Curve: m.Curve, Sockets: m.Sockets, GPU: m.GPU}
	if i == 0 {
		return l
	}
	own := &m.Levels[i-1]
	l.Speed, l.Cap = own.Speed, own.Cap
	if own.Cap {
		l.GPU.Busy = own.GPU.Busy
	} else {
		l.Curve, l.Sockets = own.Curve, Sockets{}
	}
	return l
}

// AllLevels returns every Level, from 0.
func (m *Model) AllLevels() (all []Level) {
	for i := range len(m.Levels) + 1 {
		all = append(all, m.Level(i))
	}
	return all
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
