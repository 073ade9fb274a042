package parquet

import (
	"encoding/binary"
	"errors"
	"unicode/utf8"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

var (
	errShortPage  = errors.New("a page ends before its values do")
	errOutOfRange = errors.New("a value is out of its type's range")
)

// A plainDecoder reads the PLAIN encoding of one type.
type plainDecoder struct {
	valueBytes int // zero if they vary
	// decode puts the first n values of data in out, which may point into data, and returns the rest.
	decode func(out *vector.Vector, data []byte, n int) (rest []byte, err error)
}

// decoderFor returns a column's SQL type and its decoder, which is zero if there is none.
func decoderFor(c *schema.Column) (types.Type, plainDecoder) {
	physical := c.PhysicalType()
	switch logical := c.LogicalType().(type) {
	case schema.DecimalLogicalType:
		return decimalDecoder(c, logical)
	case schema.IntLogicalType:
		return integerDecoder(logical)
	case schema.DateLogicalType:
		return types.Date, converted[int32](types.IntKind)
	case schema.TimeLogicalType:
		return types.Time, microsDecoder(physical, logical.TimeUnit())
	case schema.TimestampLogicalType:
		switch {
		case logical.IsAdjustedToUTC() && !logical.IsFromConvertedType():
			return types.TimestampTZ, microsDecoder(physical, logical.TimeUnit())
		case logical.TimeUnit() == schema.TimeUnitNanos:
			return types.TimestampNS, viewed(types.IntKind)
		}
		return types.Timestamp, microsDecoder(physical, logical.TimeUnit())
	case schema.IntervalLogicalType:
		return types.Interval, fixed(12, decodeIntervals)
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return types.Varchar, plainDecoder{decode: decodeText}
	case schema.NoLogicalType, schema.NullLogicalType, schema.BSONLogicalType:
		return physicalDecoder(c)
	}
	return types.Null, plainDecoder{}
}

func physicalDecoder(c *schema.Column) (types.Type, plainDecoder) {
	switch c.PhysicalType() {
	case pq.Types.Boolean:
		// Booleans are bits, which Column reads as it does dictionary codes.
		return types.Boolean, plainDecoder{decode: func(*vector.Vector, []byte, int) ([]byte, error) {
			return nil, errors.New("a boolean column has a dictionary")
		}}
	case pq.Types.Int32:
		return types.Integer, converted[int32](types.IntKind)
	case pq.Types.Int64:
		return types.BigInt, viewed(types.IntKind)
	case pq.Types.Int96:
		return types.Timestamp, fixed(12, decodeInt96)
	case pq.Types.Float:
		return types.Float, converted[float32](types.FloatKind)
	case pq.Types.Double:
		return types.Double, viewed(types.FloatKind)
	case pq.Types.FixedLenByteArray:
		return types.Blob, fixedBlobs(c.TypeLength())
	}
	return types.Blob, plainDecoder{decode: decodeBlobs}
}

func integerDecoder(logical schema.IntLogicalType) (types.Type, plainDecoder) {
	width := map[int8]types.ID{8: 0, 16: 1, 32: 2, 64: 3}[logical.BitWidth()]
	switch wide := logical.BitWidth() == 64; {
	case logical.IsSigned() && wide:
		return types.BigInt, viewed(types.IntKind)
	case logical.IsSigned():
		return types.Type{ID: types.TinyIntID + width}, converted[int32](types.IntKind)
	case !wide:
		return types.Type{ID: types.UTinyIntID + width}, converted[uint32](types.IntKind)
	}
	return types.UBigInt, fixed(8, func(out *vector.Vector, data []byte) error {
		out.Reset(types.WideKind, len(data)/8)
		for i, v := range memory.Cast[uint64](data) {
			out.Wides[i] = types.Int128{Lo: v}
		}
		return nil
	})
}

// fixed returns the decoder of values that all take the same bytes. decode gets exactly those to read.
func fixed(valueBytes int, decode func(out *vector.Vector, data []byte) error) plainDecoder {
	return plainDecoder{valueBytes, func(out *vector.Vector, data []byte, n int) ([]byte, error) {
		if n*valueBytes > len(data) {
			return nil, errShortPage
		}
		return data[n*valueBytes:], decode(out, data[:n*valueBytes])
	}}
}

// viewed decodes 64-bit values by pointing at them.
func viewed(kind types.Kind) plainDecoder {
	return fixed(8, func(out *vector.Vector, data []byte) error {
		out.SetInts(kind, memory.Cast[int64](data))
		return nil
	})
}

func converted[T int32 | uint32 | float32](kind types.Kind) plainDecoder {
	return fixed(4, func(out *vector.Vector, data []byte) error {
		if out.Reset(kind, len(data)/4); kind == types.FloatKind {
			vector.Convert(out.Floats(), memory.Cast[T](data))
		} else {
			vector.Convert(out.Ints, memory.Cast[T](data))
		}
		return nil
	})
}

func microsDecoder(physical pq.Type, unit schema.TimeUnitType) plainDecoder {
	if unit == schema.TimeUnitMicros {
		return viewed(types.IntKind)
	}
	size := physical.ByteSize()
	return fixed(size, func(out *vector.Vector, data []byte) error {
		out.Reset(types.IntKind, len(data)/size)
		vector.WidenSigned(out.Ints, data, size)
		for i, v := range out.Ints {
			fits := true
			switch {
			case !types.Timestamp.IsFinite(v):
			case unit == schema.TimeUnitNanos:
				out.Ints[i] = v / 1000
			default:
				out.Ints[i], fits = types.Mul64(v, 1000).Int64()
			}
			if !fits {
				return errOutOfRange
			}
		}
		return nil
	})
}

func decodeInt96(out *vector.Vector, data []byte) error {
	const julianDayOf1970 = 2_440_588
	out.Reset(types.IntKind, len(data)/12)
	for i := range out.Ints {
		nanos, day := int64(binary.LittleEndian.Uint64(data[12*i:])), int32(binary.LittleEndian.Uint32(data[12*i+8:]))
		// Spark's own arithmetic wraps for the furthest dates, so wrapping here restores them.
		out.Ints[i] = (int64(day)-julianDayOf1970)*types.MicrosPerDay + nanos/1000
	}
	return nil
}

func decodeIntervals(out *vector.Vector, data []byte) error {
	out.Reset(types.WideKind, len(data)/12)
	for i := range out.Wides {
		parts := memory.Cast[uint32](data[12*i:][:12])
		out.Wides[i], _ = types.Duration{Months: int64(int32(parts[0])), Days: int64(int32(parts[1])), Micros: int64(parts[2]) * 1000}.Pack()
	}
	return nil
}

func fixedBlobs(size int) plainDecoder {
	if size <= 0 {
		return plainDecoder{}
	}
	return fixed(size, func(out *vector.Vector, data []byte) error {
		out.Reset(types.StringKind, len(data)/size)
		all, values := memory.String(data), out.Strings()
		for i := range values {
			values[i] = all[i*size:][:size]
		}
		return nil
	})
}

func decodeBlobs(out *vector.Vector, data []byte, n int) ([]byte, error) {
	out.Reset(types.StringKind, n)
	all, values, at := memory.String(data), out.Strings(), 0
	for i := range values {
		if at+4 > len(data) {
			return nil, errShortPage
		}
		start := at + 4
		if at = start + int(binary.LittleEndian.Uint32(data[at:start])); at > len(all) {
			return nil, errShortPage
		}
		values[i] = all[start:at]
	}
	return data[at:], nil
}

func decodeText(out *vector.Vector, data []byte, n int) ([]byte, error) {
	rest, err := decodeBlobs(out, data, n)
	if err != nil {
		return nil, err
	}
	// Lengths under 128 are ASCII too, and cannot complete a character, so one pass usually settles it.
	lengths := 0
	for _, s := range out.Strings() {
		lengths |= len(s)
	}
	if lengths < utf8.RuneSelf && utf8.Valid(data[:len(data)-len(rest)]) {
		return rest, nil
	}
	for _, s := range out.Strings() {
		if !utf8.ValidString(s) {
			return nil, errors.New("a string is not valid UTF-8")
		}
	}
	return rest, nil
}

func decimalDecoder(c *schema.Column, logical schema.DecimalLogicalType) (types.Type, plainDecoder) {
	if logical.Precision() > types.MaxPrecision {
		return types.Null, plainDecoder{}
	}
	t := types.Decimal(int(logical.Precision()), int(logical.Scale()))
	_, stored := physicalDecoder(c)
	if c.PhysicalType() == pq.Types.Int32 || c.PhysicalType() == pq.Types.Int64 || stored.decode == nil {
		return t, stored
	}
	return t, plainDecoder{stored.valueBytes, func(out *vector.Vector, data []byte, n int) ([]byte, error) {
		rest, err := stored.decode(out, data, n)
		if err != nil {
			return nil, err
		}
		// A vector keeps its strings and its numbers apart, so these outlast the Reset.
		blobs := out.Strings()
		out.Reset(t.Kind(), n)
		for i, blob := range blobs {
			if v := bigEndian(blob); out.Kind == types.WideKind {
				out.Wides[i] = v
			} else {
				out.Ints[i] = int64(v.Lo)
			}
		}
		return rest, nil
	}}
}

func bigEndian(blob string) (v types.Int128) {
	if blob != "" {
		v = types.Wide(int64(int8(blob[0])) >> 7)
	}
	for i := range len(blob) {
		v = types.Int128{Lo: v.Lo<<8 | uint64(blob[i]), Hi: v.Hi<<8 | int64(v.Lo>>56)}
	}
	return v
}
