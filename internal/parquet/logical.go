package parquet

import (
	"fmt"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// convertedTypes are the members of ConvertedType, which came before logical types.
var convertedTypes = [...]struct {
	name    string
	logical logicalType
}{
	{"UTF8", logicalType{id: stringLogical}},
	{"MAP", logicalType{id: mapLogical}},
	{"MAP_KEY_VALUE", logicalType{id: mapLogical}},
	{"LIST", logicalType{id: listLogical}},
	{"ENUM", logicalType{id: enumLogical}},
	{"DECIMAL", logicalType{id: decimalLogical}},
	{"DATE", logicalType{id: dateLogical}},
	{"TIME_MILLIS", logicalType{id: timeLogical, unit: millis}},
	{"TIME_MICROS", logicalType{id: timeLogical, unit: micros}},
	{"TIMESTAMP_MILLIS", logicalType{id: timestampLogical, unit: millis}},
	{"TIMESTAMP_MICROS", logicalType{id: timestampLogical, unit: micros}},
	{"UINT_8", logicalType{id: integerLogical, bits: 8}},
	{"UINT_16", logicalType{id: integerLogical, bits: 16}},
	{"UINT_32", logicalType{id: integerLogical, bits: 32}},
	{"UINT_64", logicalType{id: integerLogical, bits: 64}},
	{"INT_8", logicalType{id: integerLogical, bits: 8, signed: true}},
	{"INT_16", logicalType{id: integerLogical, bits: 16, signed: true}},
	{"INT_32", logicalType{id: integerLogical, bits: 32, signed: true}},
	{"INT_64", logicalType{id: integerLogical, bits: 64, signed: true}},
	{"JSON", logicalType{id: jsonLogical}},
	{"BSON", logicalType{id: bsonLogical}},
	{"INTERVAL", logicalType{id: intervalLogical}},
}

func (e *element) hasConvertedType() bool {
	return e.converted.present && uint64(e.converted.value) < uint64(len(convertedTypes))
}

// logicalType returns what an element's annotations mean.
func (e *element) logicalType() logicalType {
	if e.logical.id != noLogical || !e.hasConvertedType() {
		return e.logical
	}
	t := convertedTypes[e.converted.value].logical
	t.scale, t.precision = e.scale.value, e.precision.value
	return t
}

var logicalNames = [...]string{
	"none", "String", "Map", "List", "Enum", "Decimal", "Date", "Time", "Timestamp", "Interval", "Int", "Null", "Json", "Bson",
	"UUID", "Float16", "Variant", "Geometry", "Geography",
}

func (t logicalType) String() string {
	if t.id < 0 || t.id >= len(logicalNames) {
		return fmt.Sprintf("UnknownType(%d)", t.id)
	}
	var parameters string
	switch t.id {
	case noLogical:
		return logicalNames[t.id]
	case decimalLogical:
		parameters = fmt.Sprintf("scale=%d, precision=%d", t.scale, t.precision)
	case integerLogical:
		parameters = fmt.Sprintf("bitWidth=%d, isSigned=%d", t.bits, vector.Bit(t.signed))
	case timeLogical, timestampLogical:
		units := []any{vector.Bit(t.utc), "<null>", "<null>", "<null>"}
		if name, known := map[int]string{millis: "MilliSeconds()", micros: "MicroSeconds()", nanos: "NanoSeconds()"}[t.unit]; known {
			units[t.unit] = name
		}
		parameters = fmt.Sprintf("isAdjustedToUTC=%d, unit=TimeUnit(MILLIS=%s, MICROS=%s, NANOS=%s)", units...)
	}
	return logicalNames[t.id] + "Type(" + parameters + ")"
}

func (l *leaf) holdsBytes() bool {
	return l.physical == pq.Types.ByteArray || l.physical == pq.Types.FixedLenByteArray
}

func (l *leaf) holdsIntegers() bool {
	return l.physical == pq.Types.Int32 || l.physical == pq.Types.Int64
}

// chooseDecoder gives a leaf its SQL type and its decoder, which is zero if the annotation does not suit the physical type.
func (l *leaf) chooseDecoder() {
	l.typ, l.plain = l.physicalDecoder()
	l.ordered, l.verbatim = l.physical != pq.Types.Int96, l.physical != pq.Types.Int96
	if l.plain.decode == nil {
		return
	}
	hasLength := func(bytes int) bool { return l.physical == pq.Types.FixedLenByteArray && l.length == bytes }
	hasUnit := l.logical.unit >= millis && l.logical.unit <= nanos
	switch id := l.logical.id; {
	case id == noLogical || id == bsonLogical:
	case id == nullLogical:
		l.typ, l.ordered, l.verbatim = types.Null, false, false
	case (id == stringLogical || id == enumLogical) && l.holdsBytes():
		l.typ, l.plain = types.Varchar, l.textDecoder()
	case id == jsonLogical && l.holdsBytes():
		l.typ, l.plain = types.JSON, l.textDecoder()
	case id == decimalLogical && (l.holdsIntegers() || l.holdsBytes()):
		l.chooseDecimal()
	case id == integerLogical && l.holdsIntegers():
		l.chooseInteger()
	case id == dateLogical && l.physical == pq.Types.Int32:
		l.typ = types.Date
	case id == timeLogical && l.holdsIntegers() && hasUnit:
		l.chooseMicros(types.Time)
	case id == timestampLogical && l.physical == pq.Types.Int64 && hasUnit && l.logical.utc:
		l.chooseMicros(types.TimestampTZ)
	case id == timestampLogical && l.physical == pq.Types.Int64 && l.logical.unit == nanos:
		l.typ = types.TimestampNS
	case id == timestampLogical && l.physical == pq.Types.Int64 && hasUnit:
		l.chooseMicros(types.Timestamp)
	case id == timestampLogical && l.physical == pq.Types.Int96:
	case id == intervalLogical && hasLength(12):
		l.typ, l.plain, l.ordered, l.verbatim = types.Interval, fixed(12, decodeIntervals), false, false
	case id == uuidLogical && hasLength(16):
		l.typ, l.plain = types.UUID, fixed(16, decodeUUIDs)
	case id == float16Logical && hasLength(2):
		l.typ, l.plain, l.verbatim = types.Float, fixed(2, decodeHalves), false
	case id > variantLogical || id < 0:
		// The format says to read a type that is unknown as it is stored.
		l.ordered = false
	default:
		l.plain = plainDecoder{}
	}
}

func (l *leaf) physicalDecoder() (types.Type, plainDecoder) {
	switch l.physical {
	case pq.Types.Boolean:
		return types.Boolean, plainDecoder{decode: refuseBooleans}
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
	case pq.Types.ByteArray:
		return types.Blob, plainDecoder{decode: decodeBlobs}
	case pq.Types.FixedLenByteArray:
		return types.Blob, fixedBlobs(l.length)
	}
	return types.Null, plainDecoder{}
}

func (l *leaf) textDecoder() plainDecoder {
	if l.physical == pq.Types.ByteArray {
		return plainDecoder{decode: decodeText}
	}
	return l.plain.then(func(out *vector.Vector) error { return checkText(out.Strings()) })
}

func (l *leaf) chooseInteger() {
	width, known := map[int64]types.ID{8: 0, 16: 1, 32: 2, 64: 3}[l.logical.bits]
	switch wide := l.physical == pq.Types.Int64; {
	case !known || wide != (l.logical.bits == 64):
		l.plain = plainDecoder{}
	case l.logical.signed:
		l.typ = types.Type{ID: types.TinyIntID + width}
	case wide:
		l.typ, l.plain = types.UBigInt, fixed(8, decodeUnsigned64)
	default:
		l.typ, l.plain = types.Type{ID: types.UTinyIntID + width}, converted[uint32](types.IntKind)
	}
}

func (l *leaf) chooseMicros(t types.Type) {
	if l.typ = t; l.logical.unit != micros {
		l.plain, l.verbatim = microsDecoder(l.plain.valueBytes, l.logical.unit), false
	}
}

func (l *leaf) chooseDecimal() {
	precision, scale := l.logical.precision, l.logical.scale
	switch {
	case precision < 1 || scale < 0 || scale > precision || precision > maxLongDecimalDigits:
		l.plain = plainDecoder{}
	case precision > types.MaxPrecision && l.holdsBytes():
		l.typ, l.plain, l.verbatim = types.Double, longDecimals(l.plain, int(scale)), false
	case l.holdsBytes():
		l.typ = types.Decimal(int(precision), int(scale))
		l.plain, l.verbatim = byteDecimals(l.plain, l.typ.Kind()), false
	case precision > types.MaxIntPrecision:
		l.plain = plainDecoder{}
	default:
		l.typ = types.Decimal(int(precision), int(scale))
	}
}
