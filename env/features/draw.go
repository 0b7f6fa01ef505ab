package features

import "github.com/joulegym/joulegym/env"

// drawSet describes what a VM would add to a host's draw, now and over its expected life.
func drawSet() env.Features {
	return set("draw", env.Place, drawRows,
		"added_watts", "added_watts_20m", "added_watts_2h", "added_watts_10h",
		"near_best", "above_best", "far_above_best", "above_best_if_staying", "above_best_by_rise", "above_best_by_gap",
		"load", "load_squared", "load_by_gap", "load_by_rise", "order", "dearness", "dearness_if_staying",
		"keeps_on_20m", "keeps_on_2h", "keeps_on_10h", "keeps_on_2d",
		"outstays_20m", "outstays_2h", "outstays_10h", "outstays_2d",
		"loosely_held_2h", "loosely_held_2d", "joins_load_2h", "joins_load_2d", "load_staying_2h", "load_staying_10h", "joins_burst")
}

func drawRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	a, t := v.arrival(o), v.readTide(o)
	runs, size, fixed := &a.runs, a.size, a.scale/6
	for i, c := range candidates {
		h := v.host(o.Host(c))
		k, p := h.kind, v.lives.Host(h.Host)
		load, share := h.load(), a.cpu*k.perCPU
		added := func(load float32) float32 { return a.scale * (k.excessAt(load+share) - k.excessAt(load)) }
		above := func(limit float32) float32 { return a.scale * k.size * (ramp(load+share-limit) - ramp(load-limit)) }

		r := (*[32]float32)(rows[i*stride:])
		r[0] = added(load)
		if !h.On() {
			r[0] = a.scale * (float32(h.AddedWatts(o.VM().Used()))*v.perWatt - a.cpu*v.perCPU)
		}
		r[1] = runs[in20m] * added(p.CPU[in20m]*k.perCPU)
		r[2] = runs[in2h] * added(p.CPU[in2h]*k.perCPU)
		r[3] = runs[in10h] * added(p.CPU[in10h]*k.perCPU)
		r[4], r[5], r[6] = above(k.best-0.1), above(k.best), above(k.best+0.1)
		r[7], r[8], r[9] = r[5]*runs[in2h], r[5]*t.rise, r[5]*t.gap
		r[10] = size * load
		r[11], r[12], r[13] = r[10]*load, r[10]*t.gap, r[10]*t.rise
		r[14], r[15], r[16] = size*h.order, size*k.dearness, size*k.dearness*runs[in2h]
		for horizon, runs := range runs {
			r[17+horizon] = fixed * runs * p.Empty[horizon]
			r[21+horizon] = size * runs / (1 + p.Hold[horizon])
		}
		r[25], r[26] = size/(1+p.Hold[in2h]), size/(1+p.Hold[in2d])
		r[27], r[28] = size*runs[in2h]*p.CPU[in2h]*k.perCPU, size*runs[in2d]*p.CPU[in2d]*k.perCPU
		r[29], r[30] = size*p.CPU[in2h]*k.perCPU, size*p.CPU[in10h]*k.perCPU
		r[31] = size * flag(p.Newest == o.VM().Arrival() && h.Residents() > 0)
	}
}
