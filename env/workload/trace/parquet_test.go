package trace

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/testdata"
)

func TestParquetOfOtherWriters(t *testing.T) {
	for _, writer := range []string{"polars", "pyarrow", "duckdb"} {
		tr := mustRead(t, "testdata/"+writer+".parquet", Options{Zone: "Asia/Tokyo"})
		equal(t, writer, tr.Jobs, []workload.Job{job(0, 0, 600, 2, 3*gib), job(1, 60, 86430, 200, gib)})
		equal(t, writer+"'s first time, 10:00 in Tokyo", tr.Epoch, time.Date(2024, 3, 1, 1, 0, 0, 0, time.UTC))
	}
}

func TestParquetChecksumsAreChecked(t *testing.T) {
	content, err := os.ReadFile("testdata/pyarrow.parquet")
	if err != nil {
		t.Fatal(err)
	}
	content[bytes.Index(content, binary.LittleEndian.AppendUint64(nil, 600_000))]++
	wantError(t, testdata.File(t, "t.parquet", string(content)), Options{BadRows: "drop"}, "checksum")
}

func TestParquetTypesOverruleNames(t *testing.T) {
	type row struct {
		Submit time.Time `parquet:"submit,timestamp(millisecond)"` // in UTC, whatever the zone
		Took   int64     `parquet:"runtime_s,time(microsecond)"`
		Cores  int32     `parquet:"cores"`
	}
	zero := time.Date(2024, 3, 1, 10, 0, 0, 0, time.UTC)
	tr := mustRead(t, testdata.File(t, "t.parquet", asParquet(t, row{zero, 60e6, 1})), Options{Zone: "Asia/Tokyo"})
	equal(t, "job and epoch", []any{tr.Jobs[0], tr.Epoch}, []any{job(0, 0, 60, 1, 0), zero})
}

func TestParquetListsAndStructsAreSeen(t *testing.T) {
	type row struct {
		Arrival, Duration, Cores int64
		Parents                  []int64 `parquet:"parents,list"`
		Wants                    struct{ GPUs int32 }
	}
	rows := make([]row, 3000)
	rows[7].Wants.GPUs = 1
	for i := range rows {
		if i%3 == 2 {
			rows[i].Parents = make([]int64, i%500+1)
		}
	}
	var b bytes.Buffer
	if err := parquet.Write(&b, rows, parquet.PageBufferSize(1000), parquet.MaxRowsPerRowGroup(700)); err != nil {
		t.Fatal(err)
	}
	tr := mustRead(t, testdata.File(t, "t.parquet", b.String()), Options{})
	equal(t, "unmet", tr.Report.Unmet, []Unmet{{"gpus", "Wants.GPUs", 1, 8, hints[gpus].reason}, {"depends_on", "parents", 1000, 3, parentsWithoutIDs}})
}
