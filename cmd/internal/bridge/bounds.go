package bridge

import (
	"fmt"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/setup"
)

// bounds are the least and greatest value of each column. They are true because a value past one is cut off.
type bounds struct {
	Low  []float32 `json:"low"`
	High []float32 `json:"high"`
}

// add appends the columns of a feature set. The greatest number stands for infinity, which JSON lacks.
func (b *bounds) add(set env.Features, g *setup.Grid) error {
	ranges := slices.Repeat([]env.Range{{Low: -math.MaxFloat32, High: math.MaxFloat32}}, len(set.Columns))
	if set.Ranges != nil {
		ranges = set.Ranges(g)
	}
	if len(ranges) != len(set.Columns) {
		return fmt.Errorf("the feature set %q has %d columns but %d ranges", set.Name, len(set.Columns), len(ranges))
	}
	for _, r := range ranges {
		b.Low, b.High = append(b.Low, max(r.Low, -math.MaxFloat32)), append(b.High, min(r.High, math.MaxFloat32))
	}
	return nil
}

// clip cuts off the values of whole rows.
func (b *bounds) clip(rows []float32) {
	low, high := b.Low, b.High[:len(b.Low)]
	for ; len(rows) > 0; rows = rows[len(low):] {
		for i, v := range rows[:len(low)] {
			if v < low[i] {
				rows[i] = low[i]
			} else if v > high[i] {
				rows[i] = high[i]
			}
		}
	}
}
