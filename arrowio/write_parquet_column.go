package arrowio

import (
	"encoding/binary"
	"fmt"
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	parquetIntervalBytes = 12 // months, days and milliseconds: unsigned, little-endian
	parquetDecimalBytes  = 16 // big-endian
)

// parquetNode returns how a column of a type is stored.
func parquetNode(name string, t types.Type) (schema.Node, error) {
	var logical schema.LogicalType = schema.NoLogicalType{}
	physical, length := parquet.Types.Int64, -1
	switch t.ID {
	case types.BooleanID:
		physical = parquet.Types.Boolean
	case types.FloatID:
		physical = parquet.Types.Float
	case types.DoubleID:
		physical = parquet.Types.Double
	case types.DecimalID:
		logical = schema.NewDecimalLogicalType(int32(t.Precision), int32(t.Scale))
		if t.Kind() == types.WideKind {
			physical, length = parquet.Types.FixedLenByteArray, parquetDecimalBytes
		} else if t.Precision <= 9 {
			physical = parquet.Types.Int32
		}
	case types.VarcharID:
		physical, logical = parquet.Types.ByteArray, schema.StringLogicalType{}
	case types.BlobID:
		physical = parquet.Types.ByteArray
	case types.DateID:
		physical, logical = parquet.Types.Int32, schema.DateLogicalType{}
	case types.TimeID:
		logical = schema.NewTimeLogicalType(false, schema.TimeUnitMicros)
	case types.TimestampID, types.TimestampTZID:
		logical = schema.NewTimestampLogicalTypeForce(t == types.TimestampTZ, schema.TimeUnitMicros)
	case types.TimestampNSID:
		logical = schema.NewTimestampLogicalType(false, schema.TimeUnitNanos)
	case types.IntervalID:
		physical, length, logical = parquet.Types.FixedLenByteArray, parquetIntervalBytes, schema.IntervalLogicalType{}
	default:
		bits := t.Arrow().(arrow.FixedWidthDataType).BitWidth()
		logical = schema.NewIntLogicalType(int8(bits), !t.IsUnsigned())
		if bits <= 32 {
			physical = parquet.Types.Int32
		}
	}
	return schema.NewPrimitiveNodeLogical(name, parquet.Repetitions.Optional, logical, physical, length, -1)
}

// A parquetColumn converts one column's vectors to their stored form.
type parquetColumn struct {
	sqlType types.Type
	present vector.Vector // the values that are not NULL
	rows    []int32
	levels  []int16
	words   []int64
}

func (c *parquetColumn) write(chunk file.ColumnChunkWriter, v *vector.Vector) (err error) {
	levels := vector.Sized(&c.levels, v.Len())
	c.rows = c.rows[:0]
	for row := range levels {
		if levels[row] = int16(vector.Bit(!v.IsNull(row))); levels[row] == 1 {
			c.rows = append(c.rows, int32(row))
		}
	}
	if len(c.rows) < v.Len() {
		c.present.Gather(v, c.rows)
		v = &c.present
	}
	switch chunk := chunk.(type) {
	case *file.BooleanColumnChunkWriter:
		_, err = chunk.WriteBatch(mapped(v.Ints, func(n int64) bool { return n != 0 }), levels, nil)
	case *file.Int32ColumnChunkWriter:
		_, err = chunk.WriteBatch(mapped(v.Ints, func(n int64) int32 { return int32(n) }), levels, nil)
	case *file.Int64ColumnChunkWriter:
		words := v.Ints
		if v.Kind == types.WideKind {
			words = vector.LowWords(&c.words, v.Wides)
		}
		_, err = chunk.WriteBatch(words, levels, nil)
	case *file.Float32ColumnChunkWriter:
		_, err = chunk.WriteBatch(mapped(v.Floats(), func(f float64) float32 { return float32(f) }), levels, nil)
	case *file.Float64ColumnChunkWriter:
		_, err = chunk.WriteBatch(v.Floats(), levels, nil)
	case *file.ByteArrayColumnChunkWriter:
		view := func(s string) parquet.ByteArray { return unsafe.Slice(unsafe.StringData(s), len(s)) }
		_, err = chunk.WriteBatch(mapped(v.Strings(), view), levels, nil)
	case *file.FixedLenByteArrayColumnChunkWriter:
		var values []parquet.FixedLenByteArray
		if values, err = c.fixedValues(v.Wides); err == nil {
			_, err = chunk.WriteBatch(values, levels, nil)
		}
	}
	return err
}

func mapped[From, To any](values []From, f func(From) To) []To {
	results := make([]To, len(values))
	for i, value := range values {
		results[i] = f(value)
	}
	return results
}

// fixedValues encodes wide decimals or intervals.
func (c *parquetColumn) fixedValues(wides []types.Int128) ([]parquet.FixedLenByteArray, error) {
	values, packed := make([]parquet.FixedLenByteArray, len(wides)), make([]byte, 0, len(wides)*parquetDecimalBytes)
	for i, wide := range wides {
		start := len(packed)
		if c.sqlType == types.Interval {
			d := types.Unpack(wide)
			if min(d.Months, d.Days, d.Micros) < 0 || d.Micros%1000 != 0 || d.Micros/1000 > math.MaxUint32 {
				return nil, fmt.Errorf("a Parquet file cannot hold the interval %s: its intervals are never negative, "+
					"and keep whole milliseconds up to 1193 hours; cast it to VARCHAR", types.Interval.Format(types.Value{Wide: wide}))
			}
			for _, part := range [...]int64{d.Months, d.Days, d.Micros / 1000} {
				packed = binary.LittleEndian.AppendUint32(packed, uint32(part))
			}
		} else {
			packed = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(packed, uint64(wide.Hi)), wide.Lo)
		}
		values[i] = packed[start:]
	}
	return values, nil
}
