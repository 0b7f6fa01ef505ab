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
	cells     [][]byte
	joined    []byte // a row that spans lines
}

func (t *Table) openText(content *io.SectionReader, known func(Name) bool) {
	s, err := newSurvey(content)
	if err != nil {
		t.FailAt(0, "%w", err)
		return
	}
	t.MaxRows, t.Unended = s.lines+1, s.unended
	t.rewind(s, ',', 0)
	if above := t.findLayout(t.readHead(), known); t.err == nil {
		t.rewind(s, t.text.separator, above)
	}
}

// rewind starts the text again, after its first lines.
func (t *Table) rewind(s *survey, separator byte, skip int) {
	lines, err := s.scan()
	if err != nil {
		t.FailAt(0, "%w", err)
	}
	t.text = &text{lines: lines, separator: separator}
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
		var closed bool
		x.cells, closed = split(line, x.separator, x.cells[:0])
		if isComment(line, x.separator) {
			if x.separator != spaces && len(x.cells) == t.Width && hasNumber(x.cells) {
				t.Fail("this could be a row or a comment: delete the line, or the %c that starts it", trim(line)[0])
			}
			continue
		}
		if !closed && !t.joinLines(line) {
			return false
		}
		switch filled := filled(x.cells); {
		case filled == 0:
			continue
		case len(x.cells) < t.Width:
			t.Fail("the row has %d of the table's %d columns; is the file truncated?", len(x.cells), t.Width)
		case filled > t.Width:
			t.Fail("the row has %d columns, but the table has %d", filled, t.Width)
		}
		return t.err == nil
	}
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
			if x.cells, ok = split(x.joined, x.separator, x.cells[:0]); ok {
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
