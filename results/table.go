package results

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// ReadTable reads the Parquet file at path. T may leave out columns, but not ask for one that is
// missing, unless as a pointer.
func ReadTable[T any](path string) ([]T, error) {
	var all []T
	err := readParquet(path, func(file *parquet.File) error {
		return scan(file, func(row T) { all = append(all, row) }, func(group parquet.RowGroup) ([]span, error) {
			return []span{{0, group.NumRows()}}, nil
		})
	})
	return all, err
}

// span is the rows [from, to) of a row group.
type span struct{ from, to int64 }

// scan calls each for the wanted rows of every row group.
func scan[T any](file *parquet.File, each func(T), wanted func(parquet.RowGroup) ([]span, error)) error {
	for _, field := range parquet.SchemaOf(new(T)).Fields() {
		if file.Root().Column(field.Name()) == nil && !field.Optional() {
			return fmt.Errorf("no column %q", field.Name())
		}
	}
	for _, group := range file.RowGroups() {
		spans, err := wanted(group)
		for i := 0; i < len(spans) && err == nil; i++ {
			err = scanSpan(group, spans[i], each)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func scanSpan[T any](group parquet.RowGroup, s span, each func(T)) error {
	reader := parquet.NewGenericRowGroupReader[T](group)
	defer func() { _ = reader.Close() }()
	err := reader.SeekToRow(s.from)
	rows := make([]T, 256)
	for n := 0; err == nil && s.from < s.to; s.from += int64(n) {
		clear(rows) // or the reader would reuse what each has been given
		n, err = reader.Read(rows[:min(int64(len(rows)), s.to-s.from)])
		for _, row := range rows[:n] {
			each(row)
		}
	}
	if s.from == s.to {
		return nil
	}
	return err
}

// readParquet opens a table for read, which may end with io.EOF, and names the file in any error.
func readParquet(path string, read func(*parquet.File) error) (err error) {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := verifyChecksum(f); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer func() {
		// The library panics on a column of another type than was asked for.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: %v", path, cause)
		}
	}()
	file, err := parquet.OpenFile(f, info.Size(), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("%s: not a whole Parquet file: %w", path, err)
	}
	stamp, _ := file.Lookup(versionKey)
	version, _ := strconv.Atoi(stamp) // a table saved again from a notebook has none
	if err := checkVersion(path, version); err != nil {
		return err
	}
	if err := read(file); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// CurvePoint is a row of learning.parquet: where training stood after one iteration.
type CurvePoint struct {
	Policy           string   `parquet:"policy" json:"policy"`
	TrainSeed        int64    `parquet:"train_seed" json:"train_seed"`
	Iteration        int64    `parquet:"iteration" json:"iteration"`
	Steps            int64    `parquet:"steps" json:"steps"` // decisions so far
	WallS            float64  `parquet:"wall_s" json:"wall_s"`
	TrainReward      *float64 `parquet:"train_reward" json:"train_reward"`
	ValidationReward *float64 `parquet:"validation_reward" json:"validation_reward"`
}
