package vector

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

// KindOf returns the kind that holds values of an Arrow type, or an error if none does.
func KindOf(dt arrow.DataType) (types.Kind, error) {
	switch dt.ID() {
	case arrow.BOOL, arrow.INT8, arrow.INT16, arrow.INT32, arrow.INT64, arrow.UINT8, arrow.UINT16, arrow.UINT32,
		arrow.DATE32, arrow.DATE64, arrow.TIME32, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION:
		return types.IntKind, nil
	case arrow.FLOAT32, arrow.FLOAT64:
		return types.FloatKind, nil
	case arrow.DECIMAL128:
		return types.Decimal(int(dt.(*arrow.Decimal128Type).Precision), 0).Kind(), nil
	case arrow.UINT64, arrow.INTERVAL_MONTH_DAY_NANO:
		return types.WideKind, nil
	case arrow.STRING, arrow.BINARY:
		return types.StringKind, nil
	}
	return 0, fmt.Errorf("the Arrow type %s is not supported", dt)
}

// Number is any fixed-width number that Go converts to any other.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Convert converts each number of src into dst.
func Convert[To, From Number](dst []To, src []From) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v)
	}
}

// WidenSigned sign-extends packed integers of the given size in bytes.
func WidenSigned(dst []int64, packed []byte, size int) {
	switch size {
	case 1:
		Convert(dst, memory.Cast[int8](packed))
	case 2:
		Convert(dst, memory.Cast[int16](packed))
	case 4:
		Convert(dst, memory.Cast[int32](packed))
	default:
		copy(memory.Cast[byte](dst), packed)
	}
}

// Narrow packs the low size bytes of each integer.
func Narrow(packed []byte, src []int64, size int) {
	switch size {
	case 1:
		Convert(packed, src)
	case 2:
		Convert(memory.Cast[int16](packed), src)
	case 4:
		Convert(memory.Cast[int32](packed), src)
	default:
		copy(packed, memory.Cast[byte](src))
	}
}

// Widen sign-extends 64-bit integers to 128 bits.
func Widen(dst []types.Int128, src []int64) {
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = types.Wide(v)
	}
}

// LowWords returns the low 64 bits of each value, reusing *buf.
func LowWords(buf *[]int64, src []types.Int128) []int64 {
	dst := Sized(buf, len(src))
	for i, v := range src {
		dst[i] = int64(v.Lo)
	}
	return dst
}

// FromArrow fills v with rows [from, to) of arr, whose type KindOf or types.FromArrow accepts.
// Strings point into arr.
func (v *Vector) FromArrow(arr arrow.Array, from, to int) {
	if extension, ok := arr.(array.ExtensionArray); ok {
		arr = extension.Storage()
	}
	kind := types.WideKind
	if arrow.IsNested(arr.DataType().ID()) {
		kind = types.StringKind
	} else if arr.DataType().ID() != arrow.FIXED_SIZE_BINARY {
		kind, _ = KindOf(arr.DataType())
	}
	v.Reset(kind, to-from)
	if from == to {
		return
	}
	switch arr := arr.(type) {
	case *array.Boolean:
		for i := range v.Ints {
			v.Ints[i] = int64(Bit(arr.Value(from + i)))
		}
	case *array.String:
		sliceText(v.strings, arr.ValueBytes(), arr.ValueOffsets(), from)
	case *array.Binary:
		sliceText(v.strings, arr.ValueBytes(), arr.ValueOffsets(), from)
	case *array.FixedSizeBinary:
		for i := range v.Wides {
			v.Wides[i] = types.UUIDValue([16]byte(arr.Value(from + i))).Wide
		}
	case *array.Struct:
		v.fromArrowStructs(arr, from, to)
	case array.ListLike:
		v.fromArrowLists(arr, from, to)
	default:
		data := arr.Data()
		size := data.DataType().(arrow.FixedWidthDataType).Bytes()
		v.unpack(data.DataType().ID(), data.Buffers()[1].Bytes()[(data.Offset()+from)*size:(data.Offset()+to)*size], size)
	}
	if arr.NullN() > 0 {
		ExpandNulls(v.MakeNulls(), arr, from)
		v.ZeroNulls()
	}
}

// sliceText cuts the strings of an array from some row on. Its text starts at its first offset.
func sliceText(values []string, text []byte, offsets []int32, from int) {
	all, base := memory.String(text), offsets[0]
	start := offsets[from] - base
	for i, end := range offsets[from+1:][:len(values)] {
		values[i], start = all[start:end-base], end-base
	}
}

// ExpandNulls sets nulls from the validity bitmap of arr, starting at a row.
func ExpandNulls(nulls []bool, arr arrow.Array, from int) {
	bitmap, first := arr.NullBitmapBytes(), uint(arr.Data().Offset()+from)
	for i := range nulls {
		at := first + uint(i)
		nulls[i] = bitmap[at/8]>>(at%8)&1 == 0
	}
}

func (v *Vector) unpack(id arrow.Type, packed []byte, size int) {
	switch {
	case id == arrow.FLOAT32:
		Convert(v.Floats(), memory.Cast[float32](packed))
	case id == arrow.UINT8:
		Convert(v.Ints, packed)
	case id == arrow.UINT16:
		Convert(v.Ints, memory.Cast[uint16](packed))
	case id == arrow.UINT32:
		Convert(v.Ints, memory.Cast[uint32](packed))
	case id == arrow.UINT64:
		for i, value := range memory.Cast[uint64](packed) {
			v.Wides[i] = types.Int128{Lo: value}
		}
	case v.Kind == types.WideKind:
		copy(v.Wides, memory.Cast[types.Int128](packed))
	case size == 16:
		LowWords(&v.Ints, memory.Cast[types.Int128](packed))
	default:
		WidenSigned(v.Ints, packed, size)
	}
}

// ToRecord copies b into a record batch, allocated from mem. Each value must fit its field's type.
func (b *Batch) ToRecord(schema *arrow.Schema, mem arrowmemory.Allocator) (arrow.RecordBatch, error) {
	arrays := make([]arrow.Array, len(b.Columns))
	for i, v := range b.Columns {
		arr, err := v.ToArrow(schema.Field(i).Type, mem)
		if err != nil {
			return nil, err
		}
		defer arr.Release()
		arrays[i] = arr
	}
	return array.NewRecordBatch(schema, arrays, int64(b.Rows)), nil
}

// ToArrow copies v into an array of a type.
func (v *Vector) ToArrow(dt arrow.DataType, mem arrowmemory.Allocator) (arrow.Array, error) {
	buffers := make([]*arrowmemory.Buffer, 1, 3)
	allocate := func(size int) []byte {
		buf := arrowmemory.NewResizableBuffer(mem)
		buf.Resize(size)
		buffers = append(buffers, buf)
		return buf.Bytes()
	}
	nulls := 0
	if AnySet(v.Nulls) {
		buffers = buffers[:0]
		nulls = v.rows - packBits(allocate(int(bitutil.BytesForBits(int64(v.rows)))), v.Nulls, false)
	}
	var children []arrow.ArrayData
	defer func() {
		for _, child := range children {
			child.Release()
		}
	}()
	defer func() { arrowmemory.ReleaseBuffers(buffers) }()
	switch {
	case arrow.IsNested(dt.ID()):
		var err error
		if children, err = v.toArrowChildren(dt.(arrow.NestedType), mem, allocate); err != nil {
			return nil, err
		}
	case v.Kind == types.WideKind && dt.ID() == arrow.EXTENSION:
		uuids := memory.Cast[[16]byte](allocate(16 * v.rows))
		for i, value := range v.Wides {
			uuids[i] = types.Value{Wide: value}.UUID()
		}
	case v.Kind == types.StringKind:
		total := v.TextBytes()
		if total > math.MaxInt32 {
			return nil, fmt.Errorf("a batch of %d rows holds over 2 GiB of text", v.rows)
		}
		offsets := memory.Cast[int32](allocate(4 * (v.rows + 1)))
		offsets[0] = 0
		PackStrings(allocate(total), offsets, v.Strings())
	case dt.ID() == arrow.BOOL:
		packBits(allocate(int(bitutil.BytesForBits(int64(v.rows)))), v.Ints, 1)
	default:
		size := dt.(arrow.FixedWidthDataType).Bytes()
		v.pack(dt.ID(), allocate(size*v.rows), size)
	}
	data := array.NewData(dt, v.rows, buffers, children, nulls, 0)
	defer data.Release()
	return array.MakeFromData(data), nil
}

// PackStrings copies values end to end into text, from offsets[0] on, and sets the following offsets.
func PackStrings(text []byte, offsets []int32, values []string) {
	at := int(offsets[0])
	offsets = offsets[1:][:len(values)]
	for i, s := range values {
		at += CopyText(text[at:], s)
		offsets[i] = int32(at)
	}
}

// packBits sets a bit for each value that equals want, and returns how many do.
func packBits[T comparable](bitmap []byte, values []T, want T) (set int) {
	clear(bitmap)
	for i, value := range values {
		bit := Bit(value == want)
		bitmap[uint(i)/8] |= byte(bit << (uint(i) % 8))
		set += bit
	}
	return set
}

func (v *Vector) pack(id arrow.Type, packed []byte, size int) {
	switch {
	case id == arrow.FLOAT32:
		Convert(memory.Cast[float32](packed), v.Floats())
	case v.Kind == types.WideKind && size == 16:
		copy(packed, memory.Cast[byte](v.Wides))
	case v.Kind == types.WideKind:
		var low [256]int64
		for from, buf := 0, low[:]; from < v.rows; from += len(low) {
			Narrow(packed[from*size:], LowWords(&buf, v.Wides[from:min(from+len(low), v.rows)]), size)
		}
	case size == 16:
		Widen(memory.Cast[types.Int128](packed), v.Ints)
	default:
		Narrow(packed, v.Ints, size)
	}
}

// RecordBytes returns the size of a record's buffers.
func RecordBytes(rec arrow.RecordBatch) (total int64) {
	for _, column := range rec.Columns() {
		total += int64(column.Data().SizeInBytes())
	}
	return total
}
