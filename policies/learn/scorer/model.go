// Package scorer is the policy that the learners train. For each kind of decision it describes the
// candidates by rows of features, scores every row with the same small network, and takes the best. So one
// model serves any number of hosts, and a new kind of decision needs only a set of features.
package scorer

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/internal/nn"
)

// Model is a scorer as a model file holds it.
type Model struct {
	Networks []Network `json:"networks"` // one for each kind of decision that it takes
	Weights  []float32 `json:"weights"`  // of each network in turn
	// Shortlist is about the most hosts that are rated for a VM. Models of version 1 have none: see everyHost.
	Shortlist int `json:"shortlist,omitempty"`
	features.Profile
}

// Network scores the candidates of one kind of decision.
type Network struct {
	Decision string   `json:"decision"`
	Sets     []string `json:"feature_sets"`
	Columns  []string `json:"features"`
	nn.Shape

	set     env.Features // all of Sets, joined
	listens bool         // its features or its shortlist follow what happens
}

func (n *Network) kind() env.Kind { return n.set.Kind }

// newNetwork returns a network over feature sets of one kind.
func newNetwork(sets []env.Features, hidden []int) (Network, error) {
	if len(sets) == 0 || len(features.OfKind(sets, sets[0].Kind)) < len(sets) {
		return Network{}, errors.New("a network needs feature sets that all describe one kind of decision")
	}
	set := features.Join(sets)
	n := Network{Decision: set.Kind.String(), Columns: set.Columns, set: set}
	var memory env.Memory
	set.With(&memory)
	n.listens = memory.Hears() != 0 || set.Kind&(env.Place|env.Migrate) != 0 && !set.Steady
	for _, f := range sets {
		n.Sets = append(n.Sets, f.Name)
	}
	n.Shape = nn.Shape{Inputs: nn.PadInputs(len(n.Columns)), Hidden: hidden}
	switch {
	case !(nn.Shape{Inputs: n.Inputs}).Valid():
		return n, fmt.Errorf("a network takes 1 to 1024 features, and the sets %v have %d", n.Sets, len(n.Columns))
	case !n.Valid():
		return n, fmt.Errorf("there may be up to 8 hidden layers of 16, 32, 48... 1024 units, not %v", hidden)
	}
	return n, nil
}

// add appends a network that gives every candidate the same score.
func (m *Model) add(n Network, rng *rand.Rand) {
	m.Networks, m.Weights = append(m.Networks, n), append(m.Weights, n.Init(rng)...)
}

// Load reads a model, and checks that it is whole and that the given sets have its features.
func Load(stored json.RawMessage, sets []env.Features) (*Model, error) {
	var file struct {
		Model
		PlaceSets []string `json:"feature_sets"` // where version 1 named them
	}
	if err := json.Unmarshal(stored, &file); err != nil {
		return nil, err
	}
	m, size, kinds := &file.Model, 0, env.None
	for i := range m.Networks {
		n := &m.Networks[i]
		switch {
		case n.Sets != nil:
		case i == 0:
			n.Sets = file.PlaceSets
		default:
			n.Sets = []string{"moves"}
		}
		if err := n.resolve(sets); err != nil {
			return nil, err
		}
		if kinds&n.kind() != 0 {
			return nil, fmt.Errorf("it has two %s networks", n.Decision)
		}
		size, kinds = size+n.Size(), kinds|n.kind()
	}
	switch {
	case len(m.Networks) == 0:
		return nil, errors.New("its networks are missing")
	case size != len(m.Weights):
		return nil, fmt.Errorf("its networks take %d weights, but it has %d", size, len(m.Weights))
	case m.Shortlist < 0:
		return nil, errors.New("its shortlist is negative")
	}
	return m, m.Check()
}

// resolve finds the feature sets of a network that was read from a file.
func (n *Network) resolve(registered []env.Features) error {
	sets, err := features.Find(registered, n.Sets)
	if err != nil {
		return err
	}
	want, err := newNetwork(sets, nil)
	switch {
	case err != nil:
		return err
	case !slices.Equal(n.Columns, want.Columns) || n.Decision != want.Decision:
		return fmt.Errorf("its %s features are not those that this version computes; train it again", n.Decision)
	case !n.Valid() || n.Inputs != want.Inputs:
		return fmt.Errorf("its %s network has an impossible shape", n.Decision)
	}
	n.set, n.listens = want.set, want.listens
	return nil
}

// network returns the index of the network for a kind of decision, or -1.
func (m *Model) network(kind env.Kind) int {
	for i := range m.Networks {
		if m.Networks[i].kind() == kind {
			return i
		}
	}
	return -1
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
