package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// notes say how to read the table, and what could make it mislead.
func (l layout) notes() (notes []string) {
	note := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, printable(fmt.Sprintf(format, args...)))
		}
	}
	note(len(l.rows) < len(l.Groups), "These are the best %d of %s by %s; %s/table.csv has all.",
		len(l.rows), count(len(l.Groups), "row"), l.RankedBy.Name, results.ReportDir)
	note(l.RankedBy.Column != l.Metric.Column, "Ranked by reward, which counts the scenario's penalties as well as %s.", l.Metric.Name)

	note(l.work() != nil, "work done: against %s. The rows did different amounts of work, and doing less also uses less.", baselineName(l.Comparison))
	note(l.totalled(), "total: the sum over the windows. The other figures are means for one window.")

	intervals := l.any(func(g *stats.Group) bool { return g.HasInterval })
	note(intervals, "±: 95%% confidence interval of the mean.")
	note(l.hasPairedIntervals(), "vs baseline: %s against %s, paired run by run; (ns) is not significant. wins: pairs won.", l.Metric.Name, baselineName(l.Comparison))
	note(l.any(func(g *stats.Group) bool {
		return g.Versus != nil && g.Versus.Estimate.Significant() && !g.Versus.Significant()
	}),
		"(ns) allows for the %s made, so it can stand beside an interval that leaves out zero.", count(l.Tested, "comparison"))
	note(len(l.Policies) > 1 && l.any(func(g *stats.Group) bool { return g.N > 0 && !g.IsBaseline && g.Versus == nil }),
		"Some rows show no difference: %s has no run with just their settings, seeds and windows.", l.Baseline)
	note(l.hasSpread(), "IQM: interquartile mean of %s. tail: mean of its worst 10%%.", l.Metric.Name)
	note(l.episodic(), "trimmed: mean without the lowest and highest 10%% of episodes.")
	stretches := slices.Max(mapped(l.rows, func(g *stats.Group) int { return g.Stretches }))
	note(stretches > 1, "Episodes overlap, so intervals count only %d separate stretches of the trace as replicates.", stretches)
	note(!intervals && len(l.Groups) > 1 && l.any(func(g *stats.Group) bool { return g.N > 0 }),
		"No intervals: nothing varied from run to run. For replicates use more seeds or, on a trace, --windows.")

	var failed []*results.Run
	for _, g := range l.Groups {
		failed = append(failed, g.Failed...)
	}
	if len(failed) > 0 {
		note(true, "%s failed, left out of all figures. The first, %s: %s", count(len(failed), "run"), failed[0].RunID, failed[0].Error)
	}
	trained := l.policiesWith((*results.Run).SawTrainingJobs)
	note(trained != "", "Tested on data it was trained on: %s.", trained)
	unknown := l.policiesWith(func(r *results.Run) bool { return r.TestedOnTraining == nil && r.TrainSeed != nil })
	note(unknown != "", "Not known whether it was trained on these jobs: %s.", unknown)
	note(l.policiesWith(func(r *results.Run) bool { return r.TrueLifetimes }) != "",
		"Policies were shown true lifetimes, which no real scheduler knows.")
	return notes
}

func (l layout) policiesWith(test func(*results.Run) bool) string {
	var names []string
	for _, g := range l.rows {
		if slices.ContainsFunc(g.Runs, test) && !slices.Contains(names, g.Policy) {
			names = append(names, g.Policy)
		}
	}
	return strings.Join(names, ", ")
}
