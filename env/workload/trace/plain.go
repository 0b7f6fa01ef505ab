package trace

import (
	"bytes"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/internal/table"
)

// vmIDs are the id columns that make a table one of VMs or pods, which cannot span hosts.
const vmIDs = "vmid | vm | vmname | instanceid | podid | pod | podname"

const durations = "duration lifetime runtime lt runningtime executiontime exectime durationtime | elapsed elapsedtime servicetime | elapsedraw"

var plainColumns = [fields]string{
	id: vmIDs + " | jobid | jobidraw | taskid | id | jobnumber | job | task",
	arrival: "arrival arrivaltime arrive arrived arrivedat at submit submitted submittime submittedat submission submissiontime subtime " +
		"| created createdat createtime creationtime creation vmcreated | release releasetime | time timestamp datetime",
	start:    "start starttime started startedat begin begintime | scheduled scheduledtime",
	end:      "end endtime ended endedat finish finishtime finished finishedat stop stoptime departure departuretime deleted deletedat deletetime deletiontime vmdeleted completiontime",
	duration: durations,
	cpu: "cpu cpus core cores vcpu vcpus vcores ncpu ncpus ncores numcpu cpunum numcpus numcores cpucount corecount cpucores vmcorecount " +
		"procs nproc nprocs processors numprocs | alloccpus | cpurequest cpurequested requestedcpu requestedcpus requestedcores reqcpus reqcpu cpureq",
	memory:   "memory mem ram memorysize memsize vmmemory | memoryrequest memrequest memoryrequested requestedmemory reqmem memreq",
	site:     "origin originsite | site siteid",
	estimate: "estimate | estimatedruntime | runtimeestimate | estimatedduration | timelimit | reqtime | requestedtime | requestedwalltime",
	user:     "userid | user | uid | username",
}

// plain is a user's own table, with a job in each row.
var plain = &format{
	name:    "table",
	doc:     "your own CSV or Parquet table, with a job in each row",
	columns: plainColumns,
	own:     true,
	list:    true,
	matches: func(*table.Table) bool { return true },
	read: func(r *reader) {
		r.Batch = len(id.find(r.Header, vmIDs)) == 0 && r.Column("gpumilli") < 0 // which lists of pods have
		if !r.has(memory) && r.columns[memory] != none {
			r.doWithoutMemory()
		}
		if r.has(id) && strings.HasPrefix(r.Header[r.at[id].index].Key, "job") {
			readJobsWithoutSteps(r)
		} else {
			readJobs(r)
		}
	},
}

// readJobsWithoutSteps serves a table that may have been made from sacct's. Ids such as 7.1 may be the user's own,
// so they are steps only once the table has had one that surely is: 7.batch, or 7.0 below 7.
func readJobsWithoutSteps(r *reader) {
	var job []byte // the id of the latest
	hasSteps := false
	r.expect(r.MaxRows)
	for r.next() {
		name := r.Text(r.at[id].index)
		of, step, _ := bytes.Cut(name, []byte("."))
		isStep := len(of) > 0 && len(step) > 0 && of[0] <= '9' &&
			(isStepName(step) || string(step) == "0" && bytes.Equal(of, job) || string(step) != "0" && step[0] <= '9' && hasSteps)
		if isStep {
			hasSteps = true
			r.drop(stepOfAJob)
		} else {
			job = append(job[:0], name...)
			r.addRow()
		}
	}
}

// doWithoutMemory lets jobs need no memory, unless a column looks as if it says otherwise.
func (r *reader) doWithoutMemory() {
	if i := slices.IndexFunc(r.Header, func(n table.Name) bool {
		// Words are looked at one by one, since time_ms would spell mem if they were joined.
		return strings.Contains(strings.Join(n.Words, " "), "mem") || strings.HasPrefix(n.Key, "ram") || n.Has("ram")
	}); i >= 0 {
		r.FailAt(0, "is %q the memory that a job needs? Set workload.columns.memory to it and workload.units.memory to its unit, "+
			"or workload.columns.memory to none", r.Header[i].Text)
	}
	r.note("no memory column: jobs need no memory")
}
