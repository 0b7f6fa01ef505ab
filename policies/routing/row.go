package routing

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// row is what an agent has learned about one state: a value and a probability for each action.
type row struct {
	Q    []float64 `json:"q"`
	Pi   []float64 `json:"pi"`
	Slow []float64 `json:"slow,omitempty"` // GIGA-WoLF's second policy
}

func uniform(actions int) *row {
	return &row{Q: make([]float64, actions), Pi: slices.Repeat([]float64{1 / float64(actions)}, actions)}
}

func (r *row) clone() *row {
	return &row{slices.Clone(r.Q), slices.Clone(r.Pi), slices.Clone(r.Slow)}
}

// value returns the expected Q under the policy.
func (r *row) value() float64 {
	v := 0.0
	for a, p := range r.Pi {
		v += float64(p * r.Q[a])
	}
	return v
}

// draw returns an action by the policy.
func (r *row) draw(random *rand.Rand) (last int) {
	left := random.Float64()
	for a, p := range r.Pi {
		if p > 0 {
			last, left = a, left-p
			if left < 0 {
				break
			}
		}
	}
	return last
}

// update moves a row's policy towards its better actions, by a step.
type update func(r *row, step float64)

func updateNamed(name string) update {
	return map[string]update{"fal": fal, "giga-wolf": gigaWoLF, "wpl": wpl, "greedy": greedy}[name]
}

// fal is the Fair Action Learner: gradient ascent with each action's advantage as its gradient.
func fal(r *row, step float64) {
	v := r.value()
	for a, q := range r.Q {
		r.Pi[a] += float64(step * (q - v))
	}
	project(r.Pi)
}

// gigaWoLF pulls the policy back towards one that learns a third as fast (Bowling 2004).
func gigaWoLF(r *row, step float64) {
	if r.Slow == nil {
		r.Slow = slices.Clone(r.Pi)
	}
	before := append(make([]float64, 0, 16), r.Slow...)
	for a, q := range r.Q {
		r.Pi[a] += float64(step * q)
		r.Slow[a] += step * q / 3
	}
	project(r.Pi)
	project(r.Slow)
	pull := 1.0
	if apart := floats.Distance(r.Slow, r.Pi, 2); apart > 0 {
		pull = min(1, floats.Distance(r.Slow, before, 2)/apart)
	}
	for a, slow := range r.Slow {
		r.Pi[a] += float64(pull * (slow - r.Pi[a]))
	}
}

// wpl is the Weighted Policy Learner, which slows down near the edge that it heads for (Abdallah and
// Lesser 2008).
func wpl(r *row, step float64) {
	v := r.value()
	for a, q := range r.Q {
		weight := r.Pi[a]
		if q > v {
			weight = 1 - weight
		}
		r.Pi[a] += float64(step * (q - v) * weight)
	}
	project(r.Pi)
}

// greedy is plain Q-learning: the best actions share all probability.
func greedy(r *row, _ float64) {
	best := slices.Max(r.Q)
	for a, q := range r.Q {
		r.Pi[a] = 0
		if q == best {
			r.Pi[a] = 1
		}
	}
	floats.Scale(1/floats.Sum(r.Pi), r.Pi)
}

// project replaces v with the nearest probabilities. It needs no sorting: it raises the amount to take
// off each entry until no more of them fall below it (Michelot 1986).
func project(v []float64) {
	cut := math.Inf(-1)
	for kept := len(v) + 1; ; {
		sum, n := 0.0, 0
		for _, x := range v {
			if x > cut {
				sum, n = sum+x, n+1
			}
		}
		if n >= kept || n == 0 {
			break
		}
		cut, kept = (sum-1)/float64(n), n
	}
	for a, x := range v {
		v[a] = max(x-cut, 0)
	}
}
