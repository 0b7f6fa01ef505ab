package trace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// checkJobs refuses what no single row shows.
func (r *reader) checkJobs() {
	if len(r.lines) == 0 || r.Err() != nil {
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
		r.FailAt(int(r.lines[last]), pastMaxSpan+"; if these are not seconds set workload.units.arrival, and do not mix offsets with dates", r.lines[first])
	}
	if r.at[arrival].worth == 0 && r.couldBeDayNumbers(&r.Jobs[first], &r.Jobs[last]) {
		r.FailAt(int(r.lines[first]), "the arrivals could be seconds or a spreadsheet's day numbers; write them as dates, "+
			"or set workload.units.arrival to s")
	}
	if !rising {
		r.index()
	}
}

// couldBeDayNumbers reports whether times that were read as seconds all lie among the numbers that
// spreadsheets give the days of 2000 to 2039, and have one more sign of being such: a column named
// as a date, a spread of at most a year's days, or more than one decimal.
func (r *reader) couldBeDayNumbers(first, last *workload.Job) bool {
	const day = time.Second
	from, to, name := first.Arrival, last.Arrival, r.Header[r.at[arrival].index].Key
	if r.has(end) && last.Duration != workload.Forever {
		to += last.Duration
	}
	return from >= 36526*day && to < 51136*day && (strings.Contains(name, "date") || strings.HasSuffix(name, "edat") ||
		from < to && to-from <= 366*day || slices.ContainsFunc(r.Jobs, func(j workload.Job) bool { return j.Arrival%(day/10) != 0 }))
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
