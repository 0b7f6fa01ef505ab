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
)

// configure lays the options that follow a learner's name over its section of the settings, and builds it.
func (l *lesson) configure(learner policies.Entry, options *yamlfile.Value) error {
	if len(options.Keys()) > 0 {
		if len(learner.Options) == 0 && !yamlfile.HasKey(l.settings, learner.Name) {
			return fmt.Errorf("policy %q: %s takes no options", l.spec, learner.Name)
		}
		section, err := yamlfile.Literal(fmt.Sprintf("policy %q", l.spec), "").With(learner.Name, options)
		if err != nil {
			return err
		}
		if err := section.Decode(&l.settings); err != nil {
			return err
		}
	}
	own := learner.Defaults
	if section, ok := l.settings.Sections[learner.Name]; ok {
		own = section.Settings
	}
	l.algorithm = learner.Learner(own)
	return nil
}

// chooseKinds settles which decisions are learned. Migration is among them by default where it has a limit.
func (l *lesson) chooseKinds(s *scenario.Scenario, b *learn.Budget) error {
	limit := s.Config().Grid.Migration.Budget
	migrates := !math.IsInf(limit, 1)
	if given := s.File.Training.Migrate; given != nil {
		migrates = *given
	}
	l.kinds = b.Kinds(migrates && limit > 0)
	switch {
	case l.kinds == env.None:
		return fmt.Errorf("policy %q: it has no decision to learn", l.spec)
	case l.kinds&env.Migrate != 0 && limit == 0:
		return fmt.Errorf("policy %q: migration is off in %s: add --set migration.budget=unlimited", l.spec, s.Name)
	}
	return nil
}

// chooseStart resolves the policy or the model that a learner starts from.
func (l *lesson) chooseStart(s *scenario.Scenario, b *learn.Budget) error {
	if strings.EqualFold(b.Start, "preset") {
		b.Start, l.notes = learn.Zero, append(l.notes, l.algorithm.Name+" starts from zero, as there are no preset weights any more")
	}
	if strings.EqualFold(b.Start, learn.Zero) {
		return nil
	}
	l.teacher = &Contender{Spec: b.Start}
	err := l.teacher.resolveWith(s, func(spec string) (policies.Maker, error) {
		return nil, fmt.Errorf("%s has yet to be trained: name a rule or a model file", spec)
	})
	if err != nil {
		return fmt.Errorf("policy %q: start: %w", l.spec, err)
	}
	return nil
}

// effort returns the share of the usual episodes that is worth making: less for a training of few iterations.
func (l *lesson) effort() float64 {
	const enough, least = 40, 2
	if l.algorithm.Budget == nil {
		return 0.25
	}
	return float64(min(max(l.algorithm.Budget(&l.settings.Settings).Iterations, least), enough)) / enough
}
