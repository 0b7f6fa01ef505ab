package report

import (
	"cmp"
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

const (
	mostKeys     = 8
	mostLevels   = 24 // a key with more values was sampled, and gets points in place of lines
	mostHeatMaps = 6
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

func sweepFigures(c *stats.Comparison) (figures []figure) {
	points, most := map[string]int{}, 0
	for _, g := range c.Groups {
		points[g.Policy]++
		most = max(most, points[g.Policy])
	}
	var keys, gridded []sweptKey // a sampled key has a new value at every point
	for _, name := range c.Keys {
		if k := newSweptKey(c, name); len(k.values) > 1 {
			if keys = append(keys, k); len(k.values) <= mostLevels*2 && len(k.values) < most {
				gridded = append(gridded, k)
			}
		}
	}
	for i, k := range keys[:min(len(keys), mostKeys)] {
		f := linesFigure(c, k, len(keys) == 1)
		f.name = fmt.Sprintf("sweep-%d", i+1)
		figures = append(figures, f)
	}
	if len(gridded) >= 2 {
		figures = append(figures, heatFigure(c, gridded[0], gridded[1], len(keys) == 2))
	}
	return slices.DeleteFunc(figures, func(f figure) bool { return len(f.panels) == 0 })
}

// linesFigure draws the metric, and beside it the quality of service, against one key.
func linesFigure(c *stats.Comparison, k sweptKey, alone bool) figure {
	metrics := []stats.Metric{c.Metric}
	if m, found := quality(c); found && m.Column != c.Metric.Column {
		metrics = append(metrics, m)
	}
	policies, remark := leadingPolicies(c, mostSeries)
	f := figure{title: "Sweep of " + printable(k.key), columns: len(metrics), rowHeight: 1.2 * panelHeight}
	switch {
	case k.sampled():
		f.caption = "A point for each value." + remark
	case alone:
		f.caption = "Means, with any 95% intervals." + remark
	default:
		f.caption = "Means over all values of the other keys." + remark
	}
	runs := map[string]map[int][]*results.Run{}
	for _, g := range c.Groups {
		if i, has := k.of(g); has {
			if runs[g.Policy] == nil {
				runs[g.Policy] = map[int][]*results.Run{}
			}
			runs[g.Policy][i] = append(runs[g.Policy][i], g.Runs...)
		}
	}
	policies = slices.DeleteFunc(policies, func(p string) bool { return runs[p] == nil })
	if len(policies) == 0 {
		return f
	}
	look := func(policy string) pen {
		if k.sampled() {
			dots := policyPen(c, policy).glyphOnly()
			dots.glyph.Radius = 1.6
			return dots
		}
		return policyPen(c, policy)
	}
	for _, m := range metrics {
		p, at := k.panel(m, figureWidth/vg.Length(len(metrics))-75)
		for _, policy := range policies {
			line := trace{pen: look(policy)}
			for _, i := range thin(slices.Sorted(maps.Keys(runs[policy])), mostPoints/len(policies)) {
				e, ok := m.Estimate(runs[policy][i])
				if ok {
					line.points = append(line.points, plotter.XY{X: at[i], Y: e.Mean * m.Scale()})
				}
				if ok && alone && !k.sampled() {
					p.Add(bar(plotter.XY{X: at[i], Y: e.Low() * m.Scale()}, plotter.XY{X: at[i], Y: e.High() * m.Scale()}, pale(line.pen.glyph.Color)))
				}
			}
			p.Add(line)
		}
		widen(&p.X)
		widen(&p.Y)
		f.panels = append(f.panels, p)
	}
	if len(k.values) > mostPoints/len(policies) {
		f.caption += fmt.Sprintf(" An even sample of the %s is drawn.", count(len(k.values), "value"))
	}
	f.legend = mapped(policies, func(policy string) key { return key{policy, look(policy)} })
	return f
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

// heatMap is a cell for each pair of values, with its figure where that fits.
type heatMap struct {
	cells    map[[2]int]float64
	colour   func(float64) color.Color
	decimals int
}

func (h heatMap) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	style := textStyle()
	style.XAlign, style.YAlign, style.Font.Size = draw.XCenter, draw.YCenter, fontSize-1
	fits := y(1)-y(0) > fontSize
	for _, v := range h.cells {
		fits = fits && style.Width(fixed(v, h.decimals))+2 < x(1)-x(0)
	}
	for _, at := range slices.SortedFunc(maps.Keys(h.cells), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		i, j, fill := float64(at[0]), float64(at[1]), h.colour(h.cells[at])
		c.SetColor(fill)
		c.Fill(vg.Rectangle{Min: vg.Point{X: x(i - 0.5), Y: y(j - 0.5)}, Max: vg.Point{X: x(i + 0.5), Y: y(j + 0.5)}}.Path())
		if style.Color = color.Black; color.GrayModel.Convert(fill).(color.Gray).Y < 125 {
			style.Color = color.White
		}
		if fits {
			c.FillText(style, vg.Point{X: x(i), Y: y(j)}, fixed(h.cells[at], h.decimals))
		}
	}
}

func heatFigure(c *stats.Comparison, across, up sweptKey, alone bool) figure {
	policies, remark := leadingPolicies(c, mostHeatMaps)
	f := figure{name: "heat-map", title: capital(c.Metric.Name) + " by " + across.name + " and " + up.name,
		columns: min(len(policies), 2), rowHeight: 1.15 * panelHeight}
	low, high, decimals := math.Inf(1), math.Inf(-1), 0
	// From the ends and the middle of viridis: brightness alone carries the value.
	scale, _ := moreland.NewLuminance([]color.Color{color.RGBA{68, 1, 84, 255}, color.RGBA{59, 82, 139, 255},
		color.RGBA{33, 145, 140, 255}, color.RGBA{94, 201, 98, 255}, color.RGBA{253, 231, 37, 255}})
	scale.SetMax(1)
	shades := scale.Palette(64).Colors()
	colour := func(v float64) color.Color { return shades[int(63*(v-low)/cmp.Or(high-low, 1))] }
	var drawn []*heatMap
	for _, policy := range policies {
		runs := map[[2]int][]*results.Run{}
		for _, g := range c.Groups {
			i, hasI := across.of(g)
			if j, hasJ := up.of(g); g.Policy == policy && hasI && hasJ && g.N > 0 {
				runs[[2]int{i, j}] = append(runs[[2]int{i, j}], g.Runs...)
			}
		}
		if len(runs) == 0 {
			continue
		}
		h := &heatMap{cells: map[[2]int]float64{}, colour: colour}
		for at, cell := range runs {
			h.cells[at] = orNaN(c.Metric.Mean(cell)) * c.Metric.Scale()
			low, high = min(low, h.cells[at]), max(high, h.cells[at])
		}
		room := figureWidth/vg.Length(f.columns) - 90
		p := newPanel(wrap(across.name, room, 1), wrap(up.name, 120, 1))
		p.Title.Text = wrap(policy, room+60, 1)
		p.Add(h)
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = -0.5, float64(len(across.values))-0.5, -0.5, float64(len(up.values))-0.5
		across.mark(&p.X, across.even(), room, true)
		up.mark(&p.Y, up.even(), 100, false)
		f.panels, drawn = append(f.panels, p), append(drawn, h)
	}
	decimals = decimalsFor([]float64{low, high}, 4)
	for _, h := range drawn {
		h.decimals = decimals
	}
	for i := range 5 {
		v := low + (high-low)*float64(i)/4
		if len(drawn) > 0 {
			f.legend = append(f.legend, key{fixed(v, decimals) + " " + c.Metric.Unit, pen{line: draw.LineStyle{Color: shades[63*i/4], Width: fontSize}}})
		}
	}
	f.caption = "Mean " + c.Metric.Label() + map[bool]string{false: ", over all values of the other keys"}[alone] + "." + remark
	return f
}
