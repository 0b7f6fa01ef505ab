package report

import (
	"bytes"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Sizes in points. A figure is as wide as the text of a two-column paper.
const (
	figureWidth = 500
	panelHeight = 170
	fontSize    = 8
	margin      = 6
)

// figure is a grid of panels over a legend.
type figure struct {
	name, title, caption string
	panels               []*plot.Plot
	columns              int
	rowHeight            vg.Length
	split                vg.Length // of two columns, the width of the first; 0 for equal ones
	legend               []key
}

// key is an entry of a legend.
type key struct {
	label string
	pen   pen
}

const keySample = 24 // the room for a legend's line, in points

// legendGrid returns the labels as they will be set, and the cells that hold them.
func (f figure) legendGrid() (labels []string, columns int, cell vg.Point) {
	for _, k := range f.legend {
		label := wrap(k.label, figureWidth/2-margin-keySample-14, 3)
		labels = append(labels, label)
		cell.X, cell.Y = max(cell.X, keySample+textStyle().Width(label)+14), max(cell.Y, textStyle().Height(label)+3)
	}
	return labels, max(1, int((figureWidth-2*margin)/max(cell.X, 1))), cell
}

func (f figure) rows() int { return (len(f.panels) + f.columns - 1) / f.columns }

func (f figure) height() vg.Length {
	_, columns, cell := f.legendGrid()
	return vg.Length(f.rows())*f.rowHeight + vg.Length((len(f.legend)+columns-1)/columns)*cell.Y + margin
}

func (f figure) draw(canvas vg.CanvasSizer) {
	c := draw.New(canvas)
	c.SetColor(color.White)
	c.Fill(c.Path())
	cells := make([]draw.Canvas, len(f.panels))
	starts := make([]vg.Length, f.columns) // of the data, so that panels line up under each other
	for i, p := range f.panels {
		width := figureWidth / vg.Length(f.columns)
		left, right := vg.Length(i%f.columns)*width, vg.Length(i%f.columns+1)*width
		if f.split > 0 && i%2 == 0 {
			right = f.split
		} else if f.split > 0 {
			left = f.split
		}
		top := c.Max.Y - vg.Length(i/f.columns)*f.rowHeight
		cells[i] = draw.Canvas{Canvas: c, Rectangle: vg.Rectangle{
			Min: vg.Point{X: left + margin, Y: top - f.rowHeight + margin}, Max: vg.Point{X: right - margin, Y: top - margin}}}
		starts[i%f.columns] = max(starts[i%f.columns], p.DataCanvas(cells[i]).Min.X)
	}
	for i, p := range f.panels {
		fitTicks(&p.X, cells[i].Max.X-starts[i%f.columns])
		p.Draw(draw.Crop(cells[i], starts[i%f.columns]-p.DataCanvas(cells[i]).Min.X, 0, 0, 0))
	}
	labels, columns, cell := f.legendGrid()
	style := textStyle()
	style.YAlign = draw.YCenter
	left := (figureWidth - vg.Length(min(columns, len(labels)))*cell.X + 14) / 2
	for i, k := range f.legend {
		x := left + vg.Length(i%columns)*cell.X
		y := c.Max.Y - vg.Length(f.rows())*f.rowHeight - (vg.Length(i/columns)+0.5)*cell.Y
		if k.pen.line.Width > 0 {
			c.StrokeLine2(k.pen.line, x, y, x+keySample-4, y)
		}
		c.DrawGlyphNoClip(k.pen.glyph, vg.Point{X: x + keySample/2 - 2, Y: y})
		c.FillText(style, vg.Point{X: x + keySample, Y: y}, labels[i])
	}
}

func (f figure) svg() []byte {
	c := vgsvg.New(figureWidth, f.height())
	f.draw(c)
	var out bytes.Buffer
	_, _ = c.WriteTo(&out) // a buffer takes all
	// The library gives its PNG images the wrong type, and does not stretch them to their boxes.
	svg := bytes.ReplaceAll(out.Bytes(), []byte(`xlink:href="data:image/jpg`), []byte(`preserveAspectRatio="none" xlink:href="data:image/png`))
	// Arial and Helvetica have the same widths, so labels fit where Liberation is not installed.
	return bytes.ReplaceAll(svg, []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,Helvetica,sans-serif"))
}
