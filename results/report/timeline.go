package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

const (
	curvePoints   = 200  // a curve has up to twice as many
	mostHostTypes = 6    // panels
	openingS      = 1200 // long enough to see idle hosts go off
)

// curve averages a series of any length down to what a panel can show, as it streams by.
type curve struct {
	sums   []struct{ x, y, n float64 }
	stride float64 // points to a sum
}

func (c *curve) add(x, y float64) {
	if math.IsNaN(y) || math.IsInf(y, 0) {
		return
	}
	if len(c.sums) == 0 || c.sums[len(c.sums)-1].n >= c.stride {
		if c.stride = max(c.stride, 1); len(c.sums) == 2*curvePoints {
			for i := range curvePoints {
				a, b := c.sums[2*i], c.sums[2*i+1]
				c.sums[i].x, c.sums[i].y, c.sums[i].n = a.x+b.x, a.y+b.y, a.n+b.n
			}
			c.sums, c.stride = c.sums[:curvePoints], 2*c.stride
		}
		c.sums = append(c.sums, struct{ x, y, n float64 }{})
	}
	last := &c.sums[len(c.sums)-1]
	last.x, last.y, last.n = last.x+x, last.y+y, last.n+1
}

func (c *curve) points(xUnit float64) plotter.XYs {
	points := make(plotter.XYs, len(c.sums))
	for i, s := range c.sums {
		points[i] = plotter.XY{X: s.x / s.n / xUnit, Y: s.y / s.n}
	}
	return points
}

// minus returns the gap between two curves that were sampled alike, for as long as they were.
func (c *curve) minus(other *curve) (gap curve) {
	for i, s := range c.sums[:min(len(c.sums), len(other.sums))] {
		if s.x != other.sums[i].x {
			break
		}
		s.y -= other.sums[i].y
		gap.sums = append(gap.sums, s)
	}
	return gap
}

// history is the runs that are drawn over time: one for each group, all on the same replicate.
type history struct {
	places    map[string]int // in the legend, by run id; the windows of one run share theirs
	groups    []*stats.Group // in the order of the legend
	legend    []key
	remark    string // says if there are more
	filling   bool   // see isFill
	baseline  int    // its place in the legend, or -1
	duration  float64
	replicate string // says which runs these are
	caption   string // of a figure of curves
}

func newHistory(c *stats.Comparison) (h history) {
	groups, remark := leaders(c, mostSeries)
	if len(groups) == 0 {
		return h
	}
	first := groups[0].Runs[0]
	h.places, h.baseline, h.remark, h.filling = map[string]int{}, -1, remark, isFill(c)
	// Results of release 0.1.0, which lack the work done, have a separate run for each window of time.
	cut := first.FromS != nil && first.WorkDoneCoreH != nil
	for _, g := range c.Groups {
		i := slices.IndexFunc(g.Runs, func(r *results.Run) bool { return r.Seed == first.Seed && r.Window == first.Window })
		if i < 0 || !slices.Contains(groups, g) {
			continue
		}
		look := policyPen(c, g.Policy)
		if len(c.Keys) > 0 || len(c.Policies) > mostSeries {
			look = penFor(len(h.legend))
		}
		if g.IsBaseline && (len(c.Keys) == 0 || len(c.Policies) == 1) {
			h.baseline = len(h.legend)
		}
		duration := 0.0
		for _, r := range g.Runs {
			if r == g.Runs[i] || cut && r.Seed == first.Seed && reflect.DeepEqual(r.TrainSeed, g.Runs[i].TrainSeed) {
				h.places[r.RunID] = len(h.legend)
				duration += r.DurationS
			}
		}
		h.groups = append(h.groups, g)
		h.legend, h.duration = append(h.legend, key{label(c, g), look.lineOnly()}), max(h.duration, duration)
	}
	h.replicate = fmt.Sprintf("One run each, on seed %d", first.Seed)
	if groups[0].Windows > 1 && !cut {
		h.replicate += fmt.Sprintf(" and window %d", first.Window)
	}
	h.caption = h.replicate + "; long series are averaged down to a few hundred points." + remark
	return h
}

// panel draws a curve for each run over any background, against a unit of time that suits span.
func (h history) panel(yLabel string, span float64, curves []curve, background ...plot.Plotter) *plot.Plot {
	unit, name := timeUnit(span)
	p := newPanel("time ("+name+")", yLabel)
	p.Add(background...)
	for i := range slices.Backward(curves) { // the best on top
		p.Add(trace{curves[i].points(unit), h.legend[i].pen})
	}
	if p.X.Min >= p.X.Max {
		widen(&p.X)
	} else if 0 < p.X.Min && p.X.Min < 0.01*p.X.Max { // averaging moved the first point off zero
		p.X.Min = 0
	}
	negative := p.Y.Min < 0
	if widen(&p.Y); !negative {
		p.Y.Min = 0
	}
	if span == openingS {
		p.X.Tick.Marker = plot.ConstantTicks(mapped([]float64{0, 300, 600, 900, 1200}, func(s float64) plot.Tick {
			return plot.Tick{Value: s, Label: fixed(s, 0)}
		}))
	}
	return p
}

func (h history) ids() []string { return slices.Collect(maps.Keys(h.places)) }

func (h history) curves() []curve { return make([]curve, len(h.legend)) }

func (h history) overTime(dir string) ([]figure, error) {
	type sample struct {
		RunID       string   `parquet:"run_id"`
		TimeS       float64  `parquet:"time_s"`
		PowerW      float64  `parquet:"power_w"`
		EnergyKWh   float64  `parquet:"energy_kwh"`
		HostsOn     int32    `parquet:"hosts_on"`
		Utilization *float64 `parquet:"utilization"`
	}
	power, hosts, energy, utilization := h.curves(), h.curves(), h.curves(), h.curves()
	logged := false
	err := results.ScanLog(dir, results.TimelineDir, h.ids(), func(s sample) {
		i := h.places[s.RunID]
		power[i].add(s.TimeS, s.PowerW/1000)
		hosts[i].add(s.TimeS, float64(s.HostsOn))
		energy[i].add(s.TimeS, s.EnergyKWh)
		if s.Utilization != nil {
			utilization[i].add(s.TimeS, 100**s.Utilization)
		}
		logged = true
	})
	if !logged {
		return nil, err
	}
	f := figure{name: "power", title: "Power over time", caption: h.caption, legend: h.legend, columns: 1, rowHeight: 0.9 * panelHeight,
		panels: []*plot.Plot{h.panel("power (kW)", h.duration, power)}}
	if h.baseline >= 0 && len(h.legend) > 1 { // curves of power lie too close together to show who saves when
		gaps := mapped(energy, func(c curve) curve { return c.minus(&energy[h.baseline]) })
		f.panels = append(f.panels, h.panel("energy over baseline (kWh)", h.duration, gaps))
		f.caption = "Below, the energy used so far, less that of " + h.legend[h.baseline].label + ". " + f.caption
	}
	return []figure{f, {
		name: "hosts", title: "Active hosts, energy and utilization", caption: h.caption, legend: h.legend, columns: 1, rowHeight: 0.75 * panelHeight,
		panels: []*plot.Plot{h.panel("hosts on", h.duration, hosts), h.panel("energy so far (kWh)", h.duration, energy),
			h.panel("utilization (%)", h.duration, utilization)},
	}}, err
}

func (h history) byHostType(dir string) ([]figure, error) {
	type sample struct {
		RunID    string  `parquet:"run_id"`
		TimeS    float64 `parquet:"time_s"`
		HostType string  `parquet:"host_type"`
		PowerW   float64 `parquet:"power_w"`
	}
	var types []string
	var whole, opening [][]curve
	start, remark := math.NaN(), ""
	err := results.ScanLog(dir, results.HostTypesDir, h.ids(), func(s sample) {
		t := slices.Index(types, s.HostType)
		if t < 0 && len(types) == mostHostTypes {
			remark = fmt.Sprintf(" Only the first %d types are drawn.", mostHostTypes)
			return
		} else if t < 0 {
			t, types, whole, opening = len(types), append(types, s.HostType), append(whole, h.curves()), append(opening, h.curves())
		}
		i := h.places[s.RunID]
		if len(whole[t][i].sums) == 0 {
			start = s.TimeS
		}
		whole[t][i].add(s.TimeS, s.PowerW/1000)
		if s.TimeS <= start+openingS {
			opening[t][i].add(s.TimeS-start, s.PowerW/1000)
		}
	})
	if len(types) < 2 {
		return nil, err
	}
	f := figure{name: "host-types", title: "Power by type of host", caption: h.caption + remark, legend: h.legend, columns: 1, rowHeight: 0.85 * panelHeight}
	if h.duration > 5*openingS && len(opening[0][0].sums) >= 5 {
		f.columns, f.split, f.caption = 2, 0.36*figureWidth, "On the left, the first 20 minutes. "+f.caption
	}
	for t, name := range types {
		panels := []*plot.Plot{h.panel("power (kW)", openingS, opening[t]), h.panel("power (kW)", h.duration, whole[t])}
		for _, p := range panels[2-f.columns:] {
			p.Title.Text = wrap(cmp.Or(name, "unnamed"), 150, 1)
			f.panels = append(f.panels, p)
		}
	}
	return []figure{f}, err
}
