package trace

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/joulegym/joulegym/internal/table"
)

// The formats of github.com/alibaba/clusterdata.

// alibaba is a pod list of cluster-trace-gpu-v2023. Some of those have no times.
var alibaba = &format{
	name:    "alibaba",
	doc:     "a pod list of Alibaba's 2023 GPU trace, with or without times",
	columns: podColumns,
	units:   [fields]string{cpu: "millicores", memory: "MiB"},
	help:    ". A list of pods without times runs in the scenario openb, as in joulegym compare openb --trace FILE",
	list:    true,
	matches: func(t *table.Table) bool {
		timed := arrival.find(t.Header, plainColumns[arrival]+" "+plainColumns[start]) != nil
		return hasColumns(t, podColumns, "") || !timed && hasColumns(t, [fields]string{}, "name cpumilli memorymib numgpu")
	},
	read: readJobs,
}

var podColumns = [fields]string{id: "name", cpu: "cpumilli", memory: "memorymib", arrival: "creationtime", start: "scheduledtime", end: "deletiontime"}

// alibabaServing is the serving instances of cluster-trace-gpu-v2025.
var alibabaServing = &format{
	name: "alibaba-serving",
	doc:  "the serving instances of Alibaba's 2025 GPU trace",
	columns: [fields]string{id: "instancesn", cpu: "cpurequest", memory: "memoryrequest",
		arrival: "creationtime", start: "scheduledtime", end: "deletiontime"},
	units: [fields]string{memory: "GiB"},
	list:  true,
	read:  readJobs,
}

// alibaba2017 is batch_task.csv of cluster-trace-v2017.
var alibaba2017 = batchTasks("alibaba-2017", "batch_task.csv of Alibaba's 2017 trace",
	"create_timestamp modify_timestamp job_id task_id instance_num status plan_cpu plan_mem",
	"createtimestamp", "modifytimestamp | endtimestamp")

// alibaba2018 is batch_task.csv of cluster-trace-v2018.
var alibaba2018 = batchTasks("alibaba-2018", "batch_task.csv of Alibaba's 2018 trace",
	"task_name instance_num job_name task_type status start_time end_time plan_cpu plan_mem",
	"starttime", "endtime")

// alibaba2020 is pai_task_table.csv of cluster-trace-gpu-v2020. Its notes say GB, but its figures are in 1,024ths.
var alibaba2020 = func() *format {
	f := batchTasks("alibaba-2020", "pai_task_table.csv of Alibaba's 2020 GPU trace",
		"job_name task_name inst_num status start_time end_time plan_cpu plan_mem plan_gpu gpu_type", "starttime", "endtime")
	f.columns[memory], f.units[memory], f.read = "planmem", "GiB", readLaunchedTasks
	f.batch, f.list = true, true
	ofBatchTasks := f.matches
	f.matches = func(t *table.Table) bool {
		return ofBatchTasks(t) && (t.Header == nil || max(t.Column("plangpu"), t.Column("gputype")) >= 0)
	}
	return f
}()

// readLaunchedTasks leaves out the tasks with no start, which elsewhere were running before the trace began.
func readLaunchedTasks(r *reader) {
	r.expect(r.MaxRows)
	for r.next() {
		if r.has(arrival) && r.blank(arrival) {
			r.drop(neverStarted)
		} else {
			r.addRow()
		}
	}
}

// batchTasks describes a table of tasks, each of some instances. It is published with no header,
// and known by where its rows have their status.
func batchTasks(name, doc, header, starts, ends string) *format {
	f := &format{
		name:    name,
		doc:     doc,
		header:  header,
		columns: [fields]string{arrival: starts, end: ends, cpu: "plancpu"},
		units:   [fields]string{cpu: centicores},
		read:    readBatchTasks,
	}
	names := strings.Fields(header)
	f.matches = func(t *table.Table) bool {
		if t.Header != nil {
			return hasColumns(t, f.columns, "")
		}
		statuses := []string{"Ready", "Waiting", "Running", "Terminated", "Failed", "Cancelled"}
		return t.Width == len(names) && slices.Contains(statuses, t.First[slices.Index(names, "status")])
	}
	return f
}

// readTaskNames takes dependencies from the names: R4_2_3 is task 4 of its job, and follows tasks 2 and 3. A name of
// another form, such as task_Nzg3, stands alone. Parts such as the Stg4 of J10_7_Stg4 name no task.
func readTaskNames(r *reader) {
	names := r.Column("taskname")
	if names < 0 || r.columns[dependsOn] != "" || r.has(dependsOn) {
		return
	}
	if r.columns[workflow] == "" {
		r.at[workflow].index = r.Column("jobname")
	}
	isNumber := func(text []byte) bool { return len(text) > 0 && len(bytes.Trim(text, "0123456789")) == 0 }
	var parents []byte
	r.readDependencies(names, func() (int64, []byte) {
		own, rest, _ := bytes.Cut(bytes.TrimLeftFunc(r.Text(names), unicode.IsLetter), []byte("_"))
		if !isNumber(own) {
			return -1, nil
		}
		parents = parents[:0]
		for part := range bytes.SplitSeq(rest, []byte("_")) {
			if isNumber(part) {
				parents = append(append(parents, part...), ',')
			}
		}
		return nameOf(own), parents
	})
}

func readBatchTasks(r *reader) {
	readTaskNames(r)
	if r.columns[memory] == "" && r.Column("planmem") >= 0 {
		if r.units[memory] == "" {
			r.note("plan_mem is a share of a machine of unpublished size, so jobs need no memory; workload.units.memory says what 1 stands for")
		} else {
			r.at[memory].index = r.Column("planmem")
			r.reportColumn(memory.String(), r.at[memory].index, r.units[memory])
		}
	}
	r.expect(r.MaxRows)
	for r.next() {
		if r.has(end) && string(r.Text(r.at[end].index)) == "0" {
			r.Refuse(r.at[end].index, "is no end: the task had not ended")
		}
		r.addRow()
	}
}
