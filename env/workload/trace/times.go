package trace

import (
	"bytes"
	"math"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// readJobs is the loop of a format that has a job in each row.
func readJobs(r *reader) {
	r.expect(r.MaxRows)
	for r.next() {
		r.addRow()
	}
}

// addRow adds the current row's job, if it ever ran.
func (r *reader) addRow() {
	var j workload.Job
	if r.readTimes(&j) {
		j.ID, j.Demand = r.id(), r.demand()
		r.add(&j)
	}
}

const (
	neverStarted   = "never started, so its run time is unknown"
	alreadyRunning = "already running when the trace began: it runs from then"
	// traceStart stands for the arrival of a job that was already running, until all rows are read.
	// Its Duration is meanwhile the instant of its end.
	traceStart time.Duration = math.MinInt64
)

// readTimes sets a job's arrival and duration from the current row, or drops the row if the job never ran.
func (r *reader) readTimes(j *workload.Job) (ran bool) {
	if r.options.Timeless {
		j.Duration = workload.Forever
		return true
	}
	hasStart := r.started >= 0 && !r.Blank(r.started)
	switch {
	case r.has(end) && !hasStart && r.blank(arrival) && (r.started != r.at[arrival].index || !r.Batch):
		// A job with no arrival was there before the trace. In a batch log with only starts, it is one that never ran.
		r.repair(alreadyRunning)
		j.Arrival, j.Duration = traceStart, r.endAfter(0)
		return true
	case r.started >= 0 && !hasStart && (!r.has(duration) || r.blank(duration) || r.duration() == 0):
		r.drop(neverStarted)
		return false
	case r.has(start) && r.blank(arrival):
		r.repair("no arrival time: it arrives as it starts")
		j.Arrival = r.instantFrom(start, 0)
	default:
		j.Arrival = r.instantFrom(arrival, 0)
	}
	from := j.Arrival
	if r.has(start) {
		from = r.instantFrom(start, j.Arrival)
	}
	if r.has(duration) {
		j.Duration = r.duration()
	} else {
		j.Duration = r.runTime(from)
	}
	if j.Duration == 0 && r.status >= 0 && wasWithdrawn(r.Text(r.status)) {
		r.drop(neverStarted)
		return false
	}
	if min(j.Arrival, from) < 0 {
		r.cutAtZero(j, from)
	}
	return true
}

// wasWithdrawn tells the outcomes with which a run time of 0 means that the job was never given its resources.
func wasWithdrawn(status []byte) bool {
	for _, word := range []string{"cancel", "pending", "deadline", "revoked", "requeue"} {
		if len(status) >= len(word) && bytes.EqualFold(status[:len(word)], []byte(word)) {
			return true
		}
	}
	return false
}

// cutAtZero leaves out the part of a job that lies before the trace's start.
func (r *reader) cutAtZero(j *workload.Job, from time.Duration) {
	if j.Duration != workload.Forever {
		j.Duration += min(from, 0)
	}
	if v, _ := r.TryNumber(r.at[arrival].index); v == -1 {
		r.Refuse(r.at[arrival].index, "is negative, and may stand for an unknown time")
	} else if j.Arrival >= 0 {
		r.Refuse(r.at[start].index, "is negative")
	} else if j.Duration <= 0 {
		r.Refuse(r.at[arrival].index, "is negative, and the job ends before time 0")
	}
	j.Arrival = 0
	r.repair(alreadyRunning)
}

// arrival serves a format whose times cannot be before its start.
func (r *reader) arrival() time.Duration {
	at := r.instantFrom(arrival, 0)
	if at < 0 {
		r.Refuse(r.at[arrival].index, "is negative")
	}
	return at
}

// instantFrom returns a cell that is a time. Of the two readings of a time in the hour that local
// clocks repeat, it takes the first that is not before from.
func (r *reader) instantFrom(f field, from time.Duration) time.Duration {
	c := &r.at[f]
	first, second := r.Instant(c.index, time.Duration(c.worth))
	if !c.seen && r.Err() == nil {
		c.seen = true
		r.learnUnit(f, first)
	}
	if first != second {
		r.repair("a time in the hour that the clocks repeat: the earliest reading that fits")
		if first < from {
			return second
		}
	}
	return first
}

// runTime returns the time from an instant to the job's end, which may be Forever.
func (r *reader) runTime(from time.Duration) time.Duration {
	at := r.endAfter(from)
	if at == workload.Forever {
		return at
	}
	return at - from
}

// endAfter returns the instant of the job's end, which may be Forever.
func (r *reader) endAfter(from time.Duration) time.Duration {
	if r.blank(end) {
		r.repair("no end time: it runs to the end")
		return workload.Forever
	}
	at, column := r.instantFrom(end, from), r.at[end].index
	switch {
	case at < from && from-at < time.Hour && r.options.Zone == "" && r.IsDate(column):
		r.Refuse(column, "is before the job's start; if the clocks went back, set workload.zone to the place, such as Europe/Berlin")
	case at < from:
		r.Refuse(column, "is before the job's start")
	case at-maxSpan > from && r.repaired != alreadyRunning:
		r.Refuse(column, "is past the limit of 30 years after the job's start; are both in one unit?")
	}
	return at
}

// learnUnit reports how the first of a field's times was understood. If arrivals are not in
// seconds, durations might be in either unit, so theirs must be stated.
func (r *reader) learnUnit(f field, since time.Duration) {
	c := r.at[f]
	v, isNumber := r.TryNumber(c.index)
	unit := unitName(f, c)
	_, isSpan := table.ParseClock(r.Text(c.index))
	switch {
	case isSpan:
		unit, isNumber = "days and h:m:s", false
	case !isNumber || c.worth == 0 && r.options.Dates == "ymd" || unit == "d" && table.IsSpreadsheetDay(v):
		unit, isNumber = "dates", false
	case c.worth == 0 && since < earliestDate:
		unit, c.worth = "s", float64(time.Second)
	case c.worth == 0:
		c.worth = math.Round(float64(since) / v)
		unit = unitName(f, c) + " since 1970"
	}
	if f == arrival && isNumber && c.worth != float64(time.Second) && r.at[duration].assumed && r.Header[c.index].Unit == 0 && !r.MayBeDashless() {
		r.at[duration].worth = 0
	}
	r.reportColumn(f.String(), c.index, unit)
}

// startEarlyJobs gives the jobs that were already running the first instant that the trace records.
func (r *reader) startEarlyJobs() {
	first := workload.Forever
	for i := range r.Jobs {
		if j := &r.Jobs[i]; j.Arrival == traceStart {
			first = min(first, j.Duration)
		} else {
			first = min(first, j.Arrival)
		}
	}
	if first < earliestDate || first == workload.Forever {
		first = 0
	}
	for i := range r.Jobs {
		if j := &r.Jobs[i]; j.Arrival == traceStart {
			if j.Arrival = first; j.Duration != workload.Forever {
				j.Duration = max(j.Duration-first, shortest)
			}
			if j.Duration > maxSpan && j.Duration != workload.Forever {
				r.FailAt(int(r.rows[i].line), "the end is past the limit of 30 years after the trace's start; do not mix offsets with dates")
			}
		}
	}
}
