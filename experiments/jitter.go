package experiments

import (
	"encoding/json"
	"fmt"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/learn"
)

// Jitter is the standard deviation of the noise on the weights of a jittered copy. It is far too small to
// change what a model has learned, so what it does to a score is the score's own noise.
const Jitter = 0.0001

// jittered returns the nth jittered copy of a policy that is ready to run.
func (p *ResolvedPolicy) jittered(s *scenario.Scenario, nth int) (*ResolvedPolicy, error) {
	c := &ResolvedPolicy{Spec: p.Spec, dir: p.dir, jitter: nth}
	return c, c.resolve(s, func(*trainingSpec) (policies.Maker, error) {
		return c.useModel(s, p.models[len(c.models)], p.Spec)
	})
}

// jitteredPolicy returns a model's policy with the noise of its nth copy on the numbers in its list
// "weights". Copy 0, and a policy without that list, are left as they are.
func jitteredPolicy(m *learn.Model, nth int) (json.RawMessage, error) {
	var parts map[string]json.RawMessage
	var weights []float64
	if nth == 0 || json.Unmarshal(m.Policy, &parts) != nil || json.Unmarshal(parts["weights"], &weights) != nil {
		return m.Policy, nil
	}
	rng := stream.New(m.Seed, fmt.Sprint("jitter ", nth))
	for i := range weights {
		weights[i] += Jitter * rng.NormFloat64()
	}
	parts["weights"], _ = json.Marshal(weights) // they are finite
	return json.Marshal(parts)
}
