// Package stats summarises a table of runs: means with intervals, and paired differences from a
// baseline. It draws no random numbers, so the same runs always give the same figures.
package stats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/trimmed"
	"github.com/joulegym/joulegym/results"
)

// Options choose what is compared. The zero value suits most results.
type Options struct {
	Baseline string // a policy; by default the first of those with the fewest swept keys
	Metric   string // a column of runs.parquet; by default the one that the runs' objective names
}

// Comparison is the summary of a table of runs.
type Comparison struct {
	Metric   Metric
	RankedBy Metric // Metric, or the reward where that puts the groups in another order
	Baseline string
	Policies []string // in order of appearance
	Keys     []string // the swept keys, likewise
	Groups   []*Group // by settings in order of appearance, and within those the best first
	Tested   int      // how many of their differences have an interval
}

// Group is the runs of one policy under one choice of settings.
type Group struct {
	Policy   string
	Settings []results.Setting
	Runs     []*results.Run // those that did not fail
	Failed   []*results.Run
	Rank     int // among the groups with these settings, from 1; equals share one

	N                          int // runs that define the metric; if 0, so are all figures below
	Seeds, Windows, TrainSeeds int // how many different ones those had
	Stretches                  int // more than 1 if episodes overlap: the parts of the trace that count as replicates
	Estimate
	IQM     float64 // the interquartile mean
	Trimmed float64 // the mean without the lowest and highest tenth; of the windows, if there are several
	Tail    float64 // the mean of the worst tenth

	IsBaseline bool
	Baseline   *Group      // the group that it is set against, if any
	Versus     *Difference // nil for the baseline, or with no replicate in common
}

// Difference is a group's metric minus the baseline's, on the replicates that both have.
type Difference struct {
	Estimate
	Pairs        int
	BaselineMean float64
	Improvement  float64 // the share of pairs in which the group is better; a tie counts half
	Identical    bool    // every pair is a tie
	byChance     bool    // among so many differences, one as clear as this could well be luck
}

// Significant reports whether the difference is more than chance, given how many others the
// comparison has.
func (d *Difference) Significant() bool { return d.Estimate.Significant() && !d.byChance }

// Compare groups, summarises and ranks runs. The result points into them.
func Compare(runs []results.Run, o Options) (*Comparison, error) {
	if len(runs) == 0 {
		return nil, errors.New("there are no runs to compare")
	}
	// A policy with swept options of its own has no one run to set against a policy that lacks them.
	plainest := slices.MinFunc(runs, func(a, b results.Run) int { return len(a.Settings) - len(b.Settings) })
	c := &Comparison{Baseline: cmp.Or(o.Baseline, plainest.Policy)}
	all := make([]*results.Run, len(runs))
	objective := ""
	for i := range runs {
		all[i], objective = &runs[i], cmp.Or(objective, runs[i].Objective)
		for _, s := range runs[i].Settings {
			if !slices.Contains(c.Keys, s.Key) {
				c.Keys = append(c.Keys, s.Key)
			}
		}
	}
	points := groupBy(all, func(r *results.Run) string { return identify(r.Settings, c.Keys) })
	policyOf := namer(points)
	for _, same := range groupBy(all, policyOf) {
		c.Policies = append(c.Policies, policyOf(same[0]))
	}
	if !slices.Contains(c.Policies, c.Baseline) {
		return nil, suggest.Unknown("baseline", c.Baseline, c.Policies)
	}
	c.Metric = headline(objective)
	if o.Metric != "" {
		var err error
		if c.Metric, err = MetricOf(o.Metric); err != nil {
			return nil, err
		}
		if _, defined := c.Metric.Mean(all); !defined {
			return nil, fmt.Errorf("%s is null in every run, so there is nothing to compare: choose another metric", o.Metric)
		}
	}

	var rivals [][]*Group
	for _, point := range points {
		var groups []*Group
		for _, same := range groupBy(point, policyOf) {
			groups = append(groups, newGroup(policyOf(same[0]), same, c.Metric))
		}
		rivals = append(rivals, groups)
	}
	// Energy or waiting can be cut by refusing work. The reward has the penalties for that.
	c.rank(rivals, o.Metric == "" && !c.Metric.HigherIsBetter)
	c.pair()
	c.allowForMany()
	return c, nil
}

// allowForMany applies Holm's method, so that the chance of calling any true tie significant is at most
// 5% for the whole comparison. The clearest of n differences must have a p-value below 0.05/n, the next
// below 0.05/(n-1), and so on until one fails.
func (c *Comparison) allowForMany() {
	var tested []*Difference
	for _, g := range c.Groups {
		if g.Versus != nil && g.Versus.HasInterval {
			tested = append(tested, g.Versus)
		}
	}
	slices.SortFunc(tested, func(a, b *Difference) int { return cmp.Compare(a.P, b.P) })
	failed := false
	for i, d := range tested {
		failed = failed || d.P*float64(len(tested)-i) >= 1-confidence
		d.byChance = failed
	}
	c.Tested = len(tested)
}

// namer returns what a run's policy is called. A policy that meets the same replicate again was
// asked for twice: it is "P (2)" then, a rival of its own and not more evidence.
func namer(points [][]*results.Run) func(*results.Run) string {
	type replicate struct {
		policy string
		at     levels
	}
	again := map[*results.Run]string{}
	for _, point := range points {
		for _, same := range groupBy(point, func(r *results.Run) replicate { return replicate{r.Policy, levelsAt(r)} }) {
			for i, r := range same[1:] {
				again[r] = fmt.Sprintf("%s (%d)", r.Policy, i+2)
			}
		}
	}
	return func(r *results.Run) string { return cmp.Or(again[r], r.Policy) }
}

// identify spells out the settings that have one of keys.
func identify(settings []results.Setting, keys []string) string {
	var id strings.Builder
	for _, key := range keys {
		if v := results.Value(settings, key); v != nil {
			fmt.Fprintf(&id, "%s\x00%v\x00", key, v)
		}
	}
	return id.String()
}

func newGroup(policy string, runs []*results.Run, m Metric) *Group {
	g := &Group{Policy: policy, Settings: runs[0].Settings}
	for _, r := range runs {
		if r.Error == "" {
			g.Runs = append(g.Runs, r)
		} else {
			g.Failed = append(g.Failed, r)
		}
	}
	all := m.observe(g.Runs)
	if g.N = len(all); g.N == 0 {
		return g
	}
	g.Seeds, g.Windows, g.TrainSeeds = len(levelsOf(all, bySeed)), len(levelsOf(all, byWindow)), len(levelsOf(all, byTraining))
	g.Stretches, g.Estimate = len(levelsOf(all, byStretch)), estimate(all)
	x := values(all)
	g.IQM, g.Trimmed, g.Tail = trimmed.Mean(x, 0.25), trimmed.Mean(x, 0.1), tail(x, m.HigherIsBetter)
	if g.Windows > 1 { // a benchmark scores each model on its episodes
		var scores []float64
		for _, model := range groupBy(all, func(o observation) levels { return o.at.only(bySeed, byTraining) }) {
			scores = append(scores, trimmed.Mean(values(model), 0.1))
		}
		if len(scores) < g.N {
			g.Trimmed = stat.Mean(scores, nil)
		}
	}
	return g
}

func levelsOf(all []observation, factor int) []int64 {
	found := make([]int64, len(all))
	for i, o := range all {
		found[i] = o.at[factor]
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (c *Comparison) rank(points [][]*Group, byReward bool) {
	c.RankedBy = c.Metric
	reward := MustMetric("reward")
	order := func(a, b *Group) int {
		if a.N == 0 || b.N == 0 {
			return cmp.Compare(min(b.N, 1), min(a.N, 1))
		}
		byMetric := c.Metric.Order(a.Mean, b.Mean)
		if !byReward {
			return byMetric
		}
		x, _ := reward.Mean(a.Runs)
		y, _ := reward.Mean(b.Runs)
		if scalar.EqualWithinRel(x, y, 1e-9) { // sums of step rewards carry rounding
			return byMetric
		}
		return reward.Order(x, y)
	}
	for _, groups := range points {
		slices.SortStableFunc(groups, order)
		for i, g := range groups {
			g.Rank = i + 1
			if i > 0 && order(groups[i-1], g) == 0 {
				g.Rank = groups[i-1].Rank
			}
			if i > 0 && g.N > 0 && c.Metric.Order(groups[i-1].Mean, g.Mean) > 0 {
				c.RankedBy = reward
			}
		}
		c.Groups = append(c.Groups, groups...)
	}
}

// pair sets each group against the baseline under the same settings. Keys that the baseline lacks,
// such as another policy's parameters, do not count. In a sweep of a single policy, the first
// settings are the baseline.
func (c *Comparison) pair() {
	if len(c.Policies) == 1 {
		c.Groups[0].IsBaseline = true
		for _, g := range c.Groups[1:] {
			g.Baseline, g.Versus = c.Groups[0], c.Metric.Difference(g.Runs, c.Groups[0].Runs)
		}
		return
	}
	var keys []string
	baselines := map[string]*Group{}
	for _, g := range c.Groups {
		if g.IsBaseline = g.Policy == c.Baseline; g.IsBaseline {
			baselines[identify(g.Settings, c.Keys)] = g
			for _, s := range g.Settings {
				if !slices.Contains(keys, s.Key) {
					keys = append(keys, s.Key)
				}
			}
		}
	}
	keys = slices.DeleteFunc(slices.Clone(c.Keys), func(key string) bool { return !slices.Contains(keys, key) })
	for _, g := range c.Groups {
		if base := baselines[identify(g.Settings, keys)]; base != nil && base != g {
			g.Baseline, g.Versus = base, c.Metric.Difference(g.Runs, base.Runs)
		}
	}
}

// Difference pairs the runs of two policies by seed and window, or returns nil if none pair up.
// Models pair by training seed where both policies have the same ones; otherwise each meets each.
func (m Metric) Difference(runs, baseline []*results.Run) *Difference {
	ours, theirs := m.observe(runs), m.observe(baseline)
	shared := []int{bySeed, byWindow, byTraining}
	crossed := !slices.Equal(levelsOf(ours, byTraining), levelsOf(theirs, byTraining))
	if crossed {
		shared = shared[:2]
	}
	partners := map[levels][]observation{}
	for _, o := range theirs {
		key := o.at.only(shared...)
		partners[key] = append(partners[key], o)
	}
	d := &Difference{Identical: true}
	var differences []observation
	for _, o := range ours {
		for _, partner := range partners[o.at.only(shared...)] {
			if crossed {
				o.at[byBaselineTraining] = partner.at[byTraining]
			}
			differences = append(differences, observation{o.value - partner.value, o.at})
			d.BaselineMean += partner.value
			d.Improvement += float64(1-m.Order(o.value, partner.value)) / 2
			d.Identical = d.Identical && o.value == partner.value
		}
	}
	if d.Pairs = len(differences); d.Pairs == 0 {
		return nil
	}
	d.Estimate = estimate(differences)
	d.BaselineMean /= float64(d.Pairs)
	d.Improvement /= float64(d.Pairs)
	return d
}
