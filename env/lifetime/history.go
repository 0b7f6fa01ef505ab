package lifetime

import (
	"math"
	"math/bits"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// What is known of a VM when it starts. The date is left out on purpose: traces omit the VMs that
// outlive them, so the date would tell a tree how soon the file ends.
const (
	traitCPU    = iota
	traitMemory // bytes
	traitHour   // of the day
	traitBurst  // VMs of its kind in the unbroken run that it belongs to
	traitGap    // seconds since the last VM of its kind started
	traitEnded  // the age bin in which recent VMs of its kind ended, a moving mean
	traitAlive  // how many of the last recentVMs of its kind still run
	traitLast   // seconds that the last VM of its kind lived, or -1 if it still runs
	numTraits
)

type traits [numTraits]float64

const (
	burstGap  = 30 * time.Second // a longer pause ends a burst
	recentVMs = 16
)

// kind is the recent past of the VMs of one size.
type kind struct {
	started int64
	latest  time.Duration // when the last one started
	burst   int
	alive   uint16 // a bit for each of the last recentVMs, the latest lowest
	ended   float64
	last    float64
}

// history follows starts and ends, to describe each new VM by what came before it.
type history struct {
	kinds []kind
	index map[[2]int16]int // in kinds, by the size classes of CPU and memory
}

func newHistory() history { return history{index: map[[2]int16]int{}} }

// vmKey names a VM in a history.
type vmKey struct {
	kind   int
	serial int64 // counts the VMs of that kind
}

// start describes a VM that starts now, and notes it.
func (h *history) start(now time.Duration, demand workload.Resources) (traits, vmKey) {
	key := [2]int16{sizeClass(demand.CPU), sizeClass(demand.Memory)}
	i, known := h.index[key]
	if !known {
		i = len(h.kinds)
		h.index[key], h.kinds = i, append(h.kinds, kind{latest: now - 24*time.Hour})
	}
	k := &h.kinds[i]
	if now-k.latest > burstGap {
		k.burst = 0
	}
	t := traits{
		traitCPU:    float64(demand.CPU),
		traitMemory: float64(demand.Memory),
		traitHour:   float64(now % (24 * time.Hour) / time.Hour),
		traitBurst:  float64(k.burst),
		traitGap:    float64((now - k.latest) / time.Second),
		traitEnded:  k.ended,
		traitAlive:  float64(bits.OnesCount16(k.alive)),
		traitLast:   k.last,
	}
	k.started++
	k.burst++
	k.latest, k.alive, k.last = now, k.alive<<1|1, -1
	return t, vmKey{i, k.started}
}

// end notes that the VM ended after living so long.
func (h *history) end(vm vmKey, lived time.Duration) {
	k := &h.kinds[vm.kind]
	since := k.started - vm.serial
	if since < recentVMs {
		k.alive &^= 1 << since
	}
	if since == 0 {
		k.last = lived.Seconds()
	}
	k.ended += (float64(ageBin(lived)) - k.ended) / 4
}

// sizeClass puts sizes within a quarter of an octave together, so that a trace whose every VM
// differs a little still has kinds.
func sizeClass(amount int64) int16 {
	return int16(math.Float32bits(float32(amount)) >> 21)
}
