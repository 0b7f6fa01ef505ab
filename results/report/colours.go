package report

import (
	"image/color"

	"gonum.org/v1/plot/vg/draw"
)

// A host's state has the same colour in every picture, here and in Python's joulegym.plot.
var (
	emptyColour    = color.RGBA{170, 210, 238, 255} // working, at no load
	fullColour     = color.RGBA{0, 68, 130, 255}
	overloadColour = color.RGBA{204, 30, 30, 255}
	idleColour     = color.RGBA{240, 165, 20, 255}
	changingColour = color.RGBA{204, 100, 167, 255}
	asleepColour   = color.RGBA{205, 205, 205, 255}
	offColour      = color.RGBA{242, 242, 242, 255}
	failedColour   = color.RGBA{0, 0, 0, 255}
	movingColour   = color.RGBA{0, 158, 115, 255}
)

// swatch is a legend's entry for an area of one colour.
func swatch(label string, colour color.Color) key {
	return key{label, pen{line: draw.LineStyle{Color: colour, Width: fontSize}}}
}

// blend is a weighted mean of colours.
type blend struct{ r, g, b, weight float64 }

func (m *blend) add(c color.RGBA, weight float64) {
	m.r, m.g, m.b, m.weight = m.r+weight*float64(c.R), m.g+weight*float64(c.G), m.b+weight*float64(c.B), m.weight+weight
}

func (m *blend) colour() color.RGBA {
	return color.RGBA{uint8(m.r/m.weight + 0.5), uint8(m.g/m.weight + 0.5), uint8(m.b/m.weight + 0.5), 255}
}

// between returns the colour that lies a share of the way from one to another.
func between(from, to color.RGBA, share float64) color.RGBA {
	var m blend
	m.add(from, 1-share)
	m.add(to, share)
	return m.colour()
}
