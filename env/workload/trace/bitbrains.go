package trace

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// bitbrains is GWA-T-12 (Shen, van Beek and Iosup, CCGrid 2015): a file of samples for each VM.
// Its time column says ms but holds seconds, so the size of the number decides. Materna's files,
// GWA-T-13, have the same columns with dates, and may give a capacity of 0 MHz.
var bitbrains = &format{
	name:    "bitbrains",
	doc:     "Bitbrains or Materna: a file of samples for each VM, or a folder of them",
	columns: [fields]string{arrival: "timestampms timestamp", cpu: "cpucores", memory: "memorycapacityprovisionedkb"},
	units:   [fields]string{memory: "KiB"},
	others:  "cpucapacityprovisionedmhz cpuusagemhz",
	lacks:   []field{id, start, end, duration, site, instances, deadline, gpus, gpuModel, dependsOn},
	read:    readBitbrains,
}

type sample struct {
	at   time.Duration
	used int64
	line int
}

func readBitbrains(r *reader) {
	const interval = 300 * time.Second
	capacity, usage := r.use("cpucapacityprovisionedmhz", "capacity"), r.use("cpuusagemhz", "usage")
	percent, usesPercent := r.Column("cpuusagepct"), false
	j := workload.Job{ID: int64(len(r.Jobs)), Detail: &workload.Detail{}}
	stem, _, _ := strings.Cut(filepath.Base(r.Path), ".")
	if n, err := strconv.ParseInt(stem, 10, 64); err == nil {
		j.ID = n
	} else {
		r.named = true
	}
	samples := make([]sample, 0, r.MaxRows)
	var previous time.Duration
	for r.next() {
		demand, usedMHz, capacityMHz := r.demand(), r.NonNegative(usage), r.NonNegative(capacity)
		if capacityMHz == 0 && percent >= 0 && demand.CPU > 0 {
			usedMHz, capacityMHz, usesPercent = r.NonNegative(percent), 100, true
		} else if capacityMHz == 0 && usedMHz > 0 && demand.CPU > 0 {
			r.Refuse(capacity, "is no capacity, and there is no column of CPU usage in percent")
		}
		at := r.instantFrom(arrival, previous+1)
		if at < 0 {
			r.Refuse(r.at[arrival].index, "is negative")
		}
		if r.Err() != nil {
			continue
		}
		if len(samples) > 0 && demand != j.Demand {
			r.note("a VM that changes size reserves its largest throughout")
		}
		used, over := coresInUse(demand.CPU, usedMHz, capacityMHz)
		if over {
			r.Report.Repaired.add(overCapacity, r.Line())
		}
		j.Demand, previous, samples = j.Demand.Max(demand), at, append(samples, sample{at, used, r.Line()})
	}
	if usesPercent {
		r.use("cpuusagepct", "usage")
	}
	if len(samples) == 0 {
		if r.firstBad == nil {
			r.FailAt(0, "no samples below the header")
		}
		return
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.at, b.at) })
	first, last := samples[0], samples[len(samples)-1]
	if last.at-first.at > maxSpan {
		r.FailAt(last.line, pastMaxSpan, first.line)
	}
	j.Arrival, j.Duration = first.at, last.at-first.at+interval
	for i, s := range samples {
		if i+1 < len(samples) && samples[i+1].at == s.at {
			r.note("of samples with the same time, the last counts")
		} else {
			j.Detail.Usage = appendUsage(j.Detail.Usage, s.at-first.at, s.used)
		}
	}
	j.Detail.Usage = slices.Clone(j.Detail.Usage) // without the room to spare
	r.Jobs = append(r.Jobs, j)
}

const overCapacity = "uses more MHz than the VM has: capped"

// coresInUse turns MHz into the same share of a VM's cores, so that hosts of any speed can run it.
func coresInUse(cores int64, usedMHz, capacityMHz float64) (used int64, over bool) {
	if usedMHz == 0 {
		return 0, false
	}
	share := usedMHz / capacityMHz
	return int64(math.Round(float64(cores) * min(share, 1))), share > 1.0001 // the MHz figures are rounded
}
