package pabfd

import (
	"math"
	"slices"
)

// The lengths of history, and the threshold for a host that has too little, are Beloglazov and Buyya's.
const (
	window       = 30
	fitted       = 10 // samples in a regression
	enough       = 12 // samples for a measure of spread
	youngCeiling = 0.7
)

// history is the CPU that a VM, or the present VMs of a host, used at the last reviews, the newest
// first. Before its first review a VM counts as using what it did then, so that it brings no false trend.
type history struct {
	cpu    [window]float64
	length int     // of the longest
	ahead  float64 // reviews until a migration of the largest that begins at the next one has ended
}

func (h *history) push(cpu float64) {
	if h.length == 0 {
		for i := range h.cpu {
			h.cpu[i] = cpu
		}
	}
	copy(h.cpu[1:], h.cpu[:])
	h.cpu[0], h.length = cpu, min(h.length+1, window)
}

func (h *history) add(o *history) {
	for i := range h.cpu {
		h.cpu[i] += o.cpu[i]
	}
	h.length, h.ahead = max(h.length, o.length), max(h.ahead, o.ahead)
}

// detector says when a host is overloaded.
type detector struct {
	usual float64 // p
	needs int     // samples
	// ceiling returns the use above which a host of this capacity is overloaded.
	ceiling func(h *history, capacity, p float64) float64
}

func detectorNamed(name string) detector {
	switch name {
	case "iqr":
		return detector{1.5, enough, func(h *history, capacity, p float64) float64 { return capacity - p*h.interquartileRange() }}
	case "mad":
		return detector{2.5, enough, func(h *history, capacity, p float64) float64 { return capacity - p*h.medianDeviation() }}
	case "lr", "lrr":
		r := newRegression(name == "lrr")
		return detector{1.2, fitted, func(h *history, capacity, p float64) float64 {
			// The paper's test includes equality, and use is a whole number.
			return math.Ceil(capacity/p-(r.forecast(h)-h.cpu[0])-1e-6) - 1
		}}
	}
	return detector{0.8, 0, func(_ *history, capacity, p float64) float64 { return p * capacity }}
}

// regression is Cleveland's local regression at the newest sample.
type regression struct {
	tricube [fitted]float64
	robust  bool
}

func newRegression(robust bool) *regression {
	r := &regression{robust: robust}
	for age := range r.tricube {
		r.tricube[age] = math.Pow(1-math.Pow(float64(age)/(fitted-1), 3), 3)
	}
	return r
}

func (r *regression) forecast(h *history) float64 {
	now, slope, _ := fitLine(h, &r.tricube)
	if r.robust {
		var residuals [fitted]float64
		for age := range residuals {
			residuals[age] = math.Abs(h.cpu[age] - (now - slope*float64(age)))
		}
		sorted, weights := residuals, r.tricube
		slices.Sort(sorted[:])
		limit := 6*(sorted[fitted/2-1]+sorted[fitted/2])/2 + 1e-6 // a perfect fit leaves only rounding
		for age, e := range residuals {
			bisquare := max(1-(e/limit)*(e/limit), 0)
			weights[age] *= bisquare * bisquare
		}
		if robustNow, robustSlope, ok := fitLine(h, &weights); ok {
			now, slope = robustNow, robustSlope
		}
	}
	return now + slope*h.ahead
}

// fitLine returns the weighted least-squares line: its value at the newest sample, and its rise in a review.
func fitLine(h *history, weights *[fitted]float64) (now, slope float64, ok bool) {
	var n, x, y, xx, xy float64
	for age, w := range weights {
		t, v := -float64(age), h.cpu[age]
		n, x, y, xx, xy = n+w, x+w*t, y+w*v, xx+w*t*t, xy+w*t*v
	}
	spread := n*xx - x*x
	slope = (n*xy - x*y) / spread
	return (y - slope*x) / n, slope, spread > 1e-9
}
