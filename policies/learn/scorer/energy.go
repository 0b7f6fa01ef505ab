package scorer

import "github.com/joulegym/joulegym/env"

// The horizons of lifetime.Outlook, by the names that the columns use.
const (
	in20m = iota
	in2h
	in10h
	in2d
)

// energyFeatures describe what a VM would add to a host's draw, now and over its expected life.
// Most are in proportion to the VM's size, which is divided out to keep them near 1.
func energyFeatures() featureSet {
	return featureSet{"energy", energyRows, []column{
		{"added_watts", -6.1, -3.7},
		{"added_watts_if_staying", 0.4, 1.6},
		{"above_best", -3.4, -7.5},
		{"far_above_best", -4.1, -6.3},
		{"near_best", -0.6, 0},
		{"load", -4.2, -2.4},
		{"order", -1, -0.4},
		{"vacant", -1.8, -1.5},
		{"few_residents", -1.5, -1.8},
		{"loosely_held_2d", -1.9, -1.2},
		{"loosely_held_by_gap", 1.9, 2.5},
		{"load_staying_10h", -0.7, 0.3},
		{"empties_2h", -1.3, -1},
		{"empties_2d", -1.4, 0.2},

		{"added_watts_20m", -1.3, -1.6},
		{"added_watts_2h", -2.2, -0.3},
		{"added_watts_10h", -2.1, -5.6},
		{"keeps_on_10h", 0.4, 0.4},
		{"keeps_on_2d", -1, -2.1},
		{"outstays_10h", -3.2, -1.5},
		{"outstays_2d", -2.3, -1.7},
		{"joins_load_2d", -1.7, 0.5},
		{"passes_through_10h", 1.9, 0.8},

		{"wakes", -3.5, -2.1},
		{"wakes_by_size", -4.2, -1.6},
		{"wakes_by_gap", 4.9, 4.9},
		{"wakes_by_trend", -1.7, -0.7},
		{"wakes_by_rush", 2.5, 2},
		{"wakes_by_sin", 0.8, -0.6},
		{"wakes_by_cos", 1.1, 1.3},
		{"wakes_by_stay_2h", -1.5, -2},
		{"wakes_by_stay_10h", -0.6, -1.2},
	}}
}

func energyRows(v *view, o *env.Observation, vm *env.VM, options []option, rows []float32, stride int) {
	cpu, runs := float32(vm.Used()), v.lives.VM(o, vm).Runs
	scale := 1 / (cpu*v.perCPU + 0.05)
	size, fixed := cpu*v.perCPU*scale, scale/6 // of the terms that grow with the VM, and that do not
	for i, option := range options {
		h := option.host
		k, p := h.kind, v.lives.Host(h.Host)
		load, share := h.load, cpu*k.perCPU
		added := func(load float32) float32 { return scale * (k.excessAt(load+share) - k.excessAt(load)) }
		above := func(limit float32) float32 { return scale * k.size * (ramp(load+share-limit) - ramp(load-limit)) }
		in10hLoad := p.CPU[in10h] * k.perCPU
		loose := 3 * size / (1 + p.Hold[in2d])

		r := (*[32]float32)(rows[i*stride:])
		if r[0] = added(load); !h.On() {
			r[0] = scale*float32(h.AddedWatts(vm.Used()))*v.perWatt - size
			r[23], r[24] = fixed, size
			r[25], r[26], r[27] = 8*fixed*v.gap, fixed*v.trend, fixed*v.rush
			r[28], r[29] = fixed/2*v.sin, fixed/2*v.cos
			r[30], r[31] = fixed*runs[in2h], fixed*runs[in10h]
		}
		r[1] = r[0] * runs[in2h]
		r[2], r[3], r[4] = above(k.best), above(k.best+0.1), above(k.best-0.1)
		r[5] = size * load
		r[6] = 3 * size * h.order
		r[7] = fixed / 4 * flag(h.residents == 0 && h.On())
		r[8] = 24 * size / float32(8+h.residents)
		r[9], r[10] = loose, 4*loose*v.gap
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
