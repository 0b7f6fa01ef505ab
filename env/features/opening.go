package features

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/power"
)

// openingSet describes what it means to put the first VM on an empty host, or to wait for one to wake. It is
// zero for a host that is at work.
func openingSet() env.Features {
	return set("opening", env.Place, openingRows,
		"delay", "wakes", "wakes_by_size", "opens", "opens_by_size", "opens_by_gap", "opens_by_rise", "opens_by_trend",
		"opens_by_sin", "opens_by_cos", "opens_by_queued", "opens_by_stay_20m", "opens_by_stay_2h", "opens_by_stay_10h",
		"opens_by_dearness", "opens_by_share_of_load")
}

func openingRows(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
	a, t := v.arrival(o), v.readTide(o)
	fixed := a.scale / 6
	_, _, queued := o.Sites().Own()
	for i, c := range candidates {
		h := v.host(o.Host(c))
		r := (*[16]float32)(rows[i*stride:])
		r[0] = fixed * wakeDelay(h.Host)
		if !h.On() {
			r[1], r[2] = fixed, a.size
		}
		if h.residents() > 0 {
			continue
		}
		r[3], r[4], r[5], r[6], r[7] = fixed, a.size, a.size*t.gap, a.size*t.rise, a.size*t.trend
		r[8], r[9] = a.size*t.sin, a.size*t.cos
		r[10] = a.size * squash(4*float32(queued.CPU)*v.perCPU)
		r[11], r[12], r[13] = a.size*a.runs[in20m], a.size*a.runs[in2h], a.size*a.runs[in10h]
		r[14], r[15] = a.size*h.kind.dearness, a.size*h.kind.size/(h.kind.size+t.load)
	}
}

// wakeDelay is 0 for a host that is on, and a half for one that is 100 s from it.
func wakeDelay(h *env.Host) float32 {
	if h.State() == power.On {
		return 0
	}
	return squash(float32(wakeTime(h)) / 100)
}

// wakeTime returns about how many seconds a host that is not on would take to be so.
func wakeTime(h *env.Host) float64 {
	off, asleep := h.Group().Power.Off.Wake.Time.Seconds(), h.Group().Power.Sleep.Wake.Time.Seconds()
	switch h.State() {
	case power.Off:
		return off
	case power.Asleep:
		return asleep
	case power.Waking:
		return max(off, asleep) / 2
	}
	return max(off, asleep)
}
