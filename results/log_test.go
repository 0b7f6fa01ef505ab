package results

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/joulegym/joulegym/env/record"
)

func step(i int) record.Step {
	x := float64(i*7919%1000) * 1.37
	return record.Step{Step: int64(i), TimeS: float64(i) * 23, Kind: "place", Action: int32(i * 31 % 200),
		Reward: -x / 3.6e6, EnergyJ: x, PowerW: 30000 + x, HostsOn: int32(100 + i/500%50)}
}

func job(i int) record.Job {
	t := float64(i) * 23
	if i%10 == 0 {
		return record.Job{JobID: int64(i), Status: "rejected", Reason: "unfit", ArrivalS: t}
	}
	return record.Job{JobID: int64(i), Status: "completed", ArrivalS: t, StartS: record.Some(t), EndS: record.Some(t + float64(i*31%5000)),
		Host: record.Some(int32(i % 200)), Cores: record.Some(2.0), MemoryGiB: 4}
}

type loggedJob struct {
	RunID  string   `parquet:"run_id"`
	JobID  int64    `parquet:"job_id"`
	Status string   `parquet:"status"`
	Reason *string  `parquet:"reason"`
	StartS *float64 `parquet:"start_s"`
	Host   *int32   `parquet:"host"`
	MIPS   *float64 `parquet:"mips"`
}

// logJobs logs runs of several lengths, all at once, and returns them with the rows they must give.
func logJobs(t *testing.T, logs *Logs) (runs []Run, ids []string, want []loggedJob) {
	var all errgroup.Group
	for n, length := range []int{3, 0, batchRows, 11, batchRows - 1, 2*batchRows + 1, 1} {
		id := "Run/" + strconv.Itoa(9-n)
		runs, ids = append(runs, Run{RunID: id}), append(ids, id)
		for i := range length {
			row := loggedJob{id, int64(i), "completed", nil, new(float64(i) * 23), new(int32(i % 200)), nil}
			if i%10 == 0 {
				row = loggedJob{id, int64(i), "rejected", new("unfit"), nil, nil, nil}
			}
			want = append(want, row)
		}
		all.Go(func() error {
			l := must(logs.Log(oneWindow(id), All))
			for i := range length {
				l.Job(job(i))
			}
			return l.Close()
		})
	}
	check(t, all.Wait())
	return runs, ids, want
}

func readJobs(t *testing.T, dir string, ids ...string) (rows []loggedJob) {
	check(t, ScanLog(dir, JobsDir, ids, func(j loggedJob) { rows = append(rows, j) }))
	return rows
}

func TestLogsComeOutInTheOrderOfTheRuns(t *testing.T) {
	dir := t.TempDir()
	f := must(Create(dir, false))
	runs, ids, want := logJobs(t, f.Logs)
	failed := must(f.Log(oneWindow("failed"), All))
	for i := range 3 * batchRows {
		failed.Job(job(i))
	}
	failed.Abort()
	check(t, f.Finish(append(runs, Run{RunID: "failed", Error: "x"}), Manifest{}))

	if got := readJobs(t, dir, append(ids, "failed")...); !reflect.DeepEqual(got, want) {
		t.Errorf("got %d rows, which differ from the %d logged", len(got), len(want))
	}
	// Short runs that are neighbours share a file.
	wantFiles := []string{"part-0000000.parquet", "part-0000002.parquet", "part-0000003.parquet", "part-0000005.parquet", "part-0000006.parquet"}
	if got := files(filepath.Join(dir, JobsDir)); !slices.Equal(got, wantFiles) {
		t.Errorf("files %v", got)
	}
	if got := readJobs(t, dir, ids[4]); !reflect.DeepEqual(got, want[3+batchRows+11:][:batchRows-1]) {
		t.Errorf("read %d rows for a run of %d that shares its file", len(got), batchRows-1)
	}
}

func TestResumeKeepsSharedLogs(t *testing.T) {
	dir := t.TempDir()
	runs, ids, want := logJobs(t, SharedLogs(dir))
	killed := must(SharedLogs(dir).Log(oneWindow("killed"), All))
	for i := range batchRows {
		killed.Job(job(i))
	}
	for range 2 {
		check(t, must(Resume(dir)).Finish(runs, Manifest{}))
	}
	if got := readJobs(t, dir, ids...); len(got) != len(want) {
		t.Errorf("got %d rows of %d", len(got), len(want))
	}
	if got := files(filepath.Join(dir, JobsDir)); len(got) != len(runs) {
		t.Errorf("files %v", got)
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, StepsDir), nil, 0o666))
	l := must(SharedLogs(dir).Log(oneWindow("a"), All))
	for i := range 2 * batchRows {
		l.Step(step(i))
	}
	wantError(t, l.Close(), StepsDir)
}

func TestAStepAllocatesNothing(t *testing.T) {
	l := must(must(Create(t.TempDir(), false)).Log(oneWindow("a"), All))
	defer l.Abort()
	i := 0
	if n := testing.AllocsPerRun(20*batchRows, func() { l.Step(step(i)); l.Job(job(i)); i++ }); n != 0 {
		t.Errorf("%v allocations a step", n)
	}
}

func benchmarkRows(b *testing.B, row func(*Log, int)) {
	l := must(must(Create(b.TempDir(), false)).Log(oneWindow("a-run-of-usual-name"), All))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		row(l, i)
	}
	check(b, l.Close())
}

func BenchmarkStep(b *testing.B) { benchmarkRows(b, func(l *Log, i int) { l.Step(step(i)) }) }
func BenchmarkJob(b *testing.B)  { benchmarkRows(b, func(l *Log, i int) { l.Job(job(i)) }) }

// BenchmarkTinyRuns logs and publishes runs of 100 jobs each.
func BenchmarkTinyRuns(b *testing.B) {
	f := must(Create(b.TempDir(), false))
	var runs []Run
	b.ReportAllocs()
	for n := range b.N {
		runs = append(runs, Run{RunID: strconv.Itoa(n)})
		l := must(f.Log(oneWindow(runs[n].RunID), All))
		for i := range 100 {
			l.Step(step(i))
			l.Job(job(i))
		}
		l.Sample(record.Sample{})
		l.HostType(record.HostType{})
		l.Site(record.Site{})
		check(b, l.Close())
	}
	check(b, f.Finish(runs, Manifest{}))
}

func oneWindow(runID string) LogIDs { return LogIDs{IDs: []string{runID}} }
