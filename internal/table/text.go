package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
)

// spaces, as a separator, stands for any run of spaces and tabs.
const spaces = ' '

// text is the rows of a text file. It does without encoding/csv, which knows no runs of spaces
// and allocates for each row.
type text struct {
	lines     *bufio.Scanner
	read      int // lines so far
	separator byte
	starts    []int // where each column starts, if they have fixed widths
	least     int   // the cells that a row must have
	most      int
	joined    []byte // a row that spans lines
}

func (t *Table) openText(content *io.SectionReader, known func(Name) bool) {
	s, err := newSurvey(content)
	if err != nil {
		t.FailAt(0, "%w", err)
		return
	}
	t.MaxRows, t.Unended = s.lines+1, s.unended
	t.text = &text{separator: ','}
	t.rewind(s, 0)
	if above := t.findLayout(t.readHead(), known); t.err == nil {
		t.rewind(s, above)
	}
	t.AllowWidths(t.Width, t.Width)
}

// AllowWidths lets the rows of a text have from least to most cells.
func (t *Table) AllowWidths(least, most int) {
	if t.text != nil {
		t.text.least, t.text.most = least, most
	}
}

// rewind starts the text again, after its first lines.
func (t *Table) rewind(s *survey, skip int) {
	lines, err := s.scan()
	if err != nil {
		t.FailAt(0, "%w", err)
	}
	t.text.lines, t.text.read = lines, 0
	for range skip {
		t.nextLine()
	}
}

func (t *Table) nextLine() ([]byte, bool) {
	if t.err != nil {
		return nil, false
	}
	if t.text.lines.Scan() {
		t.text.read++
		return t.text.lines.Bytes(), true
	}
	if err := t.text.lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		t.FailAt(t.text.read+1, "%w", errLine)
	} else if err != nil {
		t.FailAt(0, "%w", err)
	}
	return nil, false
}

func (t *Table) nextText() bool {
	x := t.text
	for {
		line, ok := t.nextLine()
		if !ok {
			return false
		}
		t.line = x.read
		closed := x.starts != nil && t.cut(line)
		if !closed {
			t.cells, closed = split(line, x.separator, t.cells[:0])
		}
		if !closed && x.separator == '|' && bytes.Count(line, []byte{'|'}) >= t.Width-1 {
			t.cells, closed = bytes.Split(line, []byte{'|'}), true // sacct quotes nothing, so the quote is part of a name
		}
		if isComment(line, x.separator) {
			if x.separator != spaces && len(t.cells) == t.Width && hasNumber(t.cells) {
				t.err = t.RowError(t.line, "could be a row or a comment", "this could be a row or a comment: delete the line, or the %c that starts it", trim(line)[0])
			}
			continue
		}
		if !closed && !t.joinLines(line) {
			return false
		}
		switch filled := filled(t.cells); {
		case filled == 0 || isRule(line):
			continue
		case len(t.cells) < x.least:
			t.err = t.RowError(t.line, "too few cells", "the row has %d of the table's %d columns; is the file truncated?", len(t.cells), x.least)
		case filled > x.most:
			t.err = t.RowError(t.line, "too many cells", "the row has %d columns, but the table has %d", filled, x.most)
		}
		return t.err == nil
	}
}

// cut takes a line apart at its columns' fixed places, and reports whether it lines up with them.
func (t *Table) cut(line []byte) bool {
	t.cells = t.cells[:0]
	for i, from := range t.text.starts {
		to := len(line)
		if i+1 < len(t.text.starts) {
			to = min(to, t.text.starts[i+1])
		}
		if to < len(line) && line[to-1] != ' ' {
			return false
		}
		t.cells = append(t.cells, trim(line[min(from, to):to]))
	}
	return true
}

// joinLines reads the rest of a row that has a line end inside quotes.
func (t *Table) joinLines(first []byte) bool {
	x := t.text
	x.joined = append(x.joined[:0], first...)
	for len(x.joined) <= MaxLine {
		line, ok := t.nextLine()
		if !ok {
			break
		}
		x.joined = append(append(x.joined, '\n'), line...)
		if bytes.Count(line, []byte{'"'})%2 == 1 {
			if t.cells, ok = split(x.joined, x.separator, t.cells[:0]); ok {
				return true
			}
			break
		}
	}
	t.Fail("a quote is never closed")
	return false
}

// split appends the cells of line, and reports whether every quote was closed. Doubled quotes
// inside a cell stay doubled: such cells are names, and need only differ.
func split(line []byte, separator byte, cells [][]byte) (_ [][]byte, closed bool) {
	for i := 0; len(cells) <= MaxColumns; i++ {
		if separator != spaces { // the usual cell, with no space or quote, quickly
			end := i
			for end < len(line) && line[end] != separator && line[end] > '"' {
				end++
			}
			if end == len(line) {
				return append(cells, line[i:]), true
			} else if line[end] == separator {
				cells, i = append(cells, line[i:end]), end
				continue
			}
		}
		for i < len(line) && line[i] <= ' ' && (line[i] != separator || separator == spaces) {
			i++
		}
		if separator == spaces && i >= len(line) {
			break
		}
		start, quoted := i, i < len(line) && line[i] == '"'
		for quoted && i < len(line) && line[i] == '"' {
			length := bytes.IndexByte(line[i+1:], '"')
			if length < 0 {
				return cells, false
			}
			i += length + 2
		}
		if separator == spaces {
			for i < len(line) && line[i] > ' ' {
				i++
			}
		} else {
			for i < len(line) && line[i] != separator {
				i++
			}
		}
		cell := trimEnd(line[start:i])
		if quoted && cell[len(cell)-1] == '"' {
			cell = trim(cell[1 : len(cell)-1])
		}
		if cells = append(cells, cell); i >= len(line) {
			break
		}
	}
	return cells, true
}

// filled counts cells up to the last that is not empty.
func filled(cells [][]byte) int {
	n := len(cells)
	for n > 0 && len(cells[n-1]) == 0 {
		n--
	}
	return n
}

// isComment also takes a Markdown code fence for one.
func isComment(line []byte, separator byte) bool {
	line = trimStart(line)
	return len(line) > 0 && (line[0] == '#' || line[0] == ';' && separator != ';' || line[0] == '`')
}

// isRule tells a line that is drawn under a header, as sacct and Markdown do.
func isRule(line []byte) bool {
	for _, c := range line {
		if c > ' ' && c != '-' && c != '|' && c != ':' && c != '+' {
			return false
		}
	}
	return bytes.Contains(line, []byte("---"))
}

func hasNumber(cells [][]byte) bool { return slices.ContainsFunc(cells, isNumber) }

func trim(b []byte) []byte { return trimEnd(trimStart(b)) }

func trimStart(b []byte) []byte {
	for len(b) > 0 && b[0] <= ' ' {
		b = b[1:]
	}
	return b
}

func trimEnd(b []byte) []byte {
	for len(b) > 0 && b[len(b)-1] <= ' ' {
		b = b[:len(b)-1]
	}
	return b
}
