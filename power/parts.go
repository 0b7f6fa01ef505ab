package power

import "math"

// GPU is what one GPU draws: Busy once any of it is allocated, and otherwise Idle.
type GPU struct{ Idle, Busy float64 }

// Watts returns the draw of so many GPUs, of which some are busy.
func (g GPU) Watts(count, busy int) float64 {
	return float64(g.Idle*float64(count-busy)) + float64(g.Busy*float64(busy))
}

// Sockets is a draw that rises in steps. Load fills one socket after another, and each draws Busy once any of it
// is in use. This is the model of Lettich et al. (CCGrid 2025).
type Sockets struct {
	PerHost    float64 // the host's cores over a socket's; the last socket may be partly fitted
	Idle, Busy float64
}

// Watts returns the draw when used of capacity is in use.
func (s *Sockets) Watts(used, capacity int64) float64 {
	const rounding = 1e-9
	all, busy := math.Ceil(s.PerHost-rounding), math.Ceil(s.PerHost*float64(min(used, capacity))/float64(capacity)-rounding)
	return float64(s.Idle*(all-busy)) + float64(s.Busy*busy)
}

// Line returns the greatest straight line that lies nowhere above the steps.
func (s *Sockets) Line() (c Curve) {
	for i := range c {
		c[i] = s.Watts(0, 1) + (s.Busy-s.Idle)*s.PerHost*float64(i)/10
	}
	return c
}
