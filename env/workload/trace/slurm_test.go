package trace

import (
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

const fixedWidthSacct = `JobID           JobName              Submit               Start    Elapsed      NCPUS     ReqMem      State 
------------ ---------- ------------------- ------------------- ---------- ---------- ---------- ---------- 
7000001        my model 2022-02-01T09:00:00 2022-02-01T09:00:05 1-00:00:00          6        12G  COMPLETED 
7000001.bat+      batch 2022-02-01T09:00:05 2022-02-01T09:00:05 1-00:00:00          6             COMPLETED 
7000001.ext+     extern 2022-02-01T09:00:05 2022-02-01T09:00:05 1-00:00:00          6             COMPLETED 
7000002                 2022-02-01T09:01:00 2022-02-01T09:30:00   00:00:00        900         9T CANCELLED+ 
JobID           JobName              Submit               Start    Elapsed      NCPUS     ReqMem      State 
------------ ---------- ------------------- ------------------- ---------- ---------- ---------- ---------- 
7000003               b 2022-02-01T09:02:00 2022-02-01T09:02:00   00:10:00          1       500M CANCELLED+ 
`

const tresSacct = "JobID|Submit|Start|Elapsed|ReqMem|AllocTRES\n" +
	"1|0|0|00:01:00|0n|billing=9,cpu=3,mem=1.50G,node=1\n1.0|0|0|00:01:00||cpu=3,node=1\n2|5|5|00:01:00|1Gn|cpu=2K,gres/gpu=2,node=16\n3|6|Unknown|00:00:00|1Gn|\n"

func TestSacctAsSitesDumpIt(t *testing.T) {
	for name, c := range map[string]struct {
		log  string
		want []workload.Job
	}{
		"fixed width": {fixedWidthSacct, []workload.Job{job(7000001, 0, 86400, 6, 12*gib), job(7000003, 120, 600, 1, 500<<20)}},
		"TRES":        {tresSacct, []workload.Job{job(1, 0, 60, 3, 1.5*gib), withGPU(2000, job(2, 5, 60, 2048, 16*gib))}},
		"memory for each CPU or node": {"JobID|Submit|Elapsed|NNodes|NCPUS|AllocCPUS|ReqMem\n1|0|00:01:00|1|6|6|512Mc\n2|0|00:01:00|3|6|6|2.50Gn\n3|0|00:01:00|1|1|1|0n\n",
			[]workload.Job{job(1, 0, 60, 6, 3*gib), job(2, 0, 60, 6, 7.5*gib), job(3, 0, 60, 1, 0)}},
		"requeued": {"JobID|Submit|Start|Elapsed|NCPUS|State\n8|0|1|00:01:00|2|NODE_FAIL\n8.batch|1|1|00:01:00|2|CANCELLED\n8|70|80|00:02:00|2|COMPLETED\n",
			[]workload.Job{job(0, 0, 60, 2, 0), job(1, 70, 120, 2, 0)}},
		"dumps that overlap": {"JobID|Submit|Start|Elapsed|NCPUS|State\n8|0|1|00:01:00|2|RUNNING\n9|3|3|00:00:00|1|FAILED\n8|0|1|00:02:00|2|COMPLETED\n",
			[]workload.Job{job(8, 0, 120, 2, 0), job(9, 3, 0.001, 1, 0)}},
		"names with a quote": {"JobID|JobName|Submit|Elapsed|NCPUS\n1|\"a|0|00:01:00|1\n2|b|0|00:01:00|2\n3|c\"|0|00:01:00|3\n",
			[]workload.Job{job(1, 0, 60, 1, 0), job(2, 0, 60, 2, 0), job(3, 0, 60, 3, 0)}},
		"two clusters":                           {"Cluster|JobID|Submit|Start|Elapsed|NCPUS\na|8|0|0|00:01:00|2\nb|8|0|0|00:01:00|4\n", []workload.Job{job(0, 0, 60, 2, 0), job(1, 0, 60, 4, 0)}},
		"cancelled while pending, with no state": {"JobID|Submit|Start|End|NCPUS\n1|0|50|50|999\n2|0|50|60|1\n", []workload.Job{job(2, 0, 10, 1, 0)}},
	} {
		tr := readText(t, c.log, Options{})
		equal(t, name, []any{tr.Report.Format, tr.Jobs}, []any{"slurm", c.want})
	}
	equal(t, "jobs with their ids left out", len(readText(t, fixedWidthSacct, Options{Columns: Columns{"id": none}}).Jobs), 2)
}

func TestLocalTimeAcrossClockChanges(t *testing.T) {
	tr := readText(t, "JobID|Submit|Start|End|NCPUS\n"+
		"1|2021-03-14T01:50:00|2021-03-14T01:50:00|2021-03-14T03:05:00|1\n"+
		"2|2021-11-07T01:30:00|2021-11-07T01:45:00|2021-11-07T01:15:00|1\n"+
		"3|2021-11-07T01:40:00|2021-11-07T01:10:00|2021-11-07T02:00:00|1\n", Options{Zone: "America/Chicago"})
	equal(t, "epoch", tr.Epoch, time.Date(2021, 3, 14, 7, 50, 0, 0, time.UTC))
	equal(t, "durations", []time.Duration{tr.Jobs[0].Duration, tr.Jobs[1].Duration, tr.Jobs[2].Duration}, []time.Duration{15 * time.Minute, 30 * time.Minute, 50 * time.Minute})
}
