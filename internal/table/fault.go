package table

import (
	"errors"
	"fmt"
)

// RowError is a fault of one row, which says nothing against the others.
type RowError struct {
	error
	Reason string // the same for all rows that have this fault
	Line   int
}

// Err returns the first error.
func (t *Table) Err() error { return t.err }

// TakeRowError returns the table's error if that is a fault of one row, and lets the rows go on.
func (t *Table) TakeRowError() *RowError {
	fault, ok := errors.AsType[*RowError](t.err)
	if ok {
		t.err = nil
	}
	return fault
}

// Fail records an error at the current line, unless there is one already.
func (t *Table) Fail(format string, args ...any) { t.FailAt(t.line, format, args...) }

// FailAt is Fail for another line. Line 0 stands for the whole file.
func (t *Table) FailAt(line int, format string, args ...any) {
	if t.err == nil {
		t.err = t.errorAt(line, fmt.Errorf(format, args...))
	}
}

// RowError returns a fault of the row on a line, without recording it.
func (t *Table) RowError(line int, reason, format string, args ...any) *RowError {
	return &RowError{t.errorAt(line, fmt.Errorf(format, args...)), reason, line}
}

// Refuse records that a cell is unfit, as a RowError. The cause continues a sentence about it: "is negative".
func (t *Table) Refuse(column int, format string, args ...any) {
	if t.err != nil {
		return
	}
	cause := fmt.Sprintf(format, args...)
	if len(t.Text(column)) == 0 {
		cause = "is empty"
	}
	if t.err == nil { // reading the cell may have shown that the file is damaged
		t.err = &RowError{t.cellError(column, cause), t.columnName(column) + " " + cause, t.line}
	}
}

// Doubt is Refuse for a cell that can be read in two ways. That is a question about the whole
// file, so leaving the row out is no answer.
func (t *Table) Doubt(column int, format string, args ...any) {
	if t.err == nil {
		t.err = t.cellError(column, fmt.Sprintf(format, args...))
	}
}

func (t *Table) columnName(column int) string {
	if column < len(t.Header) {
		return fmt.Sprintf("column %.80q", t.Header[column].Text)
	}
	return fmt.Sprint("column ", column+1)
}

func (t *Table) cellError(column int, cause string) error {
	if len(t.Text(column)) == 0 {
		return t.errorAt(t.line, fmt.Errorf("%s is empty", t.columnName(column)))
	}
	return t.errorAt(t.line, fmt.Errorf("%.40q in %s %s", t.Text(column), t.columnName(column), cause))
}

func (t *Table) errorAt(line int, cause error) error {
	switch {
	case line == 0:
		return fmt.Errorf("%s: %w", t.Path, cause)
	case t.text == nil:
		return fmt.Errorf("%s: row %d: %w", t.Path, line, cause)
	}
	return fmt.Errorf("%s:%d: %w", t.Path, line, cause)
}
