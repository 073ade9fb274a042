package arrowio

import (
	"strconv"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// spellerOf returns a speller that gives what spell does for a type, and sooner for the common ones.
func spellerOf(t types.Type, spell func(dst []byte, v types.Value) []byte) speller {
	general := func(dst []byte, v *vector.Vector, row int) []byte { return spell(dst, v.Value(row)) }
	switch {
	case t.Kind() == types.WideKind || t.Kind() == types.StringKind:
		return general
	case t.IsInteger():
		return func(dst []byte, v *vector.Vector, row int) []byte { return strconv.AppendInt(dst, v.Ints[row], 10) }
	}
	return remembering(general)
}

// remembering keeps the spellings of recent 64-bit values, for as long as they come again.
func remembering(spell speller) speller {
	const placeBits, trialValues = 12, 1 << 14
	type spelling struct {
		value int64
		size  uint8
		text  [23]byte
	}
	var recent *[1 << placeBits]spelling
	values, misses := 0, 0
	return func(dst []byte, v *vector.Vector, row int) []byte {
		// A small result is not worth the table.
		if values++; values < 1<<placeBits || values > trialValues && 2*misses > values {
			misses += vector.Bit(values > trialValues)
			return spell(dst, v, row)
		}
		if recent == nil {
			recent = new([1 << placeBits]spelling)
		}
		value, start := v.Ints[row], len(dst)
		place := &recent[uint64(value)*0x9E3779B97F4A7C15>>(64-placeBits)]
		if place.value == value && place.size > 0 && cap(dst)-start >= len(place.text) {
			*(*[23]byte)(dst[start:cap(dst)]) = place.text
			return dst[:start+int(place.size)]
		}
		misses++
		if dst = spell(dst, v, row); len(dst)-start <= len(place.text) {
			place.value, place.size = value, uint8(copy(place.text[:], dst[start:]))
		}
		return dst
	}
}

// escaping returns a speller that passes the text of each value through escape.
func escaping(t types.Type, escape func(dst []byte, text string) []byte) speller {
	if t == types.Varchar || t == types.JSON {
		return func(dst []byte, v *vector.Vector, row int) []byte { return escape(dst, v.Strings()[row]) }
	}
	var text []byte
	spell := spellerOf(t, t.Append)
	return func(dst []byte, v *vector.Vector, row int) []byte {
		text = spell(text[:0], v, row)
		return escape(dst, memory.String(text))
	}
}
