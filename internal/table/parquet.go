package table

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const parquetMagic = "PAR1"

// parquetRows is the rows of a Parquet file. A column is decoded only if its cells are asked for.
type parquetRows struct {
	table   *Table
	columns []parquetColumn
	scratch []byte
}

type parquetColumn struct {
	leaf    *parquet.Column
	logical format.LogicalTypeValue // nil for a plain number
	pages   parquet.Pages
	page    parquet.Page
	reader  parquet.ValueReader
	values  []parquet.Value
	before  int // rows before values[0]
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
	for _, leaf := range file.Root().Columns() {
		if !leaf.Leaf() || leaf.Repeated() {
			continue
		}
		c := parquetColumn{leaf: leaf}
		if logical := leaf.Type().LogicalType(); logical != nil {
			if _, whole := logical.Value.(*format.IntType); !whole {
				c.logical = logical.Value
			}
		}
		name := NewName(leaf.Name())
		if unit := units[name.Text]; unit != "" {
			name.Key, name.Last = name.Key+unit, unit
		}
		t.Header, t.parquet.columns = append(t.Header, name), append(t.parquet.columns, c)
	}
	t.Width, t.MaxRows = len(t.Header), int(max(file.NumRows(), 0))
}

// timedeltaUnits finds the columns of time spans that pandas wrote. Parquet has no such type, so
// they are plain integers whose unit is only in pandas' own metadata.
func timedeltaUnits(file *parquet.File) map[string]string {
	var metadata struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		}
	}
	text, _ := file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &metadata) // files from other programs have none
	units := map[string]string{}
	for _, c := range metadata.Columns {
		if unit, ok := strings.CutPrefix(c.Type, "timedelta64["); ok {
			units[c.Name] = strings.TrimSuffix(unit, "]")
		}
	}
	return units
}

// value returns a cell of the current row, or null after an error.
func (p *parquetRows) value(column int) parquet.Value {
	c := &p.columns[column]
	for p.table.line > c.before+len(c.values) {
		if p.table.err != nil {
			return parquet.Value{}
		}
		p.refill(c)
	}
	return c.values[p.table.line-1-c.before]
}

func (p *parquetRows) refill(c *parquetColumn) {
	defer p.catch()
	if c.pages == nil {
		c.pages, c.values = c.leaf.Pages(), make([]parquet.Value, 0, 1024)
	}
	c.before, c.values = c.before+len(c.values), c.values[:0]
	if c.reader == nil {
		parquet.Release(c.page)
		var err error
		if c.page, err = c.pages.ReadPage(); err != nil {
			p.damaged(err)
			return
		}
		c.reader = c.page.Values()
	}
	n, err := c.reader.ReadValues(c.values[:cap(c.values)])
	if c.values = c.values[:n]; n == 0 || errors.Is(err, io.EOF) {
		c.reader = nil
	} else if err != nil {
		p.damaged(err)
	}
}

// number returns a cell that is stored as a plain, finite number.
func (p *parquetRows) number(column int) (float64, bool) {
	if p.columns[column].logical != nil {
		return 0, false
	}
	switch v := p.value(column); v.Kind() {
	case parquet.Int32, parquet.Int64:
		return float64(integer(v)), true
	case parquet.Double:
		return v.Double(), math.Abs(v.Double()) <= math.MaxFloat64
	default:
		return 0, false
	}
}

// text returns a cell as a CSV file would have it.
func (p *parquetRows) text(column int) []byte {
	const julianDayOf1970 = 2440588
	v := p.value(column)
	if v.IsNull() {
		return nil
	}
	switch logical := p.columns[column].logical.(type) {
	case *format.TimestampType:
		if logical.Unit.Value != nil {
			perSecond := int64(time.Second / logical.Unit.Value.Duration())
			return p.date(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond))
		}
	case *format.DateType:
		return p.date(int64(v.Int32())*86400, 0)
	case *format.DecimalType:
		return []byte(unscaled(v).String() + "e" + strconv.Itoa(-int(logical.Scale)))
	}
	switch v.Kind() {
	case parquet.Int32, parquet.Int64:
		p.scratch = strconv.AppendInt(p.scratch[:0], integer(v), 10)
	case parquet.Int96: // the timestamps of Spark and Impala
		w := v.Int96()
		return p.date((int64(w[2])-julianDayOf1970)*86400, int64(w[1])<<32|int64(w[0]))
	case parquet.Float:
		p.scratch = strconv.AppendFloat(p.scratch[:0], float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		p.scratch = strconv.AppendFloat(p.scratch[:0], v.Double(), 'f', -1, 64)
	case parquet.Boolean:
		p.scratch = strconv.AppendBool(p.scratch[:0], v.Boolean())
	default:
		return trim(v.ByteArray())
	}
	return p.scratch
}

func (p *parquetRows) date(seconds, nanoseconds int64) []byte {
	p.scratch = time.Unix(seconds, nanoseconds).UTC().AppendFormat(p.scratch[:0], time.RFC3339Nano)
	return p.scratch
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

// unscaled returns the digits of a decimal, which are an integer or big-endian two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n
}

// catch turns the library's panics on damaged files into errors.
func (p *parquetRows) catch() {
	if cause := recover(); cause != nil {
		p.damaged(cause)
	}
}

func (p *parquetRows) damaged(cause any) {
	p.table.FailAt(0, "the Parquet file is truncated or damaged (%.200v)", cause)
}

func (p *parquetRows) close() {
	for _, c := range p.columns {
		if c.pages != nil {
			_ = c.pages.Close() // they were only read
		}
	}
}
