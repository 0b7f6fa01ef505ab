// Package scorer is the policy that the learners train. It describes each candidate by a row of
// features, scores every row with the same small network, and takes the best, so one model serves
// any number of hosts.
package scorer

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/nn"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/policies/lifetime"
)

// featureSet is a named group of features of the place decision.
type featureSet struct {
	name string
	// fill writes the set's columns for each option, into zeroed rows that lie stride apart.
	fill    func(v *view, o *env.Observation, vm *env.VM, options []option, rows []float32, stride int)
	columns []column
}

// column is a feature, and the weight that training starts it from: in a scorer that only places,
// and in one that migrates too, which can afford to wake hosts more readily. These are rounded from
// searches on the training and validation days of the Huawei trace.
type column struct {
	name               string
	placing, migrating float32
}

func featureSets() []featureSet { return []featureSet{energyFeatures(), packingFeatures()} }

func resolve(names []string) (sets []featureSet, columns []column, err error) {
	var known []string
	for _, s := range featureSets() {
		known = append(known, s.name)
	}
	for i, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, nil, suggest.Unknown("feature set", name, known)
		}
		if slices.Contains(names[:i], name) {
			return nil, nil, fmt.Errorf("the feature set %q is named twice", name)
		}
		sets = append(sets, featureSets()[at])
		columns = append(columns, sets[i].columns...)
	}
	if len(sets) == 0 {
		return nil, nil, fmt.Errorf("no feature set is named; there are %s", strings.Join(known, ", "))
	}
	return sets, columns, nil
}

// Model is a scorer as a model file holds it.
type Model struct {
	Features []string `json:"feature_sets"`
	// Networks has one for the place decision and then, if it was trained to migrate, one for that.
	Networks  []Network       `json:"networks"`
	Weights   []float32       `json:"weights"` // of each network in turn
	Largest   grid.Resources  `json:"largest_vm"`
	Lifetimes *lifetime.Model `json:"lifetimes"`
}

// Network scores the candidates of one kind of decision.
type Network struct {
	Decision string   `json:"decision"`
	Columns  []string `json:"features"`
	nn.Shape
}

// Design says what scorer to build.
type Design struct {
	Features []string
	Hidden   []int // layers; none makes it linear
	Migrates bool
	Blank    bool // start from zero, rather than from each feature's starting weight

	Largest   grid.Resources
	Lifetimes *lifetime.Model
}

// New returns an untrained scorer.
func New(d Design, rng *rand.Rand) (*Model, error) {
	_, columns, err := resolve(d.Features)
	if err != nil {
		return nil, err
	}
	m := &Model{Features: d.Features, Largest: d.Largest, Lifetimes: d.Lifetimes}
	add := func(kind env.Kind, columns []column) {
		n := Network{kind.String(), names(columns), nn.Shape{Inputs: nn.PadInputs(len(columns)), Hidden: d.Hidden}}
		weights := n.Init(rng)
		for i, c := range columns {
			switch {
			case d.Blank:
			case d.Migrates:
				weights[i] = c.migrating
			default:
				weights[i] = c.placing
			}
		}
		m.Networks, m.Weights = append(m.Networks, n), append(m.Weights, weights...)
	}
	if !(nn.Shape{Inputs: nn.PadInputs(1), Hidden: d.Hidden}).Valid() {
		return nil, fmt.Errorf("there may be up to 8 hidden layers of 16, 32, 48... 1024 units, not %v", d.Hidden)
	}
	add(env.Place, columns)
	if d.Migrates {
		add(env.Migrate, migrateColumns())
	}
	return m, nil
}

func names(columns []column) (names []string) {
	for _, c := range columns {
		names = append(names, c.name)
	}
	return names
}

// Check reports whether a model read from a file is whole, and has the features of this version.
func (m *Model) Check() error {
	_, place, err := resolve(m.Features)
	if err != nil {
		return err
	}
	if len(m.Networks) == 0 || len(m.Networks) > 2 || m.Lifetimes == nil {
		return errors.New("its networks or its lifetime tree are missing")
	}
	size := 0
	for i, n := range m.Networks {
		want := names([][]column{place, migrateColumns()}[i])
		if !slices.Equal(n.Columns, want) {
			return fmt.Errorf("its %s features are not those that this version computes; train it again", n.Decision)
		}
		if !n.Valid() || n.Inputs != nn.PadInputs(len(want)) {
			return fmt.Errorf("its %s network has an impossible shape", n.Decision)
		}
		size += n.Size()
	}
	if size != len(m.Weights) {
		return fmt.Errorf("its networks take %d weights, but it has %d", size, len(m.Weights))
	}
	return m.Lifetimes.Check()
}

// With returns the model with other weights, which it does not copy.
func (m *Model) With(weights []float32) *Model {
	c := *m
	c.Weights = weights
	return &c
}

// Part returns one network's share of weights, or of their gradient.
func (m *Model) Part(weights []float32, network int) []float32 {
	for _, n := range m.Networks[:network] {
		weights = weights[n.Size():]
	}
	return weights[:m.Networks[network].Size()]
}
