package trace

import (
	"math"
	"time"
)

// crossCheck holds durations that state no unit against the starts and ends of the same rows.
type crossCheck struct {
	start, end column
	rowsLeft   int    // to look at
	unit       string // in which all durations so far fit, if that is not seconds
}

// newCrossCheck must be called while the table's start and end are still bound.
func (r *reader) newCrossCheck() crossCheck {
	const enoughRows = 20
	c := crossCheck{start: r.at[start], end: r.at[end]}
	if !r.has(start) {
		c.start = r.at[arrival]
	}
	if r.has(duration) && r.at[duration].assumed && c.start.index >= 0 && c.end.index >= 0 {
		c.rowsLeft = enoughRows
	}
	return c
}

func (c *crossCheck) look(r *reader) {
	written, isNumber := r.TryNumber(r.at[duration].index)
	if r.Err() != nil || !isNumber || written <= 0 {
		return
	}
	from, _ := r.Instant(c.start.index, time.Duration(c.start.worth))
	to, _ := r.Instant(c.end.index, time.Duration(c.end.worth))
	if c.rowsLeft--; r.TakeRowError() != nil { // these cells are not needed, so they may be odd
		return
	}
	for _, unit := range []string{"ms", "us", "ns", "min", "h", "d"} {
		worth, _ := duration.worth(unit)
		if math.Abs(written*worth/float64(to-from)-1) < 0.05 && (c.unit == "" || c.unit == unit) {
			c.unit = unit
			return
		}
	}
	c.unit, c.rowsLeft = "", 0
}

func (c *crossCheck) conclude(r *reader) {
	if c.unit != "" {
		r.FailAt(0, "column %q has no unit, and by column %q it is in %s and not in seconds; set workload.units.duration to %[3]s or s",
			r.Header[r.at[duration].index].Text, r.Header[c.end.index].Text, c.unit)
	}
}
