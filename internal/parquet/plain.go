package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"unicode/utf8"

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

// then returns a decoder that passes what d decodes through a change.
func (d plainDecoder) then(change func(out *vector.Vector) error) plainDecoder {
	return plainDecoder{d.valueBytes, func(out *vector.Vector, data []byte, n int) ([]byte, error) {
		rest, err := d.decode(out, data, n)
		if err != nil {
			return nil, err
		}
		return rest, change(out)
	}}
}

// refuseBooleans is never asked for a data page, whose booleans are read as dictionary codes are.
func refuseBooleans(*vector.Vector, []byte, int) ([]byte, error) {
	return nil, errors.New("a boolean column has a dictionary")
}

func decodeUnsigned64(out *vector.Vector, data []byte) error {
	out.Reset(types.WideKind, len(data)/8)
	for i, v := range memory.Cast[uint64](data) {
		out.Wides[i] = types.Int128{Lo: v}
	}
	return nil
}

func decodeUUIDs(out *vector.Vector, data []byte) error {
	out.Reset(types.WideKind, len(data)/16)
	for i, v := range memory.Cast[[16]byte](data) {
		out.Wides[i] = types.UUIDValue(v).Wide
	}
	return nil
}

func decodeHalves(out *vector.Vector, data []byte) error {
	const signBit, exponentBits = 0x8000, 0x7C00
	out.Reset(types.FloatKind, len(data)/2)
	for i, half := range memory.Cast[uint16](data) {
		magnitude := uint64(half &^ signBit)
		// In a double's place the bits are the number times 2^-1008, whether or not it is subnormal.
		bits := math.Float64bits(math.Float64frombits(magnitude<<42) * 0x1p1008)
		if magnitude >= exponentBits {
			bits = magnitude<<42 | 0x7FF<<52
		}
		out.Ints[i] = int64(bits | uint64(half&signBit)<<48)
	}
	return nil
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

func microsDecoder(size, unit int) plainDecoder {
	return fixed(size, func(out *vector.Vector, data []byte) error {
		out.Reset(types.IntKind, len(data)/size)
		vector.WidenSigned(out.Ints, data, size)
		for i, v := range out.Ints {
			fits := true
			switch {
			case !types.Timestamp.IsFinite(v):
			case unit == nanos:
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
		clock, day := int64(binary.LittleEndian.Uint64(data[12*i:])), int32(binary.LittleEndian.Uint32(data[12*i+8:]))
		// Spark's own arithmetic wraps for the furthest dates, so wrapping here restores them.
		out.Ints[i] = (int64(day)-julianDayOf1970)*types.MicrosPerDay + clock/1000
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
	return rest, checkText(out.Strings())
}

func checkText(values []string) error {
	for _, s := range values {
		if !utf8.ValidString(s) {
			return errors.New("a string is not valid UTF-8")
		}
	}
	return nil
}
