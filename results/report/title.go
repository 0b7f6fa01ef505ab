package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

func title(c *stats.Comparison) string {
	var seeds, windows, models int
	for _, g := range c.Groups {
		seeds, windows, models = max(seeds, g.Seeds), max(windows, g.Windows), max(models, g.TrainSeeds)
	}
	first := slices.Concat(c.Groups[0].Runs, c.Groups[0].Failed)[0]
	var over []string
	if windows > 1 && first.FirstJob != nil {
		over = append(over, count(windows, "episode"))
	} else if windows > 1 {
		over = append(over, count(windows, "window"))
	}
	if seeds > 1 {
		over = append(over, count(seeds, "seed"))
	}
	if models > 1 {
		over = append(over, count(models, "training seed"))
	}
	replicates := fmt.Sprint("seed ", first.Seed)
	if len(over) > 0 {
		replicates = "means over " + strings.Join(over, " and ")
	}
	return printable(first.Scenario) + shareOfTrace(c) + ", " + replicates
}

// shareOfTrace says how many of the trace's jobs ran, as a range if the rows differ in that.
func shareOfTrace(c *stats.Comparison) string {
	var ran, whole []int64
	for _, g := range c.Groups {
		if len(g.Runs) > 0 && g.Runs[0].TraceJobs != nil {
			ran, whole = append(ran, distinctJobs(g.Runs)), append(whole, *g.Runs[0].TraceJobs)
		}
	}
	if len(ran) == 0 {
		return ""
	}
	spell := func(counts []int64) string {
		ends := slices.Compact([]int64{slices.Min(counts), slices.Max(counts)})
		return strings.Join(mapped(ends, func(n int64) string { return fixed(float64(n), 0) }), " to ")
	}
	if slices.Equal(ran, whole) {
		return fmt.Sprintf(", all %s jobs of the trace", spell(whole))
	}
	return fmt.Sprintf(", %s of the trace's %s jobs", spell(ran), spell(whole))
}

// distinctJobs counts the jobs that arrived in a policy's runs. A job counts once, however many seeds
// repeat it and however many episodes share it.
func distinctJobs(runs []*results.Run) (jobs int64) {
	byWindow := map[int64]int64{}
	var byRow []*results.Run
	for _, r := range runs {
		if r.FirstJob != nil {
			byRow = append(byRow, r)
		} else {
			byWindow[r.Window] = r.JobsArrived
		}
	}
	for _, arrived := range byWindow {
		jobs += arrived
	}
	slices.SortFunc(byRow, func(a, b *results.Run) int { return cmp.Compare(*a.FirstJob, *b.FirstJob) })
	var counted int64 // the rows before this one
	for _, r := range byRow {
		end := max(*r.FirstJob+r.JobsArrived, counted)
		jobs += end - max(*r.FirstJob, counted)
		counted = end
	}
	return jobs
}
