package trace

import (
	"reflect"
	"testing"

	"github.com/joulegym/joulegym/env/workload"
)

// anonymous drops each Detail that holds only an estimate and a user.
func anonymous(jobs []workload.Job) []workload.Job {
	for i := range jobs {
		if d := jobs[i].Details(); reflect.DeepEqual(*d, workload.Detail{Estimate: d.Estimate, User: d.User}) {
			jobs[i].Detail = nil
		}
	}
	return jobs
}

func TestEstimatesAndUsers(t *testing.T) {
	ann := float64(hash([]byte("ann")) & (1<<53 - 1))
	const log = "1 0 -1 60 1 -1 -1 1 900 -1 1 42 -1 -1 -1 -1 -1 -1\n2 0 -1 60 1 -1 -1 1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n"
	for name, c := range map[string]struct {
		content string
		options Options
		want    [][2]float64 // each job's estimate in seconds, and its user
	}{
		"SWF":                    {log, Options{}, [][2]float64{{900, 42}, {0, 0}}},
		"a batch log":            {log, Options{BatchLog: true}, [][2]float64{{900, 42}, {60, 0}}},
		"with exact estimates":   {log, Options{BatchLog: true, Columns: Columns{"estimate": none}}, [][2]float64{{60, 42}, {60, 0}}},
		"the duration's unit":    {"arrival,duration_min,cores,estimate\n0,1,1,2\n0,1,1,\n", Options{}, [][2]float64{{120, 0}, {0, 0}}},
		"a unit of its own":      {"arrival,duration,cores,Estimate (h),User\n0,1,1,2,ann\n", Options{}, [][2]float64{{7200, ann}}},
		"sacct's raw time limit": {"JobID|Submit|Elapsed|NCPUS|TimelimitRaw|UID\n1|0|00:01:00|1|90|5\n", Options{}, [][2]float64{{5400, 5}}},
		"sacct's time limit": {"JobID|Submit|Elapsed|NCPUS|Timelimit|User\n1|0|00:01:00|1|1-02:00:00|ann\n2|0|00:01:00|1|UNLIMITED|ann\n3|0|00:01:00|1|Partition_Limit|\n",
			Options{}, [][2]float64{{26 * 3600, ann}, {0, ann}, {0, 0}}},
	} {
		var got [][2]float64
		for _, j := range readText(t, c.content, c.options).Jobs {
			got = append(got, [2]float64{j.Details().Estimate.Seconds(), float64(j.Details().User)})
		}
		equal(t, name, got, c.want)
	}
}
