package policies

import (
	"fmt"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies/learn"
)

// Kind says what an entry is, in the words of an error message.
type Kind string

// The kinds of entry.
const (
	Policies    Kind = "policy"
	Learners    Kind = "learner"
	Objectives  Kind = "objective"
	FeatureSets Kind = "feature set"
	Agents      Kind = "agent"
	Loaders     Kind = "loader"
)

// Entry is something that users can name. Simple and the Define functions make one.
type Entry struct {
	Kind     Kind
	Name     string
	Doc      string
	Options  []string // each as key=default
	Defaults any      // the struct of its options

	value any // its type follows from Kind
}

func newEntry(kind Kind, name, doc string, defaults, value any) Entry {
	return Entry{kind, name, doc, yamlfile.Describe(defaults), defaults, value}
}

// Maker makes a policy afresh for each episode. It may be called from several goroutines.
type Maker func() env.Policy

// Simple returns the entry of a policy that has no options.
func Simple[P env.Policy](name, doc string, build func() P) Entry {
	return Define(name, doc, struct{}{}, func(struct{}) P { return build() })
}

// Define returns the entry of a policy with options, which users write as name:key=value,key=value.
// They are the fields of the struct O, named by their yaml tags. The tags min, max, above and oneof
// bound them, and so may a method Check() error.
func Define[O any, P env.Policy](name, doc string, defaults O, build func(O) P) Entry {
	return newEntry(Policies, name, doc, defaults, func(given *yamlfile.Value) (Maker, error) {
		options := defaults
		if err := given.Decode(&options); err != nil {
			return nil, err
		}
		return func() env.Policy { return build(options) }, nil
	})
}

// Loader returns a policy from outside the program. Users write its name, a colon and the text. Paths count
// from the folder. The training seed is nil until the policy has said that it takes one.
type Loader func(text, folder string, trainSeed *int64) (Maker, error)

// DefineLoader returns the entry of a loader.
func DefineLoader(name, doc string, load Loader) Entry {
	return newEntry(Loaders, name, doc, struct{}{}, load)
}

// Loader returns the loader of an entry.
func (e Entry) Loader() Loader { return e.value.(Loader) }

// DefineObjective returns the entry of an objective: a value of the books so far, of which more is better.
func DefineObjective(name, doc string, value func(*ledger.Books) float64) Entry {
	return newEntry(Objectives, name, doc, struct{}{}, env.Objective{Name: name, Doc: doc, Value: value})
}

// DefineFeatures returns the entry of a feature set.
func DefineFeatures(set env.Features) Entry {
	return newEntry(FeatureSets, set.Name, fmt.Sprintf("%v: %s", set.Kind, strings.Join(set.Columns, ", ")), struct{}{}, set)
}

// DefineAgent returns the entry of an agent, which runs in the scenarios that have a key agents.name. Its
// settings there are the fields of the struct O, as for Define.
func DefineAgent[O any, A env.Agent](name, doc string, defaults O, build func(O) A) Entry {
	return newEntry(Agents, name, doc, defaults, func(settings any) env.Agent { return build(settings.(O)) })
}

// Agent builds the agent of an entry, from settings of the type of its Defaults.
func (e Entry) Agent(settings any) env.Agent { return e.value.(func(any) env.Agent)(settings) }

// DefineLearner returns the entry of a learner. Its options are the fields of the struct O, as for Define, and
// a scenario may also set them under training.name. A stored model is loaded with the default options.
func DefineLearner[O any](name, doc string, defaults O, build func(O) learn.Algorithm) Entry {
	return newEntry(Learners, name, doc, defaults, func(options any) learn.Algorithm {
		a := build(options.(O))
		a.Name, a.Doc = name, doc
		return a
	})
}

// Learner builds the learner of an entry, from options of the type of its Defaults.
func (e Entry) Learner(options any) learn.Algorithm {
	return e.value.(func(any) learn.Algorithm)(options)
}
