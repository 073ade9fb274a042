package types

// A nested value is a string of items: a struct has one for each field, a list one for each element,
// and a map one for each entry. An item is a tag and a payload:
//
//	Type        Present                                    NULL
//	IntKind     01, 8 bytes big-endian, top bit flipped    02, 8 zeros
//	FloatKind   01, likewise the float's rank              02, 8 zeros
//	WideKind    01, 16 bytes big-endian, top bit flipped   02, 16 zeros
//	text, blob  01, the bytes with 00 as 00 FF, then 00    02
//	struct      01, its items                              02
//	list, map   01, its items, then 00                     02
//
// So the bytes sort as SQL sorts the values, with NULL items last; a child is a substring of its parent;
// and the n-th of a list of numbers is at a known place. The empty string is an empty list, and reads as
// a struct of NULLs.
//
// Equal values have equal bytes, except that -0.0 stays apart from 0.0, and 1 month from 30 days,
// because they print differently. AppendKey removes that difference.

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unsafe"
)

const (
	endTag     = 0x00
	presentTag = 0x01
	nullTag    = 0x02
	escapeTag  = 0xFF
	signBit    = 1 << 63

	// IntItemBytes is the size of an item of IntKind or FloatKind.
	IntItemBytes  = 9
	wideItemBytes = 17
)

// AppendIntItem appends an item of IntKind.
func AppendIntItem(dst []byte, v int64) []byte {
	return binary.BigEndian.AppendUint64(append(dst, presentTag), uint64(v)^signBit)
}

// AppendFloatItem appends an item of FloatKind, given its bits.
func AppendFloatItem(dst []byte, bits int64) []byte {
	if bits == math.MinInt64 {
		return AppendIntItem(dst, -1) // -0.0, just below 0.0
	}
	return AppendIntItem(dst, FloatRank(bits))
}

// AppendWideItem appends an item of WideKind.
func AppendWideItem(dst []byte, v Int128) []byte {
	return binary.BigEndian.AppendUint64(AppendIntItem(dst, v.Hi), v.Lo)
}

// AppendTextItem appends an item of VARCHAR, BLOB or JSON.
func AppendTextItem(dst []byte, s string) []byte {
	if start, end := len(dst), len(dst)+len(s)+2; end <= cap(dst) && copyShort(dst[start+1:end-1], s) {
		dst = dst[:end]
		dst[start], dst[end-1] = presentTag, endTag
		return dst
	}
	dst = append(dst, presentTag)
	for at := strings.IndexByte(s, endTag); at >= 0; at = strings.IndexByte(s, endTag) {
		dst, s = append(append(dst, s[:at+1]...), escapeTag), s[at+1:]
	}
	return append(append(dst, s...), endTag)
}

// copyShort copies s to dst, which is as long, in a few overlapping moves. It reports false if s is long or holds a zero.
func copyShort(dst []byte, s string) bool {
	order := binary.LittleEndian
	switch n := len(s); {
	case n > 16 || n == 0:
		return false
	case n >= 8:
		head, tail := order.Uint64(bytesOf(s)), order.Uint64(bytesOf(s[n-8:]))
		order.PutUint64(dst, head)
		order.PutUint64(dst[n-8:], tail)
		return zeroBytes(head)|zeroBytes(tail) == 0
	case n >= 4:
		head, tail := order.Uint32(bytesOf(s)), order.Uint32(bytesOf(s[n-4:]))
		order.PutUint32(dst, head)
		order.PutUint32(dst[n-4:], tail)
		return zeroBytes(uint64(head)<<32|uint64(tail)) == 0
	default:
		dst[0], dst[n/2], dst[n-1] = s[0], s[n/2], s[n-1]
		return min(s[0], s[n/2], s[n-1]) != 0
	}
}

// AppendSplitItems appends a text item for each part of s between separators. s holds no zero byte.
func AppendSplitItems(dst []byte, s string, separator byte) []byte {
	at := len(dst) + 1
	dst = slices.Grow(dst, len(s)+strings.Count(s, string([]byte{separator}))+3)
	dst = append(dst, presentTag)[:cap(dst)]
	for i := range len(s) {
		// With no branch on the byte, since parts are short and their ends cannot be foreseen.
		c, step := s[i], 1
		if c == separator {
			c, step = endTag, 2
		}
		dst[at], dst[at+1] = c, presentTag
		at += step
	}
	return append(dst[:at], endTag)
}

// OpenItem starts an item of a nested type. The caller appends its items, and then calls CloseItem.
func OpenItem(dst []byte) []byte { return append(dst, presentTag) }

// CloseItem ends an item of the nested type t.
func (t Type) CloseItem(dst []byte) []byte {
	if t.ID == StructID {
		return dst
	}
	return append(dst, endTag)
}

// AppendNullItem appends a NULL item of type t.
func (t Type) AppendNullItem(dst []byte) []byte {
	null := [wideItemBytes]byte{nullTag}
	return append(dst, null[:max(t.FixedItemBytes(), 1)]...)
}

// AppendItem appends an item of type t.
func (t Type) AppendItem(dst []byte, v Value) []byte {
	switch kind := t.Kind(); {
	case v.Null:
		return t.AppendNullItem(dst)
	case kind == IntKind:
		return AppendIntItem(dst, v.Int)
	case kind == FloatKind:
		return AppendFloatItem(dst, v.Int)
	case kind == WideKind:
		return AppendWideItem(dst, v.Wide)
	case !t.IsNested():
		return AppendTextItem(dst, v.Str)
	}
	dst = OpenItem(dst)
	if t.ID == StructID && v.Str == "" {
		for _, f := range t.Fields() {
			dst = f.Type.AppendNullItem(dst)
		}
	}
	return t.CloseItem(append(dst, v.Str...))
}

// FixedItemBytes returns the size of every item of type t, or 0 if it varies.
func (t Type) FixedItemBytes() int {
	return itemBytesOf[t.Kind()]
}

var itemBytesOf = [...]int{IntKind: IntItemBytes, FloatKind: IntItemBytes, WideKind: wideItemBytes, StringKind: 0}

// IsNullItem reports whether the first of some items is NULL, or there is none.
func IsNullItem(items string) bool { return items == "" || items[0] == nullTag }

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func bigEndian(s string) uint64 { return binary.BigEndian.Uint64(bytesOf(s)) }

const eachByte = 0x0101010101010101

// zeroBytes sets the top bit of the lowest byte of word that is zero, and of none below it.
func zeroBytes(word uint64) uint64 { return (word - eachByte) &^ word & (0x80 * eachByte) }

// indexZero is strings.IndexByte for a zero that is there, and likely near.
func indexZero(s string) int {
	if len(s) < 8 {
		at := 0
		for s[at] != 0 {
			at++
		}
		return at
	}
	if found := zeroBytes(binary.LittleEndian.Uint64(bytesOf(s))); found != 0 {
		return bits.TrailingZeros64(found) / 8
	}
	return strings.IndexByte(s, 0)
}

// IntItem returns the first of some items, which is of IntKind and not NULL.
func IntItem(items string) int64 { return int64(bigEndian(items[1:]) ^ signBit) }

// FloatItem returns the bits of the first of some items, which is of FloatKind and not NULL.
func FloatItem(items string) int64 {
	rank := IntItem(items)
	return rank ^ rank>>63&math.MaxInt64
}

// textItemBytes returns the size of a text item that is not NULL, and whether it holds escapes.
func textItemBytes(items string) (size int, escaped bool) {
	for {
		size += indexZero(items[size:]) + 1
		if size == len(items) || items[size] != escapeTag {
			return size, escaped
		}
		escaped = true
	}
}

// ItemBytes returns the size of the first of some items, which is of type t. It is 0 if there is none.
func (t Type) ItemBytes(items string) int {
	if items == "" {
		return 0
	}
	if t.ID == VarcharID && items[0] != nullTag {
		size, _ := textItemBytes(items)
		return size
	}
	size := t.FixedItemBytes()
	switch {
	case size > 0:
		return size
	case items[0] == nullTag:
		return 1
	case !t.IsNested():
		size, _ = textItemBytes(items)
		return size
	case t.ID == StructID:
		return 1 + t.FieldOffset(items[1:], len(t.Fields()))
	}
	elem := t.Elem()
	step := elem.FixedItemBytes()
	for size = 1; items[size] != endTag; size += step {
		if step == 0 {
			size += elem.ItemBytes(items[size:])
		}
	}
	return size + 1
}

// NextItem returns the first of some items, which is of type t, and the rest. With no item left it returns NULL.
// A string is a view of items, unless it holds a zero byte.
func (t Type) NextItem(items string) (v Value, rest string) {
	switch kind := t.Kind(); {
	case IsNullItem(items):
		return Value{Null: true}, items[t.ItemBytes(items):]
	case kind == IntKind:
		return Value{Int: IntItem(items)}, items[IntItemBytes:]
	case kind == FloatKind:
		return Value{Int: FloatItem(items)}, items[IntItemBytes:]
	case kind == WideKind:
		return Value{Wide: Int128{Hi: IntItem(items), Lo: bigEndian(items[IntItemBytes:])}}, items[wideItemBytes:]
	}
	s, rest := t.NextStringItem(items)
	return Value{Str: s}, rest
}

// NextStringItem is NextItem for an item of StringKind that is not NULL.
func (t Type) NextStringItem(items string) (s, rest string) {
	if !t.IsNested() {
		size, escaped := textItemBytes(items)
		if s = items[1 : size-1]; escaped {
			s = strings.ReplaceAll(s, "\x00\xFF", "\x00")
		}
		return s, items[size:]
	}
	size := t.ItemBytes(items)
	if t.ID == StructID {
		return items[1:size], items[size:]
	}
	return items[1 : size-1], items[size:]
}

// FieldOffset returns where a field's item starts in a value of the struct type t.
func (t Type) FieldOffset(value string, field int) (offset int) {
	for _, f := range t.Fields()[:field] {
		offset += f.Type.ItemBytes(value[offset:])
	}
	return offset
}

// Length returns the number of items in a value of the list or map type t.
func (t Type) Length(value string) (n int) {
	elem := t.Elem()
	if size := elem.FixedItemBytes(); size > 0 {
		return len(value) / size
	}
	if !elem.IsNested() {
		return countTextItems(value)
	}
	for ; value != ""; n++ {
		value = value[elem.ItemBytes(value):]
	}
	return n
}

func countTextItems(items string) (n int) {
	for ; items != ""; n++ {
		size := 1
		if items[0] != nullTag {
			size, _ = textItemBytes(items)
		}
		items = items[size:]
	}
	return n
}

// Skip returns a value of the list or map type t without its first n items.
func (t Type) Skip(value string, n int) string {
	elem := t.Elem()
	if size := elem.FixedItemBytes(); size > 0 {
		return value[min(min(n, len(value))*size, len(value)):]
	}
	for ; n > 0 && value != ""; n-- {
		value = value[elem.ItemBytes(value):]
	}
	return value
}

// Items yields the position and value of each field, element or entry in a value of the nested type t.
func (t Type) Items(value string) iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		for i, rest := 0, value; t.hasItem(i, rest); i++ {
			var v Value
			if v, rest = t.Child(i).NextItem(rest); !yield(i, v) {
				return
			}
		}
	}
}

// hasItem reports whether a value of the nested type t has an item at some position, where rest starts.
func (t Type) hasItem(position int, rest string) bool {
	if t.ID == StructID {
		return position < len(t.Fields())
	}
	return rest != "" && rest[0] != endTag
}

// Child returns the type of the item at some position in a value of the nested type t.
func (t Type) Child(position int) Type {
	if t.ID == StructID {
		return t.Fields()[position].Type
	}
	return t.Elem()
}

// NeedsKey reports whether values of the nested type t can be equal and yet differ in their bytes.
func (t Type) NeedsKey() bool { return t.Has(FloatID) || t.Has(DoubleID) || t.Has(IntervalID) }

// AppendKey appends as many bytes as a value of the nested type t has, which are equal and ordered as the values are.
func (t Type) AppendKey(dst []byte, value string) []byte {
	for i := 0; value != ""; i++ {
		child := t.Child(i)
		size := child.ItemBytes(value)
		dst, value = child.AppendItemKey(dst, value[:size]), value[size:]
	}
	return dst
}

// AppendItemKey is AppendKey for one item of type t.
func (t Type) AppendItemKey(dst []byte, item string) []byte {
	if IsNullItem(item) || !t.NeedsKey() {
		return append(dst, item...)
	}
	switch v, _ := t.NextItem(item); {
	case t.IsFloat():
		return AppendIntItem(dst, FloatRank(v.Int))
	case t.ID == IntervalID:
		return AppendWideItem(dst, Unpack(v.Wide).Length())
	default:
		return t.CloseItem(t.AppendKey(OpenItem(dst), v.Str))
	}
}
