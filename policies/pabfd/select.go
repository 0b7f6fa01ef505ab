package pabfd

import (
	"math"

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
		p.correlation.fit(len(vms), func(i int) *history { return p.historyOf(vms[i]) })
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
// as the rows z of Z, the leverage z (ZᵀZ + εI)⁻¹ zᵀ is about 1 - ε/(1-R²), so the least is the most
// correlated. Unlike a regression for each series, this is linear in their number, and has an answer
// when there are more of them than samples.
type correlation struct {
	rows []float64
	gram [window * window]float64
}

const ridge = 1e-4 // ε

func (c *correlation) fit(n int, series func(int) *history) {
	length := 1
	for i := range n {
		length = max(length, series(i).length)
	}
	c.rows = c.rows[:0]
	for i := range n {
		c.rows = append(c.rows, series(i).cpu[:]...)
		z := c.rows[i*window:][:length]
		clear(c.rows[i*window+length:])
		floats.AddConst(-floats.Sum(z)/float64(length), z)
		if norm := math.Sqrt(floats.Dot(z, z)); norm > 0 {
			floats.Scale(1/norm, z)
		}
	}
	z := blas64.General{Rows: n, Cols: length, Stride: window, Data: c.rows}
	gram := blas64.Symmetric{Uplo: blas.Upper, N: length, Stride: window, Data: c.gram[:]}
	blas64.Syrk(blas.Trans, 1, z, 0, gram)
	for i := range length {
		c.gram[i*window+i] += ridge
	}
	root, _ := lapack64.Potrf(gram) // the ridge makes it positive definite
	blas64.Trsm(blas.Right, blas.NoTrans, 1, root, z)
}

// leverage is 1 for a series that never changes, and so is correlated with nothing.
func (c *correlation) leverage(i int) float64 {
	z := c.rows[i*window:][:window]
	if leverage := floats.Dot(z, z); leverage > 0 {
		return leverage
	}
	return 1
}
