package stats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/results"
)

// Metric is a figure of a run, with what is needed to rank and label it.
type Metric struct {
	Column         string // in runs.parquet
	Name           string
	Unit           string // empty for a count or a pure number; "%" for a fraction, shown times 100
	HigherIsBetter bool
	Of             func(*results.Run) (value float64, defined bool)
}

// MetricOf returns the metric for a column of runs.parquet.
func MetricOf(column string) (Metric, error) {
	m := describe(column)
	m.Column, m.Of = column, results.Figure(column)
	if m.Of == nil {
		return m, suggest.Unknown("metric", column, results.Figures())
	}
	return m, nil
}

// MustMetric is MetricOf for a column that the program itself names.
func MustMetric(column string) Metric {
	m, err := MetricOf(column)
	if err != nil {
		panic(err)
	}
	return m
}

func describe(column string) Metric {
	m := map[string]Metric{
		"reward":               {HigherIsBetter: true},
		"utility_rate":         {HigherIsBetter: true},
		"recoveries":           {HigherIsBetter: true},
		"jobs_completed":       {Name: "completed", HigherIsBetter: true},
		"workflows_completed":  {HigherIsBetter: true},
		"work_done_core_h":     {HigherIsBetter: true},
		"utilization":          {Unit: "%", HigherIsBetter: true},
		"reserved_utilization": {Unit: "%", HigherIsBetter: true},
		"gpu_allocation":       {Name: "GPUs held at the end", Unit: "%", HigherIsBetter: true},
		"gpu_allocation_mean":  {Name: "GPUs held", Unit: "%", HigherIsBetter: true},
		"fill_allocation":      {Name: "allocation at 100%", Unit: "%", HigherIsBetter: true},
		"power_per_gpu_w":      {Name: "power per GPU"},
		"power_end_w":          {Name: "power at the end"},
		"energy_bound_kwh":     {Name: "bound"},
		"wait_total_s":         {Name: "total wait"},
		"wait_mean_s":          {Name: "mean wait"},
		"wait_max_s":           {Name: "longest wait"},
		"overload_fraction":    {Name: "overload", Unit: "%"},
		"shortfall_fraction":   {Name: "shortfall", Unit: "%"},
		"pdm":                  {Name: "PDM", Unit: "%"},
		"slav":                 {Name: "SLAV"},
	}[column]
	name := strings.TrimPrefix(column, "jobs_")
	for suffix, unit := range map[string]string{"_s": "s", "_kwh": "kWh", "_w": "W", "_kg": "kg", "_bytes": "bytes", "_core_h": "core-h"} {
		if stem, found := strings.CutSuffix(name, suffix); found {
			name, m.Unit = stem, unit
			break
		}
	}
	m.Name = cmp.Or(m.Name, strings.ReplaceAll(strings.TrimSuffix(name, "_mean"), "_", " "))
	return m
}

// headline returns the figure by which people judge an objective.
func headline(objective string) Metric {
	columns := map[string]string{
		"": "energy_kwh", "energy": "energy_kwh", "wait": "wait_total_s", "utility": "utility_rate", "carbon": "carbon_kg", "cost": "cost",
		"slowdown": "slowdown_mean", "allocation": "fill_allocation", "gpu-watts": "power_per_gpu_w",
	}
	return MustMetric(cmp.Or(columns[objective], "reward"))
}

// Label gives the name with its unit, for an axis.
func (m Metric) Label() string {
	if m.Unit == "" {
		return m.Name
	}
	return m.Name + " (" + m.Unit + ")"
}

// Scale is the factor from the column's values to the unit.
func (m Metric) Scale() float64 {
	if m.Unit == "%" {
		return 100
	}
	return 1
}

// Order compares two values; the better comes first.
func (m Metric) Order(a, b float64) int {
	if m.HigherIsBetter {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}

// Mean averages the metric over the runs that define it, if there are any.
func (m Metric) Mean(runs []*results.Run) (mean float64, defined bool) {
	var sum, n float64
	for _, r := range runs {
		if v, ok := m.Of(r); ok {
			sum, n = sum+v, n+1
		}
	}
	return sum / max(n, 1), n > 0
}

// Estimate averages the metric over runs of one policy, with its interval.
func (m Metric) Estimate(runs []*results.Run) (e Estimate, defined bool) {
	all := m.observe(runs)
	if len(all) == 0 {
		return e, false
	}
	return estimate(all), true
}

func (m Metric) observe(runs []*results.Run) []observation {
	all := make([]observation, 0, len(runs))
	stretch := stretches(runs)
	for _, r := range runs {
		if v, ok := m.Of(r); ok {
			at := levelsAt(r)
			at[byStretch] = stretch(r)
			if r.FirstJob != nil && r.Jobs != nil { // a file may list episodes in any order, and neighbours must be known
				at[byWindow] += *r.FirstJob << 32
			}
			all = append(all, observation{v, at})
		}
	}
	return all
}

func levelsAt(r *results.Run) levels {
	at := levels{bySeed: r.Seed, byWindow: r.Window}
	if r.TrainSeed != nil {
		at[byTraining] = *r.TrainSeed
	}
	return at
}

// stretches returns the stretch of the trace in which a run's episode begins, or 0 if no episodes
// overlap. Those that do share jobs, so a thousand may say no more than fifty apart would. At four
// episodes' length, stretches share so little that they miss only a twelfth of the variance.
func stretches(runs []*results.Run) func(*results.Run) int64 {
	var episodes [][2]int64
	for _, r := range runs {
		if r.FirstJob != nil && r.Jobs != nil {
			episodes = append(episodes, [2]int64{*r.FirstJob, *r.Jobs})
		}
	}
	slices.SortFunc(episodes, func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) })
	episodes = slices.Compact(episodes)
	var jobs, end int64
	overlap := false
	for _, e := range episodes {
		overlap, jobs, end = overlap || e[0] < end, jobs+e[1], max(end, e[0]+e[1])
	}
	if !overlap {
		return func(*results.Run) int64 { return 0 }
	}
	first, span := episodes[0][0], episodes[len(episodes)-1][0]-episodes[0][0]+1
	count := max(2, span*int64(len(episodes))/(4*jobs))
	return func(r *results.Run) int64 { return (*cmp.Or(r.FirstJob, &first) - first) * count / span }
}
