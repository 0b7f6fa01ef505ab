package trace

import (
	"archive/zip"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/testdata"
)

func readText(t *testing.T, content string, o Options) *Trace {
	t.Helper()
	return mustRead(t, testdata.File(t, "t.csv", content), o)
}

func endless(j workload.Job) workload.Job {
	j.Duration = workload.Forever
	return j
}

func due(j workload.Job, slack time.Duration) workload.Job {
	j.Detail = &workload.Detail{Slack: slack}
	return j
}

const (
	batsimWorkload = `{"nb_res": 16, "profiles": {"a": {"type": "delay", "delay": 10}, "b": {"type": "SequentialCompositionProfile", "seq": ["a", "a"], "repeat": 3}},
 "jobs": [{"id": "1", "subtime": 0.5, "res": 2, "profile": "b", "walltime": -1}, {"id": 2, "subtime": 3, "res": 4, "profile": "a", "walltime": 7}]}`
	phillyLog = `[{"jobid": "a", "submitted_time": "2017-09-01 08:00:00", "attempts": [
  {"start_time": "2017-09-01 08:01:00", "end_time": "2017-09-01 08:02:00", "detail": [{"gpus": ["g0"]}, {"gpus": ["g0"]}]},
  {"start_time": "2017-09-01 08:03:00", "end_time": "2017-09-01 08:03:30", "detail": [{"gpus": ["g0", "g1"]}]}]},
 {"jobid": "b", "submitted_time": "2017-09-01 08:00:00", "attempts": [{"start_time": "2017-09-01 08:01:00", "end_time": "None"}]}]`
	tasks2018 = "M1,2,j_1,1,Terminated,100,160,50,0.3\nR2_1,1,j_1,1,Terminated,160,170,200,0.5\n"
)

// readings are files, and the jobs that they hold.
var readings = map[string]struct {
	content string
	options Options
	want    []workload.Job
}{
	"a total":                    {content: "id,arrival,duration,cores\n4,0,9,1\nGrand Total:,0,9,1\n", want: []workload.Job{job(4, 0, 9, 1, 0)}},
	"a total with its count":     {content: "id,arrival,duration,cores\na,0,9,1\nTotal (1 job),0,9,1\n", want: []workload.Job{job(0, 0, 9, 1, 0)}},
	"times in ms, and no memory": {content: "submit_time_ms,runtime_ms,cores\n500,9000,1\n", want: []workload.Job{job(0, 0.5, 9, 1, 0)}},
	"a short total":              {content: "arrival,duration,cores,user\n0,9,1,a\nSum,9\n", want: []workload.Job{job(0, 0, 9, 1, 0)}},
	"a total in a cell":          {content: "id,user,arrival,duration,cores\n4,a,0,9,1\n,TOTAL,,9,1\n", want: []workload.Job{job(4, 0, 9, 1, 0)}},
	"pandas' sum":                {content: ",arrival,duration,cores\n0,0,9,1\nsum,0,9,1\n", want: []workload.Job{job(0, 0, 9, 1, 0)}},
	"a bare total":               {content: "arrival,end,cores\n0,9,1\n1,9,2\n,,3\n", want: []workload.Job{job(0, 0, 9, 1, 0), job(1, 1, 8, 2, 0)}},
	"a job named sum":            {content: "id,arrival,duration,cores\nload,0,9,1\nsum,1,9,1\n", want: []workload.Job{job(0, 0, 9, 1, 0), job(1, 1, 9, 1, 0)}},
	"a sum among names":          {content: "id,arrival,duration,cores\na,0,9,1\nb,1,6,2\nSUM,1,15,3\nAvg,0.5,7.5,1.5\n", want: []workload.Job{job(0, 0, 9, 1, 0), job(1, 1, 6, 2, 0)}},
	"a job as wide as the rest":  {content: "id,arrival,duration,cores\na,0,9,1\nb,0,9,1\nsum,1,9,2\n", want: []workload.Job{job(0, 0, 9, 1, 0), job(1, 0, 9, 1, 0), job(2, 1, 9, 2, 0)}},
	"Markdown":                   {content: "| arrival | duration | cores |\n|---|--:|---|\n| 0 | 9 | 1 |\n", want: []workload.Job{job(0, 0, 9, 1, 0)}},

	"instances":    {content: "id,arrival,duration,cores,replicas\n9,5,9,1,2\n3,0,9,2,1\n", want: []workload.Job{job(2, 0, 9, 2, 0), job(0, 5, 9, 1, 0), job(1, 5, 9, 1, 0)}},
	"no instances": {"id,arrival,duration,cores,replicas\n9,5,9,1,2\n", Options{Columns: Columns{"instances": none}}, []workload.Job{job(9, 5, 9, 1, 0)}},

	"a column of units":    {content: "arrival,duration,cores,time_unit\n1,2,1,min\n2,3,1,hours\n", want: []workload.Job{job(0, 60, 120, 1, 0), job(1, 7200, 10800, 1, 0)}},
	"units for each field": {content: "arrival,runtime,cores,mem,time_unit,runtime_unit,mem_units\n1,2,1,512,min,ms,MiB\n", want: []workload.Job{job(0, 60, 0.002, 1, gib/2)}},
	"units beside dates":   {content: "submit,duration,cores,unit\n2024-01-31 09:00,2,1,h\n", want: []workload.Job{job(0, 0, 7200, 1, 0)}},
	"units of a firm":      {content: "arrival,duration,cores,unit\n1,2,1,sales\n", want: []workload.Job{job(0, 1, 2, 1, 0)}},
	"units overruled":      {"arrival,duration,cores,time_unit\n1,2,1,ticks\n", Options{Units: Units{"arrival": "s", "duration": "min"}}, []workload.Job{job(0, 1, 120, 1, 0)}},

	"sacct with CPUs":  {content: "JobID|Submit|Elapsed|CPUs|NTasks\n7|0|00:01:00|4|\n7.batch|0|00:01:00|4|1\n7.1|0|00:00:30|4|4\n", want: []workload.Job{job(7, 0, 60, 4, 0)}},
	"steps in a table": {content: "job_id,submit,runtime,cores\n7,0,60,4\n7.0,0,9,4\n7.1,0,9,4\n8,1,5,1\n8.extern,1,5,1\n", want: []workload.Job{job(7, 0, 60, 4, 0), job(8, 1, 5, 1, 0)}},
	"ids with points":  {content: "job_id,submit,runtime,cores\n7,0,60,4\n7.1,1,9,4\n", want: []workload.Job{job(0, 0, 60, 4, 0), job(1, 1, 9, 4, 0)}},

	"dated deadlines": {content: "submit,duration,cores,deadline\n2024-01-31 09:00,600,1,2024-01-31 10:00\n2024-01-31 09:00,600,1,\n",
		want: []workload.Job{due(job(0, 0, 600, 1, 0), 50*time.Minute), job(1, 0, 600, 1, 0)}},
	"absolute deadlines": {"arrival,duration,cores,deadline\n10,5,1,100\n10,90,1,100\n", Options{Deadlines: absolute},
		[]workload.Job{due(job(0, 10, 5, 1, 0), 85*time.Second), due(job(1, 10, 90, 1, 0), 1)}},
	"relative deadlines": {"arrival,duration_min,cores,deadline\n10,5,1,100\n", Options{Deadlines: relative}, []workload.Job{due(job(0, 10, 300, 1, 0), 95*time.Minute)}},

	"already running": {content: "cores,created,scheduled,deleted\n1,,,50\n2,NaN,NaN,NaN\n3,,20,30\n4,10,,\n",
		want: []workload.Job{job(0, 0, 50, 1, 0), endless(job(1, 0, 0, 2, 0)), job(2, 20, 10, 3, 0)}},
	"already running, with dates": {content: "vm,cores,start,end\n1,1,,2024-01-31 10:00\n2,1,2024-01-31 09:00,2024-01-31 09:01\n",
		want: []workload.Job{job(1, 0, 3600, 1, 0), job(2, 0, 60, 1, 0)}},
	"negative start":   {content: "start,end,cores\n-7.5,2,1\n-3,,1\n", want: []workload.Job{job(0, 0, 2, 1, 0), endless(job(1, 0, 0, 1, 0))}},
	"negative arrival": {content: "arrival,duration,cores\n-7,10,1\n", want: []workload.Job{job(0, 0, 3, 1, 0)}},

	"one long wait":    {content: "arrival,end,duration,cores\n0,60,1,1\n0,2,2,1\n", want: []workload.Job{job(0, 0, 1, 1, 0), job(1, 0, 2, 1, 0)}},
	"a named end":      {"arrival,duration,stop,cores\n1,99,5,1\n", Options{Columns: Columns{"end": "stop"}}, []workload.Job{job(0, 1, 4, 1, 0)}},
	"a column named d": {"arrival,d,cores\n0,9,1\n", Options{Columns: Columns{"duration": "d"}}, []workload.Job{job(0, 0, 9, 1, 0)}},
	"camel case":       {"arrival,tookMs,cores,sizeGiB\n0,9000,1,2\n", Options{Columns: Columns{"duration": "tookMs", "memory": "sizeGiB"}}, []workload.Job{job(0, 0, 9, 1, 2*gib)}},
	"zones in names":   {content: "start (UTC+8),End UTC,cores\n2024-01-31 09:00,2024-01-31 02:00,1\n", want: []workload.Job{job(0, 0, 3600, 1, 0)}},
	"pods with no start": {podList, Options{Columns: Columns{"start": none}},
		[]workload.Job{withGPU(460, job(0, 10, 90, 1.5, gib/2)), job(1, 20, 5, 8, gib)}},

	"SWF with more fields": {content: "1 5 0 60 2 -1 -1 2 9 -1 1 3 1 1 -1 -1 -1 -1 {1,2,3,4,5,6,7,8,9,1,2,3,4,5,6,7,8,9,1,2,3,4,5} a b\n2 6 0 60 1 -1 -1 1 9 -1 1 3 1 1 -1 -1 -1 -1 x\n",
		want: []workload.Job{job(1, 5, 60, 2, 0), job(2, 6, 60, 1, 0)}},
	"SWF in other units": {"1 5 0 60 -1 -1 -1 2000 9 3 1 3 1 1 -1 -1 -1 -1\n", Options{Units: Units{"memory": "GiB", "duration": "min", "cpu": "m"}}, []workload.Job{job(1, 5, 3600, 2, 6*gib)}},

	"Alibaba 2017": {"-10,0,4,7,393,Waiting,,\n-5,20,3,4,1,Terminated,50,0.007\n", Options{BadRows: "drop"}, []workload.Job{job(0, 0, 20, 0.5, 0)}},
	"Alibaba 2018": {tasks2018, Options{Columns: Columns{"depends_on": none}}, []workload.Job{job(0, 100, 60, 0.5, 0), job(1, 100, 60, 0.5, 0), job(2, 160, 10, 2, 0)}},
	"Alibaba 2018 with memory": {tasks2018, Options{Units: Units{"memory": "GB"}, Columns: Columns{"instances": none, "depends_on": none}},
		[]workload.Job{job(0, 100, 60, 0.5, 3e8), job(1, 160, 10, 2, 5e8)}},
	"Alibaba 2020": {content: "a1,worker,2.0,Terminated,50.0,80.0,600.0,0.5,50.0,MISC\na2,ps,1.0,Failed,,90.0,600.0,2.0,,\n", want: []workload.Job{withGPU(500, job(0, 50, 30, 6, gib/2)), withGPU(500, job(1, 50, 30, 6, gib/2))}},
	"Alibaba 2020 with a header": {content: "job_name,task_name,inst_num,status,start_time,end_time,plan_cpu,plan_mem,plan_gpu,gpu_type\na1,ps,1.0,Failed,50.0,80.0,600.0,2.0,,\n",
		want: []workload.Job{job(0, 50, 30, 6, 2*gib)}},
	"Alibaba 2025": {content: "instance_sn,cpu_request,cpu_limit,memory_request,creation_time,scheduled_time,deletion_time\na,4,4,8.0,,,90.0\n",
		want: []workload.Job{job(0, 0, 90, 4, 8*gib)}},
	"Helios": {content: "job_id,gpu_num,cpu_num,node_num,state,submit_time,duration\n1,8,24,2,FAILED,0,30\n2,8,24,1,CANCELLED,0,0\n", want: []workload.Job{withGPU(8000, job(1, 0, 30, 24, 0))}},
	"Materna": {content: "Timestamp;CPU cores;CPU capacity provisioned [MHZ];CPU usage [MHZ];CPU usage [%];Memory capacity provisioned [KB]\n" +
		"04.01.2016 00:00:00;2;0;900;12,50;1024\n04.01.2016 00:05:00;2;0;90;1,25;1024\n", want: []workload.Job{using(job(0, 0, 600, 2, 1<<20), step(0, 250), step(300, 25))}},
	"Batsim":               {content: batsimWorkload, want: []workload.Job{job(1, 0.5, 60, 2, 0), job(2, 3, 7, 4, 0)}},
	"Batsim's old repeats": {content: strings.Replace(batsimWorkload, "repeat", "nb", 1), want: []workload.Job{job(1, 0.5, 60, 2, 0), job(2, 3, 7, 4, 0)}},
	"Philly's log":         {content: phillyLog, want: []workload.Job{withGPU(2000, job(0, 0, 90, 2, 0))}},
	"Philly's table":       {content: "timestamp,duration,num_gpus,gpu_time\n2017-10-01 01:00:00,5.0,4,20.0\n", want: []workload.Job{withGPU(4000, job(0, 0, 5, 4, 0))}},
}

func TestFilesGiveTheirJobs(t *testing.T) {
	for name, c := range readings {
		t.Run(name, func(t *testing.T) { equal(t, "jobs", anonymous(readText(t, c.content, c.options).Jobs), c.want) })
	}
}

func TestColumnsThatChangeTheWorkAreNotDropped(t *testing.T) {
	const header, row = "arrival,duration,cores,", "\n5,9,1,"
	for content, want := range map[string]string{
		header + "gpus_wanted" + row + "0" + row + "0.5": "gpus",
		header + "NumGPUs" + row + "0" + row:             "",
		header + "depends_on" + row + row + "0":          "depends_on",
		header + "parentTasks" + row + `"[1, 2]"`:        "depends_on",
		header + "parents" + row + "[]" + row + "-1":     "",
		header + "independent" + row + "yes":             "",
		header + "count" + row + "3":                     "instances",
		header + "number_of_tasks" + row + "3":           "instances",
		header + "n_tasks" + row + "3":                   "instances",
		header + "nr_of_workers" + row + "3":             "instances",
		header + "job_count" + row + "3":                 "instances",
		header + "due_by" + row + "400":                  "deadline",
		header + "preceding_jobs" + row + "4":            "depends_on",
		header + "count" + row + "1":                     "",
		header + "deadline" + row + "400":                "deadline",
		header + "sla_deadline" + row + "400":            "deadline",
		"vmid,cpu,mem,at,lt,accelerators\n0,1,1,0,1,1\n": "gpus",
		"2 5 0 60 2 -1 -1 2 9 -1 1 3 1 1 -1 -1 0 0\n":    "",
		header + "gpus,gpu_type" + row + "1,V100":        "gpu_model",
		header + "gpus,gpu_type" + row + "0,V100":        "",
		podList: "", phillyLog: "",
	} {
		err := readText(t, content, Options{}).Report.Refusal()
		switch {
		case want == "":
			equal(t, content, err, nil)
		case err == nil || !strings.HasSuffix(err.Error(), "give --set workload.columns."+want+"=none"):
			t.Errorf("%q: got %v, want a refusal for %s", content, err, want)
		default:
			equal(t, content+" without", readText(t, content, Options{Columns: Columns{want: none}}).Report.Refusal(), nil)
		}
	}
}

func TestEveryColumnIsUsedOrIgnored(t *testing.T) {
	r := readText(t, ",group,arrival,duration,end,cores,count\n0,a,0,1,1,1,2\n", Options{}).Report
	equal(t, "columns", []any{len(r.Columns), r.Unmet[0].Name, r.Ignored}, []any{3, "count", []string{"column 1", "group", "end"}})
}

func TestBadRowsAreCountedByReason(t *testing.T) {
	const at = "1700000000"
	content := "id,start,end,cores,site\n1," + at + ",1700000009,1,a\n2," + at + ",0,1,b\nx," + at + ",,,c\n4,5\n5," + at + ",7,1,d\n" +
		"1," + at + ",,1,a\n6,0,9,1,a\n7," + at + ",1700000001,2,a\n"
	wantError(t, testdata.File(t, "t.csv", content), Options{}, `t.csv:3: "0" in column "end" is before the job's start. To leave out such rows, 6 of 8, set workload.bad_rows: drop`)
	tr := readText(t, content, Options{BadRows: "drop"})
	equal(t, "jobs and sites", []any{tr.Jobs, tr.Sites, counts(tr)}, []any{[]workload.Job{job(1, 0, 9, 1, 0), job(7, 0, 1, 2, 0)}, []string{"a"}, [3]int{2, 0, 6}})
	equal(t, "reasons", tr.Report.Dropped, Reasons{{`column "end" is before the job's start`, 2, 3}, {`column "cores" is empty`, 1, 4}, {"too few cells", 1, 5},
		{farOff, 1, 8}, {"duplicate id", 1, 7}})
}

func TestADoubtIsNoBadRow(t *testing.T) {
	for _, cells := range []string{"01/02/2024,1,1Gi", "2024-01-31 09:00 PST,1,1Gi", `2024-01-31,"1,234",1Gi`, "2024-01-31,1,1G", "2024-01-31,1,1"} {
		if _, err := Read(testdata.File(t, "t.csv", "arrival,duration,memory,cores\n2024-01-31,1,1Gi,1\n"+cells+",1\n"), Options{BadRows: "drop"}); err == nil {
			t.Errorf("%s was read or dropped", cells)
		}
	}
}

func TestSettingsAreObeyedOrRefused(t *testing.T) {
	wantError(t, testdata.File(t, "t.csv", "arrival,duration,cores,time_unit\n1,2,1,ticks\n"), Options{}, `t.csv:2: "ticks" in column "time_unit" is no unit`)
	wantError(t, testdata.File(t, "t.csv", "arrival,duration,cores,time_unit\n1700000000,2,1,ms\n"), Options{}, "set workload.units.arrival")
	wantError(t, testdata.File(t, "t.csv", azureTable), Options{Columns: Columns{"duration": "maxcpu"}}, "no use for workload.columns.duration")
	wantError(t, testdata.Folder(t, map[string]string{"vm": "1\n"}), Options{Units: Units{"duration": "s"}}, "no columns or units to set")
	for field, name := range map[string]string{"cpu": "plan_cpu", "duration": "ms_taken"} {
		wantError(t, testdata.File(t, "t.csv", "arrival,duration,cores,"+name+"\n0,1,1,100\n"), Options{Columns: Columns{field: name}}, "set workload.units."+field)
	}
	wantError(t, testdata.File(t, "t.csv", clean), Options{Zone: "CET"}, "is not a time zone")
}

func TestTheMachineOfAHeader(t *testing.T) {
	equal(t, "SWF", readText(t, "; MaxNodes: 4\n; MaxProcs: 64\n"+swfLog, Options{}).Report.Machine, Machine{Processors: 64, Nodes: 4})
	equal(t, "as typed", readText(t, "; MaxNodes: 256.0\n; MaxProcs: 1,024\n"+swfLog, Options{}).Report.Machine, Machine{Processors: 1024, Nodes: 256})
	equal(t, "Batsim", readText(t, batsimWorkload, Options{}).Report.Machine, Machine{Processors: 16})
}

func zipFile(t *testing.T, files map[string]string) string {
	var content strings.Builder
	w := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		member, _ := w.Create(name)
		_, _ = member.Write([]byte(files[name]))
	}
	_ = w.Close()
	return testdata.File(t, "t.zip", content.String())
}

func TestZip(t *testing.T) {
	tr := mustRead(t, zipFile(t, map[string]string{"logs/": "", "logs/t.csv.gz": testdata.Gzip(clean), "README.txt": "x", "__MACOSX/logs/._t.csv.gz": "x"}), Options{})
	equal(t, "jobs", tr.Jobs, cleanJobs)

	two := zipFile(t, map[string]string{"a.csv": clean, "b.csv": clean + "3,x,1,1,1\n"})
	wantError(t, two, Options{}, "such as "+filepath.Join(two, "a.csv"))
	equal(t, "hash", mustRead(t, filepath.Join(two, "a.csv"), Options{}).Report.SHA256, readText(t, clean, Options{}).Report.SHA256)
	wantError(t, filepath.Join(two, "b.csv"), Options{}, filepath.Join(two, "b.csv")+":5: ")
	wantError(t, filepath.Join(two, "c.csv"), Options{}, "no trace in the zip file")
	wantError(t, zipFile(t, map[string]string{"a.csv": strings.Repeat("1", 9<<20)}), Options{}, "200 times the packed size")
	wantError(t, testdata.File(t, "t.zip", "PK"), Options{}, "truncated or damaged")
}
