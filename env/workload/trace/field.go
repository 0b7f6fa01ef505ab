package trace

import (
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

// field is a property of a job that a column may hold.
type field int

const (
	id field = iota
	arrival
	start // when it began to run, where that is later than its arrival
	end
	duration
	cpu
	memory
	site
	estimate // how long its user expects it to run
	user
	instances // how many like jobs the row stands for
	deadline  // by when it should end
	gpus
	gpuModel // the models of GPU that it allows
	dependsOn
	workflow
	fields = iota
)

var fieldNames = []string{"id", "arrival", "start", "end", "duration", "cpu", "memory", "site", "estimate", "user", "instances", "deadline", "gpus", "gpu_model", "depends_on", "workflow"}

func (f field) String() string { return fieldNames[f] }

// isInstant reports whether the field is a point in time.
func (f field) isInstant() bool { return f == arrival || f == start || f == end || f == deadline }

// dated is the unit of a time that is a date, or a number whose size tells its unit.
const dated = "auto"

// centicores is the unit of Alibaba's batch traces.
const centicores = "centicores"

var gpuUnits = map[string]float64{"gpus": gpu.Whole, "milli": 1, "percent": gpu.Whole / 100, "pct": gpu.Whole / 100}

// worth returns what one of a unit is in a Job's own units: ns, thousandths of a core or of a GPU, or bytes.
func (f field) worth(unit string) (float64, bool) {
	unit = strings.ToLower(unit)
	if strings.ContainsFunc(unit, func(r rune) bool { return r <= '9' }) {
		return 0, false
	}
	switch f {
	case arrival, start, end, deadline, duration, estimate:
		if f.isInstant() && slices.Contains([]string{dated, "utc", "iso", "epoch", "unix"}, unit) {
			return 0, true
		}
		var d units.Duration
		err := d.UnmarshalText([]byte("1" + spelled(unit)))
		return float64(d), err == nil
	case cpu:
		if slices.Contains([]string{"millicores", "millicore", "milli", "millis", "m"}, unit) {
			return 1, true
		} else if unit == centicores {
			return workload.Core / 100, true
		}
		return workload.Core, slices.Contains([]string{"cores", "core", "vcpus", "vcpu", "count"}, unit)
	case gpus:
		worth, ok := gpuUnits[unit]
		return worth, ok
	case memory:
		var b units.Bytes
		err := b.UnmarshalText([]byte("1" + spelled(unit)))
		return float64(b), err == nil
	default:
		return 0, false
	}
}

// doubts reports whether a word in a column's name speaks against the unit that would be assumed.
func (f field) doubts(word string) bool {
	worth, _ := f.worth(word)
	if f == gpus {
		return worth > 0 && worth != gpu.Whole
	}
	if f == cpu { // Alibaba's plan_cpu is in hundredths
		return len(word) > 1 && worth > 0 && worth != workload.Core || slices.Contains([]string{"plan", "pct", "percent", "mhz", "ghz", "mips"}, word)
	}
	return len(word) > 1 && worth > 0 && worth != float64(time.Second)
}

// spelled shortens the units that column names spell out and scenario files do not.
func spelled(unit string) string {
	switch unit {
	case "secs":
		return "s"
	case "millis", "milliseconds", "msec":
		return "ms"
	case "micros", "microseconds", "usec":
		return "us"
	case "nanos", "nanoseconds":
		return "ns"
	case "mins":
		return "m"
	case "hr", "hrs":
		return "h"
	case "bytes", "byte":
		return "B"
	}
	return unit
}

// exampleUnits is for messages.
func (f field) exampleUnits() []string {
	switch f {
	case cpu:
		return []string{"cores", "millicores", centicores}
	case memory:
		return []string{"GiB", "GB", "MiB", "MB", "KiB", "kB", "B"}
	case gpus:
		return []string{"gpus", "milli", "percent"}
	case id, site, user, instances, gpuModel, dependsOn, workflow:
		return nil
	default:
		return []string{"s", "ms", "us", "ns", "min", "h", "d"}
	}
}

// match reports whether a column is one of keys, perhaps followed by a unit or a time zone. Keys are
// separated by spaces, and a bar starts those of the next rank.
func (f field) match(name table.Name, keys string) (rank int, unit string, ok bool) {
	for key := range strings.SplitSeq(keys, " ") {
		if key == "|" {
			rank++
		}
		rest, found := strings.CutPrefix(name.Key, key)
		if !found || key == "" {
			continue
		}
		if rest == "" {
			return rank, "", true
		}
		if f == gpus { // gpu_percent may be how busy they were, and gpu_milli goes with a count
			continue
		}
		// One letter is a unit only as a word of its own: "ends" is not an end in seconds.
		unit = strings.TrimPrefix(rest, "in")
		if _, known := f.worth(unit); known && (len(unit) > 1 || unit == name.Last) {
			return rank, unit, true
		}
		if f.isInstant() {
			if _, bare := name.Zone(); bare == key {
				return rank, "", true
			}
		}
	}
	return 0, "", false
}

// find returns the columns of the best rank among keys.
func (f field) find(header []table.Name, keys string) (found []column) {
	best := 0
	for i, name := range header {
		rank, unit, ok := f.match(name, keys)
		if !ok || len(found) > 0 && rank > best {
			continue
		}
		if rank < best {
			found = nil
		}
		found, best = append(found, column{index: i, unit: unit}), rank
	}
	return found
}
