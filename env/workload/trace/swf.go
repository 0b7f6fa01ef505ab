package trace

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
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

const swfWidth, gwfWidth = 18, 29

// swf is the Standard Workload Format 2.2, www.cs.huji.ac.il/labs/parallel/workload/swf.html. Some
// sites add fields of their own.
var swf = &format{
	name:    "swf",
	doc:     "a log of the Parallel Workloads Archive",
	header:  logFields + "PrecedingJob ThinkTime",
	columns: [fields]string{id: "jobid", arrival: "submittime", duration: "runtime", cpu: "nprocs", site: "partitionid", estimate: "reqtime", user: "userid"},
	units:   [fields]string{duration: "s", estimate: "s"},
	others:  logOthers,
	lacks:   []field{start, end},
	batch:   true,
	matches: func(t *table.Table) bool {
		isWord := func(cell string) bool { return strings.Trim(cell, "-+.0123456789eE") != "" }
		hasMore := t.Width > swfWidth && t.Width != gwfWidth && !isNamed(t, ".gwf") && !slices.ContainsFunc(t.First[:min(swfWidth, len(t.First))], isWord)
		return t.Header == nil && (t.Width == swfWidth || hasMore || isNamed(t, ".swf"))
	},
	read: readLog,
}

// gwf is the Grid Workloads Archive's extension of SWF (Iosup et al. 2008). Of its 29 fields, the
// last 11 are not needed.
var gwf = &format{
	name:    "gwf",
	doc:     "a log of the Grid Workloads Archive",
	header:  logFields + "OrigSiteID LastRunSiteID",
	columns: [fields]string{id: "jobid", arrival: "submittime", duration: "runtime", cpu: "nprocs nproc", site: "origsiteid", estimate: "reqtime", user: "userid"},
	units:   [fields]string{duration: "s", estimate: "s"},
	others:  logOthers,
	lacks:   []field{start, end},
	batch:   true,
	matches: func(t *table.Table) bool {
		return t.Column("origsiteid") >= 0 || t.Header == nil && (t.Width == gwfWidth || isNamed(t, ".gwf"))
	},
	read: readLog,
}

func isNamed(t *table.Table, extension string) bool {
	return strings.Contains(strings.ToLower(filepath.Base(t.Path)), extension)
}

// perProcessor is the columns of a log that may give a job's memory, best first, and the worth of their unit.
type perProcessor struct {
	columns []int
	worth   float64
}

func readLog(r *reader) {
	readLogComments(r)
	if r.First != nil && r.Width > swfWidth && r.Report.Format == "swf" {
		r.AllowWidths(swfWidth, table.MaxColumns)
	}
	status := r.use("status", "status")
	asked := column{index: r.use("reqnprocs", "cpu_requested"), worth: r.at[cpu].worth}
	var memories perProcessor
	if r.columns[memory] == "" {
		unit := cmp.Or(r.units[memory], "KiB")
		memories.worth, _ = memory.worth(unit)
		for _, key := range []string{"reqmemory", "usedmemory"} {
			memories.columns = append(memories.columns, r.Column(key))
			r.reportColumn(memory.String(), r.Column(key), unit+" for each processor")
		}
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
		case r.options.BatchLog && r.Number(asked.index) > max(number(cpu), 0):
			addLogged(r, r.amount(&asked, cpu), memories)
		case number(cpu) > 0:
			addLogged(r, r.cpu(), memories)
		case r.Number(asked.index) > 0:
			r.repair("processors unknown: the number requested is used")
			addLogged(r, r.amount(&asked, cpu), memories)
		default:
			r.drop("processors unknown")
		}
	}
}

// addLogged adds the row's job, whose memory is the first known of the given figures for each processor.
func addLogged(r *reader, processors int64, memories perProcessor) {
	j := workload.Job{ID: r.id(), Arrival: r.arrival(), Duration: r.duration()}
	j.Demand = workload.Resources{CPU: processors, Memory: r.memory()}
	for _, i := range memories.columns {
		if r.Number(i) > 0 {
			j.Demand.Memory = r.amount(&column{index: i, worth: memories.worth * float64(processors) / workload.Core}, memory)
			if j.Demand.Memory/max(processors/workload.Core, 1) >= 1<<40 && r.units[memory] == "" {
				r.note("a job has over 1 TiB for each processor; if the log's memory is not in KiB, set workload.units.memory")
			}
			break
		}
	}
	r.add(&j)
}

// numberMarks are what a header may add to the digits of a whole number, as in 1,024 or 128.0.
var numberMarks = regexp.MustCompile(`,|\.0?$`)

func readLogComments(r *reader) {
	for _, comment := range r.Comments {
		key, value, _ := strings.Cut(comment, ":")
		words := strings.Fields(value)
		if len(words) == 0 {
			continue
		}
		n, err := strconv.ParseUint(numberMarks.ReplaceAllString(words[0], ""), 10, 32)
		switch key := strings.ToLower(strings.TrimSpace(key)); {
		case err != nil:
		case key == "unixstarttime":
			r.Epoch = time.Unix(int64(n), 0).UTC()
		case key == "maxprocs":
			r.Report.Machine.Processors = int(n)
		case key == "maxnodes":
			r.Report.Machine.Nodes = int(n)
		case key == "partition" && r.has(site) && r.Header[r.at[site].index].Key == "partitionid" && len(r.Sites) < maxSites:
			r.addSite(words[0], words[min(1, len(words)-1)])
		}
	}
}
