package bridge

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/setup"
)

// bounds are the least and greatest value of each column. They are true because a value past one is cut off,
// which takes an extreme such as a host that is asked for several times what it may promise.
type bounds struct {
	Low  []float32 `json:"low"`
	High []float32 `json:"high"`
}

// unbounded stands for infinity, which JSON lacks. A user's own feature set is not bounded.
const unbounded = math.MaxFloat32

// add appends the columns of feature sets.
func (b *bounds) add(sets []env.Features, g *setup.Grid) {
	for _, set := range sets {
		same := func(f env.Features) bool { return f.Name == set.Name && slices.Equal(f.Columns, set.Columns) }
		basic, builtin := slices.ContainsFunc(env.FeatureSets(), same), slices.ContainsFunc(features.Sets(), same)
		for _, column := range set.Columns {
			low, high := -unbounded, unbounded
			switch {
			case basic && set.Kind != env.Power:
				low, high = basicRange(column, g)
			case builtin:
				low, high = -64, 64 // these are scaled to be about 1
			}
			b.Low, b.High = append(b.Low, float32(low)), append(b.High, float32(high))
		}
	}
}

func basicRange(column string, g *setup.Grid) (low, high float64) {
	switch column {
	case "on", "empty", "here", "host_share":
		return 0, 1
	case "cpu_free", "memory_free", "added_watts", "saved_watts":
		return -1, 1
	case "load", "host_load", "vm_load":
		return 0, 4 * min(max(g.Overcommit.CPU, 1), 16)
	case "carbon", "price":
		high = 1
		for i := range g.Sites {
			values, unit := g.Sites[i].Price.Values, 1.0
			if column == "carbon" {
				values, unit = g.Sites[i].Carbon.Values, 1000
			}
			for _, v := range values {
				low, high = min(low, math.Floor(v/unit)), max(high, math.Ceil(v/unit))
			}
		}
		return low, high
	}
	return 0, 8 // a VM's size over a host's, or a logarithm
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
