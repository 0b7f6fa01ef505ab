package trace

import (
	"bytes"
	"hash/fnv"
	"math"
	"strings"
	"time"
	"unicode"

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
}

// The limits on one trace, beside those of package table.
const (
	maxSites = 10_000
	// maxSpan is less than the time since 1970, so it catches a file that mixes offsets with dates.
	maxSpan     = 30 * 365 * units.Day
	pastMaxSpan = "the time is past the limit of 30 years after that of line %d"
)

// reader reads the fields of a table's current row. Like the table, it keeps its first error.
type reader struct {
	*table.Table
	*builder
	at        [fields]column
	started   int                        // the column of start times or -1, also where it serves as the arrival or not at all
	cellUnits [fields]map[string]float64 // those met so far, since looking one up is slow
}

// readJobs is the loop of a format that has a job in each row.
func readJobs(r *reader) {
	r.expect(r.MaxRows)
	for r.next() {
		r.addRow()
	}
}

// addRow adds the current row's job, unless it has neither a start nor a run time.
func (r *reader) addRow() {
	if r.started >= 0 && r.Blank(r.started) && (!r.has(duration) || r.blank(duration) || r.duration() == 0) {
		r.drop("never started, so its run time is unknown")
	} else {
		r.add(r.job())
	}
}

func (r *reader) next() bool {
	if !r.Next() {
		return false
	}
	r.Report.Rows++
	return true
}

func (r *reader) has(f field) bool { return r.at[f].index >= 0 }

func (r *reader) blank(f field) bool { return r.Blank(r.at[f].index) }

func (r *reader) job() workload.Job {
	j := workload.Job{ID: r.id(), Arrival: r.instant(arrival), Demand: r.demand(), Origin: r.origin()}
	switch {
	case r.has(duration):
		j.Duration = r.duration()
	case r.blank(end):
		j.Duration = workload.Forever
		r.repair("no end time: it runs to the end")
	case r.has(start):
		j.Duration = r.endAfter(r.instant(start))
	default:
		j.Duration = r.endAfter(j.Arrival)
	}
	return j
}

// id returns a number as it is and a name as its hash, which serves until the jobs are sorted.
func (r *reader) id() int64 {
	if !r.has(id) {
		return int64(len(r.Jobs))
	}
	return r.idIn(r.Table, r.at[id].index)
}

func (b *builder) idIn(t *table.Table, column int) int64 {
	if n, ok := t.Integer(column); ok {
		return n
	}
	if t.Blank(column) {
		t.Refuse(column, "is a missing id")
	}
	b.named = true
	hash := fnv.New64a()
	hash.Write(t.Text(column))
	return int64(hash.Sum64())
}

func (r *reader) instant(f field) time.Duration {
	c := &r.at[f]
	since := r.Instant(c.index, time.Duration(c.worth))
	if c.worth == 0 && !c.reported {
		r.reportInstant(f, since)
		c.reported = true
	}
	return since
}

func (r *reader) endAfter(from time.Duration) time.Duration {
	d := r.instant(end) - from
	if d < 0 {
		r.Refuse(r.at[end].index, "is before the job's start")
	} else if d > maxSpan {
		r.Refuse(r.at[end].index, "is past the limit of 30 years after the job's start; are both in one unit?")
	}
	return d
}

func (r *reader) duration() time.Duration { return time.Duration(r.amount(r.at[duration], duration)) }

func (r *reader) demand() workload.Resources {
	return workload.Resources{CPU: r.cpu(), Memory: r.memory()}
}

func (r *reader) cpu() int64 { return r.amount(r.at[cpu], cpu) }

func (r *reader) memory() int64 {
	if !r.has(memory) {
		return 0
	}
	return r.amount(r.at[memory], memory)
}

// amount returns a cell that is a duration, CPU or memory, in a Job's units.
func (r *reader) amount(c column, f field) int64 {
	v, ok := r.TryNumber(c.index)
	if !ok {
		v = r.withUnit(c, f)
	} else if v *= c.worth; c.worth == 0 {
		r.Fail("column %q has no known unit; put it in the name, as in %s_gib, or set workload.units.%[2]s to GiB, MB or another", r.Header[c.index].Text, f)
	}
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
		worth = r.cellUnit(c, f, string(unit))
		r.cellUnits[f][string(unit)] = worth
	}
	return v * worth
}

// cellUnit returns the worth of a cell's unit. The G of 16G is GiB to Slurm and GB to Kubernetes,
// so it is of the same kind as its column's unit.
func (r *reader) cellUnit(c column, f field, unit string) float64 {
	if f == memory && len(unit) == 1 && strings.ContainsAny(unit, "KMGTkmgt") {
		if c.worth <= 1 {
			r.Refuse(c.index, "could be in %sB or %[1]siB; write the unit in full, or set workload.units.memory to one of them", strings.ToUpper(unit))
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

func (r *reader) origin() int32 {
	if !r.has(site) {
		return 0
	}
	label := r.Text(r.at[site].index)
	if i, ok := r.siteIndex[string(label)]; ok {
		return i
	}
	if len(r.siteIndex) >= maxSites {
		r.Refuse(r.at[site].index, "is past the limit of %d sites", maxSites)
	}
	return r.addSite(string(label), string(label))
}

// add appends the current row's job.
func (r *reader) add(j workload.Job) {
	if j.Duration == 0 {
		j.Duration = shortest
		r.repair(zeroDuration)
	}
	r.Jobs, r.lines = append(r.Jobs, j), append(r.lines, int32(r.Line()))
}

// A job of no duration was shorter than its log's clock could tell. It stays a job, with next to no load.
const (
	shortest     = time.Millisecond
	zeroDuration = "duration of 0: raised to 1 ms"
)

// repair counts the current row as repaired, under its first reason only.
func (r *reader) repair(reason string) { r.repairAt(r.Line(), reason) }

func (r *reader) drop(reason string) { r.Report.Dropped.add(reason, r.Line()) }
