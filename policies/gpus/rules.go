// Package gpus holds the published schedulers of shared GPUs: FGD and its baselines (Weng et al., USENIX ATC 2023),
// and PWR (Lettich et al., CCGrid 2025).
//
// Each gives every host a whole number, and the highest wins. Ties go to the lowest-numbered host. The rounding
// matters: coarse scores tie often, and that packs the hosts.
package gpus

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies/heuristic"
)

// BestFit takes the host that is left with the least CPU and GPU. Its constants are those of the published rule,
// whose largest host has 128 cores and 8 GPUs.
func BestFit() env.Policy {
	return heuristic.Lowest(func(p *grid.Pool, vm *env.VM, c int) float64 {
		left := p.Free(c).Minus(p.Want(vm))
		return -math.Floor(float64(256_000-left.CPU-16*left.GPU) / 2560)
	})
}

// Packing prefers the fullest GPU that is in use, then a host with a GPU in use, then the host with the fewest GPUs.
func Packing() env.Policy {
	return heuristic.Lowest(func(p *grid.Pool, vm *env.VM, c int) float64 {
		gpus, amount := p.GPUs(p.Host(c)), p.Want(vm).GPU
		if amount == 0 || p.Reuses(vm) {
			return 0
		}
		if all := len(gpus.Free()); gpus.Untouched() == all {
			return -float64(33 - all)
		}
		if free := gpus.Free()[gpus.Choose(amount).First()]; free < gpu.Whole {
			return -float64(100 - free/100)
		}
		return -float64(50 - gpu.Count(amount))
	})
}
