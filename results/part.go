package results

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// A table of logged rows is a folder of parts, each a Parquet file with the rows of whole runs.
const (
	partPrefix   = "part-"
	ownPartInfix = "of-"
)

func partPath(dir, table, name string) string {
	return filepath.Join(dir, table, partPrefix+name+".parquet")
}

// ownPartPath returns the path of a part that holds one run, and is named after it.
func ownPartPath(dir, table, runID string) string {
	return partPath(dir, table, ownPartInfix+partName(runID))
}

// runIDColumn is the first column of every part.
var runIDColumn = column{name: "run_id", kind: reflect.String}

// partWriter writes the rows of runs into a part.
type partWriter struct{ *columnWriter }

func newPartWriter(path string, columns []column) (*partWriter, error) {
	w, err := newColumnWriter(path, append([]column{runIDColumn}, columns...))
	if err != nil {
		return nil, err
	}
	return &partWriter{w}, nil
}

// write appends n rows of a run. It asks fill for the values of each column but run_id in turn.
func (w *partWriter) write(runID func(row int) string, n int, fill func(*column, []parquet.Value)) error {
	return w.writeColumns(n, func(i int, values []parquet.Value) {
		if i > 0 {
			fill(&w.columns[i], values)
			return
		}
		for j := range values {
			values[j] = textValue(runID(j))
		}
	})
}

// ScanLog calls each for every row of the given runs in one of a folder's logged tables, such as
// TimelineDir, in order. T names the columns as for ReadTable. A table that was not logged has no rows.
func ScanLog[T any](dir, table string, runIDs []string, each func(T)) error {
	own, err := readOwnership(dir)
	if err != nil {
		return err
	}
	names, _ := fs.Glob(os.DirFS(dir), table+"/"+partPrefix+"*.parquet") // fails only on a bad pattern
	for _, name := range names {
		if !own.isResult(name) && !strings.HasPrefix(name, table+"/"+partPrefix+ownPartInfix) {
			continue // it is a user's file
		}
		err := readParquet(filepath.Join(dir, name), func(file *parquet.File) error {
			return scan(file, each, func(group parquet.RowGroup) ([]span, error) { return spansOf(group, runIDs) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// spansOf finds the rows of some runs by reading the run_id column alone, if that.
func spansOf(group parquet.RowGroup, runIDs []string) (spans []span, err error) {
	chunk := group.ColumnChunks()[0].(*parquet.FileColumnChunk)
	if least, greatest, known := chunk.Bounds(); known && !slices.ContainsFunc(runIDs, func(id string) bool {
		return least.String() <= id && id <= greatest.String()
	}) {
		return nil, nil
	}
	ids := parquet.NewColumnChunkValueReader(chunk)
	defer func() { _ = ids.Close() }()
	var row int64
	var current string
	var wanted bool
	values := make([]parquet.Value, 1024)
	for n := 0; err == nil; {
		n, err = ids.ReadValues(values)
		for i := range n {
			if id := values[i].ByteArray(); string(id) != current {
				current = string(id)
				if wanted = slices.Contains(runIDs, current); wanted {
					spans = append(spans, span{from: row})
				}
			}
			if row++; wanted {
				spans[len(spans)-1].to = row
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return spans, err
}

// partName spells a run's id so that any file system takes it, and tells ids apart even where it
// ignores letter case.
func partName(runID string) string {
	var name strings.Builder
	for _, b := range []byte(runID) {
		if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_' || b == '.' {
			name.WriteByte(b)
		} else {
			fmt.Fprintf(&name, "%%%02X", b)
		}
	}
	return name.String()
}
