package report

import (
	"cmp"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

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
			f.legend = append(f.legend, swatch(fixed(v, decimals)+" "+c.Metric.Unit, shades[63*i/4]))
		}
	}
	f.caption = "Mean " + c.Metric.Label() + map[bool]string{false: ", over all values of the other keys"}[alone] + "." + remark
	return f
}
