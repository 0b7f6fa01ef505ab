package experiments

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/results"
)

// Contender is a policy on a scenario. It is ready to run unless it Learns.
type Contender struct {
	Spec   string // as it was typed
	New    policies.Maker
	Needs  env.Needs
	Learns bool                 // it names a learner: a plan trains it before its runs
	Files  []string             // the model files that it names
	Curve  []results.CurvePoint // of its training

	dir       string
	trainSeed *int64
	notes     []string
	models    []*learn.Model
	seen      []func() *seenJobs // by each of its models
	foreign   bool               // a part of it runs outside joulegym, so what it has learned from is not known
}

// Foreign is a policy that runs outside joulegym, as a Python function does. Its results say that it is
// not known which jobs it was trained on.
type Foreign interface{ Foreign() }

// NewContender resolves a policy as users type it, and checks that it makes sense on the scenario.
// It trains nothing.
func NewContender(s *scenario.Scenario, spec string) (*Contender, error) {
	return NewContenderIn("", s, spec)
}

// NewContenderIn is NewContender with the paths of model files relative to dir.
func NewContenderIn(dir string, s *scenario.Scenario, spec string) (*Contender, error) {
	c := &Contender{Spec: spec, dir: dir}
	return c, c.resolve(s, func(ls *lesson) (policies.Maker, error) {
		c.Learns = true
		return func() env.Policy { return untrained{ls.kinds} }, nil
	})
}

// untrained stands for a learner in the checks that come before its training.
type untrained struct{ kinds env.Kind }

func (u untrained) Needs() env.Needs { return env.Needs{Kinds: u.kinds} }

func (untrained) Act(*env.Observation) env.Action { panic("experiments: a learner was run untrained") }

// trained returns c with its learners trained from a seed. Their files are kept in dir, where an
// interrupted training goes on, and a finished one is just read.
func (l *Lab) trained(ctx context.Context, s *scenario.Scenario, c *Contender, seed int64, dir string) (*Contender, error) {
	ready := &Contender{Spec: c.Spec, dir: c.dir}
	err := ready.resolve(s, func(ls *lesson) (policies.Maker, error) {
		own := dir
		if len(ready.Curve) > 0 { // a second learner of a+b
			own = filepath.Join(dir, ls.algorithm.Name)
		}
		t, err := l.study(ctx, s, ls, seed, own)
		if err != nil {
			return nil, err
		}
		for _, p := range t.Curve {
			p.Policy = c.Spec
			ready.Curve = append(ready.Curve, p)
		}
		return ready.adopt(s, t.Model, t.Path)
	})
	if err != nil {
		return nil, err
	}
	return ready, nil
}

func (c *Contender) resolve(s *scenario.Scenario, teach func(*lesson) (policies.Maker, error)) error {
	return c.resolveWith(s, func(spec string) (policies.Maker, error) {
		ls, err := newLesson(s, spec)
		if err != nil {
			return nil, err
		}
		c.notes = append(c.notes, ls.notes...)
		return teach(ls)
	})
}

// resolveWith leaves each part of the policy that names a learner to a function.
func (c *Contender) resolveWith(s *scenario.Scenario, learner func(spec string) (policies.Maker, error)) (err error) {
	member := func(spec string) (policies.Maker, error) {
		name, _, _ := strings.Cut(spec, ":")
		named := func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) }
		switch {
		case slices.ContainsFunc(s.Policies().Names(), named):
			maker, err := s.Policies().Resolve(spec)
			if err == nil {
				_, foreign := maker().(Foreign)
				c.foreign = c.foreign || foreign
			}
			return maker, err
		case slices.ContainsFunc(s.Policies().NamesOf(policies.Learners), named):
			return learner(spec)
		case strings.ContainsAny(spec, `./\`) && !strings.Contains(spec, "=") || c.isModel(spec):
			return c.load(s, spec)
		}
		return nil, suggest.Unknown("policy", name, append(s.Policies().Names(), s.Policies().NamesOf(policies.Learners)...))
	}
	if strings.Contains(c.Spec, "+") && c.isModel(c.Spec) {
		c.New, err = c.load(s, c.Spec)
	} else {
		c.New, err = policies.Joined(c.Spec, member)
	}
	if err != nil {
		return err
	}
	c.Needs = env.NeedsOf(c.New())
	if err := env.Suits(c.New(), new(s.Config())); err != nil {
		return fmt.Errorf("policy %q does not suit scenario %s: %w", c.Spec, s.Name, err)
	}
	return nil
}

// modelPath returns the file that a path names: itself, or the model in a training's folder.
func (c *Contender) modelPath(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.dir, path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, learn.ModelFile)
	}
	return path
}

func (c *Contender) isModel(path string) bool {
	_, err := os.Stat(c.modelPath(path))
	return err == nil
}

func (c *Contender) load(s *scenario.Scenario, path string) (policies.Maker, error) {
	path = c.modelPath(path)
	m, err := learn.ReadModel(path)
	if err != nil {
		return nil, err
	}
	c.Files = append(c.Files, path)
	return c.adopt(s, m, path)
}

func (c *Contender) adopt(s *scenario.Scenario, m *learn.Model, path string) (policies.Maker, error) {
	learner, err := s.Policies().Find(policies.Learners, m.Algorithm)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	maker, err := learner.Learner(learner.Defaults).Load(m.Policy, s.Policies().FeatureSets())
	if err != nil {
		return nil, fmt.Errorf("%s: the model cannot be used: %w", path, err)
	}
	here, err := setting(s)
	if err != nil {
		return nil, err
	}
	if err := m.Suits(&here); err != nil {
		return nil, fmt.Errorf("%s: the model does not suit scenario %s: %w", path, s.Name, err)
	}
	c.trainSeed, c.models = &m.Seed, append(c.models, m)
	for _, origin := range m.Lineage() {
		c.seen = append(c.seen, sync.OnceValue(func() *seenJobs { return findSeen(s, origin) }))
	}
	return maker, nil
}

// testedOnTraining reports whether the policy has learned from any job of an episode, or returns nil if
// that is not known.
func (c *Contender) testedOnTraining(s *scenario.Scenario, seed int64, span scenario.Span) *bool {
	known := !c.foreign
	for _, seen := range c.seen {
		includes := seen().includes(s, seed, span)
		if includes != nil && *includes {
			return includes
		}
		known = known && includes != nil
	}
	if !known {
		return nil
	}
	return new(false)
}

// Notes returns what the user should know about running the policy on the scenario.
func (c *Contender) Notes(s *scenario.Scenario) []string {
	if c.Needs.Kinds&env.Migrate != 0 && s.File.Migration == nil {
		return []string{fmt.Sprintf("%s moves no VM, because migration is off in %s", c.Spec, s.Name)}
	}
	return c.notes
}
