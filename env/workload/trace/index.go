package trace

import (
	"cmp"
	"slices"
)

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
