package trace

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

var manyInstances = regexp.MustCompile(`(?is)(cop|repl|inst|Terminated|Waiting).*(\d{6}|\d[e. ]+[+\d])`)

// FuzzRead checks that any file gives an error that names it, or a workload that an env can take.
func FuzzRead(f *testing.F) {
	for _, content := range spellings() {
		f.Add([]byte(content), uint8(0))
	}
	for _, c := range readings {
		f.Add([]byte(c.content), uint8(0))
	}
	for _, writer := range []string{"polars", "pyarrow", "duckdb"} {
		content, _ := os.ReadFile("testdata/" + writer + ".parquet")
		f.Add(content, uint8(0))
	}
	for content := range badFiles() {
		f.Add([]byte(content), uint8(0))
	}
	for _, content := range []string{swfLog, gwfLog, azureTable, podList, sacct, fixedWidthSacct, tresSacct, bitbrainsFile("1400000000;2;5000;1250;25;1024.0;5\n")} {
		for format := range len(formats) + 1 {
			f.Add([]byte(content), uint8(format))
		}
	}
	f.Add([]byte("workflow,id,arrival,duration,cores,parents,deadline\nx,1,9,5,1,,\nx,2,0,5,1,1 3,99\n,3,0,5,1,2,\n,b,0,,1,[3],\n"), uint8(192))
	f.Add([]byte(asParquet(f, struct{ Arrival, Duration, Cores float64 }{1, 2, 3})), uint8(0))
	f.Add([]byte("arrival,duration,gres,gpu_milli,gpu_model\n0,5,gpu:v100:2(IDX:0-1),,T4|G2\n0,5,1,300,\n0,5,1.5,,\n"), uint8(64))
	path := filepath.Join(f.TempDir(), "t.csv")
	names := append([]string{""}, Formats()...)
	f.Fuzz(func(t *testing.T, content []byte, format uint8) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		o := Options{Format: Format(names[int(format%64)%len(names)])}
		if format&64 != 0 {
			o.BadRows = "drop"
		}
		if format&128 != 0 {
			o.Zone, o.Deadlines, o.Dates = "Europe/Berlin", absolute, "dmy"
		}
		if manyInstances.Match(content) {
			t.Skip("it might rightly take gigabytes")
		}
		tr, err := Read(path, o)
		if err != nil {
			if !strings.HasPrefix(err.Error(), path) {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		for i, j := range tr.Jobs {
			if i > 0 && compareJobs(&tr.Jobs[i-1], &j) >= 0 || j.Arrival < 0 || j.Arrival > units.MaxTime ||
				j.Duration <= 0 || j.Duration > units.MaxTime && j.Duration != workload.Forever ||
				j.Demand.GPU > 1000 && j.Demand.GPU%1000 != 0 || j.Demand.GPU == 0 && !j.Details().GPUModels.Any() ||
				!j.Demand.Covers(workload.Resources{}) || int(j.Origin) >= max(1, len(tr.Sites)) {
				t.Fatalf("job %d is %+v", i, j)
			}
		}
		if hours := tr.Shape().CPUHours; tr.Report.Kept < 0 || hours < 0 || math.IsNaN(hours) {
			t.Fatalf("%v CPU hours, report %+v", hours, tr.Report)
		}
	})
}

func FuzzPercents(f *testing.F) {
	f.Add([]byte("10\r\n\n 2.5 \n100"))
	f.Fuzz(func(t *testing.T, content []byte) {
		usage, span, _ := parsePercents(content, 2500, nil)
		for _, u := range usage {
			if u.CPU < 0 || u.CPU > 2500 || u.After >= span {
				t.Fatalf("%+v in a span of %v", u, span)
			}
		}
	})
}
