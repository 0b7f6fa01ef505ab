package nn

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
)

// The tuned kernel works on tiles of this many rows and columns, so matrices are padded to them.
const (
	tileRows = 4
	tileCols = 16
)

// Kernel names the matrix kernel that this processor runs. The two round differently, by about
// 1e-6, so training repeats exactly only on the same one.
func Kernel() string {
	if tuned {
		return "avx2"
	}
	return "gonum"
}

// product describes out = max(floor, base + a·b), of m×k by k×n matrices stored by rows. m is a
// multiple of tileRows, and n of tileCols.
type product struct {
	m, k, n    int
	a, b, out  []float32
	transposeA bool      // a is stored k×m
	bias       []float32 // the base of every row; if nil, the base is what out holds
	floor      float32
}

func (p *product) run() {
	if tuned {
		p.runTuned()
	} else {
		p.runPortable()
	}
}

func (p *product) runPortable() {
	out := p.out[:p.m*p.n]
	if p.bias != nil {
		for row := range p.m {
			copy(out[row*p.n:][:p.n], p.bias)
		}
	}
	transpose, stride := blas.NoTrans, p.k
	if p.transposeA {
		transpose, stride = blas.Trans, p.m
	}
	blas32.Implementation().Sgemm(transpose, blas.NoTrans, p.m, p.n, p.k, 1, p.a, stride, p.b, p.n, 1, out, p.n)
	for i, v := range out {
		out[i] = max(v, p.floor)
	}
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
