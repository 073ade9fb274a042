package parquet

import (
	"encoding/binary"
	"math"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxLongDecimalDigits is the most that a DOUBLE reaches.
const maxLongDecimalDigits = 308

// byteDecimals decodes big-endian integers, given the decoder of their bytes.
func byteDecimals(blobs plainDecoder, kind types.Kind) plainDecoder {
	general := blobs.then(func(out *vector.Vector) error {
		// A vector keeps its strings and its numbers apart, so these outlast the Reset.
		stored := out.Strings()
		out.Reset(kind, len(stored))
		for i, blob := range stored {
			if v := bigEndian(blob); kind == types.WideKind {
				out.Wides[i] = v
			} else {
				out.Ints[i] = int64(v.Lo)
			}
		}
		return nil
	})
	size := blobs.valueBytes
	if size == 0 || size > 16 || size <= 8 && kind == types.WideKind {
		return general
	}
	return fixed(size, func(out *vector.Vector, data []byte) error {
		out.Reset(kind, len(data)/size)
		decodeFixedDecimals(out, data, size)
		return nil
	})
}

func decodeFixedDecimals(out *vector.Vector, data []byte, size int) {
	switch {
	case out.Kind == types.WideKind:
		for i := range out.Wides {
			value := data[i*size:][:size]
			out.Wides[i] = types.Int128{Hi: int64(binary.BigEndian.Uint64(value)) >> (128 - 8*size), Lo: binary.BigEndian.Uint64(value[size-8:])}
		}
	case size >= 8:
		for i := range out.Ints {
			out.Ints[i] = int64(binary.BigEndian.Uint64(data[(i+1)*size-8:]))
		}
	default:
		for i := range out.Ints {
			value := data[i*size:]
			if len(value) < 8 {
				var padded [8]byte
				copy(padded[:], value)
				value = padded[:]
			}
			out.Ints[i] = int64(binary.BigEndian.Uint64(value)) >> (64 - 8*size)
		}
	}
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

// longDecimals decodes decimals of over 38 digits as DuckDB does: to the DOUBLE that is near them.
func longDecimals(blobs plainDecoder, scale int) plainDecoder {
	return blobs.then(func(out *vector.Vector) error {
		stored := out.Strings()
		out.Reset(types.FloatKind, len(stored))
		for i, blob := range stored {
			var v float64
			if blob != "" {
				v = float64(int8(blob[0]))
			}
			for at := 1; at < len(blob); at++ {
				v = v*256 + float64(blob[at])
			}
			out.Floats()[i] = v / math.Pow10(scale)
		}
		return nil
	})
}
