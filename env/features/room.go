package features

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// roomSet describes how well a VM would fill a host, in each resource that it may run out of.
func roomSet() env.Features {
	return set("room", env.Place, roomRows,
		"cpu_left", "memory_left", "network_taken", "fill", "fill_squared", "snug", "alignment", "skew_added",
		"stranded_added", "share_taken", "idle_share", "few_residents")
}

// stranded returns the part of a host's free CPU and memory that a typical VM could not use, because it does not fit.
func (v *site) stranded(k *kind, free grid.Resources) float32 {
	var misfits float32
	for _, size := range v.profile.Typical {
		misfits += flag(!free.Covers(size))
	}
	left := k.perLimit.of(free)
	return misfits / typicalSizes * (left.cpu + left.memory) / 2
}

func roomRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	a, want, reuses := v.arrival(o), o.Want(o.VM()), o.Reuses(o.VM())
	for i, c := range candidates {
		h := v.host(o.Host(c))
		k, free := h.kind, h.Free()
		if reuses { // the VM takes the place of an idle one
			free = free.Plus(want)
		}
		need, before, after := k.perLimit.of(want), k.perLimit.of(free), k.perLimit.of(free.Minus(want))
		fill := 1 - ramp(after.least())

		r := (*[12]float32)(rows[i*stride:])
		r[0], r[1], r[2] = a.size*after.cpu, a.size*after.memory, a.size*(1-after.network)
		r[3], r[4], r[5] = a.size*fill, a.size*fill*fill, a.size/(1+20*(1-fill))
		r[6] = a.scale * (need.cpu*before.cpu + need.memory*before.memory + need.network*before.network)
		r[7] = a.scale * (after.skew() - before.skew())
		r[8] = a.scale * (v.stranded(k, free.Minus(want)) - v.stranded(k, free))
		r[9] = a.scale * need.most()
		r[10] = a.size * ramp(1-before.cpu-h.load())
		r[11] = a.size * 2 / float32(2+ramp(float32(h.residents())))
	}
}
