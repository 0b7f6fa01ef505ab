// Package trimmed has the trimmed mean, by which both reports and learners score a set of episodes.
package trimmed

import (
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Mean is the mean without the lowest and the highest share of values, each count rounded down. A share
// of 0.25 gives the interquartile mean.
func Mean(values []float64, share float64) float64 {
	cut := int(share * float64(len(values)))
	return stat.Mean(slices.Sorted(slices.Values(values))[cut:len(values)-cut], nil)
}
