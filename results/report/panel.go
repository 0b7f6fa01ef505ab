package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// pen is the look of one series.
type pen struct {
	line  draw.LineStyle
	glyph draw.GlyphStyle
}

var (
	ink  = color.Gray{0x22}
	grey = color.Gray{0x88}
)

// penFor returns the look of the ith series. Dashes and shapes take over where the colours run out.
func penFor(i int) pen {
	colours := shared.LineColours
	dashes := [][]vg.Length{nil, {4, 2}, {1, 1.5}}
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}}
	colour := color.RGBA(colours[i%len(colours)])
	return pen{
		draw.LineStyle{Color: colour, Width: 1, Dashes: dashes[i/len(colours)%len(dashes)]},
		draw.GlyphStyle{Color: colour, Radius: 2.8, Shape: shapes[i%len(shapes)]},
	}
}

func (p pen) lineOnly() pen  { return pen{line: p.line} }
func (p pen) glyphOnly() pen { return pen{glyph: p.glyph} }

func textStyle() text.Style {
	return text.Style{Color: ink, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: fontSize}, Handler: plot.DefaultTextHandler}
}

func newPanel(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.X.Label.Text, p.Y.Label.Text = xLabel, yLabel
	p.Title.Padding = 4
	for _, style := range []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label} {
		style.Font, style.Color = textStyle().Font, ink
	}
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color = grey, grey
		axis.Padding, axis.Label.Padding, axis.Tick.Length = 3, 3, 3
		axis.Tick.Marker = roundTicks(6)
	}
	faint := draw.LineStyle{Color: color.Gray{0xe6}, Width: 0.5}
	p.Add(&plotter.Grid{Vertical: faint, Horizontal: faint})
	return p
}

// roundTicks marks at most so many multiples of 1, 2 or 5 times a power of ten.
type roundTicks int

func (most roundTicks) Ticks(low, high float64) (ticks []plot.Tick) {
	step := math.Pow10(int(math.Floor(math.Log10((high - low) / float64(most)))))
	for _, factor := range []float64{2, 2.5, 2} {
		if math.Floor(high/step)-math.Ceil(low/step) >= float64(most) {
			step *= factor
		}
	}
	scale, suffix := 1.0, ""
	for i, s := range []string{"k", "M", "G"} {
		if unit := math.Pow10(3 * (i + 1)); step >= unit/2 && max(high, -low) >= max(unit, 1e5) {
			scale, suffix = unit, s
		}
	}
	decimals := max(0, -int(math.Floor(math.Log10(step/scale)+1e-9)))
	for i := range int(most) {
		switch v := (math.Ceil(low/step) + float64(i)) * step; {
		case v > high:
		case v == 0:
			ticks = append(ticks, plot.Tick{Label: "0"})
		default:
			ticks = append(ticks, plot.Tick{Value: v, Label: fixed(v/scale, decimals) + suffix})
		}
	}
	return ticks
}

// fitTicks gives a horizontal axis of round ticks as many as its width has room for.
func fitTicks(axis *plot.Axis, width vg.Length) {
	if _, round := axis.Tick.Marker.(roundTicks); !round {
		return
	}
	for most := roundTicks(9); most > 1; most-- {
		axis.Tick.Marker = most
		ticks := most.Ticks(axis.Min, axis.Max)
		if len(ticks) < 2 {
			return
		}
		gap := width * vg.Length((ticks[1].Value-ticks[0].Value)/(axis.Max-axis.Min))
		if !slices.ContainsFunc(ticks, func(t plot.Tick) bool { return textStyle().Width(t.Label)+10 > gap }) {
			return
		}
	}
}

// trace is a series: a line, glyphs or both, as its pen has it.
type trace struct {
	points plotter.XYs
	pen    pen
}

func (t trace) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	at := mapped(t.points, func(v plotter.XY) vg.Point { return vg.Point{X: x(v.X), Y: y(v.Y)} })
	if t.pen.line.Width > 0 && len(at) > 1 {
		c.StrokeLines(t.pen.line, at)
	}
	for _, point := range at {
		c.DrawGlyphNoClip(t.pen.glyph, point)
	}
}

func (t trace) DataRange() (xMin, xMax, yMin, yMax float64) { return plotter.XYRange(t.points) }

// bar is an interval between two points.
func bar(from, to plotter.XY, colour color.Color) trace {
	return trace{plotter.XYs{from, to}, pen{line: draw.LineStyle{Color: colour, Width: 0.8}}}
}

// widen keeps points off the edges of an axis, and gives one without extent some.
func widen(axis *plot.Axis) {
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 0, 1
	}
	room := 0.05 * (axis.Max - axis.Min)
	if size := math.Abs(axis.Max); room <= 1e-9*size {
		room = cmp.Or(0.05*size, 1)
	}
	axis.Min, axis.Max = axis.Min-room, axis.Max+room
}

// wrap breaks text into lines no wider than width, after punctuation where it can. Past the last
// line it leaves out the middle: names tend to differ at their ends.
func wrap(label string, width vg.Length, most int) string {
	style := textStyle()
	rest := []rune(printable(label))
	var lines []string
	for len(rest) > 0 {
		last := len(lines) == most-1
		n := sort.Search(min(len(rest), 200), func(n int) bool { return style.Width(string(rest[:n+1])) > width })
		if n = max(n, 1); n < len(rest) && last {
			head := map[bool]int{true: n / 3}[most == 1]
			return strings.Join(append(lines, string(rest[:head])+"…"+string(rest[len(rest)-max(n-head-3, 1):])), "\n")
		}
		for i := n; n < len(rest) && i > n/2; i-- {
			if strings.ContainsRune(" ,/+:", rest[i-1]) {
				n = i
				break
			}
		}
		lines, rest = append(lines, strings.TrimSpace(string(rest[:n]))), rest[n:]
	}
	return strings.Join(lines, "\n")
}

func pale(c color.Color) color.Color {
	r, g, b, _ := c.RGBA()
	lighten := func(v uint32) uint8 { return uint8(255 - (255-v>>8)*2/5) }
	return color.RGBA{lighten(r), lighten(g), lighten(b), 255}
}
