package scenario

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
)

// Objective is the weight of each objective in a sum, by its name in lower case. A lone name has the weight 1.
type Objective map[string]float64

// DecodeYAML reads a name, or names with weights.
func (o *Objective) DecodeYAML(v *yamlfile.Value) error {
	if v.IsScalar() {
		*o = Objective{strings.ToLower(v.Text()): 1}
		return nil
	}
	*o = Objective{}
	for i, key := range v.Keys() {
		var weight float64
		if err := v.Items()[i].Decode(&weight); err != nil {
			return err
		}
		if !(weight >= 0) || math.IsInf(weight, 0) {
			return key.Errorf("objective.%s: a weight is a finite number of at least 0, as each objective already has its sign", key.Text())
		}
		(*o)[strings.ToLower(key.Text())] += weight
	}
	if len(o.weighed()) == 0 {
		return v.Errorf("objective: give a name, or weights of which one is above 0, as in {energy: 1, wait: 0.001}")
	}
	return nil
}

// MarshalYAML writes a lone name as such.
func (o Objective) MarshalYAML() (any, error) {
	if names := o.weighed(); len(o) == 1 && o[names[0]] == 1 {
		return names[0], nil
	}
	return map[string]float64(o), nil
}

// weighed returns the names that count, in order.
func (o Objective) weighed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(o)), func(name string) bool { return o[name] == 0 })
}

// build returns the sum, whose name spells it out.
func (o Objective) build(registry *policies.Registry) (env.Objective, error) {
	var parts []env.Objective
	var weights []float64
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(o)) {
		part, err := registry.Objective(name)
		if err != nil {
			return part, err
		}
		if o[name] > 0 {
			parts, weights, terms = append(parts, part), append(weights, o[name]), append(terms, fmt.Sprintf("%g %s", o[name], part.Name))
		}
	}
	if len(parts) == 1 && weights[0] == 1 {
		return parts[0], nil
	}
	name := strings.Join(terms, " + ")
	return env.Objective{Name: name, Doc: name, Value: func(b *ledger.Books) (sum float64) {
		for i, part := range parts {
			sum += float64(weights[i] * part.Value(b))
		}
		return sum
	}}, nil
}
