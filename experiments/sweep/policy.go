package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/policies"
)

// optionPrefix starts a swept key that is a policy's option: policy.OPTION or policy.NAME.OPTION.
const optionPrefix = "policy."

// sweptPolicy is a policy of the sweep, with the keys that concern it. It is not run again for each
// value of the others.
type sweptPolicy struct {
	spec    string // as it was typed
	learns  bool
	usesKey []bool // beside the axes

	trainSeeds, copies int
}

// option returns which of a spec's members the key is an option of, and the option's name.
func (a *axis) option(spec string, registry *policies.Registry) (members []int, option string) {
	owner, option, named := strings.Cut(strings.TrimPrefix(a.key, optionPrefix), ".")
	if !named {
		option = owner
	}
	for i, member := range policies.Members(spec) {
		name := nameOf(member)
		if named && strings.EqualFold(name, owner) || !named && slices.Contains(optionsOf(name, registry), option) {
			members = append(members, i)
		}
	}
	return members, option
}

func (a *axis) isOption() bool { return strings.HasPrefix(a.key, optionPrefix) }

func (a *axis) trains() bool { return covers("training", a.key) }

// concerns reports whether the key can change a policy's results.
func (a *axis) concerns(e *sweptPolicy, registry *policies.Registry) bool {
	if a.isOption() {
		owners, _ := a.option(e.spec, registry)
		return len(owners) > 0
	}
	for _, part := range []string{"training.train", "training.validation"} { // they say what is left to test on
		if covers(part, a.key) || covers(a.key, part) {
			return true
		}
	}
	for _, learner := range registry.Of(policies.Learners) {
		if covers("training."+learner.Name, a.key) {
			return slices.ContainsFunc(policies.Members(e.spec), func(member string) bool { return strings.EqualFold(nameOf(member), learner.Name) })
		}
	}
	return e.learns || !a.trains()
}

func nameOf(member string) string {
	name, _, _ := strings.Cut(member, ":")
	return strings.TrimSpace(name)
}

func optionsOf(name string, registry *policies.Registry) (options []string) {
	for _, entry := range slices.Concat(registry.Of(policies.Policies), registry.Of(policies.Learners)) {
		for i := 0; i < len(entry.Options) && strings.EqualFold(entry.Name, name); i++ {
			option, _, _ := strings.Cut(entry.Options[i], "=")
			options = append(options, option)
		}
	}
	return options
}

// withOption returns a spec in which the key's option has a value.
func (a *axis) withOption(spec string, v value, registry *policies.Registry) (string, error) {
	text := v.set.Text()
	if !v.set.IsScalar() || strings.Contains(text, ",") {
		return "", v.set.Errorf("%s: a policy's option takes one plain value", a.key)
	}
	members := policies.Members(spec)
	owners, option := a.option(spec, registry)
	for _, i := range owners {
		name, given, _ := strings.Cut(members[i], ":")
		members[i] = name + ":" + strings.TrimPrefix(given+","+option+"="+text, ",") // the last one counts
	}
	return strings.Join(members, "+"), nil
}

// listPolicies lists the sweep's policies, and refuses a key that concerns none of them.
func (s *Sweep) listPolicies() error {
	f := s.file
	first := &cell{values: make([]*value, len(s.axes))}
	for i, a := range s.axes {
		if !a.isOption() {
			first.values[i] = &a.values[0]
		}
	}
	base, _, err := s.build(first)
	if err != nil {
		return err
	}
	s.base = base
	if f.Policies == nil {
		f.Policies = s.defaultPolicies()
	}
	for i, spec := range f.Policies {
		policy, err := experiments.ResolvePolicyIn(s.dir, base, spec)
		if err == nil && slices.Index(f.Policies, spec) < i {
			err = fmt.Errorf("%s is listed twice", spec)
		}
		if err != nil && i > 0 && strings.Contains(nameOf(spec), "=") && strings.Contains(f.Policies[i-1], "=") {
			err = fmt.Errorf("in a list, a comma ends a policy: put quotes around '%s,%s'", f.Policies[i-1], spec)
		}
		if err != nil {
			return f.fail(fmt.Sprint("policies.", i), err)
		}
		e := &sweptPolicy{spec: spec, learns: policy.Learns, trainSeeds: 1}
		entrant := Entrant{TrainSeeds: f.TrainSeeds}
		if s.design.Entrants != nil {
			entrant = s.design.Entrants[i]
		}
		if policy.Learns {
			e.trainSeeds = entrant.TrainSeeds
		}
		if policy.Learns || len(policy.Files) > 0 {
			e.copies = entrant.Copies
		}
		for _, a := range s.axes {
			e.usesKey = append(e.usesKey, a.concerns(e, s.options.Policies))
		}
		s.learns = s.learns || e.learns
		s.policies = append(s.policies, e)
	}
	switch {
	case len(f.Policies) == 0:
		return f.fail("policies", errors.New("give at least one policy"))
	case f.Baseline != "" && !slices.Contains(f.Policies, f.Baseline):
		return f.fail("baseline", suggest.Unknown("policy", f.Baseline, f.Policies))
	}
	for i, a := range s.axes {
		if !slices.ContainsFunc(s.policies, func(e *sweptPolicy) bool { return e.usesKey[i] }) {
			return s.unusedKeyError(a)
		}
	}
	return nil
}

// defaultPolicies leaves out the scenario's learners unless their training is swept: each would be
// trained for every choice of settings, which nobody asked for.
func (s *Sweep) defaultPolicies() []string {
	return slices.DeleteFunc(slices.Clone(s.base.File.Policies.Compare), func(spec string) bool {
		c, err := experiments.ResolvePolicyIn(s.dir, s.base, spec)
		return err == nil && c.Learns && !slices.ContainsFunc(s.axes, (*axis).trains)
	})
}

func (s *Sweep) unusedKeyError(a *axis) error {
	var known []string
	for _, spec := range s.file.Policies {
		for _, member := range policies.Members(spec) {
			for _, option := range optionsOf(nameOf(member), s.options.Policies) {
				known = append(known, optionPrefix+option, optionPrefix+nameOf(member)+"."+option)
			}
		}
	}
	switch {
	case a.trains():
		return a.errorf("no policy of the sweep is trained by it: add its learner to policies")
	case len(known) == 0:
		return a.errorf("no policy of the sweep has options")
	}
	return a.written.Errorf("%w", suggest.Unknown("option", a.key, known))
}
