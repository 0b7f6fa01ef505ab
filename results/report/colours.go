package report

import (
	"image/color"

	"gonum.org/v1/plot/vg/draw"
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

// loadColour returns the colour of a host that works at a load from 0 to 1.
func loadColour(load float64) color.RGBA {
	var m blend
	m.add(colourOf("empty"), 1-load)
	m.add(colourOf("full"), load)
	return m.colour()
}
