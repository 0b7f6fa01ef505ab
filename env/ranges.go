package env

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/setup"
)

// Range is the least and the greatest value of a column of features.
type Range struct{ Low, High float32 }

// AboutOne returns the Ranges of a set whose columns are scaled to be about 1, of either sign.
func AboutOne(columns int) func(*setup.Grid) []Range {
	return func(*setup.Grid) []Range { return slices.Repeat([]Range{{-64, 64}}, columns) }
}

// These are the ranges of the basic sets. Only an extreme passes one, such as a host that is asked for several times
// what it may promise.
var (
	shareRange  = Range{0, 1}
	signedRange = Range{-1, 1}
	wideRange   = Range{0, 8} // a VM's size over a host's, or a logarithm
)

func loadRange(g *setup.Grid) Range { return Range{0, float32(4 * min(max(g.Overcommit.CPU, 1), 16))} }

func hostRanges(g *setup.Grid) []Range {
	return []Range{shareRange, signedRange, signedRange, loadRange(g), wideRange, wideRange, signedRange, shareRange}
}

func movableRanges(g *setup.Grid) []Range {
	return []Range{wideRange, wideRange, loadRange(g), wideRange, loadRange(g), shareRange, signedRange}
}

func siteRanges(g *setup.Grid) []Range {
	carbon, price := shareRange, shareRange
	for i := range g.Sites {
		carbon.widen(g.Sites[i].Carbon.Values, 1000)
		price.widen(g.Sites[i].Price.Values, 1)
	}
	return []Range{shareRange, wideRange, signedRange, wideRange, carbon, price, wideRange, wideRange}
}

func queuedRanges(*setup.Grid) []Range { return []Range{wideRange, wideRange, wideRange, wideRange} }

// widen moves the ends out to whole numbers that take in the values, counted in a unit.
func (r *Range) widen(values []float64, unit float64) {
	for _, v := range values {
		r.Low, r.High = min(r.Low, float32(math.Floor(v/unit))), max(r.High, float32(math.Ceil(v/unit)))
	}
}
