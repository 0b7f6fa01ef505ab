package report

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/results/stats"
)

// How much one figure can hold and still be read.
const (
	mostRanked = 24
	mostSeries = 14
	mostPoints = 1500
)

// label names a group by what sets it apart from the others.
func label(c *stats.Comparison, g *stats.Group) string {
	switch settings := settingsText(g.Settings, c.Keys); {
	case settings == "":
		return g.Policy
	case len(c.Policies) == 1:
		return settings
	default:
		return g.Policy + ", " + settings
	}
}

func baselineName(c *stats.Comparison) string {
	if len(c.Policies) == 1 {
		return label(c, c.Groups[0])
	}
	return c.Baseline
}

// policyPen gives a policy the same look in every figure.
func policyPen(c *stats.Comparison, policy string) pen {
	return penFor(slices.Index(c.Policies, policy))
}

// leaders returns the best groups that have figures, and a remark if there are more.
func leaders(c *stats.Comparison, limit int) (groups []*stats.Group, remark string) {
	groups = slices.DeleteFunc(slices.Clone(ranked(c)), func(g *stats.Group) bool { return g.N == 0 })
	if len(groups) > limit {
		return groups[:limit], fmt.Sprintf(" Only the best %d of %s are drawn.", limit, fixed(float64(len(groups)), 0))
	}
	return groups, ""
}

// leadingPolicies is leaders for figures with a series for each policy.
func leadingPolicies(c *stats.Comparison, limit int) (policies []string, remark string) {
	groups, _ := leaders(c, len(c.Groups))
	for _, g := range groups {
		if !slices.Contains(policies, g.Policy) {
			if len(policies) == limit {
				remark = fmt.Sprintf(" Only the best %d of %d policies are drawn.", limit, len(c.Policies))
				break
			}
			policies = append(policies, g.Policy)
		}
	}
	return slices.DeleteFunc(slices.Clone(c.Policies), func(p string) bool { return !slices.Contains(policies, p) }), remark
}

// nameRows gives two panels a row for each group, the first on top, and names those of the left one. It returns
// the room that a name takes.
func nameRows(c *stats.Comparison, groups []*stats.Group, left, right *plot.Plot) (room vg.Point) {
	var names, blanks plot.ConstantTicks
	n := float64(len(groups))
	for i, g := range groups {
		y, name := n-1-float64(i), wrap(label(c, g), 190, 3)
		names, blanks = append(names, plot.Tick{Value: y, Label: name}), append(blanks, plot.Tick{Value: y, Label: " "})
		room.X, room.Y = max(room.X, textStyle().Width(name)), max(room.Y, textStyle().Height(name))
	}
	left.Y.Tick.Marker, right.Y.Tick.Marker = names, blanks
	for _, p := range []*plot.Plot{left, right} {
		p.Y.Min, p.Y.Max, p.Y.Width, p.Y.Tick.Length = -0.7, n-0.3, 0, 0
	}
	return room
}

// zeroLine goes down through so many rows.
func zeroLine(rows int) trace {
	return bar(plotter.XY{Y: -0.5}, plotter.XY{Y: float64(rows) - 0.5}, grey)
}

func rankingFigure(c *stats.Comparison) []figure {
	groups, remark := leaders(c, mostRanked)
	if len(groups) < 2 {
		return nil
	}
	estimates, unit := layout{c, groups}.differences()
	means := newPanel(c.Metric.Label(), "")
	changes := newPanel(wrap(stats.Metric{Name: "against the baseline", Unit: unit}.Label(), 150, 1), "")
	n := float64(len(groups))
	changes.Add(zeroLine(len(groups)))
	dot := func(p *plot.Plot, e stats.Estimate, scale, y float64, glyph draw.GlyphStyle) {
		p.Add(bar(plotter.XY{X: e.Low() * scale, Y: y}, plotter.XY{X: e.High() * scale, Y: y}, glyph.Color),
			trace{plotter.XYs{{X: e.Mean * scale, Y: y}}, pen{glyph: glyph}})
	}
	for i, g := range groups {
		y, glyph := n-1-float64(i), policyPen(c, g.Policy).glyph
		glyph.Shape = draw.CircleGlyph{}
		dot(means, g.Estimate, c.Metric.Scale(), y, glyph)
		if e := estimates[i]; e != nil {
			if e.HasInterval && !g.Versus.Significant() || g.Versus.Identical {
				glyph.Shape = draw.RingGlyph{}
			}
			dot(changes, *e, 1, y, glyph)
		}
	}
	room := nameRows(c, groups, means, changes)
	widen(&means.X)
	widen(&changes.X)
	f := figure{name: "ranking", title: "Ranking", panels: []*plot.Plot{means}, columns: 1, rowHeight: 48 + vg.Length(n)*(room.Y+6)}
	f.caption = fmt.Sprintf("Mean %s, the best by %s on top.", c.Metric.Name, c.RankedBy.Name)
	if slices.ContainsFunc(estimates, func(e *stats.Estimate) bool { return e != nil }) {
		f.panels, f.columns, f.split = append(f.panels, changes), 2, (figureWidth+room.X)/2
		f.caption += fmt.Sprintf(" On the right, the difference from %s on the same seeds and windows.", baselineName(c))
	}
	if slices.ContainsFunc(groups, func(g *stats.Group) bool { return g.HasInterval }) {
		f.caption += " Bars are 95% intervals, and a hollow dot is not significant."
	}
	f.caption += remark
	return []figure{f}
}

// thin keeps at most limit items, evenly spaced, with the first and the last.
func thin[T any](items []T, limit int) []T {
	if len(items) <= limit {
		return items
	}
	kept := make([]T, limit)
	for i := range kept {
		kept[i] = items[i*(len(items)-1)/(limit-1)]
	}
	return kept
}
