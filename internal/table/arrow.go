package table

import (
	"encoding/base64"
	"strings"
	"time"

	flatbuffers "github.com/google/flatbuffers/go"
)

// arrowDurations returns the unit of each column of durations in an Arrow schema. Parquet has no
// such type, so Polars, pyarrow and pandas write plain integers, and keep the unit in the schema
// that they store under the key ARROW:schema. The numbers are those of Arrow's Message.fbs and
// Schema.fbs. A damaged schema panics.
func arrowDurations(encoded string) map[string]time.Duration {
	const (
		messageHeader, schemaFields         = 2, 1
		fieldName, fieldTypeKind, fieldType = 0, 2, 3
		durationKind, durationUnit          = 18, 0
		millisecond                         = 1 // the default unit
	)
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		panic(err)
	}
	// The message follows a marker, which old writers leave out, and its own length.
	message = []byte(strings.TrimPrefix(string(message), "\xff\xff\xff\xff"))[4:]
	slot := func(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }
	offset := func(t *flatbuffers.Table, field int) flatbuffers.UOffsetT {
		return flatbuffers.UOffsetT(t.Offset(slot(field)))
	}
	tableAt := func(at flatbuffers.UOffsetT) *flatbuffers.Table {
		return &flatbuffers.Table{Bytes: message, Pos: at + flatbuffers.GetUOffsetT(message[at:])}
	}
	child := func(t *flatbuffers.Table, field int) *flatbuffers.Table { return tableAt(t.Pos + offset(t, field)) }

	schema := child(tableAt(0), messageHeader)
	fields := offset(schema, schemaFields)
	units := map[string]time.Duration{}
	for i := range schema.VectorLen(fields) {
		field := tableAt(schema.Vector(fields) + flatbuffers.UOffsetT(4*i))
		if field.GetByteSlot(slot(fieldTypeKind), 0) == durationKind {
			unit := child(field, fieldType).GetInt16Slot(slot(durationUnit), millisecond)
			units[field.String(field.Pos+offset(field, fieldName))] = []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}[unit]
		}
	}
	return units
}
