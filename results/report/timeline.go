package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"

	"github.com/joulegym/joulegym/results"
)

const (
	mostHostTypes = 6    // panels
	openingS      = 1200 // long enough to see idle hosts go off
)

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
