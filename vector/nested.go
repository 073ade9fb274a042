package vector

import (
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

// ItemBytes returns the room that v's rows take as items, unless their text holds zero bytes.
// The methods that pack append, so too little room costs an allocation and no more.
func (v *Vector) ItemBytes() int {
	if v.Kind == types.StringKind {
		return v.TextBytes() + 2*v.rows
	}
	return (1 + v.Kind.ValueBytes()) * v.rows
}

// MaxItemBytes is ItemBytes for any text, where a zero byte takes two.
func (v *Vector) MaxItemBytes() int { return v.ItemBytes() + v.TextBytes() }

// AppendItems appends rows [from, to) of v, whose type is t, as items of a nested value.
func (v *Vector) AppendItems(dst []byte, t types.Type, from, to int) []byte {
	if v.Kind == types.IntKind && v.Nulls == nil {
		for _, value := range v.Ints[from:to] {
			dst = types.AppendIntItem(dst, value)
		}
		return dst
	}
	for row := from; row < to; row++ {
		switch {
		case v.IsNull(row):
			dst = t.AppendNullItem(dst)
		case v.Kind == types.IntKind:
			dst = types.AppendIntItem(dst, v.Ints[row])
		case v.Kind == types.FloatKind:
			dst = types.AppendFloatItem(dst, v.Ints[row])
		case v.Kind == types.WideKind:
			dst = types.AppendWideItem(dst, v.Wides[row])
		case t.IsNested():
			dst = t.AppendItem(dst, types.Value{Str: v.Strings()[row]})
		default:
			dst = types.AppendTextItem(dst, v.Strings()[row])
		}
	}
	return dst
}

// PackColumns sets each row of v that is not NULL to a struct or list of type t, with an item from each column.
// v was Reset. Its strings are appended to text, which is returned.
func (v *Vector) PackColumns(text []byte, t types.Type, columns []*Vector) []byte {
	for row := range v.strings {
		start := len(text)
		if !v.IsNull(row) {
			for i, column := range columns {
				text = column.AppendItems(text, t.Child(i), row, row+1)
			}
		}
		v.strings[row] = memory.String(text[start:])
	}
	return text
}

// PackLists sets each row of v that is not NULL to the list or map of type t that holds elements
// [offsets[row], offsets[row+1]). v was Reset. Its strings are appended to text, which is returned.
func (v *Vector) PackLists(text []byte, t types.Type, elements *Vector, offsets []int32) []byte {
	for row := range v.strings {
		start := len(text)
		if !v.IsNull(row) {
			text = elements.AppendItems(text, t.Elem(), int(offsets[row]), int(offsets[row+1]))
		}
		v.strings[row] = memory.String(text[start:])
	}
	return text
}

// TakeItems fills v with the first item of each string, which is of type t, and drops it from the string.
// An empty string gives NULL. Called for each field in turn, it takes structs apart.
func (v *Vector) TakeItems(t types.Type, items []string) {
	v.Reset(t.Kind(), len(items))
	for row, s := range items {
		items[row] = v.ReadItems(t, s, row, row+1)
	}
}

// ReadItems sets rows [from, to) of v, which was Reset, to items of type t, or to NULL once they run out.
// It returns the items that are left.
func (v *Vector) ReadItems(t types.Type, items string, from, to int) (rest string) {
	rest, from = v.readSome(t, items, from, to)
	v.setNulls(from, to)
	return rest
}

// readSome is ReadItems, except that it stops at the row where the items run out.
func (v *Vector) readSome(t types.Type, items string, row, to int) (rest string, end int) {
	for ; row < to && items != ""; row++ {
		switch {
		case types.IsNullItem(items):
			v.setNulls(row, row+1)
			items = items[t.ItemBytes(items):]
		case v.Kind == types.IntKind:
			v.Ints[row], items = types.IntItem(items), items[types.IntItemBytes:]
		case v.Kind == types.FloatKind:
			v.Ints[row], items = types.FloatItem(items), items[types.IntItemBytes:]
		case v.Kind == types.StringKind:
			v.strings[row], items = t.NextStringItem(items)
		default:
			var value types.Value
			value, items = t.NextItem(items)
			v.Wides[row] = value.Wide
		}
	}
	return items, row
}

func (v *Vector) setNulls(from, to int) {
	for row := from; row < to; row++ {
		v.SetValue(row, types.Value{Null: true})
	}
}

// UnpackLists fills v with all the elements of some lists or maps of type t, however many they are,
// and sets offsets, which has one more item than lists, to where each starts and the last ends.
func (v *Vector) UnpackLists(t types.Type, lists []string, offsets []int32) {
	offsets[0] = 0
	for i, list := range lists {
		offsets[i+1] = offsets[i] + int32(t.Length(list))
	}
	v.Reset(t.Elem().Kind(), int(offsets[len(lists)]))
	for i, list := range lists {
		v.ReadItems(t.Elem(), list, int(offsets[i]), int(offsets[i+1]))
	}
}
