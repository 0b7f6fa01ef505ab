// Package table reads tables as people really have them: text with any usual separator, gzipped or
// not, with titles, comments and empty rows, or Parquet.
//
// A Table is a cursor. Its first error sticks and ends the rows, so a caller reads cells freely
// and checks Err once.
package table

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
)

// Table is an open table, before its first row.
type Table struct {
	Path     string
	Header   []Name   // nil if the file has none
	Width    int      // columns
	MaxRows  int      // no more rows than this follow
	Comments []string // the comment lines above the first row, without their mark
	Unended  bool     // the last line has no line end, as when a file is cut short

	file     *os.File
	text     *text // one of text and parquet is set
	parquet  *parquetRows
	line     int
	decimal  decimalMark
	dashless dashless
	err      error
}

// Open opens a table. The known function tells the column names that the caller can use, by which
// the header is told from titles above it.
func Open(path string, known func(Name) bool) (*Table, error) {
	file, content, err := openFile(path)
	if err != nil {
		return nil, err
	}
	t := &Table{Path: path, file: file}
	if startsWith(content, parquetMagic) {
		t.openParquet(content)
	} else {
		t.openText(content, known)
	}
	if t.err != nil {
		t.Close()
		return nil, t.err
	}
	return t, nil
}

// Close releases the file.
func (t *Table) Close() {
	if t.parquet != nil {
		t.parquet.close()
	}
	_ = t.file.Close() // it was only read
}

// Next moves to the next row that is not empty, and reports whether there is one.
func (t *Table) Next() bool {
	if t.err != nil {
		return false
	}
	if t.parquet != nil && t.line < t.MaxRows {
		t.line++
		return true
	}
	if t.text != nil && t.nextText() {
		return true
	}
	t.err = cmp.Or(t.err, t.decimal.doubt, t.dashless.doubt)
	return false
}

// Err returns the first error.
func (t *Table) Err() error { return t.err }

// Line returns the number of the current line, or in Parquet of the current row, from 1.
func (t *Table) Line() int { return t.line }

// Text returns a cell without quotes or surrounding space. It is valid until the next call.
func (t *Table) Text(column int) []byte {
	if t.parquet != nil {
		return t.parquet.text(column)
	}
	return t.text.cells[column]
}

// missing is what pandas, R, SQL and Slurm write for a missing value.
var missing = bytes.Fields([]byte("NA N/A NaN NaT <NA> NULL None Unknown"))

// Blank reports whether a cell is empty, or holds a word for a missing value.
func (t *Table) Blank(column int) bool {
	cell := t.Text(column)
	return len(cell) == 0 || cell[0] > '9' && slices.ContainsFunc(missing, func(word []byte) bool { return bytes.EqualFold(cell, word) })
}

// Column returns the first column with this key, or -1.
func (t *Table) Column(key string) int {
	return slices.IndexFunc(t.Header, func(n Name) bool { return n.Key == key })
}

// Names returns the header as it is written.
func (t *Table) Names() []string {
	names := make([]string, len(t.Header))
	for i, n := range t.Header {
		names[i] = n.Text
	}
	return names
}

// Fail records an error at the current line, unless there is one already.
func (t *Table) Fail(format string, args ...any) { t.FailAt(t.line, format, args...) }

// FailAt is Fail for another line. Line 0 stands for the whole file.
func (t *Table) FailAt(line int, format string, args ...any) {
	if t.err == nil {
		t.err = t.errorAt(line, fmt.Errorf(format, args...))
	}
}

// Refuse records that a cell is unfit. The cause continues a sentence about it: "is negative".
func (t *Table) Refuse(column int, format string, args ...any) {
	if t.err == nil {
		t.err = t.cellError(column, fmt.Sprintf(format, args...))
	}
}

func (t *Table) cellError(column int, cause string) error {
	name := fmt.Sprint(column + 1)
	if column < len(t.Header) {
		name = fmt.Sprintf("%.80q", t.Header[column].Text)
	}
	if len(t.Text(column)) == 0 {
		return t.errorAt(t.line, fmt.Errorf("column %s is empty", name))
	}
	return t.errorAt(t.line, fmt.Errorf("%.40q in column %s %s", t.Text(column), name, cause))
}

func (t *Table) errorAt(line int, cause error) error {
	switch {
	case line == 0:
		return fmt.Errorf("%s: %w", t.Path, cause)
	case t.parquet != nil:
		return fmt.Errorf("%s: row %d: %w", t.Path, line, cause)
	}
	return fmt.Errorf("%s:%d: %w", t.Path, line, cause)
}
