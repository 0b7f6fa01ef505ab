package report

import (
	"fmt"
	"image"
	"image/color"
	imagedraw "image/draw"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/results"
)

// mostMaps bounds the panels of a figure that has one for each run.
const mostMaps = 8

// rowsByRun reads a picture's table, and returns the rows of each run in the order of the legend.
func rowsByRun[T any](h history, dir, table string, runID func(T) string) (rows [][]T, err error) {
	rows = make([][]T, len(h.legend))
	err = results.ScanLog(dir, table, h.ids(), func(row T) {
		i := h.places[runID(row)]
		rows[i] = append(rows[i], row)
	})
	return rows, err
}

// mapFigure lays out a panel for each run that has rows, all on the same axes of time and hosts.
func mapFigure[T any](h history, rows [][]T, area mapArea, content func([]T) plot.Plotter) figure {
	f := figure{columns: 2, rowHeight: 0.85 * panelHeight, caption: h.replicate + "."}
	drawn := 0
	for i := range rows {
		if len(rows[i]) == 0 {
			continue
		}
		drawn++
		if drawn > mostMaps {
			f.caption = fmt.Sprintf("%s. Only the best %d are drawn.", h.replicate, mostMaps)
			break
		}
		p := newPanel(area.timeLabel, "host")
		p.Title.Text = wrap(h.legend[i].label, 190, 1)
		p.Add(content(rows[i]))
		p.X.Min, p.X.Max, p.Y.Min, p.Y.Max = area.fromS/area.unitS, area.toS/area.unitS, 0, area.hosts
		p.Y.Tick.Marker = hostTicks{}
		f.panels = append(f.panels, p)
	}
	if len(f.panels) <= 3 {
		f.columns = 1
	}
	return f
}

// mapArea is the time and the hosts that a figure shows.
type mapArea struct {
	fromS, toS, hosts float64
	unitS             float64
	timeLabel         string
}

func newMapArea(fromS, toS, hosts float64) mapArea {
	unit, name := timeUnit(toS - fromS)
	return mapArea{fromS, toS, hosts, unit, "time (" + name + ")"}
}

// hostTicks puts a host's number at the middle of its row.
type hostTicks struct{}

func (hostTicks) Ticks(_, hosts float64) (ticks []plot.Tick) {
	for _, t := range roundTicks(6).Ticks(0, hosts) {
		if t.Value == math.Trunc(t.Value) && t.Value < hosts {
			ticks = append(ticks, plot.Tick{Value: t.Value + 0.5, Label: fixed(t.Value, 0)})
		}
	}
	return ticks
}

// hostBand is a row of the table host_map.
type hostBand struct {
	RunID     string   `parquet:"run_id"`
	TimeS     float64  `parquet:"time_s"`
	UntilS    float64  `parquet:"until_s"`
	FirstHost int32    `parquet:"first_host"`
	Hosts     int32    `parquet:"hosts"`
	Working   int32    `parquet:"working"`
	Idle      int32    `parquet:"idle"`
	Changing  int32    `parquet:"changing"`
	Asleep    int32    `parquet:"asleep"`
	Off       int32    `parquet:"off"`
	Failed    int32    `parquet:"failed"`
	Load      *float64 `parquet:"load"`
}

// The ways in which a host can be other than working within its capacity.
var (
	hostStates  = [...]string{"overloaded", "idle", "changing", "asleep", "off", "failed"}
	stateColour = [...]color.RGBA{colourOf("overloaded"), colourOf("idle"), colourOf("changing"), colourOf("asleep"), colourOf("off"), colourOf("failed")}
)

// states counts the band's hosts in each of hostStates.
func (b hostBand) states() (counts [len(hostStates)]int32) {
	counts = [...]int32{0, b.Idle, b.Changing, b.Asleep, b.Off, b.Failed}
	if b.Load != nil && *b.Load > 1+1e-9 {
		counts[0] = b.Working
	}
	return counts
}

// colour mixes those of the band's hosts.
func (b hostBand) colour() color.RGBA {
	var m blend
	states := b.states()
	for i, hosts := range states {
		m.add(stateColour[i], float64(hosts))
	}
	if b.Load != nil && states[0] == 0 {
		m.add(loadColour(min(*b.Load, 1)), float64(b.Working))
	}
	return m.colour()
}

// raster is a panel's content as an image, which is much smaller than thousands of rectangles.
type raster struct{ *image.RGBA }

func (r raster) Plot(c draw.Canvas, _ *plot.Plot) {
	c.DrawImage(vg.Rectangle{Min: c.Min, Max: c.Max}, r.RGBA)
}

// The size of a map's image, in pixels. Viewers blur the edges of pixels, so a cell has several.
const mapWidth, mapHeight = 512, 256

func (a mapArea) paint(bands []hostBand) plot.Plotter {
	picture := image.NewRGBA(image.Rect(0, 0, mapWidth, mapHeight))
	imagedraw.Draw(picture, picture.Rect, image.White, image.Point{}, imagedraw.Src)
	x := func(timeS float64) int { return int(math.Round((timeS - a.fromS) / (a.toS - a.fromS) * mapWidth)) }
	y := func(host int32) int { return mapHeight - int(math.Round(float64(host)/a.hosts*mapHeight)) }
	for _, b := range bands {
		cell := image.Rect(x(b.TimeS), y(b.FirstHost+b.Hosts), x(b.UntilS), y(b.FirstHost))
		imagedraw.Draw(picture, cell, image.NewUniform(b.colour()), image.Point{}, imagedraw.Src)
	}
	return raster{picture}
}

func (h history) hostMap(dir string) ([]figure, error) {
	rows, err := rowsByRun(h, dir, results.HostMapDir, func(b hostBand) string { return b.RunID })
	from, to, hosts, widest := math.Inf(1), 0.0, int32(0), int32(0)
	var seen [len(hostStates)]bool
	for _, b := range slices.Concat(rows...) {
		from, to, hosts, widest = min(from, b.TimeS), max(to, b.UntilS), max(hosts, b.FirstHost+b.Hosts), max(widest, b.Hosts)
		for i, n := range b.states() {
			seen[i] = seen[i] || n > 0
		}
	}
	if to <= from {
		return nil, err
	}
	area := newMapArea(from, to, float64(hosts))
	if h.filling {
		area.unitS, area.timeLabel = 1, "jobs arrived"
	}
	f := mapFigure(h, rows, area, area.paint)
	f.name, f.title = "host-map", "Hosts over time"
	if widest > 1 {
		f.caption = fmt.Sprintf("A row mixes the colours of up to %s neighbouring hosts. %s", fixed(float64(widest), 0), f.caption)
	}
	f.caption = "What each host does at regular instants. " + f.caption
	for _, load := range []float64{0.1, 0.5, 1} {
		f.legend = append(f.legend, swatch(fixed(100*load, 0)+"% load", loadColour(load)))
	}
	for i, state := range hostStates {
		if seen[i] {
			f.legend = append(f.legend, swatch(shared.StateLabels[state], stateColour[i]))
		}
	}
	return []figure{f}, err
}
