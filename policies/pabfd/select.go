package pabfd

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// pick returns which of an overloaded host's movable VMs leaves next. Of equals it takes the one that
// uses most, which relieves the host soonest.
func (p *policy) pick(o *env.Observation, vms []*env.VM) int {
	switch p.Select {
	case "rs":
		return o.Rand().IntN(len(vms))
	case "mc":
		p.correlation.fit(len(vms), func(i int) *history { return p.vms.At(vms[i]) })
	}
	best, least := 0, math.Inf(1)
	for i, vm := range vms {
		var score float64
		switch p.Select {
		case "mmt":
			score = float64(vm.Demand().Memory)
		case "mu":
			score = float64(vm.Used()) / float64(max(vm.Demand().CPU, 1))
		case "mc":
			score = p.correlation.leverage(i)
		}
		if score < least || score == least && vm.Used() > vms[best].Used() {
			best, least = i, score
		}
	}
	return best
}

// correlation ranks series by their multiple correlation R with the others. With the standardised series
// as the columns z of Z, the leverage zᵀ(ZZᵀ + εI)⁻¹z is about 1 - ε/(1-R²), so the least is the most
// correlated. Unlike a regression for each series, this is linear in their number, and has an answer
// when there are more of them than samples.
type correlation struct {
	z    blas64.General
	gram [window * window]float64
}

const ridge = 1e-4 // ε

func (c *correlation) fit(n int, series func(int) *history) {
	length := 1
	for i := range n {
		length = max(length, series(i).length)
	}
	c.z = blas64.General{Rows: length, Cols: n, Stride: n, Data: slices.Grow(c.z.Data[:0], length*n)[:length*n]}
	for i := range n {
		cpu := series(i).cpu[:length]
		mean, squares := floats.Sum(cpu)/float64(length), 0.0
		for _, v := range cpu {
			squares += (v - mean) * (v - mean)
		}
		scale := 1 / math.Sqrt(max(squares, 1e-9))
		for age, v := range cpu {
			c.z.Data[age*n+i] = (v - mean) * scale
		}
	}
	gram := blas64.Symmetric{Uplo: blas.Lower, N: length, Stride: window, Data: c.gram[:]}
	blas64.Syrk(blas.NoTrans, 1, c.z, 0, gram)
	for i := range length {
		c.gram[i*window+i] += ridge
	}
	root, _ := lapack64.Potrf(gram) // the ridge makes it positive definite
	blas64.Trsm(blas.Left, blas.NoTrans, 1, root, c.z)
}

// leverage is 1 for a series that never changes, and so is correlated with nothing.
func (c *correlation) leverage(i int) float64 {
	z := blas64.Vector{N: c.z.Rows, Inc: c.z.Stride, Data: c.z.Data[i:]}
	return cmp.Or(blas64.Dot(z, z), 1)
}
