package experiments

import (
	"cmp"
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

// ResolvedPolicy is a policy on a scenario. It is ready to run unless it Learns.
type ResolvedPolicy struct {
	Spec   string // as it was typed
	New    policies.Maker
	Needs  env.Needs
	Learns bool                 // it names a learner: a plan trains it before its runs
	Files  []string             // the model files that it names
	Curve  []results.CurvePoint // of its training

	dir       string
	trainSeed *int64
	jitter    int // which jittered copy it is, or 0
	notes     []string
	models    []*learn.Model
	seen      []func() *seenJobs // by each of its models
	members   []policies.Maker   // of a+b
	foreign   []*Provenance      // of those that run outside joulegym
	profiler  Profiler           // for them
	trainFrom *int64             // the seed that its learners are to have, once that is settled
}

// ResolvePolicy resolves a policy as users type it, and checks that it makes sense on the scenario.
// It trains nothing.
func ResolvePolicy(s *scenario.Scenario, spec string) (*ResolvedPolicy, error) {
	return ResolvePolicyIn("", s, spec)
}

// ResolvePolicyIn is ResolvePolicy with the paths of model files relative to dir.
func ResolvePolicyIn(dir string, s *scenario.Scenario, spec string) (*ResolvedPolicy, error) {
	p := &ResolvedPolicy{Spec: spec, dir: dir}
	err := p.resolve(s, func(training *trainingSpec) (policies.Maker, error) {
		p.Learns = true
		return func() env.Policy { return untrained{training.kinds} }, nil
	})
	if len(p.members) == 1 && p.IsForeign() {
		p.Spec = cmp.Or(p.foreign[0].Name, p.Spec)
	}
	return p, err
}

// untrained stands for a learner in the checks that come before its training.
type untrained struct{ kinds env.Kind }

func (u untrained) Needs() env.Needs { return env.Needs{Kinds: u.kinds} }

func (untrained) Act(*env.Observation) env.Action { panic("experiments: a learner was run untrained") }

// trained returns p with its learners trained from a seed. Their files are kept in dir, where an
// interrupted training goes on, and a finished one is just read.
func (r *Runner) trained(ctx context.Context, s *scenario.Scenario, p *ResolvedPolicy, seed int64, dir string) (*ResolvedPolicy, error) {
	ready := &ResolvedPolicy{Spec: p.Spec, dir: p.dir, trainFrom: &seed}
	err := ready.resolve(s, func(training *trainingSpec) (policies.Maker, error) {
		own := dir
		if len(ready.Curve) > 0 { // a second learner of a+b
			own = filepath.Join(dir, training.algorithm.Name)
		}
		t, err := r.loadOrTrain(ctx, s, training, seed, own)
		if err != nil {
			return nil, err
		}
		for _, point := range t.Curve {
			point.Policy = p.Spec
			ready.Curve = append(ready.Curve, point)
		}
		return ready.useModel(s, t.Model, t.Path)
	})
	if err != nil {
		return nil, err
	}
	return ready, nil
}

func (p *ResolvedPolicy) resolve(s *scenario.Scenario, learnerMaker func(*trainingSpec) (policies.Maker, error)) error {
	return p.resolveWith(s, func(spec string) (policies.Maker, error) {
		training, err := newTrainingSpec(s, spec)
		if err != nil {
			return nil, err
		}
		p.notes = append(p.notes, training.notes...)
		return learnerMaker(training)
	})
}

// resolveWith leaves each part of the policy that names a learner to a function.
func (p *ResolvedPolicy) resolveWith(s *scenario.Scenario, learner func(spec string) (policies.Maker, error)) (err error) {
	member := func(spec string) (policies.Maker, error) {
		name, text, _ := strings.Cut(spec, ":")
		named := func(known string) bool { return strings.EqualFold(known, strings.TrimSpace(name)) }
		switch {
		case slices.ContainsFunc(s.Policies().Names(), named):
			return s.Policies().Resolve(spec)
		case slices.ContainsFunc(s.Policies().NamesOf(policies.Loaders), named):
			entry, _ := s.Policies().Find(policies.Loaders, strings.TrimSpace(name)) // it has just been found
			return entry.Loader()(text, p.dir, p.trainFrom)
		case slices.ContainsFunc(s.Policies().NamesOf(policies.Learners), named):
			return learner(spec)
		case strings.ContainsAny(spec, `./\`) && !strings.Contains(spec, "=") || p.isModel(spec):
			return p.load(s, spec)
		}
		return nil, suggest.Unknown("policy", name, append(s.Policies().Names(), s.Policies().NamesOf(policies.Learners)...))
	}
	if strings.Contains(p.Spec, "+") && p.isModel(p.Spec) {
		p.New, err = p.load(s, p.Spec)
	} else {
		p.New, err = policies.Joined(p.Spec, func(spec string) (policies.Maker, error) {
			maker, err := member(spec)
			if err == nil {
				p.members = append(p.members, maker)
				p.noteForeign(s, maker())
			}
			return maker, err
		})
	}
	if err != nil {
		return err
	}
	if err := env.Suits(p.New(), new(s.Config())); err != nil {
		return fmt.Errorf("policy %q does not suit scenario %s: %w", p.Spec, s.Name, err)
	}
	p.Needs = env.NeedsOf(p.New())
	return nil
}

// modelPath returns the file that a path names: itself, or the model in a training's folder.
func (p *ResolvedPolicy) modelPath(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.dir, path)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, learn.ModelFile)
	}
	return path
}

func (p *ResolvedPolicy) isModel(path string) bool {
	_, err := os.Stat(p.modelPath(path))
	return err == nil
}

func (p *ResolvedPolicy) load(s *scenario.Scenario, path string) (policies.Maker, error) {
	path = p.modelPath(path)
	m, err := learn.ReadModel(path)
	if err != nil {
		return nil, err
	}
	p.Files = append(p.Files, path)
	return p.useModel(s, m, path)
}

func (p *ResolvedPolicy) useModel(s *scenario.Scenario, m *learn.Model, path string) (policies.Maker, error) {
	learner, err := s.Policies().Find(policies.Learners, m.Algorithm)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	stored, err := jitteredPolicy(m, p.jitter)
	if err != nil {
		return nil, err
	}
	maker, err := learner.Learner(learner.Defaults).Load(stored, s.Policies().FeatureSets())
	if err != nil {
		return nil, fmt.Errorf("%s: the model cannot be used: %w", path, err)
	}
	here, err := originOn(s)
	if err != nil {
		return nil, err
	}
	if err := m.Suits(&here); err != nil {
		return nil, fmt.Errorf("%s: the model does not suit scenario %s: %w", path, s.Name, err)
	}
	p.trainSeed, p.models = &m.Seed, append(p.models, m)
	for _, origin := range m.Lineage() {
		p.seen = append(p.seen, sync.OnceValue(func() *seenJobs { return findSeen(s, origin) }))
	}
	return maker, nil
}

// testedOnTraining reports whether the policy has learned from any job of an episode, or returns nil if
// that is not known.
func (p *ResolvedPolicy) testedOnTraining(s *scenario.Scenario, seed int64, span scenario.Span) *bool {
	var answers []*bool
	for _, seen := range p.seen {
		answers = append(answers, seen().includes(s, seed, span))
	}
	for _, about := range p.foreign {
		answers = append(answers, about.TrainedOn.includes(s, seed, span))
	}
	known := true
	for _, includes := range answers {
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
func (p *ResolvedPolicy) Notes(s *scenario.Scenario) []string {
	if p.Needs.Kinds&env.Migrate != 0 && s.File.Migration == nil {
		return []string{fmt.Sprintf("%s moves no VM, because migration is off in %s", p.Spec, s.Name)}
	}
	if p.Needs.Kinds&env.Migrate != 0 && new(s.Config()).Grid.GPUs() > 0 {
		return append(slices.Clip(p.notes), p.Spec+" moves no VM that holds a GPU, whose state live migration cannot copy")
	}
	return p.notes
}
