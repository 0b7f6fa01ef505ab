// Package table reads tables as people really have them: text with any usual separator, gzipped or
// not, with titles, comments and empty rows, or Parquet.
//
// A Table is a cursor. Its first error sticks and ends the rows, so a caller reads cells freely
// and checks Err once. One that would rather go on without an odd row calls TakeRowError.
package table

import (
	"bytes"
	"cmp"
	"os"
	"slices"
	"time"
)

// Table is an open table, before its first row.
type Table struct {
	Path     string
	Header   []Name   // nil if the file has none
	Width    int      // columns
	MaxRows  int      // no more rows than this follow
	Comments []string // the comment lines above the first row, without their mark
	First    []string // the cells of the first row of a text with no header
	Unended  bool     // the last line has no line end, as when a file is cut short

	file    *os.File
	text    *text // one of text, parquet and listed is set
	parquet *parquetRows
	listed  func(row int) []string
	cells   [][]byte // of the current row, unless it is Parquet's
	line    int
	err     error

	locale   Locale
	zones    []*time.Location // of each column, once it is needed
	decimal  decimalMark
	dashless dashless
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

// New returns a table of rows that a caller has made of a file of another kind. The row function
// counts from 0, and returns a cell for each name.
func New(path string, names []string, rows int, row func(int) []string) *Table {
	t := &Table{Path: path, Width: len(names), MaxRows: rows, listed: row}
	for _, name := range names {
		t.Header = append(t.Header, NewName(name))
	}
	return t
}

// Close releases the file.
func (t *Table) Close() {
	if t.parquet != nil {
		t.parquet.close()
	}
	if t.file != nil {
		_ = t.file.Close() // it was only read
	}
}

// Next moves to the next row that is not empty, and reports whether there is one.
func (t *Table) Next() bool {
	if t.err != nil {
		return false
	}
	if t.text == nil && t.line < t.MaxRows {
		if t.listed != nil {
			t.cells = t.cells[:0]
			for _, cell := range t.listed(t.line) {
				t.cells = append(t.cells, []byte(cell))
			}
		}
		t.line++
		return true
	}
	if t.text != nil && t.nextText() {
		return true
	}
	t.err = cmp.Or(t.err, t.decimal.doubt, t.dashless.doubt)
	return false
}

// Line returns the number of the current line, or else of the current row, from 1.
func (t *Table) Line() int { return t.line }

// Text returns a cell without quotes or surrounding space. It is valid until the next call.
func (t *Table) Text(column int) []byte {
	if t.parquet != nil {
		return t.parquet.text(column)
	}
	return t.cells[column]
}

// HasCell reports whether the current row reaches a column, which a row of the wrong width may not.
func (t *Table) HasCell(column int) bool { return t.parquet != nil || column < len(t.cells) }

// Word returns a cell if it starts with a letter, or else nil. It serves also a row of the wrong width.
func (t *Table) Word(column int) []byte {
	var cell []byte
	if t.parquet == nil && column < len(t.cells) {
		cell = t.cells[column]
	} else if t.parquet != nil && t.parquet.holdsText(column) {
		cell = t.parquet.text(column)
	}
	if len(cell) == 0 || cell[0] <= '9' {
		return nil
	}
	return cell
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
