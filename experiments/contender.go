package experiments

import (
	"fmt"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/results"
)

// Contender is a policy that is ready to run on a scenario.
type Contender struct {
	Spec  string // as it was typed
	New   policies.Maker
	Needs env.Needs
}

// NewContender resolves a policy as users type it, and checks that it makes sense on the scenario.
func NewContender(s *scenario.Scenario, spec string) (*Contender, error) {
	maker, err := s.Policies().Resolve(spec)
	if err != nil {
		return nil, err
	}
	c := &Contender{Spec: spec, New: maker, Needs: env.NeedsOf(maker())}
	if err := env.Suits(maker(), new(s.Config())); err != nil {
		return nil, fmt.Errorf("policy %q does not suit scenario %s: %w", spec, s.Name, err)
	}
	return c, nil
}

// describe adds to a trial's row what only the policy knows.
func (c *Contender) describe(*Trial, *results.Run) {}

// Notes returns what the user should know about running the policy on the scenario.
func (c *Contender) Notes(s *scenario.Scenario) []string {
	if c.Needs.Kinds&env.Migrate != 0 && s.File.Migration == nil {
		return []string{fmt.Sprintf("%s moves no VM, because migration is off in %s: add --set migration.budget=unlimited", c.Spec, s.Name)}
	}
	return nil
}
