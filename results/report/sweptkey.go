package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// sweptKey is a key with its values in order.
type sweptKey struct {
	key, name, unit string
	values          []any
	index           map[any]int
	amounts         []float64 // nil unless every value has one
}

// amount reads a value as a number, in the unit it returns.
func amount(value any) (v float64, unit string, ok bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), "", true
	case float64:
		return value, "", true
	case string:
		if d := new(units.Duration); d.UnmarshalText([]byte(value)) == nil {
			return time.Duration(*d).Seconds(), "s", true
		}
		if b := new(units.Bytes); b.UnmarshalText([]byte(value)) == nil {
			return float64(*b) / (1 << 30), "GiB", true
		}
		if r := new(units.Rate); r.UnmarshalText([]byte(value)) == nil {
			return float64(*r) / 1e9, "Gbit/s", true
		}
		if r := new(units.Ratio); strings.HasSuffix(value, "%") && r.UnmarshalText([]byte(value)) == nil {
			return float64(*r), "", true
		}
		v, err := strconv.ParseFloat(value, 64) // a number in a column that also has words
		return v, "", err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
	}
	return 0, "", false
}

func newSweptKey(c *stats.Comparison, key string) sweptKey {
	k := sweptKey{key: key, name: shortKey(key, c.Keys), index: map[any]int{}}
	order := map[any]float64{}
	numeric := true
	for _, g := range c.Groups {
		value := results.Value(g.Settings, key)
		if _, seen := order[value]; value != nil && !seen {
			v, unit, ok := amount(value)
			if !ok {
				v, numeric = math.Inf(1), false // words such as "off" come last
			}
			k.values, k.unit, order[value] = append(k.values, value), cmp.Or(k.unit, unit), v
		}
	}
	slices.SortStableFunc(k.values, func(a, b any) int { return cmp.Compare(order[a], order[b]) })
	for i, value := range k.values {
		if k.index[value] = i; numeric {
			k.amounts = append(k.amounts, order[value])
		}
	}
	return k
}

func (k sweptKey) of(g *stats.Group) (i int, has bool) {
	i, has = k.index[results.Value(g.Settings, k.key)]
	return i, has
}

func (k sweptKey) sampled() bool { return len(k.values) > mostLevels && k.amounts != nil }

// positions places the values on a linear scale or a logarithmic one, whichever leaves their labels
// room, and otherwise evenly.
func (k sweptKey) positions() (at []float64, scale string) {
	roomy := func(at []float64) bool {
		for i := 1; i < len(at); i++ {
			if !(at[i]-at[i-1] > (at[len(at)-1]-at[0])/float64(max(len(at), 9))) {
				return false
			}
		}
		return true
	}
	if k.amounts != nil && roomy(k.amounts) {
		return k.amounts, ""
	}
	if logs := mapped(k.amounts, math.Log); k.amounts != nil && k.amounts[0] > 0 && roomy(logs) {
		return logs, ", log scale"
	}
	if k.amounts != nil {
		scale = ", not to scale"
	}
	return k.even(), scale
}

func (k sweptKey) even() []float64 {
	return mapped(k.values, func(v any) float64 { return float64(k.index[v]) })
}

// mark labels an axis with the values as typed: upright if they would touch in the room given,
// and only some if they still would.
func (k sweptKey) mark(axis *plot.Axis, at []float64, room vg.Length, horizontal bool) {
	var ticks plot.ConstantTicks
	var widest vg.Length
	gap := 1.0 // the least between neighbours, as a share of the axis
	for i, value := range k.values {
		ticks = append(ticks, plot.Tick{Value: at[i], Label: wrap(valueText(value), 64, 1)})
		widest = max(widest, textStyle().Width(ticks[i].Label))
		if i > 0 {
			gap = min(gap, (at[i]-at[i-1])/(at[len(at)-1]-at[0]))
		}
	}
	axis.Tick.Marker = plot.ConstantTicks(thin(ticks, max(2, int(room/(fontSize+2)))))
	if horizontal && widest+3 > 0.9*room*vg.Length(gap) {
		axis.Tick.Label.Rotation, axis.Tick.Label.XAlign, axis.Tick.Label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	}
}

// panel returns axes for a metric against the key, and where on them each value lies.
func (k sweptKey) panel(m stats.Metric, room vg.Length) (p *plot.Plot, at []float64) {
	if !k.sampled() {
		at, scale := k.positions()
		p = newPanel(wrap(k.name+scale, room, 1), m.Label())
		k.mark(&p.X, at, room, true)
		return p, at
	}
	name := stats.Metric{Name: k.name, Unit: k.unit}.Label()
	if at = k.amounts; at[0] > 0 && at[len(at)/2] < at[len(at)-1]/5 { // drawn evenly in the logarithm, it seems
		at, name = mapped(at, math.Log10), "log10 of "+name
	}
	return newPanel(wrap(name, room, 1), m.Label()), at
}
