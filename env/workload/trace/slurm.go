package trace

import (
	"bytes"
	"slices"

	"github.com/joulegym/joulegym/internal/table"
)

// slurm is what sacct --parsable2 prints: a plain table that also has a row for each step of a job.
var slurm = &format{
	name:     "slurm",
	columns:  plainColumns,
	optional: true,
	matches: func(t *table.Table) bool {
		return hasColumns(t, [fields]string{id: "jobid jobidraw", arrival: "submit start", duration: "elapsed elapsedraw end", cpu: "ncpus alloccpus reqcpus"}, "")
	},
	read: readSlurm,
}

func readSlurm(r *reader) {
	if c := &r.at[memory]; c.unit == "" && r.has(memory) && r.Header[c.index].Key == "reqmem" {
		c.unit, c.worth = "MiB", 1<<20 // Slurm's unit; by sacct(1), 2048M is 2G
	}
	r.choosePlainColumns()
	r.expect(r.MaxRows)
	var job []byte // the id of the latest
	for r.next() {
		if r.has(id) {
			name := r.Text(r.at[id].index)
			if isStep(name, job) {
				r.drop("a step of a job that has a row of its own")
				continue
			}
			job = append(job[:0], name...)
		}
		r.addRow()
	}
}

// isStep tells ids such as 100.batch and 100_2.1. As pandas writes job 100 as 100.0, that is a step
// only below job 100.
func isStep(name, job []byte) bool {
	of, step, _ := bytes.Cut(name, []byte("."))
	if _, isNumber := table.ParseNumber(of); isNumber && string(step) == "0" {
		return bytes.Equal(of, bytes.TrimSuffix(job, []byte(".0")))
	}
	return len(step) > 0 && (step[0] <= '9' || slices.Contains([]string{"batch", "extern", "interactive"}, string(step)))
}
