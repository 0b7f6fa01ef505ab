//go:build !purego

package nn

import "golang.org/x/sys/cpu"

var tuned = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// tile computes one 4×16 tile of a product. Steps are in floats; b and out have rows of n.
//
//go:noescape
func tile(k, n int, a *float32, aRowStep, aStep int, b, base *float32, baseRowStep int, out *float32, floor float32)

func (p *product) runTuned() {
	a, b, out := p.a[:p.m*p.k], p.b[:p.k*p.n], p.out[:p.m*p.n] // the assembly checks no bounds
	aRowStep, aStep := p.k, 1
	if p.transposeA {
		aRowStep, aStep = 1, p.m
	}
	base, baseRowStep := out, p.n
	if p.bias != nil {
		base, baseRowStep = p.bias[:p.n], 0
	}
	for row := 0; row < p.m; row += tileRows {
		for col := 0; col < p.n; col += tileCols {
			tile(p.k, p.n, &a[row*aRowStep], aRowStep, aStep, &b[col], &base[row*baseRowStep+col], baseRowStep, &out[row*p.n+col], p.floor)
		}
	}
}
