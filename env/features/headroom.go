package features

import "github.com/joulegym/joulegym/env"

// headroomSet describes what a placement would do to a host's chance of soon having room for a large VM.
func headroomSet() env.Features {
	return set("headroom", env.Place, headroomRows,
		"spoils_20m", "spoils_2h", "spoils_10h", "spoils_2d", "lingers_20m", "lingers_2h", "lingers_10h", "lingers_2d",
		"roomy", "roomy_by_stay_20m", "roomy_by_stay_2h", "roomy_by_stay_10h", "roomy_by_scarcity", "node_left", "node_snug", "node_lean_by_stay_2h")
}

func headroomRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	want, runs := o.Want(o.VM()), &v.lives.VM(o, o.VM()).Runs
	capacity, free, _ := o.Sites().Own()
	scarcity := 1 - inverse(capacity).of(free).cpu
	for i, c := range candidates {
		h := v.host(o.Host(c))
		k, p := h.kind, v.lives.Host(h.Host)
		room, _ := v.room(o, h, c, space{}, false)
		roomy := lesser(ramp(room), 1) * lesser(ramp(room), 1)
		node := k.shares.of(o.Free(c))
		left := ramp(1 - node.less(k.shares.need(h.Host, want)).fill())

		r := (*[16]float32)(rows[i*stride:])
		for horizon, runs := range runs {
			r[horizon] = runs / (1 + 8*p.CPU[horizon]*k.perCPU)
			r[4+horizon] = runs / (1 + p.Hold[horizon])
		}
		r[8], r[9], r[10], r[11], r[12] = roomy, roomy*runs[in20m], roomy*runs[in2h], roomy*runs[in10h], roomy*scarcity
		r[13], r[14] = left, 1/(1+20*left)
		r[15] = runs[in2h] * (node.cpu - k.perLimit.of(h.Free()).cpu)
	}
}
