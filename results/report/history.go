package report

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"gonum.org/v1/plot"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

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
