package exec

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An order is sort keys, with their positions in a batch.
type order struct {
	keys []plan.SortKey
	at   []int
}

func newOrder(columns []plan.Column, keys []plan.SortKey) order {
	return order{keys, plan.Positions(columns, plan.KeyColumns(keys))}
}

// compare orders row i of a and row j of b, which hold the key columns alone.
func (o order) compare(a []*vector.Vector, i int, b []*vector.Vector, j int) int {
	for k, x := range a[:len(o.keys)] {
		var result int
		y, reversed := b[k], o.keys[k].Descending
		switch xNull, yNull := x.IsNull(i), y.IsNull(j); {
		case xNull || yNull:
			result, reversed = vector.Bit(xNull)-vector.Bit(yNull), o.keys[k].NullsFirst
		case x.Kind == types.IntKind:
			result = cmp.Compare(x.Ints[i], y.Ints[j])
		case x.Kind == types.StringKind:
			result = strings.Compare(x.Strings()[i], y.Strings()[j])
		default:
			result = types.Compare(x.Kind, x.Value(i), y.Value(j))
		}
		if result != 0 {
			return result * (1 - 2*vector.Bit(reversed))
		}
	}
	return 0
}

// An entry is a row with one digit of a key. Keys sort as their sequences of 64-bit digits do.
type entry struct {
	digit uint64
	row   int32
}

const (
	signBit = 1 << 63
	// digitBytes is how much of a string one digit holds. Its last byte says how much is left.
	digitBytes = 7
)

// setDigits gives each entry its row's digit at a depth. What it gives a NULL means nothing.
func setDigits(entries []entry, v *vector.Vector, key plan.SortKey, depth int) {
	flip := -uint64(vector.Bit(key.Descending))
	switch v.Kind {
	case types.IntKind:
		for i := range entries {
			entries[i].digit = uint64(v.Ints[entries[i].row]) ^ signBit ^ flip
		}
	case types.FloatKind:
		for i := range entries {
			entries[i].digit = uint64(types.FloatRank(v.Ints[entries[i].row])) ^ signBit ^ flip
		}
	case types.WideKind:
		for i := range entries {
			entries[i].digit = wideDigit(v.Wides[entries[i].row], depth) ^ flip
		}
	case types.StringKind:
		values := v.Strings()
		for i := range entries {
			entries[i].digit = textDigit(values[entries[i].row], depth) ^ flip
		}
	}
}

// wideDigit starts with the value clamped to 64 bits, which is nearly always all of it.
func wideDigit(v types.Int128, depth int) uint64 {
	low, fits := v.Int64()
	switch {
	case depth == 1:
		return uint64(v.Hi) ^ signBit
	case depth == 2:
		return v.Lo
	case fits:
		return uint64(low) ^ signBit
	}
	return ^uint64(v.Hi >> 63)
}

func textDigit(s string, depth int) uint64 {
	s = s[min(depth*digitBytes, len(s)):]
	if len(s) > digitBytes {
		return binary.BigEndian.Uint64([]byte(s[:8]))&^0xFF | (digitBytes + 1)
	}
	digit := uint64(len(s))
	for i := range len(s) {
		digit |= uint64(s[i]) << (56 - 8*i)
	}
	return digit
}

// continues reports whether keys that share this digit may differ in the next.
func continues(kind types.Kind, key plan.SortKey, depth int, digit uint64) bool {
	digit ^= -uint64(vector.Bit(key.Descending))
	switch kind {
	case types.StringKind:
		return digit&0xFF > digitBytes
	case types.WideKind:
		return depth == 1 || depth == 0 && (digit == 0 || digit == math.MaxUint64)
	}
	return false
}

// leadingDigits returns the first digit of one key for each row. Rows with different digits are ordered
// by them, NULLs included.
func leadingDigits(buf *[]entry, v *vector.Vector, key plan.SortKey) []entry {
	entries := vector.Sized(buf, v.Len())
	numberEntries(entries)
	setDigits(entries, v, key, 0)
	for i, null := range v.Nulls {
		if null {
			entries[i].digit = uint64(vector.Bit(key.NullsFirst) - 1)
		}
	}
	return entries
}

// isWhole reports whether keys that share this leading digit are equal. The extremes may be NULL too.
func isWhole(kind types.Kind, key plan.SortKey, digit uint64) bool {
	return digit+1 > 1 && !continues(kind, key, 0, digit)
}

func numberEntries(entries []entry) {
	for i := range entries {
		entries[i].row = int32(i)
	}
}
