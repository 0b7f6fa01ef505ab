// Package policies is the registry of everything that chooses. Each family of policies is a subpackage.
package policies

import (
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// Maker makes a policy afresh for each episode. It may be called from several goroutines.
type Maker func() env.Policy

// Entry is a named policy.
type Entry struct {
	Name    string
	Doc     string
	Options []string // each as key=default

	configure func(options *yamlfile.Value) (Maker, error)
}

// Simple returns the entry of a policy that has no options.
func Simple[P env.Policy](name, doc string, build func() P) Entry {
	return Define(name, doc, struct{}{}, func(struct{}) P { return build() })
}

// Define returns the entry of a policy with options, which users write as name:key=value,key=value.
// They are the fields of the struct O, named by their yaml tags. The tags min, max, above and oneof
// bound them, and so may a method Check() error.
func Define[O any, P env.Policy](name, doc string, defaults O, build func(O) P) Entry {
	return Entry{name, doc, yamlfile.Describe(defaults), func(given *yamlfile.Value) (Maker, error) {
		options := defaults
		if err := given.Decode(&options); err != nil {
			return nil, err
		}
		return func() env.Policy { return build(options) }, nil
	}}
}

// Registry is a set of policies. Add to Builtin's to run your own beside ours.
type Registry struct{ entries []Entry }

// Add registers policies, in place of any of the same name, and returns r.
func (r *Registry) Add(entries ...Entry) *Registry {
	for _, e := range entries {
		r.entries = append(slices.DeleteFunc(r.entries, func(old Entry) bool { return old.Name == e.Name }), e)
	}
	return r
}

// Entries returns the policies in the order that they were added.
func (r *Registry) Entries() []Entry { return slices.Clone(r.entries) }

// Names returns the names of the policies.
func (r *Registry) Names() []string {
	var names []string
	for _, e := range r.entries {
		names = append(names, e.Name)
	}
	return names
}

// Resolve returns the maker of name or name:key=value,key=value, or of several joined by +.
func (r *Registry) Resolve(spec string) (Maker, error) { return Joined(spec, r.resolveOne) }

func (r *Registry) resolveOne(spec string) (Maker, error) {
	name, options, err := ParseSpec(spec)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(r.entries, func(e Entry) bool { return strings.EqualFold(e.Name, name) })
	if at < 0 {
		return nil, suggest.Unknown("policy", name, r.Names())
	}
	return r.entries[at].configure(options)
}
