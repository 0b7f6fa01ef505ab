package table

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// appendText writes a value of the column as a CSV file would have it.
func (c *parquetColumn) appendText(text []byte, v parquet.Value) []byte {
	const (
		julianDayOf1970 = 2440588
		localTime       = "2006-01-02T15:04:05.999999999"
	)
	if v.IsNull() {
		return text
	}
	switch logical := c.logical.(type) {
	case *format.TimestampType:
		if logical.Unit.Value != nil {
			perSecond := int64(time.Second / logical.Unit.Value.Duration())
			text = time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*(1e9/perSecond)).UTC().AppendFormat(text, time.RFC3339Nano)
			if !logical.IsAdjustedToUTC {
				return text[:len(text)-len("Z")]
			}
			return text
		}
	case *format.DateType:
		return time.Unix(int64(v.Int32())*86400, 0).UTC().AppendFormat(text, localTime)
	case *format.DecimalType:
		return fmt.Appendf(text, "%se%d", unscaled(v), -logical.Scale)
	}
	switch v.Kind() {
	case parquet.Int32, parquet.Int64:
		if c.unsigned {
			return strconv.AppendUint(text, unsigned(v), 10)
		}
		return strconv.AppendInt(text, integer(v), 10)
	case parquet.Int96: // the timestamps of Spark and Impala
		w := v.Int96()
		return time.Unix((int64(w[2])-julianDayOf1970)*86400, int64(w[1])<<32|int64(w[0])).UTC().AppendFormat(text, time.RFC3339Nano)
	case parquet.Float:
		return strconv.AppendFloat(text, float64(v.Float()), 'f', -1, 32)
	case parquet.Double:
		return strconv.AppendFloat(text, v.Double(), 'f', -1, 64)
	case parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case parquet.FixedLenByteArray:
		if c.interval && len(v.ByteArray()) == 12 {
			return appendInterval(text, v.ByteArray())
		}
		return fmt.Appendf(text, "%#x", v.ByteArray()) // such as a UUID
	default:
		return append(text, v.ByteArray()...)
	}
}

// appendInterval writes months, days and milliseconds as milliseconds. Months have no fixed length,
// so an interval that has any is not written as a number.
func appendInterval(text, interval []byte) []byte {
	part := func(i int) int64 { return int64(int32(binary.LittleEndian.Uint32(interval[4*i:]))) }
	if part(0) != 0 {
		return fmt.Appendf(text, "%d months and %d days", part(0), part(1))
	}
	return strconv.AppendInt(text, part(1)*day.Milliseconds()+int64(uint32(part(2))), 10)
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unsigned(v parquet.Value) uint64 {
	if v.Kind() == parquet.Int32 {
		return uint64(v.Uint32())
	}
	return v.Uint64()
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
