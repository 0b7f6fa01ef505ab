package results

import (
	"encoding/binary"
	"reflect"
	"strings"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// column is a field of a record type, seen as a Parquet column. Going by offsets keeps the record
// types the only list of columns, at a few nanoseconds a value.
type column struct {
	name     string
	kind     reflect.Kind
	offset   uintptr
	optional bool
	pointer  bool    // the field points to the value, or is nil
	defined  uintptr // the offset of a record.Maybe's flag; 0 for other fields
}

func columnsOf[T any]() []column {
	var columns []column
	for f := range reflect.TypeFor[T]().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("parquet"), ",")
		c := column{name: name, kind: f.Type.Kind(), offset: f.Offset, optional: true}
		switch c.kind {
		case reflect.Pointer:
			c.kind, c.pointer = f.Type.Elem().Kind(), true
		case reflect.Struct:
			c.kind, c.defined = f.Type.Field(0).Type.Kind(), f.Offset+f.Type.Field(1).Offset
		default:
			c.optional = name == "reason" // the one text for which empty means none
		}
		columns = append(columns, c)
	}
	return columns
}

// gather puts the column's value in each of rows into values, and returns that many of them.
func gather[T any](values []parquet.Value, c *column, rows []T) []parquet.Value {
	values = values[:len(rows)]
	for i := range rows {
		row := unsafe.Pointer(&rows[i])
		p := unsafe.Add(row, c.offset)
		if c.pointer {
			p = *(*unsafe.Pointer)(p)
		}
		switch {
		case p == nil, c.defined != 0 && !*(*bool)(unsafe.Add(row, c.defined)):
			values[i] = parquet.Value{}
		case c.kind == reflect.Float64:
			values[i] = parquet.DoubleValue(*(*float64)(p))
		case c.kind == reflect.Int32:
			values[i] = parquet.Int32Value(*(*int32)(p))
		case c.kind == reflect.Int64:
			values[i] = parquet.Int64Value(*(*int64)(p))
		case c.kind == reflect.Bool:
			values[i] = parquet.BooleanValue(*(*bool)(p))
		case c.optional && *(*string)(p) == "":
			values[i] = parquet.Value{}
		default:
			values[i] = textValue(*(*string)(p))
		}
	}
	return values
}

// textValue shares the string's bytes, which the writer only reads.
func textValue(s string) parquet.Value {
	return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(s), len(s)))
}

// pack appends the column's values in the spool's own plain form, which unpack reads.
func (c *column) pack(data []byte, values []parquet.Value) []byte {
	for i := range values {
		switch v := &values[i]; {
		case v.IsNull():
			data = append(data, 0)
		case c.kind == reflect.String:
			data = append(binary.AppendUvarint(append(data, 1), uint64(len(v.ByteArray()))), v.ByteArray()...)
		default:
			data = binary.LittleEndian.AppendUint64(append(data, 1), v.Uint64())
		}
	}
	return data
}

// unpack fills values from data, and returns the rest of it.
func (c *column) unpack(values []parquet.Value, data []byte) []byte {
	for i := range values {
		switch {
		case data[0] == 0:
			values[i], data = parquet.Value{}, data[1:]
		case c.kind == reflect.String:
			length, n := binary.Uvarint(data[1:])
			values[i] = parquet.ByteArrayValue(data[1+n:][:length])
			data = data[1+n:][length:]
		default: // a column writer reads the bits as its own kind of number
			values[i] = parquet.Int64Value(int64(binary.LittleEndian.Uint64(data[1:])))
			data = data[9:]
		}
	}
	return data
}

// orderedGroup keeps its columns in order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	order []parquet.Field
}

func (g *orderedGroup) Fields() []parquet.Field { return g.order }

func (g *orderedGroup) add(name string, kind reflect.Kind, optional bool) {
	var node parquet.Node
	switch kind {
	case reflect.String:
		node = parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case reflect.Bool:
		node = parquet.Leaf(parquet.BooleanType)
	case reflect.Float64:
		node = parquet.Leaf(parquet.DoubleType)
	case reflect.Int32:
		node = parquet.Int(32)
	case reflect.Int64:
		node = parquet.Int(64)
	default:
		panic("results: no column type for " + name + ", a " + kind.String())
	}
	if optional {
		node = parquet.Optional(node)
	}
	g.Group[name] = node
	g.order = append(g.order, parquet.Group{name: node}.Fields()...)
}
