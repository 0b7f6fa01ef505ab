package report

import (
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

const (
	mostKeys     = 8
	mostLevels   = 24 // a key with more values was sampled, and gets points in place of lines
	mostHeatMaps = 6
)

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
