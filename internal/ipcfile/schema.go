package ipcfile

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/shufsql/shufsql/types"
)

const maxDepth, maxFields = 64, 100_000

// A layout is how an array's values lie in its buffers.
type layout uint8

const (
	allNull layout = iota
	bitmap
	signed
	unsigned
	float
	ticks      // integers in another unit than the type's
	interval   // months; days and milliseconds; or months, days and nanoseconds
	fixedBytes // or a UUID
	offsetBytes
	viewBytes
	offsetList
	fixedList
	structure
	coded
)

// A field is a node of the schema.
type field struct {
	name        string
	typ         types.Type
	unsupported string // the Arrow type that cannot be read, here or within

	layout layout
	width  int // bytes of a value, an offset or a code, or items of a fixed list
	// For ticks, a value is multiplied by the one and divided by the other.
	multiplier, divisor int64
	buffers             int // apart from those that views point into
	children            []*field

	// A coded field has no children. Its values are in other messages.
	dictionary   *field
	dictionaryID int64
}

// The members of the union Type in Arrow's Schema.fbs.
const (
	nullType = iota + 1
	intType
	floatType
	binaryType
	utf8Type
	boolType
	decimalType
	dateType
	timeType
	timestampType
	intervalType
	listType
	structType
	unionType
	fixedBinaryType
	fixedListType
	mapType
	durationType
	largeBinaryType
	largeUTF8Type
	largeListType
	runEndType
	binaryViewType
	utf8ViewType
	listViewType
	largeListViewType
)

type schemaParser struct{ fields int }

func parseSchema(schema table) ([]*field, error) {
	if schema.int16(0, 0) != 0 {
		return nil, errors.New("big-endian Arrow data is not supported")
	}
	return new(schemaParser).parseAll(schema.children(1), 0)
}

func (p *schemaParser) parseAll(tables []table, depth int) (fields []*field, err error) {
	if p.fields += len(tables); p.fields > maxFields || depth > maxDepth {
		return nil, fmt.Errorf("the schema has over %d fields or %d levels, which is the limit", maxFields, maxDepth)
	}
	for _, t := range tables {
		f := &field{name: t.string(0), buffers: 2}
		if f.children, err = p.parseAll(t.children(5), depth+1); err != nil {
			return nil, err
		}
		for _, child := range f.children {
			f.unsupported = cmp.Or(f.unsupported, child.unsupported)
		}
		details, _ := t.child(3)
		if err := f.setType(t.int8(2), details); err != nil {
			return nil, err
		}
		f.applyExtension(t.children(6))
		if encoding, ok := t.child(4); ok {
			f = &field{name: f.name, typ: f.typ, unsupported: f.unsupported, layout: coded, width: 4, buffers: 2, dictionary: f, dictionaryID: encoding.int64(0)}
			if index, ok := encoding.child(1); ok {
				f.width = index.int32(0, 0) / 8
			}
			if f.width != 1 && f.width != 2 && f.width != 4 && f.width != 8 {
				return nil, errCorrupt
			}
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func (f *field) set(t types.Type, l layout, width int) { f.typ, f.layout, f.width = t, l, width }

// setTicks takes a TimeUnit, and makes values microseconds.
func (f *field) setTicks(t types.Type, width, unit int) {
	f.set(t, ticks, width)
	f.multiplier, f.divisor = [...]int64{1e6, 1e3, 1, 1}[unit], [...]int64{1, 1, 1, 1e3}[unit]
}

// setType may index out of range, which parse reports as corruption.
func (f *field) setType(id int, details table) error {
	switch id {
	case nullType:
		f.layout, f.buffers = allNull, 0
		return nil
	case boolType:
		f.set(types.Boolean, bitmap, 0)
	case intType:
		width := details.int32(0, 0) / 8
		f.set([...]types.Type{1: types.TinyInt, 2: types.SmallInt, 4: types.Integer, 8: types.BigInt}[width], signed, width)
		if details.int8(1) == 0 {
			f.set([...]types.Type{1: types.UTinyInt, 2: types.USmallInt, 4: types.UInteger, 8: types.UBigInt}[width], unsigned, width)
		}
	case floatType:
		precision := details.int16(0, 0)
		f.set([...]types.Type{types.Float, types.Float, types.Double}[precision], float, 2<<precision)
	case decimalType:
		precision, scale, width := details.int32(0, 0), details.int32(1, 0), details.int32(2, 128)/8
		if precision < 1 || precision > types.MaxPrecision || scale < 0 || scale > precision {
			f.unsupported = fmt.Sprintf("decimal(%d, %d)", precision, scale)
		} else if width == 16 || width == 32 || (width == 4 || width == 8) && precision <= types.MaxIntPrecision {
			f.set(types.Decimal(precision, scale), signed, width)
		}
	case dateType:
		if f.set(types.Date, signed, 4); details.int16(0, 1) == 1 {
			f.set(types.Date, ticks, 8)
			f.multiplier, f.divisor = 1, types.MicrosPerDay/1000
		}
	case timeType:
		unit := details.int16(0, 1)
		f.setTicks(types.Time, [...]int{4, 4, 8, 8}[unit], unit)
	case timestampType:
		if f.setTicks(types.Timestamp, 8, details.int16(0, 0)); details.string(1) != "" {
			f.typ = types.TimestampTZ
		} else if f.divisor > 1 {
			f.set(types.TimestampNS, signed, 8)
		}
	case durationType:
		f.setTicks(types.Interval, 8, details.int16(0, 1))
	case intervalType:
		f.set(types.Interval, interval, [...]int{4, 8, 16}[details.int16(0, 0)])
	case fixedBinaryType:
		f.set(types.Blob, fixedBytes, details.int32(0, 0))
	case binaryType, utf8Type, largeBinaryType, largeUTF8Type, binaryViewType, utf8ViewType:
		f.setBytes(id)
	case listType, largeListType, fixedListType, mapType, structType:
		f.setNested(id, details)
	case unionType:
		f.unsupported, f.buffers = "union", 1+details.int16(0, 0)
	case runEndType:
		f.unsupported, f.buffers = "run-end encoded", 0
	case listViewType, largeListViewType:
		f.unsupported, f.buffers = "list view", 3
	default:
		return fmt.Errorf("the field %q has the Arrow type number %d, which is not known", f.name, id)
	}
	if f.unsupported == "" && (f.typ == types.Null || f.width < 0 || len(f.children) > 0 && !f.typ.IsNested()) {
		return errCorrupt
	}
	return nil
}

func (f *field) setBytes(id int) {
	t := types.Blob
	if id == utf8Type || id == largeUTF8Type || id == utf8ViewType {
		t = types.Varchar
	}
	switch f.buffers = 3; id {
	case binaryType, utf8Type:
		f.set(t, offsetBytes, 4)
	case largeBinaryType, largeUTF8Type:
		f.set(t, offsetBytes, 8)
	default:
		f.set(t, viewBytes, 16)
		f.buffers = 2
	}
}

func (f *field) setNested(id int, details table) {
	if id == structType || id == fixedListType {
		f.buffers = 1
	}
	switch {
	case f.unsupported != "":
	case id == structType && len(f.children) == 0:
		f.unsupported = "struct without fields"
	case id == structType:
		fields := make([]types.Field, len(f.children))
		for i, child := range f.children {
			fields[i] = types.Field{Name: child.name, Type: child.typ}
		}
		f.set(types.Struct(fields...), structure, 0)
	case len(f.children) != 1:
	case id == listType:
		f.set(types.List(f.children[0].typ), offsetList, 4)
	case id == largeListType:
		f.set(types.List(f.children[0].typ), offsetList, 8)
	case id == fixedListType:
		f.set(types.List(f.children[0].typ), fixedList, details.int32(0, 0))
	case f.children[0].layout == structure && len(f.children[0].children) == 2:
		entry := f.children[0].children
		f.set(types.Map(entry[0].typ, entry[1].typ), offsetList, 4)
	}
}

// applyExtension gives the standard extension types their meaning. Others are read as they are stored.
func (f *field) applyExtension(metadata []table) {
	for _, pair := range metadata {
		switch name := pair.string(1); {
		case pair.string(0) != "ARROW:extension:name":
		case name == "arrow.uuid" && f.layout == fixedBytes && f.width == 16:
			f.typ = types.UUID
		case name == "arrow.json" && f.typ == types.Varchar:
			f.typ = types.JSON
		}
	}
}
