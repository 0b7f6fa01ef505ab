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
	columns: [fields]string{id: "vmid", cpu: "cpu", memory: "mem memory", arrival: "at", duration: "lt"},
	units:   [fields]string{memory: "GiB"},
	read:    readJobs,
}

var eventColumns = [fields]string{id: "vmid", cpu: "cpu", memory: "memory mem", arrival: "time"}

// huaweiEvents is the same trace as published, with a row for each creation and deletion.
var huaweiEvents = &format{
	name:    "huawei-events",
	columns: eventColumns,
	units:   [fields]string{memory: "GiB"},
	others:  "type",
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
	if !r.has(id) {
		r.missing(id)
	}
	kind := r.Column("type")
	r.expect(r.MaxRows * 5 / 9) // half the rows create a VM, and more where some are never deleted
	deletions := make([]deletion, 0, r.MaxRows/2)
	for r.next() {
		if isDeletion(r, kind) {
			deletions = append(deletions, deletion{r.id(), r.instant(arrival), r.Line()})
		} else {
			r.add(workload.Job{ID: r.id(), Arrival: r.instant(arrival), Duration: workload.Forever, Demand: r.demand(), Origin: r.origin()})
		}
	}
	for _, d := range deletions {
		applyDeletion(r, d)
	}
	for i := range r.Jobs {
		if r.Jobs[i].Duration == workload.Forever {
			r.repairAt(int(r.lines[i]), "no delete row: the VM runs to the end")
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
	j := &r.Jobs[i]
	switch lifetime := d.at - j.Arrival; {
	case j.Duration != workload.Forever:
		r.FailAt(d.line, "deletes the VM of line %d a second time", r.lines[i])
	case lifetime < 0:
		r.FailAt(d.line, "deletes a VM before line %d creates it", r.lines[i])
	case lifetime > maxSpan:
		r.FailAt(d.line, pastMaxSpan, r.lines[i])
	case lifetime == 0:
		j.Duration = shortest
		r.repairAt(d.line, zeroDuration)
	default:
		j.Duration = lifetime
	}
}
