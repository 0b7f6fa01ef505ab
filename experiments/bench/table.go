package bench

import (
	"fmt"
	"slices"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/results/report"
)

// Table sets at least one score out for people.
func Table(scores []Score) report.Table {
	text := func(name string, cell func(*Score) string) report.Column {
		c := report.Column{Name: name, Text: true}
		for i := range scores {
			c.Cells = append(c.Cells, cell(&scores[i]))
		}
		return c
	}
	figure := func(name, unit, format string, of func(*Score) *float64) report.Column {
		c := text(name, func(s *Score) string {
			switch value := of(s); {
			case value == nil:
				return "-"
			case format == "" && s.RuleScore >= 10_000:
				return fmt.Sprintf("%.0f", *value)
			case format == "":
				return fmt.Sprintf("%.2f", *value)
			default:
				return fmt.Sprintf(format, *value)
			}
		})
		c.Unit, c.Text = unit, false
		return c
	}
	service := func(name, unit, format string, of func(*Service) *float64) []report.Column {
		return []report.Column{figure(name, unit, format, func(s *Score) *float64 { return of(&s.Service) }),
			figure("rule's", unit, format, func(s *Score) *float64 { return of(&s.RuleService) })}
	}
	return report.Table{
		Title:  "scores on " + scores[0].Split + " data; less is better",
		Labels: []report.Column{text("task", (*Score).label), text("policy", func(s *Score) string { return s.Policy })},
		Blocks: [][]report.Column{{
			figure("score", "", "", func(s *Score) *float64 { return &s.Mean }),
			figure("±", "", "", func(s *Score) *float64 { return s.Margin }),
			text("unit", func(s *Score) string { return s.Unit }),
			figure("vs rule", "%", "%+.2f", func(s *Score) *float64 { return percent(s.Mean-s.RuleScore, s.RuleScore) }),
			figure("gap closed", "%", "%.1f", (*Score).percentClosed),
			figure("median", "", "", func(s *Score) *float64 { return &s.Median }),
			figure("worst", "", "", func(s *Score) *float64 { return &s.Worst }),
			figure("noise", "", "", func(s *Score) *float64 { return s.Noise }),
		}, {
			text("best rule", func(s *Score) string { return s.Rule }),
			figure("its score", "", "", func(s *Score) *float64 { return &s.RuleScore }),
			figure("ceiling", "", "", func(s *Score) *float64 { return s.Ceiling }),
			figure("bound", "", "", func(s *Score) *float64 { return &s.Bound }),
		}, slices.Concat(
			service("mean wait", "s", "%.1f", func(s *Service) *float64 { return &s.WaitMeanS }),
			service("longest wait", "s", "%.0f", func(s *Service) *float64 { return &s.WaitMaxS }),
			service("rejected", "jobs", "%.1f", func(s *Service) *float64 { return &s.JobsRejected }),
			service("undone", "core h", "%.1f", func(s *Service) *float64 { return &s.WorkUndoneCoreH }),
			service("migrated", "VMs", "%.0f", func(s *Service) *float64 { return &s.Migrations }),
		)},
		Notes: notes(scores),
	}
}

func (s *Score) label() string {
	if s.Measure == energy.Name || s.Measure == slowdown.Name || s.Measure == wasteAndWait.Name {
		return fmt.Sprint(s.Task, " v", s.Version)
	}
	return fmt.Sprint(s.Task, " v", s.Version, " ", s.Measure)
}

func (s *Score) percentClosed() *float64 {
	if s.GapClosed == nil {
		return nil
	}
	return percent(*s.GapClosed, 1)
}

func percent(part, whole float64) *float64 {
	if whole == 0 {
		return nil
	}
	return new(100 * part / whole)
}

func notes(scores []Score) []string {
	all := []string{
		"score, ±, median, worst: the mean over training seeds, its 95% interval, and the middle and the worst seed.",
		"gap closed: of the way from the best rule to the ceiling or, without one, to the bound.",
		fmt.Sprintf("noise: how far the score moves, as a root mean square, under noise of %g on the weights.", experiments.Jitter),
	}
	for _, s := range scores {
		if s.ServesLess {
			all = append(all, fmt.Sprintf("%s closes no gap in %s, as it does less of the work than %s.", s.Policy, s.label(), s.Rule))
		}
	}
	return all
}
