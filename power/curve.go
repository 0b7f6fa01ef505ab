// Package power models what a server draws: load curves, power states, an exact energy meter, and
// the carbon and price signals that weigh its readings.
package power

import "math"

// Curve is a server's draw in watts at 0, 10, ... 100% load, as SPECpower_ssj2008 reports it.
type Curve [11]float64

// Watts returns the draw when used of capacity is in use, linear between the measured points.
// Use above capacity draws as full load does. It needs used >= 0 and capacity > 0.
func (c *Curve) Watts(used, capacity int64) float64 {
	if used >= capacity {
		return c[10]
	}
	tenths := float64(used*10) / float64(capacity)
	below := int(tenths)
	// The conversion rounds the product, which keeps processors that fuse it with the sum in step.
	return c[below] + float64((c[below+1]-c[below])*(tenths-float64(below)))
}

// LeastSlope returns the least that the draw rises for each unit of further use, on the way from used to any load up
// to capacity. It is +Inf at full load.
func (c *Curve) LeastSlope(used, capacity int64) float64 {
	load, now, least := 10*float64(used)/float64(capacity), c.Watts(used, capacity), math.Inf(1)
	for tenths := int(load) + 1; tenths < len(c); tenths++ {
		least = min(least, (c[tenths]-now)/(float64(tenths)-load))
	}
	return least * 10 / float64(capacity)
}

// Peak returns the greatest draw at any load.
func (c *Curve) Peak() float64 {
	peak := 0.0
	for _, watts := range c {
		peak = max(peak, watts)
	}
	return peak
}

// Best returns the most efficient load, as a share of capacity, and the watts that a whole
// capacity's worth of work costs there. Between two points the ratio is monotonic, so one of the
// points is the best.
func (c *Curve) Best() (load, watts float64) {
	watts = math.Inf(1)
	for i := 1; i < len(c); i++ {
		if w := c[i] * 10 / float64(i); w < watts {
			load, watts = float64(i)/10, w
		}
	}
	return load, watts
}
