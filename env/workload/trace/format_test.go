package trace

import (
	"archive/tar"
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/testdata"
)

// counts are the rows kept, repaired and dropped.
func counts(tr *Trace) [3]int {
	return [3]int{tr.Report.Kept, tr.Report.Repaired.Rows(), tr.Report.Dropped.Rows()}
}

func from(site int32, j workload.Job) workload.Job {
	j.Origin = site
	return j
}

func step(seconds int, cpu int64) workload.Usage {
	return workload.Usage{After: time.Duration(seconds) * time.Second, CPU: cpu}
}

func TestEventsWithoutTheirPair(t *testing.T) {
	path := testdata.File(t, "t.csv", "vmid,cpu,memory,time,type\n7,1,1,0,1\n0,1,1,5,0\n1,2,4,6,0\n1,2,4,9,1\n")
	tr := mustRead(t, path, Options{})
	endless := job(0, 5, 0, 1, gib)
	endless.Duration = workload.Forever
	equal(t, "jobs", tr.Jobs, []workload.Job{endless, job(1, 6, 3, 2, 4*gib)})
	equal(t, "end", tr.End, 9*time.Second)
	equal(t, "cleaning", tr.Report.Cleaning(), path+": of 4 rows, 1 repaired (no delete row: the VM runs to the end); "+
		"1 dropped (deletes a VM that the file never creates)")
}

const swfLog = `; Version: 2.2
; UnixStartTime: 1000000000
; Partition: 1 north
; Partition: 2 idle
; Partition: 10 south
;  id submit wait runtime cpus
 1  10 -1 100  4 -1 512  4 -1 1024  1 1 1 -1 -1 10 -1 -1
 1  10 -1  60  4 -1 512  4 -1 1024  2 1 1 -1 -1 10 -1 -1
 1  -1 -1  40  4 -1 512  4 -1 1024  3 1 1 -1 -1 10 -1 -1
 2  20 -1   0  2 -1 512 -1 -1   -1  0 1 1 -1 -1  1 -1 -1
 3  30 -1  -1  1 -1  -1 -1 -1   -1  5 1 1 -1 -1  1 -1 -1
 4  40 -1  50 -1 -1  -1  8 -1   -1  1 1 1 -1 -1 -1 -1 -1
 5  50 -1  50 -1 -1  -1 -1 -1   -1  1 1 1 -1 -1  1 -1 -1
 6  -1 -1  50  1 -1  -1 -1 -1   -1  1 1 1 -1 -1  1 -1 -1
`

func TestSWFCleaningIsCounted(t *testing.T) {
	tr := mustRead(t, testdata.File(t, "log", testdata.Gzip(swfLog)), Options{})
	equal(t, "jobs", anonymous(tr.Jobs), []workload.Job{
		from(2, job(1, 10, 100, 4, 4*1024*1024)), // 4 processors, 1,024 KiB requested for each
		from(0, job(2, 20, 0.001, 2, 2*512*1024)),
		from(3, job(4, 40, 50, 8, 0)),
	})
	equal(t, "sites", tr.Sites, []string{"north", "idle", "south", "unknown"})
	equal(t, "counts", counts(tr), [3]int{1, 2, 5})
	equal(t, "reasons to drop", len(tr.Report.Dropped), 4)
	equal(t, "header", []any{tr.Report.Format, tr.Batch, tr.Epoch.Unix()}, []any{"swf", true, int64(1e9)})
}

var gwfLog = strings.ReplaceAll("# A grid\n"+
	"1 1136070024 5 100 2 -1 -1 2 -1 -1 1 U1 G1 X1 Q1 -1 west east UNITARY -1 -1 -1 -1 -1 -1 -1 -1 -1 -1\n"+
	"2 1136070030 5 7.5 1 -1 10 1 -1 -1 1 U1 G1 X1 Q1 -1 east east UNITARY -1 -1 -1 -1 -1 -1 -1 -1 -1 -1\n", " ", "\t")

func TestGWF(t *testing.T) {
	header := "# " + strings.ReplaceAll(gwf.header+strings.Repeat(" Other", 11), " ", "\t") + "\n"
	for _, content := range []string{gwfLog, header + gwfLog} {
		tr := mustRead(t, testdata.File(t, "log", content), Options{})
		equal(t, "jobs", anonymous(tr.Jobs), []workload.Job{from(1, job(1, 0, 100, 2, 0)), from(0, job(2, 6, 7.5, 1, 10*1024))})
		equal(t, "header", []any{tr.Report.Format, tr.Sites, tr.Epoch.Unix()}, []any{"gwf", []string{"east", "west"}, int64(1136070024)})
	}
}

func TestGWFWithItsLegend(t *testing.T) {
	legend := "# 2 SubmitTime\tin seconds\n# 4 RunTime\tseconds\n# 24 ReqPlatform\tCPUArchitecture,OS,OSVersion\n"
	rows := strings.ReplaceAll(gwfLog, "UNITARY\t-1\t-1\t-1\t-1\t-1", "UNITARY\t-1\t-1\t-1\t-1\tx86,Linux,2.6")
	equal(t, "jobs", mustRead(t, testdata.File(t, "log", legend+rows), Options{}).Jobs, mustRead(t, testdata.File(t, "log", gwfLog), Options{}).Jobs)
}

const sacct = `JobID|Submit|Start|End|Elapsed|AllocCPUS|ReqCPUS|ReqMem
100|2024-01-01T00:00:00|2024-01-01T00:10:00|2024-01-01T01:10:00|01:00:00|4|3|16G
100.batch|2024-01-01T00:10:00|2024-01-01T00:10:00|2024-01-01T01:10:00|01:00:00|4|4|
100.extern|2024-01-01T00:10:00|2024-01-01T00:10:00|2024-01-01T01:10:00|01:00:00|4|4|
100.0|2024-01-01T00:10:00|2024-01-01T00:10:00|2024-01-01T00:20:00|00:10:00|4|4|
101_1|2024-01-01T00:01:00|2024-01-01T00:10:00|Unknown|1-00:00:00|2|2|512M
101_1.0|2024-01-01T00:10:00|2024-01-01T00:10:00|Unknown|1-00:00:00|2|2|
101_[2-9]|2024-01-01T00:01:00|Unknown|Unknown|00:00:00|0|2|512M
102|2024-01-01T00:02:00|None|2024-01-01T00:03:00|00:00:00|0|8|1G
`

func TestSlurm(t *testing.T) {
	tr := mustRead(t, testdata.File(t, "sacct.txt", sacct), Options{})
	equal(t, "jobs", tr.Jobs, []workload.Job{job(0, 0, 3600, 4, 16*gib), job(1, 60, 86400, 2, gib/2)})
	equal(t, "steps, and jobs that never started", []int{tr.Report.Dropped[0].Rows, tr.Report.Dropped[1].Rows}, []int{4, 2})

	tr = mustRead(t, testdata.File(t, "t.csv", "job_id,start,end,ncpus\n1.0,0,1,1\n1.0,0,1,1\n2.0,0,1,1\n3.server,0,1,1\n"), Options{})
	equal(t, "jobs with dotted ids, the first with its step 0", len(tr.Jobs), 3)
}

const azureTable = "x/1+a,s,d,600,1500,99.4,12.5,40.1,Interactive,2,3.5\n" +
	"y/2+b,s,d,0,0,9.1,1,3.2,Unknown,1,2\n" +
	"z/3+c,s,d,900,1200,99,50,70,Delay-insensitive,>24,>64\n"

func TestAzure(t *testing.T) {
	for _, content := range []string{azureTable, strings.ReplaceAll(azure.header, " ", ",") + "\n" + azureTable} {
		tr := mustRead(t, testdata.File(t, "vmtable.csv", content), Options{})
		equal(t, "jobs", tr.Jobs, []workload.Job{
			using(job(1, 0, 300, 1, 2*gib), step(0, 10)),
			using(job(0, 600, 900, 2, 3.5*gib), step(0, 250)), // 12.5% of 2 cores
			using(job(2, 900, 300, 30, 70*gib), step(0, 15000)),
		})
		equal(t, "counts", counts(tr), [3]int{1, 2, 0})
	}
}

const podList = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time\n" +
	"pod-a,1500,512,1,460,,LS,Running,10,100,40\npod-b,8000,1024,0,0,,BE,Pending,20,25,\n"

func TestAlibaba(t *testing.T) {
	tr := mustRead(t, testdata.File(t, "pods.csv", podList), Options{})
	equal(t, "jobs", tr.Jobs, []workload.Job{withGPU(460, job(0, 10, 100-40, 1.5, gib/2))})
	equal(t, "counts", counts(tr), [3]int{1, 0, 1})
}

func bitbrainsFile(rows string) string {
	return strings.ReplaceAll("Timestamp [ms];CPU cores;CPU capacity provisioned [MHZ];CPU usage [MHZ];CPU usage [%];"+
		"Memory capacity provisioned [KB];Memory usage [KB]\n"+rows, ";", ";\t")
}

func TestBitbrains(t *testing.T) {
	tr := mustRead(t, testdata.Folder(t, map[string]string{
		"10.csv": bitbrainsFile("1400000000;2;5000;1250;25;1024.0;5\n1400000900;2;5000;6000;120;1024.0;5\n1400000300;2;5000;1250;25;1024.0;5\n"),
		"9.csv":  bitbrainsFile("1400000000;0;0;0;0;0;0\n1400000300;1;2000;1000;50;2048;5\n"),
	}), Options{})
	equal(t, "jobs", tr.Jobs, []workload.Job{
		using(job(9, 0, 600, 1, 2<<20), step(0, 0), step(300, 500)),
		using(job(10, 0, 1200, 2, 1<<20), step(0, 500), step(900, 2000)), // 1,250 of 5,000 MHz is half a core
	})
	equal(t, "counts", counts(tr), [3]int{4, 1, 0})
}

func TestOpenDC(t *testing.T) {
	type task struct {
		ID       string  `parquet:"id"`
		Submit   int64   `parquet:"submission_time"`
		Duration int64   `parquet:"duration"`
		Cores    int32   `parquet:"cpu_count"`
		MHz      float64 `parquet:"cpu_capacity"`
		Memory   int64   `parquet:"mem_capacity"`
	}
	type fragment struct {
		ID       string  `parquet:"id"`
		Duration int64   `parquet:"duration"`
		MHz      float64 `parquet:"cpu_usage"`
	}
	tasks := asParquet(t, task{"5", 1600000002000, 90000, 4, 8000, 1024}, task{"3", 1600000000000, 1000, 1, 2000, 0})
	folder := testdata.Folder(t, map[string]string{openDCTasks: tasks, openDCFragments: asParquet(t,
		fragment{"5", 30000, 1000}, fragment{"5", 30000, 1000}, fragment{"8", 1000, 1}, fragment{"5", 30000, 9000}, fragment{"5", 1000, 0})})
	for _, name := range []string{"", openDCTasks, openDCFragments} {
		tr := mustRead(t, filepath.Join(folder, name), Options{})
		equal(t, "jobs", tr.Jobs, []workload.Job{job(3, 0, 1, 1, 0), using(job(5, 2, 90, 4, 1<<20), step(0, 500), step(60, 4000))})
		equal(t, "counts", counts(tr), [3]int{4, 1, 2})
	}
	alone := testdata.File(t, openDCTasks, tasks)
	equal(t, "jobs with no fragments", mustRead(t, alone, Options{}).Jobs, []workload.Job{job(3, 0, 1, 1, 0), job(5, 2, 90, 4, 1<<20)})
	wantError(t, alone, Options{Format: "table", Columns: Columns{"memory": none}}, "workload.units.duration")
	tr := mustRead(t, folder, Options{Units: Units{"duration": "s"}})
	equal(t, "fragments in the user's unit", tr.Jobs[1].Detail.Usage, []workload.Usage{step(0, 500), step(60_000, 4000)})
}

func TestPlanetLab(t *testing.T) {
	files := map[string]string{"B": "10\n10\n0\n", "a": "100\r\n1\r\n1", "c": "\ufeff0\n0\n0\n\n", "d": testdata.Gzip("2\n2\n2\n"), "e": "50\n50\n50\n", ".DS_Store": "x"}
	tr := mustRead(t, testdata.Folder(t, files), Options{})
	var got [][]any
	for _, j := range tr.Jobs {
		got = append(got, []any{j.Demand, j.Detail.MinMIPS, j.Detail.Usage, j.Duration})
	}
	vm := func(mips, memory int64, usage ...workload.Usage) []any {
		return []any{workload.Resources{CPU: mips, Memory: memory}, mips, usage, 900 * time.Second}
	}
	// Five files make blocks of two, and capitals come first.
	equal(t, "VMs", got, [][]any{vm(2500, 870e6, step(0, 250), step(600, 0)), vm(2500, 870e6, step(0, 2500), step(300, 25)),
		vm(2000, 1740e6, step(0, 0)), vm(2000, 1740e6, step(0, 40)), vm(1000, 1740e6, step(0, 500))})
	equal(t, "workload", []any{tr.InMIPS, tr.End, tr.Report.Rows}, []any{true, 900 * time.Second, 15})

	for content, want := range map[string]string{"1\n101\n1\n": `e:2: "101" is not a percentage`, "1\n1\n": "e: 2 samples, but B has 3", "": "e: the file is empty"} {
		files["e"] = content
		wantError(t, testdata.Folder(t, files), Options{}, want)
	}
}

func TestPlanetLabArchive(t *testing.T) {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, file := range [][2]string{{"all/tue/vm", "20\n"}, {"all/mon/vm", "10\n"}} {
		_ = w.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		_, _ = w.Write([]byte(file[1]))
	}
	_ = w.Close()
	archive := testdata.File(t, "days.tar.gz", testdata.Gzip(b.String()))
	first, named := mustRead(t, archive, Options{}), mustRead(t, filepath.Join(archive, "tue"), Options{})
	equal(t, "first day", []any{first.Jobs[0].Detail.Usage[0].CPU, len(first.Report.Notes)}, []any{int64(250), 1})
	equal(t, "named day", []any{named.Jobs[0].Detail.Usage[0].CPU, len(named.Report.Notes)}, []any{int64(500), 0})
	equal(t, "hash", named.Report.SHA256, mustRead(t, testdata.Folder(t, map[string]string{"vm": "20\n"}), Options{}).Report.SHA256)
	wantError(t, filepath.Join(archive, "tues"), Options{}, `did you mean "tue"`)
}
