package nn

import "math"

// Adam is the optimiser of Kingma and Ba (2015), with their constants. Its zero value is ready,
// and its fields are its whole state, so it can be saved.
type Adam struct {
	Steps          int
	Mean, Variance []float32
}

// Step moves weights against gradient, first scaled down to length clip if it is longer, and then
// zeroes gradient. Each weight's step is the rate times its unit.
func (a *Adam) Step(weights, gradient, units []float32, rate, clip float64) {
	const beta1, beta2, epsilon = 0.9, 0.999, 1e-8
	if a.Steps++; a.Steps == 1 {
		a.Mean, a.Variance = make([]float32, len(weights)), make([]float32, len(weights))
	}
	squares := 0.0
	for _, g := range gradient {
		squares += float64(g) * float64(g)
	}
	scale := min(1, clip/math.Sqrt(squares))
	unbias1, unbias2 := 1/(1-math.Pow(beta1, float64(a.Steps))), 1/(1-math.Pow(beta2, float64(a.Steps)))
	for i := range weights {
		g := float64(gradient[i]) * scale
		mean := beta1*float64(a.Mean[i]) + (1-beta1)*g
		variance := beta2*float64(a.Variance[i]) + (1-beta2)*g*g
		a.Mean[i], a.Variance[i] = flush(mean), flush(variance)
		weights[i] -= units[i] * float32(rate*mean*unbias1/(math.Sqrt(variance*unbias2)+epsilon))
	}
	clear(gradient)
}

// flush keeps the moments of a dead unit from decaying into subnormal numbers, which are slow.
func flush(v float64) float32 {
	if math.Abs(v) < 1e-30 {
		return 0
	}
	return float32(v)
}
