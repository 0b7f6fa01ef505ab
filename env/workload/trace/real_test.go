package trace

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/testdata"
)

// The reference counts were made with pandas, as the sum of cores times run time over all rows.
var realTraces = []struct {
	path, format string
	jobs         int
	coreHours    float64
}{
	{"huawei/Huawei-East-1-lt.csv", "huawei", 116313, 1365006.816},
	{"huawei/events.csv.gz", "huawei-events", 116313, 1365006.816},
	{"swf/LCG.swf.gz", "swf", 188041, 417369.655},
	{"swf/NASA-iPSC-1993-3.1-cln.swf.gz", "swf", 18239, 131732.782},
	{"swf/lublin_256.swf", "swf", 10000, 581328.102},
	{"bitbrains/one-vm-raw.csv", "bitbrains", 1, 720.070},
	{"opendc/bitbrains-small", "opendc", 50, 136127.797},
	{"opendc/surf-week", "opendc", 6295, 309796.667},
	{"gpu/disaggregated_DLRM_trace.csv.gz", "alibaba-serving", 23871, 265404416.041},
	{"gpu/philly.csv.gz", "philly", 82247, 978078.473},
}

func TestRealTraces(t *testing.T) {
	for _, want := range realTraces {
		t.Run(want.path, func(t *testing.T) {
			tr := mustRead(t, testdata.Path(t, want.path), Options{})
			hours := tr.Shape().CPUHours / workload.Core
			if tr.Report.Format != want.format || len(tr.Jobs) != want.jobs || math.Abs(hours-want.coreHours) > 0.01 {
				t.Errorf("got %s, %d jobs, %.2f core-hours; want %+v", tr.Report.Format, len(tr.Jobs), hours, want)
			}
		})
	}
}

func TestHuaweiLayoutsAgree(t *testing.T) {
	rows, events := mustRead(t, testdata.Path(t, realTraces[0].path), Options{}), mustRead(t, testdata.Path(t, realTraces[1].path), Options{})
	if !slices.Equal(rows.Jobs, events.Jobs) || rows.End != events.End {
		t.Error("the two layouts give different workloads")
	}
}

func TestRealPlanetLab(t *testing.T) {
	tr := mustRead(t, testdata.PlanetLab(t, "20110303"), Options{})
	// 263 VMs of each type reserve 263 x (2,500 + 2,000 + 1,000 + 500) MIPS for 24 hours.
	equal(t, "VMs, samples and MIPS-hours", []any{len(tr.Jobs), tr.Report.Rows, tr.Shape().CPUHours}, []any{1052, 1052 * 288, 263 * 6000 * 24.0})
}

func benchmarkRead(b *testing.B, path string) {
	b.ReportAllocs()
	rows := 0
	for b.Loop() {
		rows += mustRead(b, path, Options{}).Report.Rows
	}
	b.ReportMetric(float64(rows)/b.Elapsed().Seconds(), "rows/s")
}

func BenchmarkReal(b *testing.B) {
	for _, real := range realTraces {
		b.Run(filepath.Base(real.path), func(b *testing.B) { benchmarkRead(b, testdata.Path(b, real.path)) })
	}
	b.Run("planetlab", func(b *testing.B) { benchmarkRead(b, testdata.PlanetLab(b, "20110303")) })
}

func BenchmarkCSV(b *testing.B) {
	for _, jobs := range []int{1e6, 10e6} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "jobs.csv"))
			if err != nil {
				b.Fatal(err)
			}
			w := bufio.NewWriter(file)
			_, _ = fmt.Fprintln(w, "id,arrival,duration,cores,memory_gib")
			for i := range jobs {
				_, _ = fmt.Fprintf(w, "%d,%d.5,%d,%d,%d\n", i, i/4, 1+i*7919%3600, 1<<(i%4), 2<<(i%5))
			}
			if err := errors.Join(w.Flush(), file.Close()); err != nil {
				b.Fatal(err)
			}
			benchmarkRead(b, file.Name())
		})
	}
}
