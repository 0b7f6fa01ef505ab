package table

import (
	"bytes"
	"slices"
)

// separators are in order of preference. Semicolon precedes tab for files that have both.
const separators = ",;\t| "

// headLine is one of the first lines of a text.
type headLine struct {
	number int
	text   []byte
	rule   []byte // the line of dashes below it, if there is one
}

func (l headLine) cells(separator byte) [][]byte {
	cells, _ := split(l.text, separator, nil)
	return cells[:filled(cells)]
}

// headerCells allows for a header that is commented out, as NumPy writes it.
func (l headLine) headerCells(separator byte) [][]byte {
	l.text = bytes.TrimPrefix(l.text, []byte("#"))
	return l.cells(separator)
}

// readHead returns the lines among which the header and the first row must be.
func (t *Table) readHead() (head []headLine) {
	const mostLines, mostRows, mostBytes = 20_000, 50, 1 << 20
	for rows, size := 0, 0; rows < mostRows && len(head) < mostLines && size < mostBytes; {
		line, ok := t.nextLine()
		if !ok {
			break
		}
		if bytes.IndexByte(line, 0) >= 0 {
			t.FailAt(0, "not a table: it is neither text, gzipped text nor Parquet")
		}
		if isRule(line) {
			if len(head) > 0 {
				head[len(head)-1].rule = bytes.Clone(line)
			}
		} else if len(bytes.Trim(line, separators+"\r\"")) > 0 {
			head, size = append(head, headLine{number: t.text.read, text: bytes.Clone(line)}), size+len(line)
			if !isComment(line, spaces) {
				rows++
			}
		}
	}
	return head
}

// findLayout sets the separator, header, width and comments. It returns the number of lines
// above the first row.
func (t *Table) findLayout(head []headLine, known func(Name) bool) (above int) {
	if len(head) == 0 {
		t.FailAt(0, "the file is empty")
		return 0
	}
	if above = t.findHeader(head, known); above == 0 {
		above = t.findFirstRow(head) - 1
	}
	if t.Width > MaxColumns {
		t.FailAt(above, "past the limit of %d columns", MaxColumns)
	}
	for _, l := range head {
		if l.number <= above && isComment(l.text, spaces) {
			t.Comments = append(t.Comments, string(trim(trim(l.text)[1:])))
		}
	}
	return above
}

// findHeader returns the number of the line that makes the best header, or 0.
func (t *Table) findHeader(head []headLine, known func(Name) bool) int {
	best, at := 0, 0
	for _, separator := range []byte(separators) {
		var below [][]byte // the next line that is no comment
		for i := len(head) - 1; i >= 0; i-- {
			if score := scoreLine(head[i], separator, below, known); score > best || score > 0 && score == best && separator == t.text.separator {
				best, at, t.text.separator = score, i, separator
			}
			if !isComment(head[i].text, separator) {
				below = head[i].cells(separator)
			}
		}
	}
	if best == 0 {
		return 0
	}
	// Files that were joined repeat their header.
	at = slices.IndexFunc(head, func(l headLine) bool { return bytes.Equal(l.text, head[at].text) })
	t.Header = names(head[at].headerCells(t.text.separator))
	t.findFixedWidths(head[at])
	t.Width = len(t.Header)
	for i, l := range head[:min(at+2, len(head))] {
		switch cells := l.cells(t.text.separator); {
		case isComment(l.text, t.text.separator):
		case i < at && len(cells) == t.Width && 2*countNumbers(cells) > t.Width:
			t.FailAt(l.number, "this row is above the header, which is on line %d", head[at].number)
		case i > at && len(cells) > 1 && !bytes.ContainsAny(l.text, "0123456789"):
			t.FailAt(l.number, `the row below the header has no numbers; if it holds units, move them into the names, as in "memory (GiB)"`)
		}
	}
	return head[at].number
}

// findFixedWidths takes the columns from a header that has a run of dashes under each name.
func (t *Table) findFixedWidths(header headLine) {
	if t.text.separator != spaces {
		return
	}
	for i, c := range header.rule {
		if c == '-' && (i == 0 || header.rule[i-1] == ' ') {
			t.text.starts = append(t.text.starts, i)
		}
	}
	if len(t.text.starts) > 1 && len(trim(header.text[:min(t.text.starts[0], len(header.text))])) == 0 && t.cut(header.text) {
		t.Header = names(t.cells)
	} else {
		t.text.starts = nil
	}
}

// scoreLine favours known names, then a line of words that stands on a row of its own width.
func scoreLine(l headLine, separator byte, below [][]byte, known func(Name) bool) int {
	cells := l.headerCells(separator)
	numbers, fits := countNumbers(cells), len(cells) == len(below)
	switch {
	case len(cells) < 2 || 2*numbers > len(cells):
		return 0
	case isComment(l.text, separator) && (l.text[0] != '#' || !fits):
		return 0
	case separator == spaces && (bytes.ContainsAny(l.text, ",;|") || !fits && bytes.ContainsRune(l.text, '\t')):
		return 0 // the spaces are within names
	}
	score := 0
	for _, name := range names(cells) {
		if known(name) {
			score += 2
		}
	}
	if numbers == 0 && fits && hasNumber(below) {
		return score + 1
	}
	if score < 4 { // one known word may be part of a title
		return 0
	}
	return score
}

// findFirstRow serves a table with no header: its rows are those richest in numbers.
func (t *Table) findFirstRow(head []headLine) int {
	most := 0
	for _, separator := range []byte(separators) {
		for _, l := range head {
			cells := l.cells(separator)
			// A semicolon that starts a line with no header is a comment's.
			if n := countNumbers(cells); n > most && !isComment(l.text, spaces) && !holdsRow(cells[0]) {
				most, t.text.separator = n, separator
			}
		}
	}
	for i, l := range head {
		cells, _ := split(l.text, t.text.separator, nil)
		if isComment(l.text, spaces) || 2*countNumbers(cells) < max(most, 1) {
			continue
		}
		for _, row := range head[i:] { // the first row's last cells may be empty
			t.Width = max(t.Width, min(len(row.cells(t.text.separator)), len(cells)))
		}
		for _, cell := range cells[:t.Width] {
			t.First = append(t.First, string(cell))
		}
		return l.number
	}
	t.FailAt(0, "found neither a header nor a row of numbers in its first %d lines", head[len(head)-1].number)
	return 1
}

// holdsRow tells a cell that is itself a row of numbers, cut off at a comma in some later field.
func holdsRow(cell []byte) bool {
	const mostGroups = 5 // of a number with spaces between its thousands
	parts := bytes.Fields(cell)
	return len(parts) > mostGroups && !slices.ContainsFunc(parts[:mostGroups], func(part []byte) bool { return !isNumber(part) })
}

func names(cells [][]byte) []Name {
	names := make([]Name, len(cells))
	for i, cell := range cells {
		names[i] = NewName(string(cell))
	}
	return names
}

func countNumbers(cells [][]byte) (n int) {
	for _, cell := range cells {
		if isNumber(cell) {
			n++
		}
	}
	return n
}
