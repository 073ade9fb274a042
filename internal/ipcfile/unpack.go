package ipcfile

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// unpack fills v from values of a fixed width.
func (a *array) unpack(v *vector.Vector, packed []byte) error {
	switch {
	case a.layout == ticks:
		return a.unpackTicks(v, packed)
	case a.layout == interval:
		a.unpackIntervals(v.Wides, packed)
	case a.layout == float:
		unpackFloats(v.Floats(), packed, a.width)
	case a.typ == types.UUID:
		for i, uuid := range memory.Cast[[16]byte](packed) {
			v.Wides[i] = types.UUIDValue(uuid).Wide
		}
	case a.layout == fixedBytes:
		for i := range v.Strings() {
			v.Strings()[i] = memory.String(packed[i*a.width:][:a.width])
		}
	case a.typ == types.UBigInt:
		for i, value := range memory.Cast[uint64](packed) {
			v.Wides[i] = types.Int128{Lo: value}
		}
	case a.layout == unsigned:
		widenUnsigned(v.Ints, packed, a.width)
	case a.width <= 8:
		vector.WidenSigned(v.Ints, packed, a.width)
	default: // a decimal whose precision makes the high words redundant
		takeEvery(v.Ints, memory.Cast[int64](packed), a.width/8)
		takeEvery(v.Wides, memory.Cast[types.Int128](packed), a.width/16)
	}
	return nil
}

func takeEvery[T any](dst, src []T, step int) {
	for i := range dst {
		dst[i] = src[i*step]
	}
}

func widenUnsigned(dst []int64, packed []byte, width int) {
	vector.WidenSigned(dst, packed, width)
	if width < 8 {
		for i := range dst {
			dst[i] &= 1<<(8*width) - 1
		}
	}
}

func unpackFloats(dst []float64, packed []byte, width int) {
	switch width {
	case 2:
		for i, bits := range memory.Cast[uint16](packed) {
			dst[i] = float64(float16.FromBits(bits).Float32())
			if bits&0x7C00 == 0 { // arrow-go does not scale subnormal numbers
				dst[i] = math.Copysign(float64(bits&0x3FF)/(1<<24), dst[i])
			}
		}
	case 4:
		vector.Convert(dst, memory.Cast[float32](packed))
	default:
		copy(memory.Cast[byte](dst), packed)
	}
}

func (a *array) unpackTicks(v *vector.Vector, packed []byte) error {
	values := v.Ints
	if a.typ == types.Interval {
		a.words.Reset(types.IntKind, v.Len())
		values = a.words.Ints
	}
	vector.WidenSigned(values, packed, a.width)
	if a.multiplier == 1 && a.divisor == 1 && a.typ != types.Interval {
		return nil
	}
	for i, stored := range values {
		value, fits := types.Mul64(stored, a.multiplier).Int64()
		if a.divisor > 1 {
			value, _ = types.FloorDiv(stored, a.divisor)
		}
		if values[i] = value; a.typ == types.Interval && fits {
			// A packed interval counts nanoseconds, so a long one needs its days set apart.
			if v.Wides[i], fits = (types.Duration{Micros: value}).Pack(); !fits {
				v.Wides[i], fits = types.Duration{Days: value / types.MicrosPerDay, Micros: value % types.MicrosPerDay}.Pack()
			}
		}
		if (!fits || a.typ == types.Date && value != int64(int32(value))) && !v.IsNull(i) {
			return fmt.Errorf("the stored value %d is out of the range of %s", stored, a.typ)
		}
	}
	return nil
}

func (a *array) unpackIntervals(dst []types.Int128, packed []byte) {
	parts := memory.Cast[int32](packed)
	for i := range dst {
		var d types.Duration
		switch a.width {
		case 4:
			d.Months = int64(parts[i])
		case 8:
			d.Days, d.Micros = int64(parts[2*i]), int64(parts[2*i+1])*1000
		default:
			d = types.Unpack(memory.Cast[types.Int128](packed)[i])
		}
		dst[i], _ = d.Pack()
	}
}
