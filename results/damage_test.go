package results

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func TestAFlippedBitNeverChangesARunUnnoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), RunsFile)
	check(t, writeRuns(path, sampleRuns()))
	data := must(os.ReadFile(path))
	file := must(os.OpenFile(path, os.O_WRONLY, 0))
	defer func() { check(t, file.Close()) }()
	unnoticed := 0
	for i, b := range data {
		must(file.WriteAt([]byte{b ^ 1<<(i%8)}, int64(i)))
		runs, err := readRuns(path)
		if err == nil && !reflect.DeepEqual(runs, sampleRuns()) {
			unnoticed++
		}
		must(file.WriteAt([]byte{b}, int64(i)))
	}
	if unnoticed > 0 {
		t.Errorf("%d of %d flipped bits changed the runs with no error", unnoticed, len(data))
	}
}

// runID is the part of a row that every log has.
type runID struct {
	RunID string `parquet:"run_id"`
}

func TestDamageInALongLogIsNoticed(t *testing.T) {
	dir := t.TempDir()
	f := must(Create(dir, false))
	runs, ids, _ := logJobs(t, f.Logs)
	check(t, f.Finish(runs, Manifest{}))
	path := partPath(dir, JobsDir, "0000002")
	data := must(os.ReadFile(path))
	if len(data) <= tailBytes {
		t.Fatalf("the part has only %d bytes", len(data))
	}
	data[5] ^= 1 // in the header of the first page
	check(t, os.WriteFile(path, data, 0o666))
	wantError(t, ScanLog(dir, JobsDir, ids, func(runID) {}), "checksum")
}

func TestATableThatAnotherProgramSavedAgainIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), LearningFile)
	check(t, parquet.WriteFile(path, []CurvePoint{{Steps: 7}},
		parquet.KeyValueMetadata(checksumKey, "12345678"), parquet.CreatedBy("parquet-cpp-arrow", "14.0.0", "")))
	if rows, err := ReadTable[CurvePoint](path); err != nil || rows[0].Steps != 7 {
		t.Errorf("read %v, %v", rows, err)
	}
}
