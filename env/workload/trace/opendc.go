package trace

import (
	"path/filepath"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

const (
	openDCTasks     = "tasks.parquet"
	openDCFragments = "fragments.parquet"
)

// openDC is the workload of the OpenDC simulator: tasks, and beside them the fragments that give
// each task's CPU use, one after another. Its manual says that memory is in MB, but the published
// workloads have KB.
var openDC = &format{
	name:    "opendc",
	columns: [fields]string{id: "id", arrival: "submissiontime", duration: "duration", cpu: "cpucount", memory: "memcapacity"},
	units:   [fields]string{arrival: "ms", duration: "ms", memory: "KiB"},
	others:  "cpucapacity",
	read:    readOpenDC,
}

// task is what reading fragments needs to know of a job.
type task struct {
	capacityMHz float64
	elapsed     time.Duration
}

func readOpenDC(r *reader) {
	capacity := r.Column("cpucapacity")
	tasks := make([]task, 0, r.MaxRows)
	r.expect(r.MaxRows)
	for r.next() {
		r.add(r.job())
		tasks = append(tasks, task{capacityMHz: r.NonNegative(capacity)})
	}
	if !r.has(id) {
		r.missing(id)
	}
	if r.index(); r.Err() != nil {
		return
	}
	path := filepath.Join(filepath.Dir(r.Path), openDCFragments)
	if err := readFragments(r, path, tasks); err != nil {
		r.FailAt(0, "its CPU use: %w", err)
	}
	r.files = []string{path, r.Path} // in order of name
	for i := range r.Jobs {
		if r.Jobs[i].Detail == nil {
			r.note("a task with no fragments uses all of its CPU")
		}
	}
}

func readFragments(r *reader, path string, tasks []task) error {
	t, err := table.Open(path, func(table.Name) bool { return false })
	if err != nil {
		return err
	}
	defer t.Close()
	ids, lengths, usage := t.Column("id"), t.Column("duration"), t.Column("cpuusage")
	if min(ids, lengths, usage) < 0 {
		t.FailAt(0, "needs the columns id, duration and cpu_usage")
	}
	var id int64
	i, found := r.find(id)
	for t.Next() {
		r.Report.Rows++
		if next := r.idIn(t, ids); next != id {
			id = next
			i, found = r.find(id)
		}
		if !found {
			r.Report.Dropped.add("a fragment of no task", t.Line())
			continue
		}
		j, task := &r.Jobs[i], &tasks[i]
		length := time.Duration(min(t.NonNegative(lengths)*float64(time.Millisecond), float64(j.Duration-task.elapsed)))
		if length <= 0 {
			r.Report.Dropped.add("a fragment of no duration, or after its task's end", t.Line())
			continue
		}
		used, over := coresInUse(j.Demand.CPU, t.NonNegative(usage), task.capacityMHz)
		if over {
			r.repairAt(t.Line(), overCapacity)
		}
		if j.Detail == nil {
			j.Detail = &workload.Detail{}
		}
		j.Detail.Usage = appendUsage(j.Detail.Usage, task.elapsed, used)
		task.elapsed += length
	}
	return t.Err()
}
