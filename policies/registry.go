// Package policies holds the registry of all that users name: policies, learners, objectives, feature sets
// and agents. Each family of policies is a subpackage.
package policies

import (
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies/learn"
)

// Registry is a set of entries. Add to Builtin's to use your own beside ours.
type Registry struct{ entries []Entry }

// Add registers entries, each in place of any of the same kind and name, and returns r.
func (r *Registry) Add(entries ...Entry) *Registry {
	for _, e := range entries {
		if at := r.index(e.Kind, e.Name); at >= 0 {
			r.entries[at] = e
		} else {
			r.entries = append(r.entries, e)
		}
	}
	return r
}

// Clone returns a registry that can be added to without changing r.
func (r *Registry) Clone() *Registry { return &Registry{slices.Clone(r.entries)} }

func (r *Registry) index(kind Kind, name string) int {
	return slices.IndexFunc(r.entries, func(e Entry) bool { return e.Kind == kind && strings.EqualFold(e.Name, name) })
}

// Of returns the entries of a kind in the order that they were added.
func (r *Registry) Of(kind Kind) []Entry {
	return slices.DeleteFunc(slices.Clone(r.entries), func(e Entry) bool { return e.Kind != kind })
}

// NamesOf returns their names.
func (r *Registry) NamesOf(kind Kind) []string {
	return each(r.Of(kind), func(e Entry) string { return e.Name })
}

// Names returns the names of the policies.
func (r *Registry) Names() []string { return r.NamesOf(Policies) }

// Find returns the entry of a kind that has a name, in any letter case.
func (r *Registry) Find(kind Kind, name string) (Entry, error) {
	at := r.index(kind, name)
	if at < 0 {
		return Entry{}, suggest.Unknown(string(kind), name, r.NamesOf(kind))
	}
	return r.entries[at], nil
}

// Resolve returns the maker of name or name:key=value,key=value, or of several joined by +.
func (r *Registry) Resolve(spec string) (Maker, error) { return Joined(spec, r.resolveOne) }

func (r *Registry) resolveOne(spec string) (Maker, error) {
	name, options, err := ParseSpec(spec)
	if err != nil {
		return nil, err
	}
	e, err := r.Find(Policies, name)
	if err != nil {
		return nil, err
	}
	return e.value.(func(*yamlfile.Value) (Maker, error))(options)
}

// Objective returns the objective of a name.
func (r *Registry) Objective(name string) (env.Objective, error) {
	e, err := r.Find(Objectives, name)
	if err != nil {
		return env.Objective{}, err
	}
	return e.value.(env.Objective), nil
}

// FeatureSets returns the feature sets.
func (r *Registry) FeatureSets() []env.Features {
	return each(r.Of(FeatureSets), func(e Entry) env.Features { return e.value.(env.Features) })
}

// BasicFeatureSets returns the first feature set for each kind of decision.
func (r *Registry) BasicFeatureSets() (basic []env.Features) {
	var seen env.Kind
	for _, set := range r.FeatureSets() {
		if seen&set.Kind == 0 {
			basic, seen = append(basic, set), seen|set.Kind
		}
	}
	return basic
}

// Learners returns the learners, with their default options.
func (r *Registry) Learners() []learn.Algorithm {
	return each(r.Of(Learners), func(e Entry) learn.Algorithm { return e.Learner(e.Defaults) })
}

func each[T, U any](items []T, convert func(T) U) (all []U) {
	for _, item := range items {
		all = append(all, convert(item))
	}
	return all
}
