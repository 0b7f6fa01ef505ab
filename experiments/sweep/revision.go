package sweep

import (
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
)

// revision counts the releases that changed what some runs mean; it was 0 in 0.1.0. Journals record
// it, so that even --any-build makes those runs again. CHANGELOG.md lists the changes.
const revision = 1

// changeSince says why a saved run of another revision would now mean something else, or returns ""
// if it would not. In doubt a run counts as changed, which costs only the time to make it.
func (s *Sweep) changeSince(saved int, c *cell, run *results.Run, ofCells map[*cell]string) string {
	positive := func(figure *float64) bool { return figure != nil && *figure > 0 }
	switch {
	case saved > revision:
		return "that release is a newer one"
	case s.file.Windows > 0 && run.FromS != nil:
		return "windows of time now cut one run"
	case c.Learns || run.TrainSeed != nil:
		return "training and tested_on_training have changed"
	case positive(run.FromS):
		return "a span now starts warm"
	}
	change, known := ofCells[c]
	if !known {
		change = s.changeOfCell(c, run.CarbonKg != nil || run.Cost != nil)
		ofCells[c] = change
	}
	waited := run.WaitTotalS > 0 || run.JobsWaiting > 0 || run.JobsRejected > 0 || run.DeadlinesMissed > 0
	switch {
	case change != "":
		return change
	case positive(run.OverloadFraction) || positive(run.ShortfallFraction):
		return "overload now makes jobs longer"
	case waited || run.Objective == "utility" || run.JobsRunning > 0 && run.Migrations > 0:
		return "the reward for late or undone work has changed"
	}
	return ""
}

// changeOfCell is the part of changeSince that a run's own row does not show.
func (s *Sweep) changeOfCell(c *cell, hasCarbonOrPrice bool) string {
	built, source, err := s.build(c)
	if err != nil {
		return err.Error()
	}
	if built.File.Failures != nil {
		return "what a failure does to a job has changed"
	}
	if len(built.SeriesFiles()) > 0 {
		return "the units and time zones of series are now read otherwise"
	}
	if built.Trace != nil && mayReadOtherwise(built.Trace.Report, built.File.Workload.Options) {
		return "such a trace is now read otherwise"
	}
	// The scenario's default policy takes the decisions that the cell's own does not.
	specs := []string{c.Policy, built.File.Policies.Default}
	for _, member := range policies.Members(strings.Join(specs, "+")) {
		name := strings.ToLower(nameOf(member))
		if name == "carbon-aware" || name == "broker" && hasCarbonOrPrice {
			return "holding jobs for carbon or cost has changed"
		}
		if name == "consolidate" {
			return "consolidate now settles ties otherwise"
		}
		if !source.Has("migration") && slices.Contains(s.options.Policies.Names(), name) && s.migrates(member) {
			return "a migrating policy now gets the default migration"
		}
	}
	return ""
}

// mayReadOtherwise reports whether a trace has anything that 0.1.0 might have made other jobs of.
func mayReadOtherwise(r trace.Report, o trace.Options) bool {
	// Parquet's durations are in parts of a second, and were taken for seconds.
	wasMisread := func(c trace.Column) bool {
		return slices.Contains([]string{"instances", "deadline", "depends_on", "unit"}, c.Field) || slices.Contains([]string{"ms", "us", "ns"}, c.Unit)
	}
	cleaned, mapped := len(r.Repaired)+len(r.Dropped) > 0, len(o.Columns)+len(o.Units) > 0
	return cleaned || mapped || r.Format == "bitbrains" || slices.ContainsFunc(r.Columns, wasMisread)
}

func (s *Sweep) migrates(spec string) bool {
	maker, err := s.options.Policies.Resolve(spec)
	return err != nil || env.NeedsOf(maker()).Kinds&env.Migrate != 0
}
