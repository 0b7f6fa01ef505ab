package report

import (
	"image/color"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/results"
)

// ganttBar is a row of the table gantt.
type ganttBar struct {
	RunID string `parquet:"run_id"`
	record.GanttBar
}

// mostRuledHosts is how many hosts a chart can have and still show the lines between them.
const mostRuledHosts = 20

// ganttChart draws a run's bars, up to the end of its area.
type ganttChart struct {
	mapArea
	bars []ganttBar
}

func (g ganttChart) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	for _, class := range shared.Waits {
		var path vg.Path
		for _, b := range g.bars {
			if !g.shows(b) || classOf(b.WaitS) != class {
				continue
			}
			box := vg.Rectangle{Min: vg.Point{X: x(b.StartS / g.unitS), Y: y(b.FromHost)}, Max: vg.Point{X: x(min(b.EndS, g.toS) / g.unitS), Y: y(min(b.ToHost, g.hosts))}}
			// A gap sets a bar off from its neighbours, and takes at most a fifth of it.
			box.Max.X -= min(0.4, box.Size().X/5)
			box.Max.Y -= min(0.4, box.Size().Y/5)
			path = append(path, box.Path()...)
		}
		if len(path) > 0 {
			c.SetColor(color.RGBA(class.Colour))
			c.Fill(path)
		}
	}
	for host := 1.0; host < g.hosts && g.hosts <= mostRuledHosts; host++ {
		c.StrokeLine2(draw.LineStyle{Color: ink, Width: 0.4}, c.Min.X, y(host), c.Max.X, y(host))
	}
}

func (a mapArea) shows(b ganttBar) bool { return b.StartS < a.toS && b.FromHost < a.hosts }

func classOf(waitS float64) waitClass {
	return shared.Waits[sort.Search(len(shared.Waits)-1, func(i int) bool { return waitS < shared.Waits[i+1].FromS })]
}

func (h history) gantt(dir string) ([]figure, error) {
	rows, err := rowsByRun(h, dir, results.GanttDir, func(b ganttBar) string { return b.RunID })
	all := slices.Concat(rows...)
	// The runs share the time and the hosts that all of their charts cover.
	from, to, cut, hosts, shown := math.Inf(1), 0.0, math.Inf(1), 0.0, math.Inf(1)
	for _, b := range all {
		from, to, shown = min(from, b.StartS), max(to, b.EndS), min(shown, float64(b.Hosts))
		if b.Cut {
			cut = min(cut, b.EndS)
		}
	}
	to = min(to, cut)
	if to <= from {
		return nil, err
	}
	for _, b := range all {
		if b.StartS < to {
			hosts = max(hosts, math.Ceil(b.ToHost))
		}
	}
	area := newMapArea(from, to, min(hosts, shown))
	f := mapFigure(h, rows, area, func(bars []ganttBar) plot.Plotter { return ganttChart{area, bars} })
	f.name, f.title, f.columns = "gantt", "Jobs on hosts", 1
	f.caption = "A Gantt chart: with many jobs, of a stretch from the middle of the run, and of the first hosts. Each job is drawn on the hosts that it held, in the colour of its wait. " + f.caption
	for _, class := range shared.Waits {
		if slices.ContainsFunc(all, func(b ganttBar) bool { return area.shows(b) && classOf(b.WaitS) == class }) {
			f.legend = append(f.legend, swatch("wait "+class.Label, color.RGBA(class.Colour)))
		}
	}
	return []figure{f}, err
}
