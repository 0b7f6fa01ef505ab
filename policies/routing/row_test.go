package routing

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func near(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestProjectionVectors(t *testing.T) {
	for _, c := range [][2][]float64{
		{{0.6, 0.6}, {0.5, 0.5}},
		{{1.2, 0.1, -0.3}, {1, 0, 0}},
		{{0.8, 0.6, -0.4}, {0.6, 0.4, 0}}, // clipping and rescaling would give 4/7 and 3/7
		{{-5}, {1}},
	} {
		got := slices.Clone(c[0])
		project(got)
		near(t, "projection", got, c[1])
	}
}

func drawn(r *rand.Rand, n int, scale float64) []float64 {
	v := make([]float64, n)
	for i := range v {
		v[i] = scale * r.NormFloat64()
	}
	return v
}

// bySorting is the textbook projection.
func bySorting(v []float64) []float64 {
	sum, cut := 0.0, 0.0
	for j, s := range slices.Backward(slices.Sorted(slices.Values(v))) {
		if sum += s; s > (sum-1)/float64(len(v)-j) {
			cut = (sum - 1) / float64(len(v)-j)
		}
	}
	out := make([]float64, len(v))
	for i := range v {
		out[i] = max(v[i]-cut, 0)
	}
	return out
}

func TestFALIsGIGAWithQAsTheGradient(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		n := 1 + random.IntN(9)
		r := &row{Q: drawn(random, n, 10), Pi: bySorting(drawn(random, n, 0.3))}
		step := math.Pow(10, -3*random.Float64())
		want := bySorting(floats.AddScaledTo(make([]float64, n), r.Pi, step, r.Q))
		fal(r, step)
		near(t, "fal", r.Pi, want)
	}
}

func TestUpdatesByHand(t *testing.T) {
	for name, c := range map[string]struct {
		update   update
		from, to row
	}{
		// V = 0.5, so the step is 0.1 × (0.5, -0.5).
		"fal": {fal, row{Pi: []float64{0.5, 0.5}}, row{Pi: []float64{0.55, 0.45}}},
		// V = 0.8. The steps are 0.1 × 0.2 × 0.2 and 0.1 × -0.8 × 0.2, and projection adds 0.006 to each.
		"wpl": {wpl, row{Pi: []float64{0.8, 0.2}}, row{Pi: []float64{0.81, 0.19}}},
		// x' = 0.55 and z' = 0.5 + 0.05/3, so d = (0.05/3) / (0.1/3) = 0.5, half way from x' to z'.
		"giga-wolf": {gigaWoLF, row{Pi: []float64{0.5, 0.5}},
			row{Pi: []float64{0.55 - 0.05/3, 0.45 + 0.05/3}, Slow: []float64{0.5 + 0.05/3, 0.5 - 0.05/3}}},
		"greedy": {greedy, row{Pi: []float64{0.2, 0.8}}, row{Pi: []float64{1, 0}}},
	} {
		c.from.Q = []float64{1, 0}
		c.update(&c.from, 0.1)
		near(t, name, c.from.Pi, c.to.Pi)
		near(t, name+", slow", c.from.Slow, c.to.Slow)
	}
}

func TestTallyByHand(t *testing.T) {
	// Two tasks at a weight of 0.5 each move the average by 1 - 0.25 of the way from 1 to 1/2.
	tally := tally{came: 2, started: 1}
	near(t, "share", []float64{tally.share(0.5), tally.share(0.5)}, []float64{0.625, 0.625})
}
