package types

import "github.com/apache/arrow-go/v18/arrow"

var arrowTypes = [...]arrow.DataType{
	BooleanID:     arrow.FixedWidthTypes.Boolean,
	TinyIntID:     arrow.PrimitiveTypes.Int8,
	SmallIntID:    arrow.PrimitiveTypes.Int16,
	IntegerID:     arrow.PrimitiveTypes.Int32,
	BigIntID:      arrow.PrimitiveTypes.Int64,
	UTinyIntID:    arrow.PrimitiveTypes.Uint8,
	USmallIntID:   arrow.PrimitiveTypes.Uint16,
	UIntegerID:    arrow.PrimitiveTypes.Uint32,
	UBigIntID:     arrow.PrimitiveTypes.Uint64,
	FloatID:       arrow.PrimitiveTypes.Float32,
	DoubleID:      arrow.PrimitiveTypes.Float64,
	VarcharID:     arrow.BinaryTypes.String,
	BlobID:        arrow.BinaryTypes.Binary,
	DateID:        arrow.FixedWidthTypes.Date32,
	TimeID:        arrow.FixedWidthTypes.Time64us,
	TimestampID:   &arrow.TimestampType{Unit: arrow.Microsecond},
	TimestampTZID: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	TimestampNSID: &arrow.TimestampType{Unit: arrow.Nanosecond},
	IntervalID:    arrow.FixedWidthTypes.MonthDayNanoInterval,
}

// Arrow returns the Arrow type of t. HUGEINT becomes decimal128(38, 0) and a bare NULL an int32.
func (t Type) Arrow() arrow.DataType {
	switch t.ID {
	case NullID:
		return Integer.Arrow()
	case HugeIntID:
		return Decimal(MaxPrecision, 0).Arrow()
	case DecimalID:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	}
	return arrowTypes[t.ID]
}

// FromArrow returns the type whose Arrow type is dt, if there is one.
func FromArrow(dt arrow.DataType) (Type, bool) {
	if d, ok := dt.(*arrow.Decimal128Type); ok {
		return Decimal(int(d.Precision), int(d.Scale)), 0 <= d.Scale && d.Scale <= d.Precision
	}
	for id, candidate := range arrowTypes {
		if candidate != nil && arrow.TypeEqual(candidate, dt) {
			return Type{ID: ID(id)}, true
		}
	}
	return Null, false
}
