package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

const (
	// maxSpan is less than the time since 1970, so it catches a file that mixes offsets with dates.
	maxSpan     = 30 * 365 * units.Day
	pastMaxSpan = "the time is past the limit of 30 years from that of line %d"
	farOff      = "a time more than 30 years from the others"
)

// checkJobs settles, or refuses, what no single row shows.
func (r *reader) checkJobs() {
	if len(r.rows) == 0 || r.Err() != nil {
		return
	}
	r.crossCheck.conclude(r)
	r.dropStatistics()
	r.dropUnlabelledTotals()
	rising, early := true, false
	first, last := workload.Forever, time.Duration(0)
	for i := range r.Jobs {
		j := &r.Jobs[i]
		rising = rising && (i == 0 || j.ID > r.Jobs[i-1].ID)
		if j.Arrival == traceStart {
			early = true
		} else {
			first, last = min(first, j.Arrival), max(last, j.Arrival)
		}
	}
	if last-first > maxSpan {
		r.dropFarOff()
	}
	if r.kind.own && r.at[arrival].worth == 0 && table.IsSpreadsheetDay(first.Seconds()) && table.IsSpreadsheetDay(last.Seconds()) {
		r.FailAt(int(r.rows[0].line), "the arrivals could be seconds or a spreadsheet's day numbers; set workload.units.arrival to s or d")
	}
	if early {
		r.startEarlyJobs()
	}
	if !rising && !r.options.Timeless { // a list may be drawn from another, with repeats
		r.index()
	}
	if r.has(deadline) {
		r.settleDeadlines()
	}
}

// dropFarOff deals with arrivals that span too long. If a few lie far from the rest, as a 0 does
// among dates, their rows are odd. Otherwise the unit is wrong.
func (r *reader) dropFarOff() {
	var order []int
	for i := range r.Jobs {
		if r.Jobs[i].Arrival != traceStart {
			order = append(order, i)
		}
	}
	at := func(i int) time.Duration { return r.Jobs[i].Arrival }
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(at(a), at(b)) })
	from, to := len(order)/2, len(order)/2 // the arrivals around the middle one that have no such gap between them
	for from > 0 && at(order[from])-at(order[from-1]) < maxSpan/2 {
		from--
	}
	for to+1 < len(order) && at(order[to+1])-at(order[to]) < maxSpan/2 {
		to++
	}
	if at(order[to])-at(order[from]) > maxSpan || 2*(to+1-from) <= len(order) {
		r.FailAt(int(r.rows[order[len(order)-1]].line), pastMaxSpan+"; if times are not in seconds set workload.units.arrival and "+
			"workload.units.duration, and do not mix offsets with dates", r.rows[order[0]].line)
		return
	}
	for _, i := range slices.Sorted(slices.Values(slices.Concat(order[:from], order[to+1:]))) {
		r.removeJob(i)
		r.dropBadRow(r.RowError(int(r.rows[i].line), farOff, pastMaxSpan, r.rows[order[from]].line))
		r.Jobs[i].Arrival = at(order[from]) // so that it is not taken for the trace's start
	}
}

// entry is where the job with an id is in the builder's Jobs.
type entry struct {
	id  int64
	job int
}

// sortedByID returns the jobs in order of id, workflow and row. Sorting takes a third of a map's memory,
// and no time where ids already rise.
func (r *reader) sortedByID() []entry {
	entries := make([]entry, 0, len(r.Jobs))
	for i := range r.Jobs {
		if r.rows[i].copies > 0 {
			entries = append(entries, entry{r.Jobs[i].ID, i})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Or(cmp.Compare(r.workflowOf(a.job), r.workflowOf(b.job)), a.job-b.job)
	})
	return entries
}

// index lets find look up the jobs, once all are read. A row with the id of an earlier one is odd, unless
// they are in different workflows.
func (r *reader) index() {
	if r.byID != nil {
		return
	}
	advice := "; if each row is a whole job of its own, set workload.columns.id to none"
	if r.kind.joins {
		advice = ""
	}
	entries := r.sortedByID()
	r.byID = entries[:0]
	for _, e := range entries {
		if n := len(r.byID); n == 0 || r.byID[n-1].id != e.id {
			r.byID = append(r.byID, e)
			continue
		}
		earlier := r.byID[len(r.byID)-1].job
		if !r.kind.joins && r.workflowOf(earlier) != r.workflowOf(e.job) {
			r.byID, r.named = append(r.byID, e), true
			continue
		}
		first := r.rows[earlier]
		r.removeJob(e.job)
		r.dropBadRow(r.RowError(int(r.rows[e.job].line), "duplicate id", "duplicate id, first used on line %d%s", first.line, advice))
	}
}

// find returns the position in Jobs of the job with an id.
func (r *reader) find(id int64) (int, bool) {
	index := r.byID
	if len(index) == 0 {
		return 0, false
	}
	if i := uint64(id - index[0].id); i < uint64(len(index)) && index[i].id == id { // ids often count up
		return index[i].job, true
	}
	i, ok := slices.BinarySearchFunc(index, id, func(e entry, id int64) int { return cmp.Compare(e.id, id) })
	if !ok {
		return 0, false
	}
	return index[i].job, true
}
