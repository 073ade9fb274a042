// Package types defines SQL's types and values, and their spelling as text.
package types

import "fmt"

// An ID names a SQL type, apart from a decimal's precision and scale and a nested type's children.
type ID uint8

// The SQL types. The zero ID is the type of a bare NULL.
const (
	NullID ID = iota
	BooleanID
	TinyIntID
	SmallIntID
	IntegerID
	BigIntID
	HugeIntID
	UTinyIntID
	USmallIntID
	UIntegerID
	UBigIntID
	FloatID
	DoubleID
	DecimalID
	VarcharID
	BlobID
	DateID
	TimeID
	TimestampID
	TimestampTZID
	TimestampNSID
	IntervalID
	UUIDID
	JSONID
	StructID
	ListID
	MapID
)

// A Type is a SQL type. Types compare with ==.
type Type struct {
	ID               ID
	Precision, Scale uint8     // decimals only
	children         *children // nested types, and those In a zone
}

// The types without parameters.
var (
	Null        = Type{ID: NullID}
	Boolean     = Type{ID: BooleanID}
	TinyInt     = Type{ID: TinyIntID}
	SmallInt    = Type{ID: SmallIntID}
	Integer     = Type{ID: IntegerID}
	BigInt      = Type{ID: BigIntID}
	HugeInt     = Type{ID: HugeIntID}
	UTinyInt    = Type{ID: UTinyIntID}
	USmallInt   = Type{ID: USmallIntID}
	UInteger    = Type{ID: UIntegerID}
	UBigInt     = Type{ID: UBigIntID}
	Float       = Type{ID: FloatID}
	Double      = Type{ID: DoubleID}
	Varchar     = Type{ID: VarcharID}
	Blob        = Type{ID: BlobID}
	Date        = Type{ID: DateID}        // days since 1970
	Time        = Type{ID: TimeID}        // microseconds since midnight
	Timestamp   = Type{ID: TimestampID}   // microseconds since 1970
	TimestampTZ = Type{ID: TimestampTZID} // microseconds since 1970
	TimestampNS = Type{ID: TimestampNSID} // nanoseconds since 1970
	Interval    = Type{ID: IntervalID}    // a packed Duration
	UUID        = Type{ID: UUIDID}        // see UUIDValue
	JSON        = Type{ID: JSONID}        // text that is valid JSON
)

const (
	// MaxPrecision is the most digits that a decimal holds.
	MaxPrecision = 38
	// MaxIntPrecision is the most digits of a decimal that is stored in 64 bits.
	MaxIntPrecision = 18
)

// Decimal returns DECIMAL(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{ID: DecimalID, Precision: uint8(precision), Scale: uint8(scale)}
}

// A Kind is how a type's values are stored. Having only four keeps the kernels few.
type Kind uint8

// The kinds.
const (
	IntKind    Kind = iota // int64
	FloatKind              // the bits of a float64; a FLOAT is rounded to 32 bits first
	WideKind               // Int128
	StringKind             // bytes
)

// ValueBytes returns the size of one value, not counting a string's text.
func (k Kind) ValueBytes() int {
	if k == WideKind || k == StringKind {
		return 16
	}
	return 8
}

var facts = [...]struct {
	name   string
	kind   Kind
	bits   uint8 // integers only
	digits uint8 // decimal digits that hold every value of an integer
}{
	NullID:        {name: "NULL"},
	BooleanID:     {name: "BOOLEAN", digits: 1},
	TinyIntID:     {"TINYINT", IntKind, 8, 3},
	SmallIntID:    {"SMALLINT", IntKind, 16, 5},
	IntegerID:     {"INTEGER", IntKind, 32, 10},
	BigIntID:      {"BIGINT", IntKind, 64, 19},
	HugeIntID:     {"HUGEINT", WideKind, 128, 38},
	UTinyIntID:    {"UTINYINT", IntKind, 8, 3},
	USmallIntID:   {"USMALLINT", IntKind, 16, 5},
	UIntegerID:    {"UINTEGER", IntKind, 32, 10},
	UBigIntID:     {"UBIGINT", WideKind, 64, 20},
	FloatID:       {name: "FLOAT", kind: FloatKind},
	DoubleID:      {name: "DOUBLE", kind: FloatKind},
	DecimalID:     {name: "DECIMAL"},
	VarcharID:     {name: "VARCHAR", kind: StringKind},
	BlobID:        {name: "BLOB", kind: StringKind},
	DateID:        {name: "DATE"},
	TimeID:        {name: "TIME"},
	TimestampID:   {name: "TIMESTAMP"},
	TimestampTZID: {name: "TIMESTAMP WITH TIME ZONE"},
	TimestampNSID: {name: "TIMESTAMP_NS"},
	IntervalID:    {name: "INTERVAL", kind: WideKind},
	UUIDID:        {name: "UUID", kind: WideKind},
	JSONID:        {name: "JSON", kind: StringKind},
	StructID:      {name: "STRUCT", kind: StringKind},
	ListID:        {name: "LIST", kind: StringKind},
	MapID:         {name: "MAP", kind: StringKind},
}

func (t Type) String() string {
	switch {
	case t.ID == DecimalID:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.IsNested():
		return t.nestedName()
	}
	return facts[t.ID].name
}

// Kind returns how values of t are stored.
func (t Type) Kind() Kind {
	if t.Precision > MaxIntPrecision {
		return WideKind
	}
	return facts[t.ID].kind
}

// IsInteger reports whether t is an integer of any width or sign.
func (t Type) IsInteger() bool { return t.ID >= TinyIntID && t.ID <= UBigIntID }

// IsUnsigned reports whether t is an unsigned integer.
func (t Type) IsUnsigned() bool { return t.ID >= UTinyIntID && t.ID <= UBigIntID }

// IsFloat reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloat() bool { return t.ID == FloatID || t.ID == DoubleID }

// IsExact reports whether t is an integer or a decimal.
func (t Type) IsExact() bool { return t.IsInteger() || t.ID == DecimalID }

// IsNumeric reports whether t is a number.
func (t Type) IsNumeric() bool { return t.IsExact() || t.IsFloat() }

// IsTimestamp reports whether t is one of the timestamp types.
func (t Type) IsTimestamp() bool { return t.ID >= TimestampID && t.ID <= TimestampNSID }

// IsInstant reports whether t is a date or a timestamp.
func (t Type) IsInstant() bool { return t.ID == DateID || t.IsTimestamp() }

// WholeDigits returns how many digits an exact type can have before the point.
func (t Type) WholeDigits() int {
	if t.ID == DecimalID {
		return int(t.Precision - t.Scale)
	}
	return int(facts[t.ID].digits)
}

// Bounds returns the least and greatest stored value of an exact type or a boolean.
func (t Type) Bounds() (least, greatest Int128) {
	bits := uint(facts[t.ID].bits)
	switch {
	case t.ID == DecimalID:
		greatest, _ = Pow10(int(t.Precision)).Sub(Wide(1))
		return greatest.Neg(), greatest
	case t.ID == BooleanID:
		return Wide(0), Wide(1)
	case t.ID == HugeIntID:
		return Int128{Hi: -1 << 63}, Int128{Lo: 1<<64 - 1, Hi: 1<<63 - 1}
	case t.IsUnsigned():
		return Wide(0), Int128{Lo: 1<<bits - 1}
	}
	return Wide(-1 << (bits - 1)), Wide(1<<(bits-1) - 1)
}

// Holds reports whether the stored value v is in the range of the exact type t.
func (t Type) Holds(v Int128) bool {
	least, greatest := t.Bounds()
	return !v.Less(least) && !greatest.Less(v)
}

// Contains reports whether every value of u is also a value of t, stored alike,
// so that a cast from u to t has nothing to do.
func (t Type) Contains(u Type) bool {
	switch {
	case t == u:
		return true
	case t.Kind() != u.Kind():
		return false
	case t.IsNested():
		return t.containsNested(u)
	case t.IsExact() && (u.IsExact() || u == Boolean):
		return t.Scale == u.Scale && t.holdsRangeOf(u)
	}
	return t == Double || t == Varchar && u == JSON || t == TimestampTZ && u == Timestamp || t == Timestamp && u == TimestampTZ
}
