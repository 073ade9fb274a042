package types

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A tree is a value in the plainest form, to check the encoding against.
type tree struct {
	Value
	children []tree
}

func drawType(t *rapid.T, depth int) Type {
	switch choice := rapid.IntRange(0, 2).Draw(t, "shape"); {
	case depth > 0 && choice == 0:
		return List(drawType(t, depth-1))
	case depth > 0 && choice == 1:
		return Struct(Field{"a", drawType(t, depth-1)}, Field{"it's", drawType(t, depth-1)})
	}
	return rapid.SampledFrom([]Type{BigInt, Double, HugeInt, Varchar, Blob, Interval}).Draw(t, "leaf")
}

func drawTree(t *rapid.T, typ Type, mayBeNull bool) (v tree) {
	number := rapid.SampledFrom([]int64{math.MinInt64, -1, 0, 1, 255, 256, math.MaxInt64})
	switch {
	case mayBeNull && rapid.IntRange(0, 5).Draw(t, "null") == 0:
		v.Null = true
	case typ.IsNested():
		n := 2
		if typ.ID == ListID {
			n = rapid.IntRange(0, 3).Draw(t, "length")
		}
		var items []byte
		for i := range n {
			v.children = append(v.children, drawTree(t, typ.Child(i), true))
			items = typ.Child(i).AppendItem(items, v.children[i].Value)
		}
		v.Str = string(items)
	case typ == BigInt:
		v.Int = number.Draw(t, "int")
	case typ == HugeInt:
		v.Wide = Int128{Hi: number.Draw(t, "high") / 2, Lo: uint64(number.Draw(t, "low"))}
	case typ == Double:
		v.Value = FloatValue(rapid.SampledFrom([]float64{math.Inf(-1), -5e-324, math.Copysign(0, -1), 0, 1.5, math.Float64frombits(0x7FF8 << 48)}).Draw(t, "float"))
	case typ == Interval:
		v.Wide, _ = rapid.SampledFrom([]Duration{{Months: 1}, {Days: 30}, {Days: -1}, {Micros: 5}}).Draw(t, "interval").Pack()
	default:
		parts := []string{"\x00", "\x01", "\x02", "a", "longer text", " ", "'", `\`, ",", "null", "]"}
		if typ == Blob {
			parts = append(parts, "\xFF")
		}
		v.Str = strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 3).Draw(t, "text"), "")
	}
	return v
}

func compareTrees(typ Type, a, b tree) int {
	switch {
	case a.Null || b.Null:
		return cmp.Compare(BoolValue(a.Null).Int, BoolValue(b.Null).Int)
	case typ == Interval:
		return Unpack(a.Wide).Length().Compare(Unpack(b.Wide).Length())
	case !typ.IsNested():
		return Compare(typ.Kind(), a.Value, b.Value)
	}
	for i := range min(len(a.children), len(b.children)) {
		if order := compareTrees(typ.Child(i), a.children[i], b.children[i]); order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a.children), len(b.children))
}

func TestKeysSortAsValuesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := List(drawType(t, 2))
		a, b := drawTree(t, typ, false), drawTree(t, typ, false)
		if got, want := bytes.Compare(typ.AppendKey(nil, a.Str), typ.AppendKey(nil, b.Str)), compareTrees(typ, a, b); got != want {
			t.Fatalf("%s and %s compare as %d, want %d", typ.Format(a.Value), typ.Format(b.Value), got, want)
		}
	})
}

func TestItemsAndTextReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typ := List(drawType(t, 2))
		list := drawTree(t, typ, false)
		var read []Value
		for _, v := range typ.Items(list.Str) {
			read = append(read, v)
		}
		if !slices.EqualFunc(read, list.children, func(v Value, want tree) bool { return v == want.Value }) || typ.Length(list.Str) != len(read) {
			t.Fatalf("read %v, want %v", read, list.children)
		}
		text := typ.Format(list.Value)
		if parsed, ok := typ.Parse(text); !ok || parsed != list.Value {
			t.Fatalf("%q came back as %q (%t)", text, typ.Format(parsed), ok)
		}
		if json := string(typ.AppendJSON(nil, list.Value)); !IsJSON(json) {
			t.Fatalf("%q is not JSON", json)
		}
	})
}

func TestNestedTypesSurviveGob(t *testing.T) {
	want := []Type{Null, Decimal(9, 2), Struct(), Map(Varchar, List(Struct(Field{"a", UUID}, Field{"", Null})))}
	var wire bytes.Buffer
	var got []Type
	if err := cmp.Or(gob.NewEncoder(&wire).Encode(want), gob.NewDecoder(&wire).Decode(&got)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}
