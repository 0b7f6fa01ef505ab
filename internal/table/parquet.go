package table

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

const parquetMagic = "PAR1"

// maxList is the limit on the text of one list.
const maxList = 64 << 20

// parquetRows is the rows of a Parquet file. A column is decoded only if its cells are asked for.
type parquetRows struct {
	table   *Table
	columns []parquetColumn
	scratch []byte
	broken  bool
}

type parquetColumn struct {
	leaf     *parquet.Column
	logical  format.LogicalTypeValue // nil for a plain number
	unsigned bool
	interval bool // as DuckDB writes a duration

	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	values []parquet.Value
	before int // values before values[0]

	list *parquetList // set if a row may have several values
}

// parquetList is the place in a column of lists.
type parquetList struct {
	next, row int // the next value, counted in the whole column, and the row that text is of
	text      []byte
}

func (t *Table) openParquet(content *io.SectionReader) {
	t.parquet = &parquetRows{table: t}
	defer t.parquet.catch()
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		t.parquet.damaged(err)
		return
	}
	if file.NumRows() > MaxRows {
		t.FailAt(0, "%w", errRows)
		return
	}
	units := timedeltaUnits(file)
	if schema, ok := file.Lookup("ARROW:schema"); ok {
		units = arrowDurations(schema)
	}
	for _, c := range file.Root().Columns() {
		t.addParquetColumn(c, c.Name(), units[c.Name()])
	}
	t.Width, t.MaxRows = len(t.Header), int(max(file.NumRows(), 0))
}

// addParquetColumn adds a column, or one for each member of a struct. A list is one column, of its items' first member.
func (t *Table) addParquetColumn(leaf *parquet.Column, text string, unit time.Duration) {
	for !leaf.Leaf() {
		members := leaf.Columns()
		if leaf.MaxRepetitionLevel() == 0 && (len(members) != 1 || !members[0].Repeated()) {
			for _, member := range members {
				t.addParquetColumn(member, text+"."+member.Name(), 0)
			}
			return
		}
		leaf = members[0]
	}
	c, name := parquetColumn{leaf: leaf}, NewName(text)
	if logical := leaf.Type().LogicalType(); logical != nil {
		c.logical = logical.Value
	}
	switch logical := c.logical.(type) {
	case *format.IntType:
		c.logical, c.unsigned = nil, !logical.IsSigned
	case *format.TimeType:
		c.logical, unit = nil, logical.Unit.Value.Duration()
	}
	if converted := leaf.Type().ConvertedType(); converted != nil && *converted == deprecated.Interval {
		c.interval, unit = true, time.Millisecond
	}
	if leaf.MaxRepetitionLevel() > 0 {
		c.list = &parquetList{}
	}
	name.Unit = unit
	t.Header, t.parquet.columns = append(t.Header, name), append(t.parquet.columns, c)
}

// timedeltaUnits is arrowDurations for a file that has only the metadata of pandas.
func timedeltaUnits(file *parquet.File) map[string]time.Duration {
	var metadata struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		}
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &metadata) // files from other programs have none
	units := map[string]time.Duration{}
	for _, c := range metadata.Columns {
		if unit, ok := strings.CutPrefix(c.Type, "timedelta64["); ok {
			units[c.Name], _ = time.ParseDuration("1" + strings.TrimSuffix(unit, "]")) // or no unit
		}
	}
	return units
}

// value returns a cell of the current row, or null after an error.
func (p *parquetRows) value(c *parquetColumn) parquet.Value {
	for p.table.line > c.before+len(c.values) {
		if !p.refill(c) {
			p.damaged("a column ends early")
			return parquet.Value{}
		}
	}
	return c.values[p.table.line-1-c.before]
}

// refill reads a column's next values, and reports whether there may be any. The library checks
// the checksum of each page that has one.
func (p *parquetRows) refill(c *parquetColumn) (more bool) {
	if p.broken {
		return false
	}
	defer p.catch()
	if c.pages == nil {
		c.pages, c.values = c.leaf.Pages(), make([]parquet.Value, 0, 1024)
	}
	c.before, c.values = c.before+len(c.values), c.values[:0]
	if c.reader == nil {
		parquet.Release(c.page)
		var err error
		if c.page, err = c.pages.ReadPage(); err != nil {
			if !errors.Is(err, io.EOF) {
				p.damaged(err)
			}
			return false
		}
		c.reader = c.page.Values()
	}
	n, err := c.reader.ReadValues(c.values[:cap(c.values)])
	if c.values = c.values[:n]; n == 0 || errors.Is(err, io.EOF) {
		c.reader = nil
	} else if err != nil {
		p.damaged(err)
	}
	return true
}

// holdsText reports whether a column's type is that of strings.
func (p *parquetRows) holdsText(column int) bool {
	if column >= len(p.columns) {
		return false
	}
	_, ok := p.columns[column].logical.(*format.StringType)
	return ok
}

// number returns a cell that is stored as a plain, finite number.
func (p *parquetRows) number(column int) (float64, bool) {
	c := &p.columns[column]
	if c.logical != nil || c.list != nil {
		return 0, false
	}
	switch v := p.value(c); v.Kind() {
	case parquet.Int32, parquet.Int64:
		if c.unsigned {
			return float64(unsigned(v)), true
		}
		return float64(integer(v)), true
	case parquet.Double:
		return v.Double(), math.Abs(v.Double()) <= math.MaxFloat64
	default:
		return 0, false
	}
}

// text returns a cell as a CSV file would have it. A list has a tab between its items.
func (p *parquetRows) text(column int) []byte {
	c := &p.columns[column]
	l := c.list
	if l == nil {
		p.scratch = c.appendText(p.scratch[:0], p.value(c))
		return trim(p.scratch)
	}
	for {
		if l.next == c.before+len(c.values) {
			if !p.refill(c) {
				break
			}
			continue
		}
		v := c.values[l.next-c.before]
		if v.RepetitionLevel() == 0 { // it starts a row
			if l.row == p.table.line {
				break
			}
			l.row, l.text = l.row+1, l.text[:0]
		}
		l.next++
		l.text = append(c.appendText(l.text, v), '\t')
		if len(l.text) > maxList {
			p.table.FailAt(l.row, "a list in %s is past the limit of %d MiB as text", p.table.columnName(column), maxList>>20)
			return nil
		}
	}
	if l.row < p.table.line {
		p.damaged("a column ends early")
	}
	return trim(l.text)
}

// catch turns the library's panics on damaged files into errors.
func (p *parquetRows) catch() {
	if cause := recover(); cause != nil {
		p.damaged(cause)
	}
}

func (p *parquetRows) damaged(cause any) {
	p.broken = true
	_ = p.table.TakeRowError() // the damage may be its cause
	p.table.FailAt(0, "the Parquet file is truncated or damaged (%.200v)", cause)
}

func (p *parquetRows) close() {
	for _, c := range p.columns {
		if c.pages != nil {
			_ = c.pages.Close() // they were only read
		}
	}
}
