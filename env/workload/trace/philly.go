package trace

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/table"
)

// philly is Microsoft's Philly trace (Jeon et al., ATC 2019): cluster_job_log of
// github.com/msr-fiddle/philly-traces, or the table that other projects have made of it.
var philly = &format{
	name:    "philly",
	doc:     "Microsoft's Philly job log, in JSON or as a table",
	columns: phillyColumns,
	units:   [fields]string{duration: "s"},
	batch:   true,
	list:    true,
	matches: func(t *table.Table) bool {
		return hasColumns(t, phillyColumns, "gputime") && cpu.find(t.Header, plainColumns[cpu]) == nil
	},
	fromJSON: phillyTable,
	read: func(r *reader) {
		if r.columns[cpu] == "" {
			r.note("the trace has no CPU or memory: a job takes a core for each GPU")
		}
		if attempts := r.use("attempts", "start"); attempts >= 0 {
			r.started = attempts // blank if none has both its times
		}
		readJobs(r)
	},
}

var phillyColumns = [fields]string{arrival: "timestamp submittedtime", duration: "duration", cpu: "numgpus"}

// phillyTable has a row for each job, which runs as long as all its recorded attempts, on the GPUs of the last.
func phillyTable(path string, text []byte, _ *builder) (*table.Table, error) {
	type job struct {
		JobID, VC, User, Status string
		Submitted               string `json:"submitted_time"`
		Attempts                []struct {
			Start  string `json:"start_time"`
			End    string `json:"end_time"`
			Detail []struct{ GPUs []string }
		}
	}
	var jobs []job
	if err := json.Unmarshal(text, &jobs); err != nil {
		return nil, err
	} else if !slices.ContainsFunc(jobs, func(j job) bool { return j.Attempts != nil }) {
		return nil, errors.New("this lacks Philly's attempts; save it as CSV or Parquet")
	}
	names := []string{"submitted_time", "duration", "num_gpus", "attempts", "jobid", "vc", "user", "status"}
	return table.New(path, names, len(jobs), func(row int) []string {
		j := &jobs[row]
		var ran time.Duration
		var attempts string
		gpus := 0
		for i, attempt := range j.Attempts {
			start, noStart := table.ParseDate([]byte(attempt.Start))
			end, noEnd := table.ParseDate([]byte(attempt.End))
			if cmp.Or(noStart, noEnd) != nil || end.Before(start) {
				continue
			}
			ran, gpus, attempts = ran+min(end.Sub(start), maxSpan), 0, fmt.Sprint(i+1)
			for _, server := range attempt.Detail {
				gpus += len(server.GPUs)
			}
		}
		return []string{j.Submitted, fmt.Sprint(ran.Seconds()), fmt.Sprint(gpus), attempts, j.JobID, j.VC, j.User, j.Status}
	}), nil
}
