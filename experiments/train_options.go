package experiments

import (
	"fmt"
	"math"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

// configure lays the options that follow a learner's name over its section of the settings, and builds it.
func (t *trainingSpec) configure(learner policies.Entry, options *yamlfile.Value) error {
	if len(options.Keys()) > 0 {
		if len(learner.Options) == 0 && !yamlfile.HasKey(t.settings, learner.Name) {
			return fmt.Errorf("policy %q: %s takes no options", t.spec, learner.Name)
		}
		section, err := yamlfile.Literal(fmt.Sprintf("policy %q", t.spec), "").With(learner.Name, options)
		if err != nil {
			return err
		}
		if err := section.Decode(&t.settings); err != nil {
			return err
		}
	}
	own := learner.Defaults
	if section, ok := t.settings.Sections[learner.Name]; ok {
		own = section.Settings
	}
	t.algorithm = learner.Learner(own)
	return nil
}

// chooseKinds settles which decisions are learned. Migration is among them by default where it has a limit.
func (t *trainingSpec) chooseKinds(s *scenario.Scenario, b *learn.Budget) error {
	limit := s.Config().Grid.Migration.Budget
	migrates := !math.IsInf(limit, 1)
	if given := s.File.Training.Migrate; given != nil {
		migrates = *given
	}
	t.kinds |= b.Kinds(migrates && limit > 0)
	switch {
	case t.kinds == env.None:
		return fmt.Errorf("policy %q: it has no decision to learn", t.spec)
	case t.kinds&env.Migrate != 0 && limit == 0:
		return fmt.Errorf("policy %q: migration is off in %s: add --set migration.budget=unlimited", t.spec, s.Name)
	}
	return nil
}

// chooseStart resolves the policy or the model that a learner starts from.
func (t *trainingSpec) chooseStart(s *scenario.Scenario, b *learn.Budget) error {
	if strings.EqualFold(b.Start, "preset") {
		b.Start, t.notes = learn.Zero, append(t.notes, t.algorithm.Name+" starts from zero, as there are no preset weights any more")
	}
	if strings.EqualFold(b.Start, learn.Zero) {
		return nil
	}
	t.teacher = &ResolvedPolicy{Spec: b.Start}
	err := t.teacher.resolveWith(s, func(spec string) (policies.Maker, error) {
		return nil, fmt.Errorf("%s has yet to be trained: name a rule or a model file", spec)
	})
	if err == nil && t.teacher.IsForeign() {
		err = fmt.Errorf("%s runs outside joulegym: name a rule or a model file", b.Start)
	}
	if err != nil {
		return fmt.Errorf("policy %q: start: %w", t.spec, err)
	}
	if earlier, ok := t.teacher.New().(*scorer.Policy); ok {
		t.kinds = earlier.Needs().Kinds // it goes on with all that the model decides
	}
	return nil
}

// effort returns the share of the usual episodes that is worth making: less for a training of few iterations.
func (t *trainingSpec) effort() float64 {
	const enough, least = 40, 2
	if t.algorithm.Budget == nil {
		return 0.25
	}
	return float64(min(max(t.algorithm.Budget(&t.settings.Settings).Iterations, least), enough)) / enough
}
