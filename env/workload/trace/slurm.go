package trace

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/table"
)

// slurm is what sacct prints: a plain table that also has a row for each step of a job, and with
// --duplicates for each run of a job that was requeued.
var slurm = &format{
	name:    "slurm",
	doc:     "what Slurm's sacct prints",
	columns: slurmColumns(),
	help:    ", or dump the log with " + sacctCommand,
	own:     true,
	batch:   true,
	list:    true,
	matches: func(t *table.Table) bool {
		has := func(keys string) bool {
			return slices.ContainsFunc(strings.Fields(keys), func(key string) bool { return t.Column(key) >= 0 })
		}
		spelt := func(name string) bool { return slices.Contains(t.Names(), name) }
		if spelt("JobID") && spelt("Elapsed") && has("submit start") { // whatever the site calls its CPUs
			return true
		}
		if has("jobid jobidraw") {
			return has(slurmCPUs+" reqcpus reqtres") && (has("submit start") && has("elapsed elapsedraw end") || has("exitcode") && has("alloccpus") && has("jobname"))
		}
		return has(slurmCPUs) && has("submit start") && has("elapsed elapsedraw end") && has("jobname reqmem alloctres")
	},
	read: readSlurm,
}

const (
	slurmCPUs    = "ncpus alloccpus alloctres"
	sacctCommand = "sacct --allusers --duplicates --parsable2 --starttime=DATE --format=JobID,Submit,Start,Elapsed,Timelimit,User,State,AllocTRES"
)

// slurmColumns puts what was allocated before what was requested. A dump may have both names of one figure.
func slurmColumns() [fields]string {
	columns := plainColumns
	columns[cpu] = "ncpus | alloccpus | alloctres | " + columns[cpu] + " | reqtres"
	columns[estimate] += " | timelimitraw"
	columns[gpus] = anyFormatColumns[gpus] + " | alloctres | reqtres"
	return columns
}

// slurmLog is a reader with the further columns of sacct, each -1 if the dump lacks it.
type slurmLog struct {
	*reader
	jobID, jobName, nodes, resources int
	cluster                          int
	job                              []byte  // the id of the latest
	starts                           []int64 // of each job: a hash of when and on which cluster it started
}

func readSlurm(r *reader) {
	first := func(keys ...string) int {
		for _, key := range keys {
			if i := r.Column(key); i >= 0 {
				return i
			}
		}
		return -1
	}
	s := &slurmLog{reader: r, jobID: first("jobid", "jobidraw"), jobName: first("jobname"), nodes: first("nnodes", "allocnodes"), resources: first("alloctres", "reqtres"),
		cluster: first("cluster")}
	if c := &r.at[memory]; c.unit == "" && r.has(memory) && r.Header[c.index].Key == "reqmem" {
		c.unit, c.worth = "MiB", 1<<20 // Slurm's unit; by sacct(1), 2048M is 2G
		r.reportColumn(memory.String(), c.index, c.unit)
	}
	if c := &r.at[estimate]; c.assumed && r.has(estimate) && strings.HasPrefix(r.Header[c.index].Key, "timelimit") { // Slurm's bare limits are in minutes
		c.unit, c.worth, c.assumed = "min", float64(time.Minute), false
		r.reportColumn(estimate.String(), c.index, c.unit)
	}
	switch {
	case r.has(memory) || r.columns[memory] == none:
	case s.resources >= 0:
		r.reportColumn(memory.String(), s.resources, "")
	default:
		r.doWithoutMemory()
	}
	r.expect(r.MaxRows)
	for r.next() {
		s.addRow()
	}
	s.sortOutRepeats()
	if r.options.Zone == "" && slices.ContainsFunc(r.Report.Columns, func(c Column) bool { return c.Unit == "dates" }) {
		r.note("sacct prints local time, which is taken as UTC; set workload.zone if the log spans a clock change, or is run with carbon or price")
	}
}

func (s *slurmLog) addRow() {
	if s.isStep() {
		s.drop(stepOfAJob)
		return
	}
	var j workload.Job
	if !s.readTimes(&j) {
		return
	} else if j.Duration == 0 && s.status < 0 { // from 21.08, such a job is given a start
		s.drop("ran for 0 s, as a job does that is cancelled while pending")
		return
	}
	for _, column := range []int{s.jobID, s.resources} {
		if column >= 0 && bytes.HasSuffix(s.Text(column), []byte("+")) {
			s.Doubt(column, "is cut short; dump the log with --parsable2, or widen the column, as in %s%%80", s.Header[column].Text)
		}
	}
	j.ID, j.Demand.CPU = s.id(), s.cpu()
	j.Demand.Memory = s.memory(j.Demand.CPU)
	if s.add(&j); len(s.Jobs) > len(s.starts) {
		var start int64 // only whether two are the same matters
		for _, column := range []int{s.started, s.cluster} {
			if column >= 0 {
				start ^= hash(s.Text(column))
			}
		}
		s.starts = append(s.starts, start)
	}
}

const stepOfAJob = "a step of a job that has a row of its own"

func isStepName(name []byte) bool {
	return slices.Contains([]string{"batch", "extern", "interactive"}, string(name))
}

// isStep tells ids such as 100.batch, 100_2.1 and, cut short, 1000000.ext+. As pandas writes job
// 100 as 100.0, that is a step only below job 100.
func (s *slurmLog) isStep() bool {
	if s.jobID < 0 {
		if s.jobName >= 0 && isStepName(s.Text(s.jobName)) && (!s.has(memory) || s.blank(memory) || string(s.Text(s.jobName)) == "extern") {
			s.Doubt(s.jobName, "names a step of a job, and steps cannot be told from jobs without JobID; dump the log with %s", sacctCommand)
		}
		return false
	}
	name := s.Text(s.jobID)
	of, step, _ := bytes.Cut(name, []byte("."))
	is := len(step) > 0 && (step[0] <= '9' || step[len(step)-1] == '+' || isStepName(step))
	if _, isNumber := table.ParseNumber(of); isNumber && string(step) == "0" {
		is = bytes.Equal(of, bytes.TrimSuffix(s.job, []byte(".0")))
	}
	if !is {
		s.job = append(s.job[:0], name...)
	}
	return is
}

// sortOutRepeats deals with rows that have one id. If they arrived and started together, dumps
// overlap, and the longest counts. Otherwise each is a run of its own.
func (s *slurmLog) sortOutRepeats() {
	entries := s.sortedByID()
	run := func(e entry) [3]int64 { return [3]int64{e.id, int64(s.Jobs[e.job].Arrival), s.starts[e.job]} }
	length := func(e entry) time.Duration { return s.Jobs[e.job].Duration % workload.Forever } // a run with no end yet comes last
	slices.SortStableFunc(entries, func(a, b entry) int {
		x, y := run(a), run(b)
		return cmp.Or(slices.Compare(x[:], y[:]), cmp.Compare(length(b), length(a)))
	})
	for i := 1; i < len(entries); i++ {
		if e := entries[i]; run(e) == run(entries[i-1]) {
			s.removeJob(e.job)
			s.Report.Dropped.add("repeats a run that has another row", int(s.rows[e.job].line))
		} else if e.id == entries[i-1].id {
			s.named = true
			s.note("each run of a requeued job is a job of its own")
		}
	}
	s.byID = entries // they need no further check
}
