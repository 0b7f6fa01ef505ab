package report

import (
	"maps"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// nearlyFull is the percent of all GPUs from which policies begin to drop jobs, and so to differ in what they allocate.
const nearlyFull = 80

// isFill reports whether the runs fill a cluster with jobs that never leave. Their seconds only count those jobs, so
// their energy means nothing.
func isFill(c *stats.Comparison) bool {
	return slices.ContainsFunc(c.Groups, func(g *stats.Group) bool { return len(g.Runs) > 0 && g.Runs[0].FillAllocation != nil })
}

// fillPoint is a row of the table fill.
type fillPoint struct {
	RunID string `parquet:"run_id"`
	record.FillPoint
}

// fillCurve has the points of several runs, by the percent that has arrived.
type fillCurve map[int32][]fillPoint

func (c fillCurve) mean(arrived int32, of func(fillPoint) float64) float64 {
	return sum(mapped(c[arrived], of)) / float64(len(c[arrived]))
}

// fill draws each row's curves, as means over all its runs.
func (h history) fill(dir string) ([]figure, error) {
	places, curves := map[string]int{}, make([]fillCurve, len(h.groups))
	for i, g := range h.groups {
		curves[i] = fillCurve{}
		for _, r := range g.Runs {
			places[r.RunID] = i
		}
	}
	logged := false
	err := results.ScanLog(dir, results.FillDir, slices.Collect(maps.Keys(places)), func(p fillPoint) {
		c := curves[places[p.RunID]]
		c[p.ArrivedPercent], logged = append(c[p.ArrivedPercent], p), true
	})
	if !logged {
		return nil, err
	}
	// panel draws a figure of each curve, wherever that is defined.
	panel := func(yLabel string, of func(c fillCurve, arrived int32) (y float64, defined bool)) *plot.Plot {
		p := newPanel("GPU demand arrived (% of all GPUs)", yLabel)
		for i, c := range slices.Backward(curves) {
			var points plotter.XYs
			for _, arrived := range slices.Sorted(maps.Keys(c)) {
				if y, defined := of(c, arrived); defined {
					points = append(points, plotter.XY{X: float64(arrived), Y: y})
				}
			}
			p.Add(trace{points, h.legend[i].pen})
		}
		if p.X.Min >= p.X.Max {
			widen(&p.X)
		}
		widen(&p.Y)
		return p
	}
	allocated := func(p fillPoint) float64 { return p.AllocatedPercent }
	kW := func(p fillPoint) float64 { return p.PowerW / 1000 }
	f := figure{name: "fill", title: "Allocation and power as the cluster fills", legend: h.legend, columns: 2, rowHeight: panelHeight,
		caption: "Means over the runs. A policy that drops more jobs also draws less, so compare power where allocation is equal." + h.remark}
	f.panels = []*plot.Plot{
		panel("allocated (%)", func(c fillCurve, at int32) (float64, bool) { return c.mean(at, allocated), true }),
		panel("power (kW)", func(c fillCurve, at int32) (float64, bool) { return c.mean(at, kW), true }),
	}
	if f.panels[0].X.Max > nearlyFull+5 {
		f.panels = append(f.panels, panel("allocated, up close (%)", func(c fillCurve, at int32) (float64, bool) { return c.mean(at, allocated), at >= nearlyFull }))
	}
	if h.baseline >= 0 && len(curves) > 1 {
		f.panels = append(f.panels, panel("power against the baseline (%)", func(c fillCurve, at int32) (float64, bool) {
			baseline := curves[h.baseline].mean(at, kW)
			return 100 * (c.mean(at, kW)/baseline - 1), baseline > 0
		}))
	}
	return []figure{f}, err
}
