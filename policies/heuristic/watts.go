package heuristic

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// ByAddedWatts returns a search by a ranking whose scores are each at least the nanowatts that the VM adds to the host.
// It gives the ranking a floor.
func ByAddedWatts(r *grid.Ranking) func(*grid.Pool, *env.VM) int {
	var used int64 // by the VM that is searched for
	r.Floor = &grid.Floor{
		Of: func(p *grid.Pool, c int) [3]float64 {
			h := p.Host(c)
			fixed, perCPU := h.AddedWattsFloor()
			if h.Used()+h.Free().CPU > h.Capacity().CPU { // A VM may take it past full load, where it draws no more.
				perCPU = min(perCPU, 0)
			}
			return [3]float64{fixed, perCPU}
		},
		Under: func(want grid.Resources, t *[3]float64) float64 {
			const rounding = 1e-6 // watts
			if used > want.CPU {
				return math.Inf(-1)
			}
			return (t[0] + t[1]*float64(used) - rounding) * 1e9
		},
	}
	return func(p *grid.Pool, vm *env.VM) int {
		used = vm.Used()
		return r.Best(p, vm)
	}
}
