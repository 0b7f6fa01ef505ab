package trace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
	"github.com/joulegym/joulegym/internal/units"
)

const (
	openDCTasks     = "tasks.parquet"
	openDCFragments = "fragments.parquet"
)

// openDC is the workload of the OpenDC simulator: tasks, and beside them the fragments that give
// each task's CPU use, one after another, if there are any. Its manual says that memory is in MB, but the published
// workloads have KB.
var openDC = &format{
	name:    "opendc",
	doc:     "OpenDC's tasks.parquet, with any fragments.parquet beside it",
	columns: [fields]string{id: "id", arrival: "submissiontime", duration: "duration", cpu: "cpucount", memory: "memcapacity"},
	units:   [fields]string{arrival: "ms", duration: "ms", deadline: "ms", memory: "KiB"},
	others:  "cpucapacity",
	joins:   true,
	read:    readOpenDC,
}

// task is what reading fragments needs to know of a job.
type task struct {
	capacityMHz float64
	elapsed     time.Duration
}

func readOpenDC(r *reader) {
	capacity := r.use("cpucapacity", "capacity")
	r.deadlines = cmp.Or(r.deadlines, absolute)
	tasks := make([]task, 0, r.MaxRows)
	r.expect(r.MaxRows)
	for r.next() {
		capacityMHz := r.NonNegative(capacity)
		if r.addRow(); len(r.Jobs) > len(tasks) {
			tasks = append(tasks, task{capacityMHz: capacityMHz})
		}
	}
	if r.index(); r.Err() != nil {
		return
	}
	path := filepath.Join(filepath.Dir(r.Path), openDCFragments)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		r.note("no " + openDCFragments + " beside the tasks: each uses all of its CPU")
		return
	}
	if err := readFragments(r, path, tasks); err != nil {
		r.FailAt(0, "its CPU use: %w", err)
	}
	r.files = []string{path, r.Path} // in order of name
	for i := range r.Jobs {
		if tasks[i].elapsed == 0 {
			r.note("a task with no fragments uses all of its CPU")
		}
	}
}

func readFragments(r *reader, path string, tasks []task) error {
	file, err := table.Open(path, func(table.Name) bool { return false })
	if err != nil {
		return err
	}
	defer file.Close()
	t := r.newReader(file)
	ids, lengths, usage := t.Column("id"), t.Column("duration"), t.Column("cpuusage")
	if min(ids, lengths, usage) < 0 {
		t.FailAt(0, "needs the columns id, duration and cpu_usage")
	}
	if t.Err() != nil {
		return t.Err()
	}
	unit := cmp.Or(t.Header[lengths].Unit, time.Millisecond)
	if r.units[duration] != "" {
		unit = time.Duration(r.at[duration].worth)
	}
	var id int64
	i, found := r.find(id)
	for t.next() {
		next, length, usedMHz := t.idIn(ids), t.NonNegative(lengths)*float64(unit), t.NonNegative(usage)
		if t.Err() != nil {
			continue
		} else if next != id {
			id = next
			i, found = r.find(id)
		}
		if !found {
			t.drop("a fragment of no task")
			continue
		}
		j, task := &r.Jobs[i], &tasks[i]
		length = min(length, float64(min(j.Duration, units.MaxTime)-task.elapsed))
		if length < 1 {
			t.drop("a fragment of no duration, or after its task's end")
			continue
		}
		used, over := coresInUse(j.Demand.CPU, usedMHz, task.capacityMHz)
		if over {
			r.Report.Repaired.add(overCapacity, t.Line())
		}
		if j.Detail == nil {
			j.Detail = &workload.Detail{}
		}
		j.Detail.Usage = appendUsage(j.Detail.Usage, task.elapsed, used)
		task.elapsed += time.Duration(length)
	}
	return t.Err()
}
