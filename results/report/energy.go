package report

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/results/stats"
)

// stackedBar is a row's parts, end to end. Those above zero go to the right, and the others to the left.
type stackedBar struct {
	y     float64
	parts []float64
	label string
}

func (b stackedBar) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var left, right float64
	for i, part := range b.parts {
		end := &right
		if part < 0 {
			end = &left
		}
		if part != 0 {
			c.SetColor(colourOf(shared.EnergyParts[i].Like))
			c.Fill(vg.Rectangle{Min: vg.Point{X: x(*end), Y: y(b.y - 0.36)}, Max: vg.Point{X: x(*end + part), Y: y(b.y + 0.36)}}.Path())
		}
		*end += part
	}
	style := textStyle()
	style.YAlign = draw.YCenter
	c.FillText(style, vg.Point{X: x(right) + 3, Y: y(b.y)}, b.label)
}

func (b stackedBar) DataRange() (left, right, bottom, top float64) {
	for _, part := range b.parts {
		left, right = left+min(part, 0), right+max(part, 0)
	}
	return left, right, b.y, b.y
}

// GlyphBoxes keeps room for the label.
func (b stackedBar) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	_, right, _, _ := b.DataRange()
	return []plot.GlyphBox{{X: p.X.Norm(right), Y: p.Y.Norm(b.y), Rectangle: vg.Rectangle{Max: vg.Point{X: textStyle().Width(b.label) + 3}}}}
}

// meanParts returns the mean of each part of the energy, or nil for results that lack them, as those of release 0.1.0 do.
func meanParts(g *stats.Group) (parts []float64) {
	for _, r := range g.Runs {
		if r.EnergyNeededKWh == nil {
			return nil
		}
	}
	for _, part := range shared.EnergyParts {
		mean, _ := stats.MustMetric(part.Column).Mean(g.Runs)
		parts = append(parts, mean)
	}
	return parts
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func energyFigure(c *stats.Comparison) []figure {
	groups, remark := leaders(c, mostRanked)
	groups = slices.DeleteFunc(groups, func(g *stats.Group) bool { return sum(meanParts(g)) == 0 })
	if len(groups) == 0 {
		return nil
	}
	parts := mapped(groups, meanParts)
	decimals, compared := decimalsFor(mapped(parts, sum), 4), false
	totals, changes := newPanel("energy (kWh)", ""), newPanel("against the baseline (kWh)", "")
	for i, g := range groups {
		y := float64(len(groups) - 1 - i)
		totals.Add(stackedBar{y, parts[i], fixed(sum(parts[i]), decimals)})
		if g.Versus == nil || meanParts(g.Baseline) == nil {
			continue
		}
		change := make([]float64, len(shared.EnergyParts))
		for k, part := range shared.EnergyParts {
			if d := stats.MustMetric(part.Column).Difference(g.Runs, g.Baseline.Runs); d != nil {
				change[k] = d.Mean
			}
		}
		changes.Add(stackedBar{y, change, signed(sum(change), decimals)})
		compared = compared || slices.Max(change)-slices.Min(change) > 1e-9*sum(parts[i])
	}
	f := figure{name: "energy", title: "Where the energy went", panels: []*plot.Plot{totals}, columns: 1}
	f.caption = "Means over the runs. The bound on the work is the least that hosts with jobs could have drawn for it, and part-filled hosts are what they drew beyond that."
	room := nameRows(c, groups, totals, changes)
	f.rowHeight = 48 + vg.Length(len(groups))*(room.Y+8)
	if compared {
		changes.Add(zeroLine(len(groups)))
		widen(&changes.X)
		f.panels, f.columns, f.split = append(f.panels, changes), 2, (figureWidth+room.X)/2+20
		f.caption += " On the right, what each saves (left of the line) and adds against " + baselineName(c) + ", and the net change."
	}
	for k, part := range shared.EnergyParts {
		if slices.ContainsFunc(parts, func(row []float64) bool { return row[k] != 0 }) {
			f.legend = append(f.legend, swatch(part.Label, colourOf(part.Like)))
		}
	}
	f.caption += remark
	return []figure{f}
}
