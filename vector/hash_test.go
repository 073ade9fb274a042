package vector

import (
	"math"
	"slices"
	"testing"

	"github.com/shufsql/shufsql/types"
)

var null = types.Value{Null: true}

func vectorOf(kind types.Kind, values ...types.Value) *Vector {
	v := new(Vector)
	v.Reset(kind, len(values))
	for row, value := range values {
		v.SetValue(row, value)
	}
	return v
}

func hashOf(seed uint64, keys ...*Vector) []uint64 {
	return Hash(new([]uint64), keys, keys[0].Len(), seed)
}

// Machines that shuffle to each other must agree on these, whatever their platform.
func TestHashesAreStable(t *testing.T) {
	integer, text := vectorOf(types.IntKind, types.Value{Int: -42}), vectorOf(types.StringKind, types.Value{Str: "shuffle"})
	got := slices.Concat(
		hashOf(0, integer), hashOf(7, integer), hashOf(0, text), hashOf(0, integer, text), hashOf(0, text, integer),
		hashOf(0, vectorOf(types.IntKind, types.Value{}, null)),
		hashOf(0, vectorOf(types.FloatKind, types.FloatValue(1.5))),
		hashOf(0, vectorOf(types.WideKind, types.Value{Wide: types.Int128{Lo: 1, Hi: 2}})))
	want := []uint64{
		0x9577fa87be3ce008, 0x3f2393324a98a7e6, 0x9ed4fee32f801258, 0x3b7507c416cf579e, 0xd8bfb4ad1ae020a6,
		0x620ef2e9de171dec, 0x474b0678917bc0f1, 0x3ee9a8396d2c74ae, 0x14155c75d0d0408d,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestKeysHashAlikeExactlyWhenTheyAreEqual(t *testing.T) {
	float := types.FloatValue
	// The values in a group are one key.
	for kind, groups := range map[types.Kind][][]types.Value{
		types.IntKind:    {{null, null}, {{}}, {{Int: 1}}, {{Int: 1 << 32}}},
		types.WideKind:   {{null}, {{}}, {{Wide: types.Int128{Lo: 1}}}, {{Wide: types.Int128{Hi: 1}}}},
		types.StringKind: {{null}, {{}}, {{Str: "a"}}, {{Str: "a\x00"}}},
		types.FloatKind:  {{null}, {float(0), float(math.Copysign(0, -1))}, {float(math.NaN()), {Int: -1}}, {float(math.Inf(1))}},
	} {
		for i, left := range groups {
			for j, right := range groups {
				a, b := vectorOf(kind, left[0]), vectorOf(kind, right[len(right)-1])
				differs := []bool{false}
				found := MarkUnequal(differs, a, AllRows(1), b, AllRows(1))
				if alike := slices.Equal(hashOf(0, a), hashOf(0, b)); alike != (i == j) || found == alike || differs[0] != found {
					t.Errorf("%+v and %+v: hash alike %t, unequal %t", a.Value(0), b.Value(0), alike, found)
				}
			}
		}
	}
}

func TestDictionaryStringsHashAsPlainOnes(t *testing.T) {
	want := hashOf(3, vectorOf(types.StringKind, types.Value{Str: "b"}, null, types.Value{Str: "a"}))
	for _, entries := range []int{3, MaxRows + 1} {
		dict := &Dictionary{Entries: make([]string, entries)}
		copy(dict.Entries, []string{"a", "b"})
		var v Vector
		v.ResetCodes(dict, 3)
		copy(v.Codes, []int32{1, 1, 0})
		v.MakeNulls()[1] = true
		if v.ZeroNulls(); !slices.Equal(hashOf(3, &v), want) {
			t.Errorf("codes into %d entries hash differently", entries)
		}
	}
}

// Partitions use a hash's high bits and tables its low ones.
func TestRegularKeysSpreadOverHighAndLowBits(t *testing.T) {
	const buckets, mean = 64, 256
	keys := make([]int64, buckets*mean)
	for shift := range 50 {
		for i := range keys {
			keys[i] = int64(i) << shift
		}
		var v Vector
		v.SetInts(types.IntKind, keys)
		counts := make([]int, 2*buckets)
		for _, hash := range hashOf(0, &v) {
			counts[hash>>58]++
			counts[buckets+hash%buckets]++
		}
		if slices.Min(counts) < mean*2/3 || slices.Max(counts) > mean*4/3 {
			t.Errorf("multiples of 2^%d put %d to %d keys in a bucket", shift, slices.Min(counts), slices.Max(counts))
		}
	}
}
