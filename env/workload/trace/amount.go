package trace

import (
	"bytes"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

// limits are those on one job.
var limits = [fields]struct {
	most float64
	name string
}{
	duration: {float64(units.MaxTime), "simulated time, 100 years"},
	cpu:      {1e8 * workload.Core, "a job's CPU, 100 million cores"}, // ten times the largest machine
	memory:   {units.MaxAmount, "a job's memory, 10 PB"},
	gpus:     {1e6 * gpu.Whole, "a job's GPUs, a million"},
}

func (r *reader) duration() time.Duration { return time.Duration(r.amount(&r.at[duration], duration)) }

func (r *reader) demand() workload.Resources {
	return workload.Resources{CPU: r.cpu(), Memory: r.memory()}
}

func (r *reader) cpu() int64 {
	if r.gpus.giveCPUs {
		return 0
	}
	return r.amount(&r.at[cpu], cpu)
}

func (r *reader) memory() int64 {
	if !r.has(memory) {
		return 0
	}
	return r.amount(&r.at[memory], memory)
}

// amount returns a cell that is a duration, CPU or memory, in a Job's units.
func (r *reader) amount(c *column, f field) int64 {
	v, ok := r.TryNumber(c.index)
	if scaled := v * c.worth; ok && scaled > 0 && scaled < 1<<50 && scaled <= limits[f].most { // the usual cell, quickly
		return int64(scaled + 0.5)
	}
	if !ok {
		v = r.withUnit(*c, f)
	} else if v *= c.worth; c.worth == 0 {
		r.askForUnit(*c, f)
	}
	return r.within(v, *c, f)
}

// within rounds an amount that comes from a column, and holds it to its limits.
func (r *reader) within(v float64, c column, f field) int64 {
	switch {
	case v < 0:
		r.Refuse(c.index, "is negative")
	case v > limits[f].most:
		r.Refuse(c.index, "is past the limit on %s", limits[f].name)
	default:
		return int64(math.Round(v))
	}
	return 0
}

func (r *reader) askForUnit(c column, f field) {
	examples, why := f.exampleUnits(), ""
	if f == duration {
		why = ", and the arrivals are not in seconds"
	}
	r.Fail("column %q has no known unit%s; put it in the name, as in %s_%s, or set workload.units.%[3]s to one of %[5]s",
		r.Header[c.index].Text, why, f, strings.ToLower(examples[0]), strings.Join(examples, ", "))
}

// withUnit reads a cell that brings its own unit, such as 16GiB or 500m, or a duration by the clock.
func (r *reader) withUnit(c column, f field) float64 {
	cell := r.Text(c.index)
	if f == duration {
		if seconds, ok := table.ParseClock(cell); ok {
			return seconds * float64(time.Second)
		}
	}
	digits := bytes.TrimRightFunc(cell, unicode.IsLetter)
	v, ok := table.ParseNumber(bytes.TrimSpace(digits))
	if !ok || bytes.ContainsRune(digits, ',') {
		return r.Number(c.index)
	}
	unit := cell[len(digits):]
	worth, known := r.cellUnits[f][string(unit)]
	if !known {
		if worth = r.cellUnit(c, f, string(unit)); r.Err() == nil {
			r.cellUnits[f][string(unit)] = worth
		}
	}
	return v * worth
}

// cellUnit returns the worth of a cell's unit. The G of 16G is GiB to Slurm and GB to Kubernetes,
// so it is of the same kind as its column's unit.
func (r *reader) cellUnit(c column, f field, unit string) float64 {
	if f == memory && len(unit) == 1 && strings.ContainsAny(unit, "KMGTkmgt") {
		if c.worth <= 1 {
			r.Doubt(c.index, "could be in %sB or %[1]siB; write the unit in full, or set workload.units.memory to one of them", strings.ToUpper(unit))
		} else if strings.ContainsAny(c.unit, "iI") {
			unit += "i"
		}
		unit += "B"
	}
	worth, known := f.worth(unit)
	if !known {
		r.Refuse(c.index, "has an unknown unit; use one of %s", strings.Join(f.exampleUnits(), ", "))
	}
	return worth
}
