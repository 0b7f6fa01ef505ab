package report

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/results"
)

const (
	mostRegions = 4         // panels
	closeUpS    = 3 * 86400 // of a long run, since intensity swings within each day
)

// carbonLoad is a row of the table carbon.
type carbonLoad struct {
	RunID string `parquet:"run_id"`
	record.CarbonLoad
}

// intensityArea fills a panel up to the carbon intensity, whose axis is on the right.
type intensityArea struct{ points plotter.XYs }

func (a intensityArea) Plot(c draw.Canvas, p *plot.Plot) {
	x, _ := p.Transforms(&c)
	_, _, _, top := plotter.XYRange(a.points)
	top = cmp.Or(1.05*top, 1)
	outline := mapped(a.points, func(v plotter.XY) vg.Point { return vg.Point{X: x(v.X), Y: c.Y(v.Y / top)} })
	c.FillPolygon(colourOf("intensity"), append(outline, vg.Point{X: outline[len(outline)-1].X, Y: c.Min.Y}, vg.Point{X: outline[0].X, Y: c.Min.Y}))
	style := textStyle()
	style.Color, style.YAlign = color.Gray{0x66}, draw.YCenter
	for _, t := range roundTicks(5).Ticks(0, top) {
		c.FillText(style, vg.Point{X: c.Max.X + 3, Y: c.Y(t.Value / top)}, t.Label)
	}
}

// GlyphBoxes keeps room for the axis.
func (intensityArea) GlyphBoxes(*plot.Plot) []plot.GlyphBox {
	return []plot.GlyphBox{{X: 1, Y: 0.5, Rectangle: vg.Rectangle{Max: vg.Point{X: textStyle().Width("1,000") + 3}}}}
}

// carbonPanel draws each run's load in a region, for so long from its start, over the region's intensity.
func (h history) carbonPanel(rows [][]carbonLoad, region string, spanS float64) *plot.Plot {
	loads := h.curves()
	var intensity curve
	covered := 0.0 // by intensity, which is that of the longest run
	for i := range rows {
		var own curve
		until := 0.0
		for _, r := range rows[i] {
			if middle := (r.TimeS + r.UntilS) / 2; r.Region == region && r.TimeS < rows[i][0].TimeS+spanS {
				loads[i].add(middle, 100*r.Load)
				own.add(middle, r.CarbonGPerKWh)
				until = r.UntilS
			}
		}
		if until > covered {
			intensity, covered = own, until
		}
	}
	unit, _ := timeUnit(spanS)
	p := h.panel("load (%)", spanS, loads, intensityArea{intensity.points(unit)})
	p.Title.Text = wrap(region, 150, 1)
	return p
}

func (h history) carbon(dir string) ([]figure, error) {
	rows, err := rowsByRun(h, dir, results.CarbonDir, func(r carbonLoad) string { return r.RunID })
	var regions []string
	longest := 0.0 // of the stretches
	for _, r := range slices.Concat(rows...) {
		if !slices.Contains(regions, r.Region) {
			regions = append(regions, r.Region)
		}
		longest = max(longest, r.UntilS-r.TimeS)
	}
	if len(regions) == 0 {
		return nil, err
	}
	f := figure{name: "carbon", title: "Carbon intensity and load", columns: 1, rowHeight: 0.85 * panelHeight,
		legend:  append(slices.Clone(h.legend), swatch("carbon intensity (g/kWh, right)", colourOf("intensity"))),
		caption: "Load is the CPU in use, as a share of all that the sites have. " + h.caption}
	if len(regions) > mostRegions {
		regions, f.caption = regions[:mostRegions], f.caption+fmt.Sprintf(" Only the first %d series of intensity are drawn.", mostRegions)
	}
	if h.duration > 3*closeUpS && longest <= closeUpS/24 {
		f.columns, f.split, f.caption = 2, 0.45*figureWidth, "On the left, the first three days. "+f.caption
	}
	for _, region := range regions {
		if f.columns == 2 {
			f.panels = append(f.panels, h.carbonPanel(rows, region, closeUpS))
		}
		f.panels = append(f.panels, h.carbonPanel(rows, region, h.duration))
	}
	return []figure{f}, err
}
