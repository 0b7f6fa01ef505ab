package features

import (
	"github.com/joulegym/joulegym/env"
)

// machineSet describes how hosts differ in what they do for a job, whatever they draw.
func machineSet() env.Features {
	return set("machine", env.Place, machineRows, "wake_delay", "core_speed", "host_size", "network_left")
}

func machineRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	for i, c := range candidates {
		h := v.host(o.Host(c))
		r := (*[4]float32)(rows[i*stride:])
		r[0] = wakeDelay(h.Host)
		r[1] = squash(float32(h.Speed()) * float32(h.Group().MIPS) / 2000)
		r[2], r[3] = squash(h.kind.size), h.kind.perLimit.of(h.Free()).network
	}
}
