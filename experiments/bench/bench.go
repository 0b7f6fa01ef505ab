// Package bench scores policies and learners on a suite of fixed tasks. Each measure of a task is a sweep, and
// so is its ceiling, so a bench resumes and runs on Slurm as sweeps do.
package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/experiments/sweep"
	"github.com/joulegym/joulegym/policies"
)

// The splits that a bench runs on.
const (
	Validation = "validation"
	Test       = "test"
)

// A task with generated jobs runs so many seeds, from a first one that depends on the split.
const (
	seeds               = 10
	firstTestSeed       = 1
	firstValidationSeed = 1001
)

// Bench says what is scored, and where.
type Bench struct {
	Runner     experiments.Runner // its folder gets one for each task
	Registry   *policies.Registry
	Policies   []string // as users type them; empty means the default learner
	TrainSeeds int
	Split      string
	Data       string // the folder of the traces
	// Say is told what the user should know, as the work goes on.
	Say func(format string, args ...any)

	files scenario.Files
}

// Part is one of a task's sweeps.
type Part struct {
	*sweep.Sweep
	Name, Dir string
}

// Trial is a task that is ready to run. Once its parts have run, Scores reads their results.
type Trial struct {
	Task
	Parts []Part

	split    string
	entrants []sweep.Entrant // the policies to score, with the options that the task gives them
	measures []measured
}

// measured is a measure with the folders of its runs.
type measured struct {
	Measure
	dir, ceilingDir string
}

// Open checks every run of a task, and writes nothing. It names and leaves out a measure whose file is missing,
// and a policy that takes other decisions than the task's. If that leaves nothing, the trial has no parts.
func (b *Bench) Open(ctx context.Context, task Task) (*Trial, error) {
	t := &Trial{Task: task, split: b.Split}
	options := scenario.Options{Set: task.Set, Policies: b.Registry, Files: &b.files}
	if task.Trace.Path != "" {
		path := b.find(task.Name, task.Trace)
		if path == "" {
			return t, nil
		}
		options.Set = append(slices.Clip(options.Set), "workload.trace="+path)
	}
	s, err := scenario.Load(task.Scenario, options)
	if err != nil {
		return nil, err
	}
	if s.Input != nil {
		b.checkRows(task.Name, task.Trace, len(s.Input.Jobs))
	}
	if t.entrants, err = b.entrants(task, s); err != nil || len(t.entrants) == 0 {
		return t, err
	}
	for _, m := range task.Measures {
		if err := b.openMeasure(ctx, t, m, s, options); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// find returns the absolute path of a file, or says that something is skipped for lack of it and returns "".
func (b *Bench) find(skipped string, f File) string {
	for _, below := range []string{f.Path, filepath.Base(f.Path), strings.TrimSuffix(filepath.Base(f.Path), ".gz")} {
		path, _ := filepath.Abs(filepath.Join(b.Data, below)) // without a working folder, it is not found
		if _, err := os.Stat(path); b.Data != "" && !errors.Is(err, os.ErrNotExist) {
			return path
		}
	}
	b.Say("%s is skipped: it needs %s in the folder that --data names", skipped, filepath.Base(f.Path))
	return ""
}

func (b *Bench) checkRows(task string, f File, rows int) {
	if rows != f.Rows {
		b.Say("note: %s has %d rows in place of %d, so the scores of %s cannot be compared with others'", filepath.Base(f.Path), rows, f.Rows, task)
	}
}

// entrants returns the policies that may enter a task.
func (b *Bench) entrants(task Task, s *scenario.Scenario) (all []sweep.Entrant, err error) {
	specs := b.Policies
	if len(specs) == 0 {
		specs = []string{s.File.Training.Algo}
	}
	for _, spec := range specs {
		spec = b.learningAll(spec, task.Decisions)
		policy, err := experiments.ResolvePolicy(s, spec)
		if err != nil {
			return nil, err
		}
		// Where migration is no decision of the task it is off, so a policy that migrates just places.
		if other := policy.Needs.Kinds &^ (task.Decisions | env.Migrate); other != env.None {
			b.Say("%s is skipped for %s: it has no %v decision", task.Name, spec, other)
		} else if !entered(all, spec) {
			all = append(all, sweep.Entrant{Spec: spec, TrainSeeds: b.TrainSeeds})
		}
	}
	return all, nil
}

func entered(all []sweep.Entrant, spec string) bool {
	return slices.ContainsFunc(all, func(e sweep.Entrant) bool { return e.Spec == spec })
}

// learningAll tells a lone learner that can learn any decision to learn those of a task. The user's own options
// come last, and so count.
func (b *Bench) learningAll(spec string, decisions env.Kind) string {
	name, given, _ := strings.Cut(spec, ":")
	learner, err := b.Registry.Find(policies.Learners, strings.TrimSpace(name))
	if err != nil || len(policies.Members(spec)) > 1 || learner.Learner(learner.Defaults).Budget == nil {
		return spec
	}
	var options []string
	for kind := env.Kind(1); kind != 0; kind <<= 1 {
		if decisions&kind != 0 && kind != env.Place {
			options = append(options, kind.String()+"=true")
		}
	}
	return strings.TrimRight(name+":"+strings.Join(append(options, given), ","), ":,")
}

// openMeasure adds the sweeps of a measure to a trial.
func (b *Bench) openMeasure(ctx context.Context, t *Trial, m Measure, s *scenario.Scenario, options scenario.Options) (err error) {
	name := fmt.Sprint(t.Name, "-v", t.Version)
	d := sweep.Design{Name: name, Scenario: t.Scenario, Models: filepath.Join(b.Runner.Out, name, "models"), FirstSeed: firstTestSeed, Seeds: 1}
	switch {
	case s.Trace == nil && b.Split == Test:
		d.Seeds = seeds
	case s.Trace == nil:
		d.Seeds, d.FirstSeed = seeds, firstValidationSeed
	case m.Published.Path != "" && b.Split == Test:
		path := b.find(t.Name+" "+m.Name, m.Published)
		if path == "" {
			return nil
		}
		if d.Episodes, err = experiments.ReadEpisodes(path, s); err != nil {
			return err
		}
		b.checkRows(t.Name, m.Published, len(d.Episodes))
	case m.Drawn != nil:
		drawn, err := m.Drawn.draw(ctx, &b.Runner, s, b.Split)
		if err != nil {
			return err
		}
		d.Episodes, d.Vary = drawn.spans, func(i int, c *env.Config, e *env.Episode) { drawn.apply(i, c, e) }
	default:
		d.Split = b.Split
	}
	for _, rule := range t.Rules {
		if !entered(t.entrants, rule) {
			d.Entrants = append(d.Entrants, sweep.Entrant{Spec: rule, TrainSeeds: 1})
		}
	}
	for _, e := range t.entrants {
		e.Copies = m.Copies
		d.Entrants = append(d.Entrants, e)
	}
	at := measured{Measure: m}
	at.dir, err = b.addPart(ctx, t, m.Name, d, options)
	if err == nil && t.Ceiling != "" {
		d.Entrants, options.Set = []sweep.Entrant{{Spec: t.Ceiling, TrainSeeds: 1}}, append(slices.Clip(options.Set), "true_lifetimes=true")
		at.ceilingDir, err = b.addPart(ctx, t, m.Name+"-ceiling", d, options)
	}
	t.measures = append(t.measures, at)
	return err
}

// addPart opens a sweep, and returns its folder.
func (b *Bench) addPart(ctx context.Context, t *Trial, name string, d sweep.Design, options scenario.Options) (string, error) {
	runner, part := b.Runner, Part{Name: t.Name + " " + name}
	runner.Out = filepath.Join(runner.Out, d.Name, b.Split+"-"+name)
	s, err := sweep.OpenDesign(ctx, &runner, d, options)
	s.Say = func(format string, args ...any) { b.Say("%s: %s", part.Name, fmt.Sprintf(format, args...)) }
	part.Sweep, part.Dir = s, runner.Out
	t.Parts = append(t.Parts, part)
	return part.Dir, err
}
