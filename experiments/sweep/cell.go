package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/results"
)

// cell is a cell of the sweep's plan, with its settings and what its check has found.
type cell struct {
	experiments.Cell
	values []*value // beside the axes; nil for a key that does not concern the policy
	model  int      // its number among the cells that are trained

	random bool
	trace  *trace.Trace
	series map[string]string // hashes, by path
	notes  []string
}

// settings returns the cell's columns.
func (s *Sweep) settings(c *cell) (settings []results.Setting) {
	for i, v := range c.values {
		if v != nil {
			settings = append(settings, results.Setting{Key: s.axes[i].key, Value: v.shown})
		}
	}
	if c.Copy > 0 {
		settings = append(settings, results.Setting{Key: CopyKey, Value: c.Copy})
	}
	return settings
}

// build returns a cell's scenario, and the values that it was built from.
func (s *Sweep) build(c *cell) (_ *scenario.Scenario, source *yamlfile.Value, err error) {
	source = s.source
	for i, a := range s.axes {
		if c.values[i] != nil && !a.isOption() {
			if source, err = source.With(a.key, c.values[i].set); err != nil {
				return nil, nil, err
			}
		}
	}
	built, err := scenario.Build(s.name, source, s.options)
	return built, source, s.withSettings(c, err)
}

// policy returns a cell's policy with its swept options, not yet trained.
func (s *Sweep) policy(c *cell, on *scenario.Scenario) (_ *experiments.ResolvedPolicy, err error) {
	spec := c.Policy
	for i, a := range s.axes {
		if c.values[i] != nil && a.isOption() {
			if spec, err = a.withOption(spec, *c.values[i], s.options.Policies); err != nil {
				return nil, err
			}
		}
	}
	policy, err := experiments.ResolvePolicyIn(s.dir, on, spec)
	if err == nil {
		return policy, nil
	}
	blame := s.file.source.At("policies")
	for i, a := range s.axes { // or rather an option that is wrong by itself
		if c.values[i] != nil && a.isOption() {
			alone, _ := a.withOption(c.Policy, *c.values[i], s.options.Policies)
			if _, wrong := experiments.ResolvePolicyIn(s.dir, on, alone); wrong != nil {
				blame, err = c.values[i].set, wrong
			}
		}
	}
	return nil, s.withSettings(c, blame.Errorf("%w", err))
}

// withSettings adds to an error the settings that it came with, since it may lie in their combination.
func (s *Sweep) withSettings(c *cell, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w%s", err, s.settingsText(c))
}

// settingsText spells out a cell's settings, to follow other text.
func (s *Sweep) settingsText(c *cell) string {
	var pairs []string
	for _, setting := range s.settings(c) {
		pairs = append(pairs, fmt.Sprint(setting.Key, "=", setting.Value))
	}
	if len(pairs) == 0 {
		return ""
	}
	return " (with " + strings.Join(pairs, ", ") + ")"
}

// check builds every cell once, and reports the first mistake in the file's order.
func (s *Sweep) check(ctx context.Context) error {
	common, err := s.commonID()
	if err != nil {
		return err
	}
	var mu sync.Mutex
	first, mistake := len(s.cells), error(nil)
	err = s.runner.Each(ctx, "checking", len(s.cells), func(_ context.Context, i int, _ func(float64)) error {
		err := s.checkCell(s.cells[i], common)
		mu.Lock()
		defer mu.Unlock()
		if err != nil && i < first {
			first, mistake = i, err
		}
		return err
	})
	return cmp.Or(mistake, err)
}

func (s *Sweep) checkCell(c *cell, common string) error {
	built, source, err := s.build(c)
	if err != nil {
		return err
	}
	policy, err := s.policy(c, built)
	if err != nil {
		return err
	}
	c.random, c.trace, c.notes = built.Random(policy.Needs), built.Input, slices.Concat(built.Notes, policy.Notes(built))
	if t := built.Trace; t != nil && slices.ContainsFunc(s.episodes, func(e scenario.Span) bool { return e.FirstJob+e.Jobs > len(built.TraceJobs()) }) {
		return s.withSettings(c, s.file.fail("episodes", errors.New("an episode ends past the last job of "+t.Report.Path)))
	}
	windows, notes, err := experiments.Selection{Split: cmp.Or(s.design.Split, s.file.Split), Windows: s.file.Windows, Episodes: s.episodes}.Apply(built, s.learns)
	if errors.Is(err, scenario.ErrTooManyWindows) {
		err = s.file.fail("windows", err)
	}
	if err != nil {
		return s.withSettings(c, err)
	}
	windows.Vary, c.SharesModel = s.design.Vary, s.design.Models != ""
	c.Windows, c.notes = windows, append(c.notes, notes...)
	c.ModelDir = func() (string, error) { return s.makeModelDir(c) }
	c.Resolve = func() (*scenario.Scenario, *experiments.ResolvedPolicy, error) { return s.resolve(c) }
	if c.series, err = built.InputHashes(); err != nil {
		return err
	}
	c.ID, err = s.cellID(c, common, source, slices.Concat(policy.Files, built.InputFiles())) // the text may name only their folder
	return err
}

func (s *Sweep) resolve(c *cell) (*scenario.Scenario, *experiments.ResolvedPolicy, error) {
	built, _, err := s.build(c)
	if err != nil {
		return nil, nil, err
	}
	policy, err := s.policy(c, built)
	return built, policy, err
}
