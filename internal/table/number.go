package table

import (
	"bytes"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// decimalMark is what a file has shown of its decimal mark.
type decimalMark struct {
	stated byte   // by the user
	mark   byte   // '.' or ',', or 0 before any number has had one
	first  string // the number that first had one
	line   int    // where that is
	sure   byte   // mark, once a number has shown that it cannot be a thousands separator
	doubt  error  // to report if none does
}

// grouped matches a number with thousands separators, in either convention.
var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:[ ',]\d{3})+(\.\d*)?|(?:[ '.]\d{3})+(,\d*)?)$`)

// Number returns a cell that must be a finite number.
func (t *Table) Number(column int) float64 {
	v, ok := t.TryNumber(column)
	if !ok {
		t.Refuse(column, "is not a finite number")
	}
	return v
}

// NonNegative is Number for a cell that cannot be below 0.
func (t *Table) NonNegative(column int) float64 {
	v := t.Number(column)
	if v < 0 {
		t.Refuse(column, "is negative")
	}
	return v
}

// TryNumber is Number for a cell that may hold something else.
func (t *Table) TryNumber(column int) (float64, bool) {
	if t.parquet != nil {
		if v, ok := t.parquet.number(column); ok {
			return v, true
		}
	}
	cell := t.Text(column)
	if v, ok := parsePlain(cell, t.decimal.sure); ok {
		return v, true
	}
	v, mark, ambiguous, ok := parseNumber(cell)
	switch stated := t.decimal.stated; {
	case !ok || mark == 0:
	case stated != 0 && mark != stated && ambiguous:
		v = math.Round(v * 1000) // the mark is a thousands separator
	case stated != 0 && mark != stated:
		t.Refuse(column, "does not have the decimal mark %q", stated)
	default:
		t.noteMark(column, mark, ambiguous)
	}
	return v, ok
}

// Integer returns a cell that is a whole number, exactly however long it is.
func (t *Table) Integer(column int) (int64, bool) {
	if t.parquet != nil {
		if v, ok := t.parquet.number(column); ok && math.Abs(v) < 1<<53 {
			return int64(v), v == math.Trunc(v)
		}
	}
	cell := t.Text(column)
	if v, ok := parsePlain(cell, 0); ok {
		return int64(v), true
	}
	v, _, ambiguous, ok := parseNumber(cell)
	if ok && math.Abs(v) >= 1<<53 {
		n, err := strconv.ParseInt(string(cell), 10, 64)
		return n, err == nil
	}
	return int64(v), ok && !ambiguous && v == math.Trunc(v)
}

// noteMark holds a file to one decimal mark. A number such as 1,234 is taken for a decimal, which
// stands if the separator implies that mark or another number confirms it.
func (t *Table) noteMark(column int, mark byte, ambiguous bool) {
	d := &t.decimal
	if d.mark == 0 {
		d.mark, d.first, d.line = mark, string(t.Text(column)), t.line
	}
	semicolons := t.text != nil && t.text.separator == ';'
	switch {
	case mark != d.mark:
		t.Doubt(column, "may not have the same decimal mark as %.40q on line %d; use one decimal mark and no thousands separators%s", d.first, d.line, t.advise("decimal", "point or comma"))
	case !ambiguous || d.stated != 0 || semicolons == (mark == ','):
		d.sure, d.doubt = mark, nil
	case d.sure == 0 && d.doubt == nil:
		d.doubt = t.cellError(column, "could have a decimal mark or a thousands separator; save the file with decimal points, commas between columns and no thousands separators"+t.advise("decimal", "point or comma"))
	}
}

// parsePlain is the quick way for the usual number: up to 15 digits and perhaps a decimal mark.
// Both terms of its division are exact, so the result is the nearest float, as strconv's is.
func parsePlain(cell []byte, mark byte) (float64, bool) {
	sign := 1.0
	if len(cell) > 1 && cell[0] == '-' {
		sign, cell = -1, cell[1:]
	}
	if len(cell) == 0 || len(cell) > 15 {
		return 0, false
	}
	digits, i := appendDigits(0, cell, 0)
	if i == len(cell) {
		return sign * float64(digits), true
	} else if i == 0 || mark == 0 || cell[i] != mark {
		return 0, false
	}
	digits, end := appendDigits(digits, cell, i+1)
	return sign * float64(digits) / math.Pow10(len(cell)-1-i), end == len(cell)
}

// appendDigits continues a number with the digits of text from i on, and returns where they end.
func appendDigits(n int64, text []byte, i int) (_ int64, end int) {
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n, i
}

// parseNumber reads a finite number in any spelling. It returns the decimal mark that the
// spelling implies, or 0, and whether that could be a thousands separator instead.
func parseNumber(cell []byte) (v float64, mark byte, ambiguous, ok bool) {
	const longest = 400 // more than any float64 written out in full
	if len(cell) == 0 || len(cell) > longest || slices.ContainsFunc(cell, inNoNumber) {
		return 0, 0, false, false
	}
	s := strings.TrimSpace(strings.Replace(norm.NFKC.String(string(cell)), "−", "-", 1))
	if strings.Trim(s, "0123456789+-eE., '") != "" {
		return 0, 0, false, false
	}
	marks, last := strings.Count(s, ".")+strings.Count(s, ","), strings.LastIndexAny(s, ".,")
	if last >= 0 {
		mark = s[last]
	}
	spaced := strings.ContainsAny(s, " '")
	if (marks > 1 || spaced || last >= 0 && last == len(s)-4) && grouped.MatchString(s) {
		ambiguous = marks == 1 && !spaced
		if marks > 1 && strings.Count(s, string(mark)) == marks {
			mark ^= '.' ^ ',' // all are thousands separators, so the decimal mark is the other
		}
		s = strings.Map(func(r rune) rune {
			if r != rune(mark) && strings.ContainsRune(" '.,", r) {
				return -1
			}
			return r
		}, s)
	}
	v, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	if err != nil {
		return 0, 0, false, false
	}
	return v, mark, ambiguous, true
}

// inNoNumber tells dates and words from numbers quickly.
func inNoNumber(c byte) bool { return c > '9' && c < utf8.RuneSelf && c != 'e' && c != 'E' }

// isNumber serves to find the layout, so it takes no spaces, which may be separators.
func isNumber(cell []byte) bool {
	if _, ok := parsePlain(cell, '.'); ok {
		return true
	}
	_, _, _, ok := parseNumber(cell)
	return ok && bytes.IndexByte(cell, ' ') < 0
}

// ParseNumber reads a finite number that stands alone, with either decimal mark.
func ParseNumber(text []byte) (float64, bool) {
	if v, ok := parsePlain(text, '.'); ok {
		return v, true
	}
	v, _, _, ok := parseNumber(text)
	return v, ok
}
