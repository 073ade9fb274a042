package types

import (
	"cmp"
	"math"
	"strings"
)

// A Value is one SQL value, held in the field that its type's Kind names.
// The other fields are zero, so values of one type compare with ==.
type Value struct {
	Null bool
	Int  int64 // IntKind, and the bits of FloatKind
	Wide Int128
	Str  string
}

// FloatValue returns the value that holds f.
func FloatValue(f float64) Value { return Value{Int: int64(math.Float64bits(f))} }

// BoolValue returns the value that holds b.
func BoolValue(b bool) Value {
	if b {
		return Value{Int: 1}
	}
	return Value{}
}

// ExactValue returns the value of the exact type t that is stored as v.
func ExactValue(t Type, v Int128) Value {
	if t.Kind() == WideKind {
		return Value{Wide: v}
	}
	return Value{Int: int64(v.Lo)}
}

// Float returns a FloatKind value.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Int)) }

// Exact returns an IntKind or WideKind value in 128 bits.
func (v Value) Exact() Int128 {
	if v.Int != 0 {
		return Wide(v.Int)
	}
	return v.Wide
}

// Compare orders two values of one kind, neither of them NULL.
func Compare(kind Kind, a, b Value) int {
	switch kind {
	case FloatKind:
		return cmp.Compare(FloatRank(a.Int), FloatRank(b.Int))
	case WideKind:
		return a.Wide.Compare(b.Wide)
	case StringKind:
		return strings.Compare(a.Str, b.Str)
	}
	return cmp.Compare(a.Int, b.Int)
}

// CanonicalFloat maps the bits of both zeros to one pattern, and those of all NaNs to another.
func CanonicalFloat(bits int64) int64 {
	const infinity, quietNaN = 0x7FF << 52, 0x7FF8 << 48
	switch magnitude := bits & math.MaxInt64; {
	case magnitude == 0:
		return 0
	case magnitude > infinity:
		return quietNaN
	}
	return bits
}

// FloatRank maps a float's bits to an integer in SQL's order, where NaN is the greatest number.
func FloatRank(bits int64) int64 {
	bits = CanonicalFloat(bits)
	return bits ^ bits>>63&math.MaxInt64
}
