package trace

import (
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// huawei is the Huawei-East-1 trace (Sheng et al., arXiv 2112.04785) with a row for each VM, as
// SPANE prepared it.
var huawei = &format{
	name:    "huawei",
	doc:     "Huawei-East-1, with a row for each VM",
	columns: [fields]string{id: "vmid", cpu: "cpu", memory: "mem memory", arrival: "at", duration: "lt"},
	units:   [fields]string{memory: "GiB", duration: "s"},
	read:    readJobs,
}

var eventColumns = [fields]string{id: "vmid", cpu: "cpu", memory: "memory mem", arrival: "time"}

// huaweiEvents is the same trace as published, with a row for each creation and deletion.
var huaweiEvents = &format{
	name:    "huawei-events",
	doc:     "Huawei-East-1, with a row for each creation and deletion",
	columns: eventColumns,
	units:   [fields]string{memory: "GiB"},
	others:  "type",
	lacks:   []field{start, end, duration},
	joins:   true,
	matches: func(t *table.Table) bool {
		return hasColumns(t, eventColumns, "type") && duration.find(t.Header, durations) == nil
	},
	read: readEvents,
}

type deletion struct {
	id   int64
	at   time.Duration
	line int
}

func readEvents(r *reader) {
	kind := r.use("type", "event")
	r.expect(r.MaxRows * 5 / 9) // half the rows create a VM, and more where some are never deleted
	deletions := make([]deletion, 0, r.MaxRows/2)
	for r.next() {
		if !isDeletion(r, kind) {
			r.add(&workload.Job{ID: r.id(), Arrival: r.arrival(), Duration: workload.Forever, Demand: r.demand()})
			continue
		}
		if d := (deletion{r.id(), r.arrival(), r.Line()}); r.Err() == nil {
			deletions = append(deletions, d)
		}
	}
	r.index()
	for _, d := range deletions {
		applyDeletion(r, d)
	}
	for i := range r.Jobs {
		if r.Jobs[i].Duration == workload.Forever && r.rows[i].copies > 0 {
			r.repairJob(i, "no delete row: the VM runs to the end")
		}
	}
}

func isDeletion(r *reader, column int) bool {
	if n, ok := r.Integer(column); ok && (n == 0 || n == 1) {
		return n == 1
	}
	word := strings.ToLower(string(r.Text(column)))
	if word != "create" && word != "delete" {
		r.Refuse(column, "is neither 0 (create) nor 1 (delete)")
	}
	return word == "delete"
}

func applyDeletion(r *reader, d deletion) {
	i, ok := r.find(d.id)
	if !ok {
		r.Report.Dropped.add("deletes a VM that the file never creates", d.line)
		return
	}
	j, created := &r.Jobs[i], r.rows[i].line
	switch lifetime := d.at - j.Arrival; {
	case j.Duration != workload.Forever:
		r.dropBadRow(r.RowError(d.line, "deletes a VM a second time", "deletes the VM of line %d a second time", created))
	case lifetime < 0:
		r.dropBadRow(r.RowError(d.line, "deletes a VM before it is created", "deletes a VM before line %d creates it", created))
	case lifetime > maxSpan:
		r.dropBadRow(r.RowError(d.line, farOff, pastMaxSpan, created))
	case lifetime == 0:
		j.Duration = shortest
		r.repairJob(i, zeroDuration)
	default:
		j.Duration = lifetime
	}
}
