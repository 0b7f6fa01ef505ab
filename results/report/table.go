package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// Table is a comparison set out for people: a row for each policy and choice of settings, and only
// the columns that say something about these runs.
type Table struct {
	Title  string
	Labels []Column   // what each row is
	Blocks [][]Column // the verdict, then further figures, then the books; a narrow page breaks between them
	Notes  []string
}

// Column is a heading over a cell for each row.
type Column struct {
	Name, Unit string
	Cells      []string
	Text       bool // not figures, so set to the left
}

// NewTable sets out a comparison. If it has more than limit groups, only the best are shown.
func NewTable(c *stats.Comparison, limit int) Table {
	l := layout{c, best(c, limit)}
	t := Table{Title: title(c), Labels: l.labels(), Notes: l.notes()}
	shown := []string{c.Metric.Column}
	means := func(digits int, columns ...string) (block []Column) {
		for _, name := range columns {
			if !slices.Contains(shown, name) {
				shown, block = append(shown, name), append(block, l.means(stats.MustMetric(name), digits))
			}
		}
		return block
	}
	if isFill(c) {
		verdict := slices.Concat(l.headline(), l.difference(), means(5, c.RankedBy.Column), means(4, l.matter("fill_allocation", "power_per_gpu_w")...))
		t.Blocks = [][]Column{verdict, slices.Concat(l.spread(), means(4, "gpu_allocation", "power_end_w")), l.books()}
		return t
	}
	verdict := slices.Concat(l.headline(), l.difference(), l.work(), means(5, c.RankedBy.Column, "energy_kwh"), means(5, l.matter("energy_bound_kwh")...))
	if m, found := quality(c); found && m.Column != "jobs_rejected" {
		verdict = append(verdict, means(3, m.Column)...)
	}
	if c.Metric.Column == "slowdown_mean" {
		verdict = append(verdict, means(3, "wait_max_s")...)
	}
	further := slices.Concat(l.spread(), means(4, l.matter("carbon_kg", "cost", "utility_rate", "hosts_on_mean")...),
		means(3, l.matter("utilization", "gpu_allocation_mean", "wait_mean_s", "turnaround_mean_s", "makespan_mean_s", "deadlines_missed", "hops_mean",
			"migrations", "overload_fraction", "slav", "host_failures", "restarts", "lost_work_s", "recovery_delay_mean_s",
			"snapshot_cost_s", "snapshot_every_mean_s")...))
	t.Blocks = slices.DeleteFunc([][]Column{verdict, further, l.books()}, func(b []Column) bool { return len(b) == 0 })
	return t
}

// best returns all groups in their own order or, if there are more than limit, the best of them.
func best(c *stats.Comparison, limit int) []*stats.Group {
	if len(c.Groups) <= limit {
		return c.Groups
	}
	return ranked(c)[:limit]
}

// ranked orders the groups across all settings.
func ranked(c *stats.Comparison) []*stats.Group {
	if len(c.Keys) == 0 {
		return c.Groups
	}
	score := make(map[*stats.Group]float64, len(c.Groups))
	for _, g := range c.Groups {
		score[g], _ = c.RankedBy.Mean(g.Runs)
	}
	return slices.SortedStableFunc(slices.Values(c.Groups), func(a, b *stats.Group) int {
		return cmp.Or(min(b.N, 1)-min(a.N, 1), c.RankedBy.Order(score[a], score[b]))
	})
}

// quality picks the measure of service that tells these groups apart, the gravest first.
func quality(c *stats.Comparison) (stats.Metric, bool) {
	columns := []string{"overload_fraction", "jobs_rejected", "deadlines_missed", "lost_work_s", "wait_mean_s", "turnaround_mean_s", "migrations"}
	if runTimesDiffer(c.Groups) {
		columns = slices.DeleteFunc(columns, func(name string) bool { return name == "wait_mean_s" })
	}
	if c.Metric.Column == "wait_total_s" || c.Metric.Column == "utility_rate" {
		columns = []string{c.Metric.Column}
	}
	if isFill(c) {
		columns = []string{"fill_allocation"}
	}
	for _, name := range columns {
		if m := stats.MustMetric(name); varies(c.Groups, m) {
			return m, true
		}
	}
	return stats.Metric{}, false
}

// runTimesDiffer reports whether the same jobs ran over 1% longer in one group than in another, as they do under a power
// cap. The wait then tells only part of what a job loses.
func runTimesDiffer(groups []*stats.Group) bool {
	shortest, longest := math.Inf(1), 0.0
	for _, g := range groups {
		turnaround, completed := stats.MustMetric("turnaround_mean_s").Mean(g.Runs)
		if wait, _ := stats.MustMetric("wait_mean_s").Mean(g.Runs); completed {
			shortest, longest = min(shortest, turnaround-wait), max(longest, turnaround-wait)
		}
	}
	return longest > 1.01*shortest && !varies(groups, stats.MustMetric("jobs_completed"))
}

func varies(groups []*stats.Group, m stats.Metric) bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, g := range groups {
		if v, ok := m.Mean(g.Runs); ok {
			low, high = min(low, v), max(high, v)
		}
	}
	return high-low > 1e-9*math.Abs(high)
}

// layout makes the columns for some groups of a comparison.
type layout struct {
	*stats.Comparison
	rows []*stats.Group
}

func (l layout) any(test func(*stats.Group) bool) bool { return slices.ContainsFunc(l.rows, test) }

func (l layout) labels() []Column {
	var columns []Column
	for _, key := range l.Keys {
		cells := mapped(l.rows, func(g *stats.Group) string { return valueText(results.Value(g.Settings, key)) })
		columns = append(columns, Column{Name: shortKey(key, l.Keys), Cells: cells, Text: true})
	}
	return append(columns, Column{Name: "policy", Cells: mapped(l.rows, func(g *stats.Group) string { return printable(g.Policy) }), Text: true})
}

func figures(name, unit string, values []float64, decimals int) Column {
	return Column{Name: name, Unit: unit, Cells: mapped(values, func(v float64) string { return fixed(v, decimals) })}
}

func (l layout) meansOf(m stats.Metric) []float64 {
	return mapped(l.rows, func(g *stats.Group) float64 { return orNaN(m.Mean(g.Runs)) * m.Scale() })
}

func (l layout) means(m stats.Metric, digits int) Column {
	values := l.meansOf(m)
	return figures(m.Name, m.Unit, values, decimalsFor(values, digits))
}

// matter keeps the columns in which some group has more than zero.
func (l layout) matter(columns ...string) []string {
	return slices.DeleteFunc(columns, func(name string) bool {
		return !slices.ContainsFunc(l.meansOf(stats.MustMetric(name)), func(v float64) bool { return math.Abs(v) > 0 })
	})
}

// statistic is a column in the unit and the precision of the headline.
func (l layout) statistic(name string, of func(*stats.Group) float64) Column {
	values := mapped(l.rows, func(g *stats.Group) float64 { return orNaN(of(g), g.N > 0) * l.Metric.Scale() })
	return figures(name, l.Metric.Unit, values, decimalsFor(l.meansOf(l.Metric), 5))
}

func (l layout) headline() []Column {
	columns := []Column{l.statistic(l.Metric.Name, func(g *stats.Group) float64 { return g.Mean })}
	if l.any(func(g *stats.Group) bool { return g.HasInterval }) {
		columns = append(columns, l.statistic("±", func(g *stats.Group) float64 { return orNaN(g.Margin, g.HasInterval) }))
	}
	if l.totalled() {
		totals := mapped(l.rows, func(g *stats.Group) float64 { return orNaN(g.Mean*float64(g.Windows), g.N > 0) })
		columns = append(columns, figures("total", l.Metric.Unit, totals, decimalsFor(totals, 5)))
	}
	if l.episodic() {
		columns = append(columns, l.statistic("trimmed", func(g *stats.Group) float64 { return g.Trimmed }))
	}
	return columns
}

// totalled reports whether the rows are cut by time, and the metric is one that adds up over windows.
func (l layout) totalled() bool {
	return slices.Contains([]string{"energy_kwh", "carbon_kg", "cost", "wait_total_s", "reward"}, l.Metric.Column) &&
		l.any(func(g *stats.Group) bool { return g.Windows > 1 && g.Runs[0].FromS != nil })
}

// unequalWork is the least difference in work done, in per cent, that the table shows.
const unequalWork = 0.05

// work gives each row's work done against the baseline's, if that could account for some of their difference.
func (l layout) work() []Column {
	if isFill(l.Comparison) {
		return nil
	}
	work := stats.MustMetric("work_done_core_h")
	changes := mapped(l.rows, func(g *stats.Group) float64 {
		if g.Baseline == nil {
			return math.NaN()
		}
		d := work.Difference(g.Runs, g.Baseline.Runs)
		if d == nil || d.BaselineMean == 0 {
			return math.NaN()
		}
		return 100 * d.Mean / d.BaselineMean
	})
	if !slices.ContainsFunc(changes, func(change float64) bool { return math.Abs(change) >= unequalWork }) {
		return nil
	}
	return []Column{{Name: "work done", Unit: "%", Cells: mapped(changes, func(change float64) string { return signed(math.Round(100*change)/100, 2) })}}
}

func (l layout) episodic() bool {
	return l.any(func(g *stats.Group) bool { return g.Windows >= 10 && g.Runs[0].FirstJob != nil })
}

// differences gives each row's difference from the baseline: in per cent of it, unless that is zero.
func (l layout) differences() (estimates []*stats.Estimate, unit string) {
	relative := l.Metric.Unit != "%" && !l.any(func(g *stats.Group) bool { return g.Versus != nil && g.Versus.BaselineMean == 0 })
	estimates = mapped(l.rows, func(g *stats.Group) *stats.Estimate {
		if g.Versus == nil {
			return nil
		}
		e, scale := g.Versus.Estimate, l.Metric.Scale()
		if relative {
			scale = 100 / math.Abs(g.Versus.BaselineMean)
		}
		e.Mean, e.Margin = e.Mean*scale, e.Margin*scale
		return &e
	})
	switch {
	case relative:
		return estimates, "%"
	case l.Metric.Unit == "%":
		return estimates, "points"
	}
	return estimates, l.Metric.Unit
}

func (l layout) difference() []Column {
	if !l.any(func(g *stats.Group) bool { return g.Versus != nil }) {
		return nil
	}
	estimates, unit := l.differences()
	decimals := 2
	if unit != "%" {
		decimals = decimalsFor(l.meansOf(l.Metric), 5)
	}
	change, interval := Column{Name: "vs baseline", Unit: unit}, Column{Name: "95% interval", Unit: unit}
	for i, e := range estimates {
		mean, bounds := none, ""
		switch {
		case l.rows[i].IsBaseline:
			mean = "baseline"
		case e == nil:
		case l.rows[i].Versus.Identical:
			mean = "same"
		case !e.HasInterval:
			mean = signed(e.Mean, decimals)
		default:
			mean, bounds = signed(e.Mean, decimals), signed(e.Low(), decimals)+" to "+signed(e.High(), decimals)
			if !l.rows[i].Versus.Significant() {
				mean = "(ns) " + mean
			}
		}
		change.Cells, interval.Cells = append(change.Cells, mean), append(interval.Cells, bounds)
	}
	if !l.hasPairedIntervals() {
		return []Column{change}
	}
	return []Column{change, interval}
}

func (l layout) hasPairedIntervals() bool {
	return l.any(func(g *stats.Group) bool { return g.Versus != nil && g.Versus.HasInterval })
}

// hasSpread is false below four runs, where the interquartile mean is only the mean.
func (l layout) hasSpread() bool {
	return l.any(func(g *stats.Group) bool { return g.HasInterval && g.N >= 4 })
}

func (l layout) spread() (columns []Column) {
	if l.hasSpread() {
		columns = append(columns, l.statistic("IQM", func(g *stats.Group) float64 { return g.IQM }),
			l.statistic("tail", func(g *stats.Group) float64 { return g.Tail }))
	}
	if l.hasPairedIntervals() {
		columns = append(columns, figures("wins", "%", mapped(l.rows, func(g *stats.Group) float64 {
			if g.Versus == nil {
				return math.NaN()
			}
			return 100 * g.Versus.Improvement
		}), 0))
	}
	return columns
}

// books share their decimals, so that they can be seen to balance.
func (l layout) books() []Column {
	metrics := mapped([]string{"jobs_arrived", "jobs_completed", "jobs_running", "jobs_waiting", "jobs_rejected"}, stats.MustMetric)
	decimals := min(decimalsFor(slices.Concat(mapped(metrics, l.meansOf)...), 15), 1)
	return mapped(metrics, func(m stats.Metric) Column { return figures(m.Name, "jobs", l.meansOf(m), decimals) })
}
