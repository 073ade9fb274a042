package types

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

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
	UUIDID:        extensions.NewUUIDType(),
	JSONID:        &extensions.JSONType{Storage: arrow.BinaryTypes.String},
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
	case ListID:
		return arrow.ListOf(t.Elem().Arrow())
	case MapID:
		return arrow.MapOf(t.MapKey().Arrow(), t.MapValue().Arrow())
	case StructID:
		fields := make([]arrow.Field, len(t.Fields()))
		for i, f := range t.Fields() {
			fields[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow(), Nullable: true}
		}
		return arrow.StructOf(fields...)
	}
	return arrowTypes[t.ID]
}

// Stored returns a flat type that holds the stored values of t unchanged, for those who only carry them.
func (t Type) Stored() Type {
	switch {
	case t.ID == UUIDID:
		return HugeInt
	case t.ID == JSONID || t.IsNested():
		return Blob
	}
	return t
}

// FromArrow returns the type whose Arrow type is dt, if there is one.
func FromArrow(dt arrow.DataType) (Type, bool) {
	switch dt := dt.(type) {
	case *arrow.Decimal128Type:
		return Decimal(int(dt.Precision), int(dt.Scale)), 0 <= dt.Scale && dt.Scale <= dt.Precision
	case *arrow.ListType:
		elem, ok := FromArrow(dt.Elem())
		return List(elem), ok
	case *arrow.MapType:
		key, keyOK := FromArrow(dt.KeyType())
		value, valueOK := FromArrow(dt.ItemType())
		return Map(key, value), keyOK && valueOK
	case *arrow.StructType:
		fields := make([]Field, dt.NumFields())
		for i, f := range dt.Fields() {
			t, ok := FromArrow(f.Type)
			if !ok {
				return Null, false
			}
			fields[i] = Field{f.Name, t}
		}
		return Struct(fields...), true
	}
	for id, candidate := range arrowTypes {
		if candidate != nil && arrow.TypeEqual(candidate, dt) {
			return Type{ID: ID(id)}, true
		}
	}
	return Null, false
}
