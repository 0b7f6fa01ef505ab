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
		{"added_watts", -4},
		{"above_best", -3.5},
		{"far_above_best", -2.5},
		{"near_best", -0.7},
		{"load", -1.5},
		{"order", -1},
		{"vacant", -1},
		{"few_residents", 0},
		{"loosely_held_2d", -1.5},
		{"load_staying_10h", -1},
		{"load_staying_2d", 1},
		{"empties_2h", -1},
		{"empties_2d", 0.5},
		{"load_by_trend", 0},
		{"loosely_held_by_gap", 1},

		{"added_watts_20m", 0},
		{"added_watts_2h", -1},
		{"added_watts_10h", -2},
		{"keeps_on_2h", 0},
		{"keeps_on_10h", -0.5},
		{"keeps_on_2d", -1.5},
		{"outstays_10h", -1.5},
		{"outstays_2d", -1.5},
		{"outstays_count_10h", -0.5},
		{"joins_load_2d", 0},
		{"passes_through_10h", 1},

		{"wakes", 0},
		{"wakes_by_size", -2},
		{"wakes_by_gap", 4},
		{"wakes_by_over", 0},
		{"wakes_by_trend", -1},
		{"wakes_by_rush", 1},
		{"wakes_by_sin", 0},
		{"wakes_by_cos", 1},
		{"wakes_by_stay_10h", -0.5},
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
		in10hLoad, in2dLoad := p.CPU[in10h]*k.perCPU, p.CPU[in2d]*k.perCPU
		loose := 3 * size / (1 + p.Hold[in2d])

		r := (*[35]float32)(rows[i*stride:])
		r[0] = added(load)
		r[1], r[2], r[3] = above(k.best), above(k.best+0.1), above(k.best-0.1)
		r[4] = size * load
		r[5] = 3 * size * h.order
		r[6] = fixed / 4 * flag(h.residents == 0 && h.On())
		r[7] = 24 * size / float32(8+h.residents)
		r[8] = loose
		r[9] = size * in10hLoad / (load + 0.01)
		r[10] = size * in2dLoad / (in2dLoad + 0.1)
		r[11], r[12] = size*p.Empty[in2h], 3*size*p.Empty[in2d]
		r[13] = 2 * size * load * v.trend
		r[14] = 4 * loose * v.gap

		r[15] = runs[in20m] * added(p.CPU[in20m]*k.perCPU)
		r[16] = runs[in2h] * added(p.CPU[in2h]*k.perCPU)
		r[17] = runs[in10h] * added(in10hLoad)
		r[18] = fixed * runs[in2h] * p.Empty[in2h]
		r[19] = fixed * runs[in10h] * p.Empty[in10h]
		r[20] = fixed * runs[in2d] * p.Empty[in2d]
		r[21] = 3 * size * runs[in10h] / (1 + p.Hold[in10h])
		r[22] = loose * runs[in2d]
		r[23] = fixed * runs[in10h] / (4 + p.VMs[in10h])
		r[24] = 3 * size * runs[in2d] * in2dLoad
		r[25] = size * (1 - runs[in2h]) * in10hLoad

		if !h.On() {
			r[0] = scale*float32(h.AddedWatts(vm.Used()))*v.perWatt - size
			r[26], r[27] = fixed, size
			r[28], r[29], r[30], r[31] = 8*fixed*v.gap, 20*fixed*v.over, fixed*v.trend, fixed*v.rush
			r[32], r[33], r[34] = fixed/2*v.sin, fixed/2*v.cos, fixed*runs[in10h]
		}
	}
}
