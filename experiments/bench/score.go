package bench

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/experiments/sweep"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
)

// Score is how a policy did by one measure of a task. docs/bench.md describes every field.
type Score struct {
	Task    string `json:"task"`
	Version int    `json:"task_version"`
	Measure string `json:"measure"`
	Unit    string `json:"unit"`
	Split   string `json:"split"`

	Policy      string    `json:"policy"`
	Mean        float64   `json:"score"`
	Margin      *float64  `json:"margin"`
	Median      float64   `json:"median"`
	Worst       float64   `json:"worst"`
	ByTrainSeed []float64 `json:"by_train_seed"`
	Noise       *float64  `json:"noise"`
	Service     Service   `json:"service"`

	Rule        string  `json:"rule"`
	RuleScore   float64 `json:"rule_score"`
	RuleService Service `json:"rule_service"`

	Bound      float64  `json:"bound"`
	Ceiling    *float64 `json:"ceiling"`
	GapClosed  *float64 `json:"gap_closed"`
	ServesLess bool     `json:"serves_less"`
}

// Service is what a policy gave its jobs, as means over runs.
type Service struct {
	WaitMeanS       float64 `json:"wait_mean_s"`
	WaitMaxS        float64 `json:"wait_max_s"`
	JobsRejected    float64 `json:"jobs_rejected"`
	WorkDoneCoreH   float64 `json:"work_done_core_h"`
	WorkUndoneCoreH float64 `json:"work_undone_core_h"`
	Migrations      float64 `json:"migrations"`
	Reward          float64 `json:"reward"`
}

// lessThan reports whether it turns more jobs away than another, or leaves clearly more work undone.
func (s Service) lessThan(other Service) bool {
	const tolerance = 0.005 // of the work, since any wait leaves a little undone when time runs out
	return s.JobsRejected > other.JobsRejected || s.WorkUndoneCoreH-other.WorkUndoneCoreH > tolerance*other.WorkDoneCoreH
}

// Scores reads the results of the trial's parts. A run that failed is an error.
func (t *Trial) Scores() (scores []Score, err error) {
	for _, m := range t.measures {
		runs, err := load(m.dir)
		if err != nil {
			return nil, err
		}
		var ceiling *float64
		if m.ceilingDir != "" {
			shown, err := load(m.ceilingDir)
			if err != nil {
				return nil, err
			}
			ceiling = new(m.over(shown[t.Ceiling][0][0], m.Figure))
		}
		for _, e := range t.entrants {
			s := m.score(runs, e.Spec, t.Rules, ceiling)
			s.Task, s.Version, s.Split = t.Name, t.Version, t.split
			scores = append(scores, s)
		}
	}
	return scores, nil
}

// model is the runs of a rule or of one trained model: its own, and then those of each jittered copy.
type model [][]*results.Run

// load returns the runs of a sweep by policy, and then by training seed.
func load(dir string) (map[string][]model, error) {
	runs, _, err := results.Load(dir)
	if err != nil {
		return nil, err
	}
	return group(runs), sweep.Failures(runs)
}

// group relies on the order of a sweep's rows, in which each model is followed by its copies.
func group(runs []results.Run) map[string][]model {
	byPolicy := map[string][]model{}
	for i := range runs {
		run, models := &runs[i], byPolicy[runs[i].Policy]
		if begins := run.Seed == runs[0].Seed && run.Window == 0; begins {
			if results.Value(run.Settings, sweep.CopyKey) == nil {
				models = append(models, nil)
			}
			models[len(models)-1] = append(models[len(models)-1], nil)
		}
		last := models[len(models)-1]
		last[len(last)-1], byPolicy[run.Policy] = append(last[len(last)-1], run), models
	}
	return byPolicy
}

func (m *Measure) score(runs map[string][]model, policy string, rules []string, ceiling *float64) Score {
	s := Score{Measure: m.Name, Unit: m.Unit, Policy: policy, Ceiling: ceiling, RuleScore: math.Inf(1)}
	for _, rule := range rules {
		own := runs[rule][0][0]
		if score := m.over(own, m.Figure); score < s.RuleScore {
			s.Rule, s.RuleScore, s.RuleService, s.Bound = rule, score, serviceOf(own), m.over(own, m.Bound)
		}
	}
	var originals []*results.Run
	var squares []float64 // of how far each copy's score is from its model's
	for _, model := range runs[policy] {
		score, copies := m.over(model[0], m.Figure), []float64{}
		for _, jittered := range model[1:] {
			moved := m.over(jittered, m.Figure)
			copies, squares = append(copies, moved), append(squares, (moved-score)*(moved-score))
		}
		if m.ByCopies && len(copies) > 0 {
			score = median(copies)
		}
		s.ByTrainSeed, originals = append(s.ByTrainSeed, score), append(originals, model[0]...)
	}
	estimate := stats.MeanOf(s.ByTrainSeed)
	s.Mean, s.Median, s.Worst, s.Service = estimate.Mean, median(s.ByTrainSeed), slices.Max(s.ByTrainSeed), serviceOf(originals)
	if len(s.ByTrainSeed) > 1 {
		s.Margin = &estimate.Margin
	}
	if len(squares) > 0 {
		s.Noise = new(math.Sqrt(mean(squares)))
	}
	goal := s.Bound
	if ceiling != nil && *ceiling < s.RuleScore {
		goal = *ceiling
	}
	s.ServesLess = !m.Drops && s.Mean < s.RuleScore && s.Service.lessThan(s.RuleService)
	if goal < s.RuleScore && !s.ServesLess {
		s.GapClosed = new((s.RuleScore - s.Mean) / (s.RuleScore - goal))
	}
	return s
}

// over averages a figure over some runs.
func (m *Measure) over(runs []*results.Run, figure func(*results.Run) float64) float64 {
	figures := make([]float64, len(runs))
	for i, run := range runs {
		figures[i] = figure(run)
	}
	return m.Average(figures)
}

func serviceOf(runs []*results.Run) Service {
	of := func(column string) float64 {
		value, _ := stats.MustMetric(column).Mean(runs) // 0 where no run defines it
		return value
	}
	return Service{of("wait_mean_s"), of("wait_max_s"), of("jobs_rejected"), of("work_done_core_h"), of("work_undone_core_h"), of("migrations"), of("reward")}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
