package trace

import (
	"strconv"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// The first 16 fields of both formats, under GWF's names. -1 stands for unknown.
const logFields = "JobID SubmitTime WaitTime RunTime NProcs AverageCPUTimeUsed UsedMemory ReqNProcs ReqTime ReqMemory " +
	"Status UserID GroupID ExecutableID QueueID PartitionID "

const logOthers = "usedmemory reqnprocs reqmemory status"

// swf is the Standard Workload Format 2.2, www.cs.huji.ac.il/labs/parallel/workload/swf.html.
var swf = &format{
	name:    "swf",
	header:  logFields + "PrecedingJob ThinkTime",
	columns: [fields]string{id: "jobid", arrival: "submittime", duration: "runtime", cpu: "nprocs", site: "partitionid"},
	others:  logOthers,
	batch:   true,
	matches: func(t *table.Table) bool {
		return t.Header == nil && (t.Width == 18 || strings.Contains(strings.ToLower(t.Path), ".swf"))
	},
	read: readLog,
}

// gwf is the Grid Workloads Archive's extension of SWF (Iosup et al. 2008). Of its 29 fields, the
// last 11 are not needed.
var gwf = &format{
	name:    "gwf",
	header:  logFields + "OrigSiteID LastRunSiteID",
	columns: [fields]string{id: "jobid", arrival: "submittime", duration: "runtime", cpu: "nprocs nproc", site: "origsiteid"},
	others:  logOthers,
	batch:   true,
	matches: func(t *table.Table) bool {
		return t.Column("origsiteid") >= 0 || t.Header == nil && (t.Width == 29 || strings.Contains(strings.ToLower(t.Path), ".gwf"))
	},
	read: readLog,
}

func readLog(r *reader) {
	readLogComments(r)
	status, asked := r.Column("status"), r.Column("reqnprocs")
	memories := []int{r.Column("reqmemory"), r.Column("usedmemory")}
	if r.columns[memory] == "" {
		r.Report.Columns = append(r.Report.Columns, Column{memory.String(), "ReqMemory, else UsedMemory", "KiB for each processor"})
	} else {
		memories = nil
	}
	number := func(f field) float64 { return r.Number(r.at[f].index) }
	r.expect(r.MaxRows)
	for r.next() {
		switch state := r.Number(status); {
		case state >= 2 && state <= 4:
			r.drop("part of a job that has a row of its own (status 2 to 4)")
		case number(arrival) < 0:
			r.drop("submit time unknown")
		case number(duration) < 0:
			r.drop("run time unknown")
		case number(cpu) > 0:
			addLogged(r, r.cpu(), memories)
		case r.Number(asked) > 0:
			r.repair("processors unknown: the number requested is used")
			addLogged(r, r.amount(column{index: asked, worth: workload.Core}, cpu), memories)
		default:
			r.drop("processors unknown")
		}
	}
}

// addLogged adds the row's job, whose memory is the first known of the given figures for each processor.
func addLogged(r *reader, processors int64, memories []int) {
	j := workload.Job{ID: r.id(), Arrival: r.instant(arrival), Duration: r.duration(), Origin: r.origin()}
	j.Demand = workload.Resources{CPU: processors, Memory: r.memory()}
	for _, i := range memories {
		if r.Number(i) > 0 {
			j.Demand.Memory = r.amount(column{index: i, worth: 1024 * float64(processors) / workload.Core}, memory)
			break
		}
	}
	r.add(j)
}

func readLogComments(r *reader) {
	for _, comment := range r.Comments {
		key, value, _ := strings.Cut(comment, ":")
		words := strings.Fields(value)
		if len(words) == 0 {
			continue
		}
		n, err := strconv.ParseUint(words[0], 10, 32)
		switch key := strings.ToLower(key); {
		case err != nil:
		case key == "unixstarttime":
			r.Epoch = time.Unix(int64(n), 0).UTC()
		case key == "partition" && r.has(site) && r.Header[r.at[site].index].Key == "partitionid" && len(r.Sites) < maxSites:
			r.addSite(words[0], words[min(1, len(words)-1)])
		}
	}
}
