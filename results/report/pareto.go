package report

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/results/stats"
)

// tradeOff is how a group differs from the reference in what it spends and in the service it gives.
type tradeOff struct {
	key
	service, cost stats.Estimate
}

// paretoFront returns the points that no other beats on one count without losing on the other.
func paretoFront(points []tradeOff, service stats.Metric) (front []tradeOff) {
	for _, p := range slices.SortedStableFunc(slices.Values(points), func(a, b tradeOff) int {
		return cmp.Or(service.Order(a.service.Mean, b.service.Mean), cmp.Compare(a.cost.Mean, b.cost.Mean))
	}) {
		if len(front) == 0 || p.cost.Mean < front[len(front)-1].cost.Mean {
			front = append(front, p)
		}
	}
	return front
}

// referenceGroup returns the one group that all others are drawn against: the first baseline that has runs.
// Were each set against the baseline of its own settings, the front would compare nothing.
func referenceGroup(c *stats.Comparison) *stats.Group {
	usable := slices.DeleteFunc(slices.Clone(c.Groups), func(g *stats.Group) bool { return len(g.Runs) == 0 })
	return usable[max(slices.IndexFunc(usable, func(g *stats.Group) bool { return g.IsBaseline }), 0)]
}

func differenceLabel(m stats.Metric) string {
	m.Name = "difference in " + m.Name
	if m.Unit == "%" {
		m.Unit = "points"
	}
	return m.Label()
}

func paretoFigure(c *stats.Comparison) []figure {
	service, found := quality(c)
	if !found {
		return nil
	}
	cost := stats.MustMetric("energy_kwh")
	if c.Metric.Column == "carbon_kg" || c.Metric.Column == "cost" {
		cost = c.Metric
	}
	if isFill(c) {
		cost = stats.MustMetric("power_per_gpu_w")
	}
	policies, remark := leadingPolicies(c, mostSeries)
	reference := referenceGroup(c)
	var points []tradeOff
	var legend []key
	for _, g := range c.Groups {
		if !slices.Contains(policies, g.Policy) {
			continue
		}
		if dx, dy := service.Difference(g.Runs, reference.Runs), cost.Difference(g.Runs, reference.Runs); dx != nil && dy != nil {
			x, y := dx.Estimate, dy.Estimate
			x.Mean, x.Margin = x.Mean*service.Scale(), x.Margin*service.Scale()
			k := key{g.Policy, policyPen(c, g.Policy).glyphOnly()}
			if len(c.Keys) > 0 && len(c.Groups) <= mostSeries { // few enough to name the settings too
				k = key{label(c, g), penFor(len(points)).glyphOnly()}
			}
			if points = append(points, tradeOff{k, x, y}); !slices.ContainsFunc(legend, func(other key) bool { return other.label == k.label }) {
				legend = append(legend, k)
			}
		}
	}
	at := func(t tradeOff) plotter.XY { return plotter.XY{X: t.service.Mean, Y: t.cost.Mean} }
	front := thin(paretoFront(points, service), mostPoints)
	frontPen := pen{line: draw.LineStyle{Color: grey, Width: 1, Dashes: []vg.Length{3, 2}}}
	if len(points) == 0 {
		return nil
	}
	p := newPanel(differenceLabel(service), differenceLabel(cost))
	p.Add(trace{mapped(front, at), frontPen})
	if len(points) > mostPoints {
		remark += fmt.Sprintf(" Beside the front, an even sample of the %s is drawn.", count(len(points), "point"))
		points = append(thin(points, mostPoints), front...)
	}
	for _, t := range points {
		if len(points) <= mostRanked {
			p.Add(bar(plotter.XY{X: t.service.Low(), Y: t.cost.Mean}, plotter.XY{X: t.service.High(), Y: t.cost.Mean}, pale(t.pen.glyph.Color)),
				bar(plotter.XY{X: t.service.Mean, Y: t.cost.Low()}, plotter.XY{X: t.service.Mean, Y: t.cost.High()}, pale(t.pen.glyph.Color)))
		}
	}
	for _, t := range points {
		p.Add(trace{plotter.XYs{at(t)}, t.pen})
	}
	widen(&p.X)
	widen(&p.Y)
	return []figure{{name: "pareto", title: capital(cost.Name) + " against service quality",
		caption: fmt.Sprintf("Differences from %s on the same seeds and windows, with any 95%% intervals. "+
			"Nothing beats a point on the Pareto front in both %s and %s.%s", label(c, reference), cost.Name, service.Name, remark),
		panels: []*plot.Plot{p}, columns: 1, rowHeight: 1.3 * panelHeight, legend: append(legend, key{"Pareto front", frontPen})}}
}
