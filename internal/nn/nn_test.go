package nn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func noise(rng *rand.Rand, n int) []float32 {
	s := make([]float32, n)
	for i := range s {
		s[i] = float32(rng.NormFloat64())
	}
	return s
}

func TestKernelsAgree(t *testing.T) {
	if !tuned {
		t.Skip("this processor has only the portable kernel")
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for i := range 40 {
		p := product{m: tileRows * (1 + rng.IntN(5)), k: 1 + rng.IntN(40), n: tileCols * (1 + rng.IntN(3)), transposeA: i&1 == 0}
		p.a, p.b, p.out = noise(rng, p.m*p.k), noise(rng, p.k*p.n), noise(rng, p.m*p.n+1)
		if i&2 == 0 {
			p.bias = noise(rng, p.n)
		}
		if i&4 == 0 {
			p.floor = float32(math.Inf(-1))
		}
		q := p
		q.out = slices.Clone(p.out)
		p.runTuned()
		q.runPortable()
		for j := range p.out { // the last is a guard that neither may touch
			if math.Abs(float64(p.out[j]-q.out[j])) > 1e-4 {
				t.Fatalf("case %d, element %d: tuned %g, portable %g", i, j, p.out[j], q.out[j])
			}
		}
	}
}

// reference is the network written out plainly in float64, for finite differences that are exact
// enough to trust.
func reference(s Shape, weights []float64, row []float32) float64 {
	var x []float64
	sum := 0.0
	for i, v := range row {
		x, sum = append(x, float64(v)), sum+weights[i]*float64(v)
	}
	weights = weights[len(row):]
	for _, n := range s.Hidden {
		y := slices.Clone(weights[len(x)*n:][:n])
		for j := range y {
			for i := range x {
				y[j] += x[i] * weights[i*n+j]
			}
			y[j] = max(y[j], 0)
		}
		x, weights = y, weights[(len(x)+1)*n:]
	}
	for i, w := range weights {
		sum += w * x[i]
	}
	return sum
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, s := range []Shape{{4, nil}, {8, []int{16}}, {12, []int{32, 16}}} {
		const rows = 7 // not a whole number of tiles
		weights, inputs, slopes := noise(rng, s.Size()), noise(rng, rows*s.Inputs), noise(rng, rows)
		b := NewBatch(s)
		b.Add(noise(rng, 9*s.Inputs)) // what an earlier, larger batch leaves must not count
		b.Forward(weights)
		b.Reset()
		b.Add(inputs)
		outputs, gradient := b.Forward(weights), make([]float32, s.Size())
		b.Backward(weights, slopes, gradient)

		exact := make([]float64, len(weights))
		for i, w := range weights {
			exact[i] = float64(w)
		}
		loss := func() (sum float64) {
			for r := range rows {
				sum += float64(slopes[r]) * reference(s, exact, inputs[r*s.Inputs:][:s.Inputs])
			}
			return sum
		}
		for r, got := range outputs {
			if want := reference(s, exact, inputs[r*s.Inputs:][:s.Inputs]); math.Abs(float64(got)-want) > 1e-4*(1+math.Abs(want)) {
				t.Errorf("%v: output %d is %g, want %g", s, r, got, want)
			}
		}
		for i, got := range gradient {
			const h = 1e-6
			before := loss()
			exact[i] += h
			want := (loss() - before) / h
			exact[i] -= h
			if math.Abs(float64(got)-want) > 1e-3*(1+math.Abs(want)) {
				t.Fatalf("%v: gradient %d is %g, want %g", s, i, got, want)
			}
		}
	}
}

func TestAdamFirstStepIsTheRate(t *testing.T) {
	// After one step the unbiased moments are g and g², so each weight moves by the rate.
	weights, gradient := []float32{1, 1, 1}, []float32{30, -40, 0}
	var adam Adam
	adam.Step(weights, gradient, slices.Repeat([]float32{1}, len(weights)), 0.25, 5)
	if !slices.Equal(weights, []float32{0.75, 1.25, 1}) || !slices.Equal(gradient, []float32{0, 0, 0}) {
		t.Errorf("weights %v, gradient %v", weights, gradient)
	}
	// The gradient of length 50 was clipped to (3, -4), and a tenth of it entered the mean.
	if got := adam.Mean[1]; math.Abs(float64(got)+0.4) > 1e-6 {
		t.Errorf("mean %g, want -0.4", got)
	}
}

func BenchmarkKernel(b *testing.B) {
	rng := rand.New(rand.NewPCG(3, 3))
	p := product{m: 256, k: 64, n: 64, a: noise(rng, 256*64), b: noise(rng, 64*64), bias: noise(rng, 64), out: make([]float32, 256*64)}
	for name, run := range map[string]func(){"chosen": p.run, "gonum": p.runPortable} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(2*p.m*p.k*p.n*b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}
