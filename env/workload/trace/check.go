package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// checkJobs refuses what no single row shows.
func (r *reader) checkJobs() {
	if len(r.lines) == 0 {
		return
	}
	first, last, rising := 0, 0, true
	for i := 1; i < len(r.Jobs); i++ {
		j := &r.Jobs[i]
		rising = rising && j.ID > r.Jobs[i-1].ID
		if j.Arrival < r.Jobs[first].Arrival {
			first = i
		} else if j.Arrival > r.Jobs[last].Arrival {
			last = i
		}
	}
	if r.Jobs[last].Arrival-r.Jobs[first].Arrival > maxSpan {
		r.FailAt(int(r.lines[last]), "the arrival is past the limit of 30 years after that of line %d; "+
			"if these are not seconds set workload.units.arrival, and do not mix offsets with dates", r.lines[first])
	}
	if r.at[arrival].unit == dated && areSpreadsheetDates(r.Jobs, first, last) {
		r.FailAt(int(r.lines[first]), "the arrivals could be seconds or a spreadsheet's day numbers; write them as dates, "+
			"or set workload.units.arrival to s")
	}
	if !rising {
		r.index()
	}
}

// areSpreadsheetDates reports whether arrivals, read as seconds, have fractions and all lie among
// the numbers that spreadsheets give the days of 2000 to 2039.
func areSpreadsheetDates(jobs []workload.Job, first, last int) bool {
	return jobs[first].Arrival >= 36526*time.Second && jobs[last].Arrival < 51136*time.Second &&
		slices.ContainsFunc(jobs, func(j workload.Job) bool { return j.Arrival%time.Second != 0 })
}

// entry is where the job with an id is in the builder's Jobs.
type entry struct {
	id  int64
	job int
}

// index returns the jobs so far in order of id, and refuses an id that two of them have.
// Sorting takes a third of a map's memory, and no time where ids already rise.
func (r *reader) index() []entry {
	if len(r.byID) == len(r.Jobs) {
		return r.byID
	}
	r.byID = make([]entry, len(r.Jobs))
	for i := range r.Jobs {
		r.byID[i] = entry{r.Jobs[i].ID, i}
	}
	slices.SortFunc(r.byID, func(a, b entry) int { return cmp.Or(cmp.Compare(a.id, b.id), a.job-b.job) })
	for i := 1; i < len(r.byID); i++ {
		if a, b := r.byID[i-1], r.byID[i]; a.id == b.id {
			r.FailAt(int(r.lines[b.job]), "duplicate id, first used on line %d; "+
				"if each row is a whole job of its own, set workload.columns.id to none", r.lines[a.job])
			break
		}
	}
	return r.byID
}

// find returns the position in Jobs of the job with an id.
func (r *reader) find(id int64) (int, bool) {
	index := r.index()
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
