package features

import "github.com/joulegym/joulegym/env"

// energySet describes what a VM would add to a host's draw, now and over its expected life. Most columns are
// in proportion to the VM's size, which is divided out to keep them near 1. It looks at every powered host.
func energySet() env.Features {
	return set("energy", env.Place, energyRows,
		"added_watts", "added_watts_if_staying", "above_best", "far_above_best", "near_best", "load", "order", "vacant",
		"few_residents", "loosely_held_2d", "loosely_held_by_gap", "load_staying_10h", "empties_2h", "empties_2d",
		"added_watts_20m", "added_watts_2h", "added_watts_10h", "keeps_on_10h", "keeps_on_2d", "outstays_10h", "outstays_2d",
		"joins_load_2d", "passes_through_10h",
		"wakes", "wakes_by_size", "wakes_by_gap", "wakes_by_trend", "wakes_by_rush", "wakes_by_sin", "wakes_by_cos",
		"wakes_by_stay_2h", "wakes_by_stay_10h")
}

func energyRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	v.survey(o)
	vm := o.VM()
	cpu, runs := float32(vm.Used()), v.lives.VM(o, vm).Runs
	scale := 1 / (cpu*v.perCPU + 0.05)
	size, fixed := cpu*v.perCPU*scale, scale/6 // of the terms that grow with the VM, and that do not
	for i, c := range candidates {
		h := v.host(o.Host(c))
		k, p := h.kind, v.lives.Host(h.Host)
		load, share := h.load(), cpu*k.perCPU
		added := func(load float32) float32 { return scale * (k.excessAt(load+share) - k.excessAt(load)) }
		above := func(limit float32) float32 { return scale * k.size * (ramp(load+share-limit) - ramp(load-limit)) }
		in10hLoad := p.CPU[in10h] * k.perCPU
		loose := 3 * size / (1 + p.Hold[in2d])

		r := (*[32]float32)(rows[i*stride:])
		if r[0] = added(load); !h.On() {
			r[0] = scale*float32(h.AddedWatts(vm.Used()))*v.perWatt - size
			r[23], r[24] = fixed, size
			r[25], r[26], r[27] = 8*fixed*v.surveyed.gap, fixed*v.surveyed.trend, fixed*v.surveyed.rush
			r[28], r[29] = fixed/2*v.surveyed.sin, fixed/2*v.surveyed.cos
			r[30], r[31] = fixed*runs[in2h], fixed*runs[in10h]
		}
		r[1] = r[0] * runs[in2h]
		r[2], r[3], r[4] = above(k.best), above(k.best+0.1), above(k.best-0.1)
		r[5] = size * load
		r[6] = 3 * size * h.order
		r[7] = fixed / 4 * flag(h.residents() == 0 && h.On())
		r[8] = 24 * size / float32(8+h.residents())
		r[9], r[10] = loose, 4*loose*v.surveyed.gap
		r[11] = size * in10hLoad / (load + 0.01)
		r[12], r[13] = size*p.Empty[in2h], 3*size*p.Empty[in2d]

		r[14] = runs[in20m] * added(p.CPU[in20m]*k.perCPU)
		r[15] = runs[in2h] * added(p.CPU[in2h]*k.perCPU)
		r[16] = runs[in10h] * added(in10hLoad)
		r[17], r[18] = fixed*runs[in10h]*p.Empty[in10h], fixed*runs[in2d]*p.Empty[in2d]
		r[19], r[20] = 3*size*runs[in10h]/(1+p.Hold[in10h]), loose*runs[in2d]
		r[21] = 3 * size * runs[in2d] * p.CPU[in2d] * k.perCPU
		r[22] = size * (1 - runs[in2h]) * in10hLoad
	}
}
