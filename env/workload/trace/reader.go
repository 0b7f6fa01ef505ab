package trace

import (
	"hash/fnv"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// maxSites is the limit on the sites of one trace.
const maxSites = 10_000

// reader reads the fields of a table's current row. Like the table, it keeps its first error, and
// after one it adds and drops nothing. If the error is the row's alone, next counts it and goes on.
type reader struct {
	*table.Table
	*builder
	kind       *format
	at         [fields]column
	started    int                        // the column of start times or -1, also where it serves as the arrival or not at all
	status     int                        // the column of jobs' outcomes, or -1
	deadlines  string                     // absolute, relative or ""
	watches    []watch                    // on columns that may ask for what a run cannot give
	cellUnits  [fields]map[string]float64 // those met so far, since looking one up is slow
	crossCheck crossCheck
	byID       []entry // see index
	details    map[extras]*workload.Detail
	gpus       gpuColumns

	dependencies *dependencies // nil unless a column has them
	unitColumns  []unitColumn
	labelled     []labelled

	// These are of the current row.
	repaired string // the first reason
	idIsName bool
}

func (b *builder) newReader(t *table.Table) *reader {
	o := &b.options
	t.SetLocale(table.Locale{Zone: o.Zone, Dates: o.Dates, Decimal: o.Decimal, Section: "workload"})
	r := &reader{Table: t, builder: b, deadlines: o.Deadlines, details: map[extras]*workload.Detail{}}
	r.at[id].index = -1
	return r
}

// next moves to the next row that may be a job.
func (r *reader) next() bool {
	r.repaired, r.idIsName = "", false
	for {
		if r.Err() != nil && !r.dropIfOdd() {
			return false
		}
		if !r.Next() {
			r.Report.Rows++ // if it is a row that is at fault
			if r.Err() != nil && r.dropIfOdd() {
				continue
			}
			r.Report.Rows--
			return false
		}
		r.Report.Rows++
		if !r.isLabelled(0) && (r.at[id].index <= 0 || !r.isLabelled(r.at[id].index)) {
			r.readUnits()
			return true
		}
		r.drop(totals)
	}
}

// dropIfOdd drops the current row and reports true, if the table's error is a fault of that row alone.
func (r *reader) dropIfOdd() bool {
	fault := r.TakeRowError()
	if fault == nil {
		return false
	}
	isTotals, names := false, 0
	for i := range r.Width {
		word := r.Word(i)
		isTotals = isTotals || isTotalsLabel(labelOf(word), true)
		if i < len(r.Header) && len(word) > 0 && string(word) == r.Header[i].Text {
			names++
		}
	}
	switch {
	case isTotals:
		r.drop(totals)
	case names > 1 && 2*names > r.Width:
		r.drop("repeats the header")
	default:
		r.dropBadRow(fault)
		r.noteDependencies(-1)
	}
	return true
}

func (r *reader) has(f field) bool { return r.at[f].index >= 0 }

func (r *reader) blank(f field) bool { return r.Blank(r.at[f].index) }

// id returns a number as it is and a name as its hash, which serves until the jobs are sorted.
func (r *reader) id() int64 {
	if !r.has(id) {
		return int64(len(r.Jobs))
	}
	return r.idIn(r.at[id].index)
}

func (r *reader) idIn(column int) int64 {
	if n, ok := r.Integer(column); ok {
		return n
	}
	if r.Blank(column) {
		r.Refuse(column, "is a missing id")
	}
	r.idIsName = true
	return hash(r.Text(column))
}

func hash(text []byte) int64 {
	h := fnv.New64a()
	h.Write(text)
	return int64(h.Sum64())
}

func (r *reader) origin() int32 {
	label := r.Text(r.at[site].index)
	if i, ok := r.siteIndex[string(label)]; ok {
		return i
	}
	if len(r.siteIndex) >= maxSites {
		r.Doubt(r.at[site].index, "is past the limit of %d sites; if they are no sites, set workload.columns.site to none", maxSites)
	}
	return r.addSite(string(label), string(label))
}

// add appends the current row's job, with what any format may have: its site, instances, deadline, GPUs, estimate and user.
func (r *reader) add(j *workload.Job) {
	if j.Duration == 0 && r.options.BatchLog {
		r.drop("ran for 0 s")
		return
	}
	copies := int32(1)
	if r.has(instances) {
		copies = r.instances()
	}
	if r.has(deadline) {
		r.readDeadline(j)
	}
	if r.has(estimate) || r.has(user) || r.has(gpus) || r.options.BatchLog {
		r.readExtras(j)
	}
	if r.crossCheck.rowsLeft > 0 {
		r.crossCheck.look(r)
	}
	if r.Err() != nil {
		return
	}
	if r.has(site) {
		j.Origin = r.origin()
	}
	if j.Duration == 0 {
		j.Duration = shortest
		r.repair(zeroDuration)
	}
	for i := range r.watches {
		r.watches[i].look(r, j)
	}
	r.noteDependencies(len(r.Jobs))
	r.Jobs, r.rows = append(r.Jobs, *j), append(r.rows, row{line: int32(r.Line()), copies: copies})
	if r.idIsName {
		r.named = true
	}
	if r.repaired != "" {
		r.repairJob(len(r.Jobs)-1, r.repaired)
	}
}

func (r *reader) instances() int32 {
	n, ok := r.Integer(r.at[instances].index)
	if !ok || n < 1 || n > workload.MaxJobs {
		r.Refuse(r.at[instances].index, "is not a number of instances from 1 to %d", workload.MaxJobs)
	}
	return int32(n)
}

// A job of no duration was shorter than its log's clock could tell. It stays a job, with next to no load.
const (
	shortest     = time.Millisecond
	zeroDuration = "duration of 0: raised to 1 ms"
)

// repair has the current row's job counted as repaired, under its first reason only.
func (r *reader) repair(reason string) {
	if r.repaired == "" {
		r.repaired = reason
	}
}

func (r *reader) drop(reason string) {
	if r.Err() == nil {
		r.Report.Dropped.add(reason, r.Line())
		r.noteDependencies(-1)
	}
}

func (r *reader) noteDependencies(job int) {
	if r.dependencies != nil {
		r.dependencies.note(r, job)
	}
}
