package report

import (
	"math"

	"gonum.org/v1/plot/plotter"
)

const curvePoints = 200 // a curve has up to twice as many

// curve averages a series of any length down to what a panel can show, as it streams by.
type curve struct {
	sums   []struct{ x, y, n float64 }
	stride float64 // points to a sum
}

func (c *curve) add(x, y float64) {
	if math.IsNaN(y) || math.IsInf(y, 0) {
		return
	}
	if len(c.sums) == 0 || c.sums[len(c.sums)-1].n >= c.stride {
		if c.stride = max(c.stride, 1); len(c.sums) == 2*curvePoints {
			for i := range curvePoints {
				a, b := c.sums[2*i], c.sums[2*i+1]
				c.sums[i].x, c.sums[i].y, c.sums[i].n = a.x+b.x, a.y+b.y, a.n+b.n
			}
			c.sums, c.stride = c.sums[:curvePoints], 2*c.stride
		}
		c.sums = append(c.sums, struct{ x, y, n float64 }{})
	}
	last := &c.sums[len(c.sums)-1]
	last.x, last.y, last.n = last.x+x, last.y+y, last.n+1
}

func (c *curve) points(xUnit float64) plotter.XYs {
	points := make(plotter.XYs, len(c.sums))
	for i, s := range c.sums {
		points[i] = plotter.XY{X: s.x / s.n / xUnit, Y: s.y / s.n}
	}
	return points
}

// minus returns the gap between two curves that were sampled alike, for as long as they were.
func (c *curve) minus(other *curve) (gap curve) {
	for i, s := range c.sums[:min(len(c.sums), len(other.sums))] {
		if s.x != other.sums[i].x {
			break
		}
		s.y -= other.sums[i].y
		gap.sums = append(gap.sums, s)
	}
	return gap
}
