package trace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// The formats of github.com/alibaba/clusterdata.

// alibaba is the pod list of cluster-trace-gpu-v2023.
var alibaba = &format{
	name: "alibaba",
	columns: [fields]string{id: "name", cpu: "cpumilli", memory: "memorymib",
		arrival: "creationtime", start: "scheduledtime", end: "deletiontime"},
	units: [fields]string{cpu: "millicores", memory: "MiB"},
	read:  readJobs,
}

// alibabaServing is the serving instances of cluster-trace-gpu-v2025.
var alibabaServing = &format{
	name: "alibaba-serving",
	columns: [fields]string{id: "instancesn", cpu: "cpurequest", memory: "memoryrequest",
		arrival: "creationtime", start: "scheduledtime", end: "deletiontime"},
	units: [fields]string{memory: "GiB"},
	read:  readJobs,
}

// alibaba2017 is batch_task.csv of cluster-trace-v2017.
var alibaba2017 = batchTasks("alibaba-2017", "create_timestamp modify_timestamp job_id task_id instance_num status plan_cpu plan_mem",
	"createtimestamp", "modifytimestamp | endtimestamp")

// alibaba2018 is batch_task.csv of cluster-trace-v2018.
var alibaba2018 = batchTasks("alibaba-2018", "task_name instance_num job_name task_type status start_time end_time plan_cpu plan_mem",
	"starttime", "endtime")

// batchTasks describes a table of tasks, each of some instances. It is published with no header,
// and known by where its rows have their status.
func batchTasks(name, header, starts, ends string) *format {
	f := &format{
		name:    name,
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

// withParents matches the name of a task that follows others: R4_2_3 follows tasks 2 and 3 of its job.
var withParents = regexp.MustCompile(`^[A-Za-z]+\d+_\d`)

func readBatchTasks(r *reader) {
	if names := r.Column("taskname"); names >= 0 {
		r.watch(dependsOn, names, withParents.Match)
	}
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
