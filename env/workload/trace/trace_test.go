package trace

import (
	"bytes"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/testdata"
)

const gib = 1 << 30

func asParquet[T any](tb testing.TB, rows ...T) string {
	tb.Helper()
	var b bytes.Buffer
	if err := parquet.Write(&b, rows); err != nil {
		tb.Fatal(err)
	}
	return b.String()
}

func mustRead(tb testing.TB, path string, o Options) *Trace {
	tb.Helper()
	tr, err := Read(path, o)
	if err != nil {
		tb.Fatal(err)
	}
	return tr
}

func job(id int64, at, lifetime, cores float64, memory int64) workload.Job {
	return workload.Job{ID: id, Arrival: time.Duration(at * 1e9), Duration: time.Duration(lifetime * 1e9),
		Demand: workload.Resources{CPU: int64(cores * workload.Core), Memory: memory}}
}

func using(j workload.Job, usage ...workload.Usage) workload.Job {
	j.Detail = &workload.Detail{Usage: usage}
	return j
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func wantError(t *testing.T, path string, o Options, want string) {
	t.Helper()
	if _, err := Read(path, o); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

const clean = "vmid,cpu,mem,at,lt\n0,4,16,0,194\n1,2,0.5,2.25,67000000\n2,1,2,2.25,1500.5\n"

var cleanJobs = []workload.Job{job(0, 0, 194, 4, 16*gib), job(1, 2.25, 67e6, 2, gib/2), job(2, 2.25, 1500.5, 1, 2*gib)}

func spellings() map[string]string {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	arrivals := func(first, later string) string { return replace("16,0,", "16,"+first+",", "2.25", later) }
	return map[string]string{
		"clean":            clean,
		"gzip":             testdata.Gzip(clean),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"CRLF":             replace("\n", "\r\n"),
		"CR":               replace("\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"decimal commas":   replace(",", ";", ".", ","),
		"tabs":             replace(",", "\t"),
		"bars":             replace(",", " | "),
		"spaces":           replace(",", "   "),
		"header case":      replace("vmid,cpu,mem", " VM ID , CPU,Mem "),
		"NumPy header":     "# " + clean,
		"title":            "CPU and memory, by VM\nExported,2024-01-31\n\n" + clean,
		"sep line":         "sep=;\n" + replace(",", ";"),
		"comments":         "# made by hand\n" + replace("194\n", "194\n# so far\n"),
		"empty rows":       replace("\n", "\n\n,,,,\n  \n"),
		"empty column":     replace("\n", ",\n"),
		"quotes":           `"` + strings.TrimSuffix(replace(",", `","`, "\n", "\"\n\""), `"`),
		"floats":           replace("194", "194.0", "67000000", "6.7E7", "\n1,", "\n1.0,"),
		"thousands":        replace("67000000", `"67,000,000"`, "1500.5", `"1,500.5"`),
		"ISO dates":        arrivals("2024-02-29 23:59:59", "2024-03-01T01:00:01.25+01:00"),
		"dates from 1970":  arrivals("1970-01-01", "1970-01-01 00:00:02.250"),
		"DuckDB dates":     arrivals("2024-01-31 09:30:00+01", "2024-01-31 09:30:02.25+01"),
		"pandas spans":     arrivals("0 days", "0 days 00:00:02.250000"),
		"epoch seconds":    arrivals("1700000000.1", "1700000002.35"),
		"epoch ms":         arrivals("1700000000000", "1700000002250"),
		"epoch ns":         arrivals("1700000000001000000", "1700000002251000000"),
		"order":            "lt,at,mem,cpu,vmid\n1500.5,2.25,2,1,2\n194,0,16,4,0\n67000000,2.25,0.5,2,1\n",
		"pandas index":     ";vmid;cpu;mem;at;lt\n7;0;4;16;0;194\n8;1;2;0,5;2,25;67000000\n9;2;1;2;2,25;1500,5\n",
		"extra columns":    "id,note," + replace("\n0", "\n9,\"a,\n\"\"b\"\"\",0", "\n1", "\n9,5\" disk,1", "\n2", "\n9,,2"),
		"events":           "vmid,cpu,memory,time,type\n0,4,16,194,1\n0,4,16,0,0\n2,1,2,2.25,0\n1,2,0.5,2.25,0\n2,1,2,1502.75,1\n1,2,0.5,67000002.25,1\n",
		"common names":     replace("vmid,cpu,mem,at,lt", "Job ID,vCPUs,Memory (GiB),submit_time,runtime_s"),
		"units in names":   "id,cpu_milli,ram_mib,arrival_ms,end [ms]\n0,4000,16384,0,194000\n1,2000,512,2250,67000002250\n2,1000,2048,2250,1502750\n",
		"units in cells":   "name,cpu,memory,start,elapsed\nx,4,16Gi,0,0 days 00:03:14\ny,2000m,512 MiB,2.25,775-11:06:40\nz,1,2GiB,2.25,1500.5s\n",
	}
}

func TestSpellingsGiveTheSameJobs(t *testing.T) {
	for name, content := range spellings() {
		t.Run(name, func(t *testing.T) {
			equal(t, "jobs", mustRead(t, testdata.File(t, "t.csv", content), Options{}).Jobs, cleanJobs)
		})
	}
}

func TestDatesSetTheEpoch(t *testing.T) {
	tr := mustRead(t, testdata.File(t, "t.csv", spellings()["ISO dates"]), Options{})
	equal(t, "epoch", tr.Epoch, time.Date(2024, 2, 29, 23, 59, 59, 0, time.UTC))
	for spelling, unit := range map[string]string{"clean": "s", "ISO dates": "dates", "epoch seconds": "s since 1970", "epoch ms": "ms since 1970"} {
		equal(t, spelling, mustRead(t, testdata.File(t, "t.csv", spellings()[spelling]), Options{}).Report.Columns[1], Column{"arrival", "at", unit})
	}
	tr = mustRead(t, testdata.File(t, "t.csv", "arrival,duration,cpu\n500,1,1\n"), Options{})
	equal(t, "an offset", []any{tr.Jobs[0].Arrival, tr.Epoch.IsZero()}, []any{500 * time.Second, true})
}

func TestOffsetsThatResembleDates(t *testing.T) {
	for rows, want := range map[string]float64{
		"at,lt,cpu\n30000.5,1,1\n45000.5,1,1":          45000.5,
		"datetime,lt,cpu\n0,1,1\n45293,1,1":            45293,
		"arrival_s,lt,cpu\n45292,1,1\n45293,1,1":       45293,
		"at,lt,cpu\n20240101,1,1\n20240160,1,1":        20240160,
		"arrival_s,lt,cpu\n20240101,1,1\n20240102,1,1": 20240102,
	} {
		jobs := mustRead(t, testdata.File(t, "t.csv", rows), Options{}).Jobs
		equal(t, rows, jobs[len(jobs)-1].Arrival.Seconds(), want)
	}
}

func TestJobsThatNeverStartedAreDropped(t *testing.T) {
	for _, content := range []string{
		"id,submit,start,end,cores\n1,0,,,64\n2,0,None,5,1\n3,5,7,17,2\n",
		"id,start,end,cores\n1,Unknown,Unknown,64\n2,,5,1\n3,5,15,2\n",
		"id,submit,start,duration,cores\n1,0,,,64\n2,0,None,0,1\n3,5,,10,2\n",
	} {
		tr := mustRead(t, testdata.File(t, "t.csv", content), Options{})
		equal(t, content, []any{tr.Jobs, counts(tr)}, []any{[]workload.Job{job(3, 5, 10, 2, 0)}, [3]int{1, 0, 2}})
	}
}

func TestTheColumnsUnitSettlesABarePrefix(t *testing.T) {
	for unit, want := range map[string]int64{"GiB": 512 << 20, "GB": 512e6} {
		tr := mustRead(t, testdata.File(t, "t.csv", "at,lt,cpu,memory\n0,1,1,512M\n"), Options{Units: map[string]string{"memory": unit}})
		equal(t, unit, tr.Jobs[0].Demand.Memory, want)
	}
}

func TestParquetTable(t *testing.T) {
	type row struct {
		ID       string    `parquet:"job_id"`
		Submit   time.Time `parquet:"submit,timestamp(millisecond)"`
		Tags     []string  `parquet:"tags,list"`
		Duration *float64  `parquet:"duration"`
		Cores    int32     `parquet:"cores"`
		Memory   int64     `parquet:"memory_gib,decimal(1:10)"`
	}
	zero := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	later := zero.Add(2250 * time.Millisecond)
	content := asParquet(t, row{"a", zero, []string{"x", "y"}, new(194.0), 4, 160}, row{"b", later, nil, new(67e6), 2, 5}, row{"c", later, nil, new(1500.5), 1, 20})
	equal(t, "jobs", mustRead(t, testdata.File(t, "t.parquet", content), Options{}).Jobs, cleanJobs)
	wantError(t, testdata.File(t, "t.parquet", content[:len(content)-9]), Options{}, "t.parquet: the Parquet file is truncated")
	wantError(t, testdata.File(t, "t.parquet", asParquet(t, row{ID: "a", Submit: zero})), Options{}, `t.parquet: row 1: column "duration" is empty`)
}

func TestExplicitMapping(t *testing.T) {
	path := testdata.File(t, "t.csv", "Our jobs\nwhen,took_min,width,size,cpu\n1500,2,500,3,Xeon\n")
	o := Options{
		Columns: map[string]string{"arrival": "when", "duration": "took_min", "cpu": "Width", "memory": "size"},
		Units:   map[string]string{"arrival": "ms", "cpu": "millicores", "memory": "MB"},
	}
	tr := mustRead(t, path, o)
	equal(t, "jobs", tr.Jobs, []workload.Job{job(0, 1.5, 120, 0.5, 3e6)})
	equal(t, "columns", tr.Report.Columns, []Column{{"arrival", "when", "ms"}, {"duration", "took_min", "min"}, {"cpu", "width", "millicores"}, {"memory", "size", "MB"}})

	wantError(t, path, Options{Columns: map[string]string{"arival": "when"}}, `did you mean "arrival"`)
	wantError(t, path, Options{Columns: map[string]string{"arrival": "wen"}}, `did you mean "when"`)
	wantError(t, path, Options{Units: map[string]string{"memory": "GiBs"}}, `did you mean "GiB"`)
	wantError(t, path, Options{Format: "hauwei"}, `did you mean "huawei"`)
	wantError(t, path, Options{Format: "huawei"}, "no id column")
}

func TestLaterTimesShareTheArrivalsUnit(t *testing.T) {
	for _, first := range []string{"arrival", "start"} {
		tr := mustRead(t, testdata.File(t, "t.csv", first+",end,cpu\n500,2500,1\n"), Options{Units: map[string]string{"arrival": "ms"}})
		equal(t, "jobs", tr.Jobs, []workload.Job{job(0, 0.5, 2, 1, 0)})
		equal(t, "columns", tr.Report.Columns[:2], []Column{{"arrival", first, "ms"}, {"end", "end", "ms"}})
	}
}

func TestOnlyJobTablesAreBatch(t *testing.T) {
	for header, want := range map[string]bool{"job_id": true, "vm_id": false} {
		tr := mustRead(t, testdata.File(t, "t.csv", header+",arrival,duration,cores\n1,0,1,1\n"), Options{})
		equal(t, header, tr.Batch, want)
	}
}

func TestTiesGoByNumberElseByRow(t *testing.T) {
	for ids, want := range map[[2]string]int64{{"10", "9"}: 2000, {"b", "a"}: 1000, {"9007199254740993", "9007199254740992"}: 2000} {
		tr := mustRead(t, testdata.File(t, "t.csv", "id,arrival,duration,cores\n"+ids[0]+",0,1,1\n"+ids[1]+",0,1,2\n"), Options{})
		equal(t, "first job's CPU with ids "+ids[0], tr.Jobs[0].Demand.CPU, want)
	}
}

func badFiles() map[string]string {
	const header, events = "vmid,cpu,mem,at,lt\n0,1,1,0,1\n", "vmid,cpu,memory,time,type\n0,1,1,5,0\n"
	return map[string]string{
		"":                                                              "t.csv: the file is empty",
		"vmid,cpu,mem,at,lt\n":                                          "t.csv: no jobs",
		"PK\x03\x04\x00\x00":                                            "neither text, gzipped text nor Parquet",
		"1,2,3\n4,5,6\n":                                                "no header",
		"1,2,3,4,5,6,7,8,9,10,11\n":                                     "not those of Azure's VM table",
		"12\n15\n":                                                      "name its day's folder",
		header + "1,-1,1,0,1\n":                                         `t.csv:3: "-1" in column "cpu" is negative`,
		header + "1,1,1,-5,1\n":                                         `t.csv:3: "-5" in column "at" is negative`,
		header + "1,1,NaN,0,1\n":                                        `t.csv:3: "NaN" in column "mem" is not a finite number`,
		header + "1,1,1,0,inf\n":                                        `t.csv:3: "inf" in column "lt" is not a finite number`,
		header + "1,1,1,0,1e999\n":                                      "is not a finite number",
		header + "1,1,1,0,0x10\n":                                       "is not a finite number",
		header + "1,1,1,0,1e30\n":                                       "past the limit on simulated time",
		header + "1,1,1,1e30,1\n":                                       "past the limit on simulated time",
		header + "1,1e19,1,0,1\n":                                       "past the limit on a job's CPU",
		header + "1,1,1e19,0,1\n":                                       "past the limit on a job's memory",
		header + "1,1,1,,1\n":                                           `t.csv:3: column "at" is empty`,
		header + "1,1,1":                                                "t.csv:3: the row has 3 of the table's 5 columns",
		header + "1,1,1,0,5,1\n":                                        "t.csv:3: the row has 6 columns",
		header + "1,1,1,0,\"1\n2,1,1,0,1\n":                             "t.csv:3: a quote is never closed",
		header + "#1,1,1,0,1\n":                                         "t.csv:3: this could be a row or a comment",
		header + "1,1,1,0,1\n0,1,1,3,1\n":                               "t.csv:4: duplicate id, first used on line 2",
		header + "a,1,1,0,1\na,1,1,3,1\n":                               "t.csv:4: duplicate id, first used on line 3",
		header + "1,1,1,1700000000,1\n":                                 "do not mix offsets with dates",
		header + "1,1,1,01/02/2024,1\n":                                 "could have the day or the month first",
		header + "1,1,1,2024-01-02 10:00 PST,1":                         "names its time zone",
		header + "1,1,1,0,\"1,234\"\n":                                  "could have a decimal mark or a thousands separator",
		"vmid;cpu;mem;at;lt\n0;1;0,5;0;1.234\n":                         "use one decimal mark",
		"vmid;cpu;mem;at;lt\n0;1;1;0;1.234\n":                           "could have a decimal mark or a thousands separator",
		"1,1,1,0,1\n" + header:                                          "t.csv:1: this row is above the header",
		"at,lt,cpu\ns,s,cores\n0,1,1\n":                                 "t.csv:2: the row below the header has no numbers",
		"arrival,duration,cpu,memory\n0,1,1,4\n":                        `column "memory" has no known unit`,
		"arrival,duration,cpu,max_mem\n0,1,1,4":                         `is "max_mem" the memory that a job needs?`,
		"arrival,duration,cpu,cores\n0,1,1,4\n":                         `both "cpu" and "cores" could be the cpu column`,
		"arrival,duration,cpu (%)\n0,1,1\n":                             "no cpu column",
		"arrival,end,cpu\n45296.5,45297,1\n":                            "a spreadsheet's day numbers",
		"arrival,duration,cpu\n45292,9,1\n45293,9,1\n":                  "a spreadsheet's day numbers",
		"datetime,duration,cpu\n44000,9,1\n45293,9,1\n":                 "a spreadsheet's day numbers",
		"at,lt,cpu\n44000.39583,9,1\n45293,9,1\n":                       "a spreadsheet's day numbers",
		"at,lt,cpu\n20240101,9,1\n20240102,9,1\n":                       `t.csv:2: "20240101" in column "at" looks like a date`,
		"at,lt,cpu\n202401010930,9,1\n":                                 "looks like a date without dashes",
		"at,lt,cpu\n20240101093000,9,1\n":                               "looks like a date without dashes",
		"at,lt,cpu,memory\n0,1,1,16G\n":                                 "could be in GB or GiB",
		header + "1,1,4000Mc,0,1\n":                                     "has an unknown unit",
		header + "NaN,1,1,0,1\n":                                        "is a missing id",
		"arrival,cpu\n0,1\n":                                            "no duration column",
		"arrival,end,cpu\n5,4,1\n":                                      "is before the job's start",
		events + "0,1,1,4,1\n":                                          "t.csv:3: deletes a VM before line 2 creates it",
		events + "0,1,1,6,1\n0,1,1,7,1\n":                               "t.csv:4: deletes the VM of line 2 a second time",
		events + "0,1,1,6,0\n":                                          "t.csv:3: duplicate id",
		events + "0,1,1,6,2\n":                                          "is neither 0 (create) nor 1 (delete)",
		header + "1,1,1,-1,9\n":                                         "may stand for an unknown time",
		"arrival_ms,duration,cpu\n0,1,1\n":                              "the arrivals are not in seconds",
		"at,lt,cpu,copies\n0,1,1,4e7\n0,1,1,4e7\n":                      "80000000 instances are past the limit",
		"JobID|JobName|AllocCPUS|State|ExitCode\n1|a|4|COMPLETED|0:0\n": "dump the log with sacct",
		"JobName|Submit|Elapsed|NCPUS\na|0|5|4\nbatch|0|5|4\n":          "steps cannot be told from jobs",
		"JobID|Submit|Elapsed|AllocTRES\n1|0|5|cpu=1+\n":                "is cut short",
		`{"jobs": [{"id": 1, "profile": "p"}], "profiles": {"p": {"type": "parallel"}}}`:               "depends on Batsim's platform",
		`{"jobs": [{"id": 1, "profile": "p"}], "profiles": {"p": {"type": "composed", "seq": ["p"]}}}`: "is part of itself",
		"{\"jobs\":\n[": "t.csv:2: the JSON is truncated",
		`{"jobs": [null], "profiles": {"": {"type": "delay", "delay": 1}}}`: "there is no profile",
		`[{"id": 1}]`:             "save it as CSV or Parquet",
		testdata.Gzip(clean)[:40]: "the gzip data is truncated",
	}
}

func TestBadFilesNameTheCause(t *testing.T) {
	for content, want := range badFiles() {
		wantError(t, testdata.File(t, "t.csv", content), Options{}, want)
	}
	wantError(t, filepath.Join(t.TempDir(), "gone.csv"), Options{}, "gone.csv: ")
	wantError(t, t.TempDir(), Options{}, "the folder is empty")
}

func TestShape(t *testing.T) {
	// The second job ends as the third arrives, and the first never does.
	tr := mustRead(t, testdata.File(t, "t.csv", "arrival,end,cores,memory_b\n3600,,1,5\n3600,7200,4,1\n7200,14400,2,2\n"), Options{})
	hour := int64(time.Hour)
	equal(t, "shape", tr.Shape(), Shape{
		From: time.Hour, To: 4 * time.Hour, Endless: 1,
		JobHours: 3 + 1 + 2, CPUHours: (1*3 + 4*1 + 2*2) * workload.Core,
		CPU: Spread{1000, 2000, 4000, 4000, 4000}, Memory: Spread{1, 2, 5, 5, 5},
		Lifetime: Spread{hour, 2 * hour, 3 * hour, 3 * hour, 3 * hour},
	})
	equal(t, "load", tr.Changes().Load(), Load{Largest: workload.Resources{CPU: 4000, Memory: 5}, Peak: workload.Resources{CPU: 1000 + 4000, Memory: 5 + 2}, PeakJobs: 2})
}
