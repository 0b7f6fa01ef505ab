package results

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/snappy"

	"github.com/joulegym/joulegym/internal/atomicfile"
)

// versionKey names the format version in a Parquet file's own metadata.
const versionKey = "joulegym.format_version"

// rowGroupRows bounds a row group, which waits in memory until it is full.
const rowGroupRows = 128 << 10

// quickSnappy is Snappy by the library's faster encoder.
type quickSnappy struct{ snappy.Codec }

func (*quickSnappy) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst[:cap(dst)], src), nil
}

func writerOptions() []parquet.WriterOption {
	return []parquet.WriterOption{
		parquet.Compression(new(quickSnappy)),
		parquet.DefaultEncodingFor(parquet.Int32, &parquet.DeltaBinaryPacked),
		parquet.DefaultEncodingFor(parquet.Int64, &parquet.DeltaBinaryPacked),
		parquet.DefaultEncodingFor(parquet.Double, &parquet.ByteStreamSplit),
		parquet.PageBufferSize(64 << 10),
		parquet.MaxRowsPerRowGroup(rowGroupRows),
		parquet.KeyValueMetadata(versionKey, strconv.Itoa(FormatVersion)),
		parquet.KeyValueMetadata(checksumKey, blankChecksum),
	}
}

// TableWriter streams rows to a Parquet file, which appears only on Close. The columns are T's
// fields, named by their parquet tags; a nil pointer is a null. Every table is written through it.
type TableWriter[T any] struct {
	file    *atomicfile.File
	rows    *parquet.GenericWriter[T]
	durable bool // Close waits until the file is on the disk
}

// NewTableWriter starts a table at path.
func NewTableWriter[T any](path string) (*TableWriter[T], error) { return newTableWriter[T](path) }

func newTableWriter[T any](path string, options ...parquet.WriterOption) (*TableWriter[T], error) {
	file, err := atomicfile.Create(path)
	if err != nil {
		return nil, err
	}
	return &TableWriter[T]{file: file, rows: parquet.NewGenericWriter[T](file, append(writerOptions(), options...)...)}, nil
}

// Write appends rows, and keeps no reference to them. It is fastest with some hundreds at a time.
func (w *TableWriter[T]) Write(rows ...T) error {
	_, err := w.rows.Write(rows)
	return err
}

// Close completes the file and gives it its name.
func (w *TableWriter[T]) Close() error {
	defer w.Abort()
	if err := w.rows.Close(); err != nil {
		return err
	}
	if err := writeChecksum(w.file.File); err != nil {
		return err
	}
	if w.durable {
		if err := w.file.Sync(); err != nil {
			return err
		}
	}
	return w.file.Commit()
}

// Abort drops the file. After Close it does nothing, so it can be deferred.
func (w *TableWriter[T]) Abort() { w.file.Abort() }

// WriteTable writes rows as the Parquet file at path, whole or not at all.
func WriteTable[T any](path string, rows []T) error {
	w, err := NewTableWriter[T](path)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := w.Write(rows...); err != nil {
		return err
	}
	return w.Close()
}

// columnWriter feeds a TableWriter a column at a time, for tables that no Go type describes.
type columnWriter struct {
	*TableWriter[any]
	columns []column
	values  []parquet.Value
	pending int // rows since the last row group
}

func newColumnWriter(path string, columns []column) (*columnWriter, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	var options []parquet.WriterOption
	group := &orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		group.add(c.name, c.kind, c.optional)
		if c.kind == reflect.String && c.name != runIDColumn.name { // the least and greatest word are slow to find and of no use
			options = append(options, parquet.SkipPageBounds(c.name), parquet.SkipPageStatistics(c.name))
		}
	}
	table, err := newTableWriter[any](path, append(options, parquet.NewSchema("row", group))...)
	return &columnWriter{TableWriter: table, columns: columns}, err
}

// writeColumns appends n rows. It asks fill for the values of each column in turn.
func (w *columnWriter) writeColumns(n int, fill func(column int, values []parquet.Value)) error {
	if n == 0 {
		return nil
	}
	w.values = slices.Grow(w.values[:0], n)[:n]
	for i, out := range w.rows.ColumnWriters() {
		fill(i, w.values)
		for j := 0; w.columns[i].optional && j < n; j++ {
			if !w.values[j].IsNull() {
				w.values[j] = w.values[j].Level(0, 1, 0)
			}
		}
		if _, err := out.WriteRowValues(w.values); err != nil {
			return err
		}
	}
	w.pending += n
	if w.pending < rowGroupRows {
		return nil
	}
	w.pending = 0
	return w.rows.Flush()
}
