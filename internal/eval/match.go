package eval

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A matcher returns the positions at which a test of its operands is true, in a buffer of its own.
type matcher func(operands []*vector.Vector) []int32

// maxListedItems is the longest IN list that is searched rather than hashed.
const maxListedItems = 8

// newMatcher compiles a comparison, IN, IS NULL or IS NOT DISTINCT FROM.
func newMatcher(e *plan.Expr) (operands []*plan.Expr, match matcher) {
	var buf []int32
	switch e.Op {
	case plan.IsNull:
		return e.Args, func(args []*vector.Vector) []int32 { return vector.Where(&buf, args[0].Nulls, true) }
	case plan.NotDistinct:
		var differs []bool
		return e.Args, func(args []*vector.Vector) []int32 {
			all := vector.AllRows(args[0].Len())
			clear(vector.Sized(&differs, len(all)))
			vector.MarkUnequal(differs, args[0], all, args[1], all)
			return vector.Where(&buf, differs, false)
		}
	case plan.In:
		return e.Args[:1], newListMatcher(e.Args[0].Type.Kind(), e.Args[1:])
	}
	if r, ok := constantRange(e); ok {
		return e.Args[:1], func(args []*vector.Vector) []int32 { return dropNulls(r.selectAll(&buf, args[0].Ints), args[0]) }
	}
	var ranks [2][]int64
	accepts := [3]bool{e.Op.Accepts(-1), e.Op.Accepts(0), e.Op.Accepts(1)}
	return e.Args, func(args []*vector.Vector) []int32 {
		a, b := args[0], args[1]
		selected := vector.Sized(&buf, a.Len())
		switch {
		case a.Kind == types.IntKind:
			selected = selectInts(selected, a.Ints, b.Ints, &accepts)
		case a.Kind == types.FloatKind:
			selected = selectInts(selected, vector.FloatRanks(&ranks[0], a.Ints), vector.FloatRanks(&ranks[1], b.Ints), &accepts)
		case a.Kind == types.WideKind:
			selected = selectOrdered(selected, a.Wides, b.Wides, types.Int128.Compare, &accepts)
		case accepts[0] == accepts[2]:
			selected = selectEqual(selected, a.Strings(), b.Strings(), accepts[1])
		default:
			selected = selectOrdered(selected, a.Strings(), b.Strings(), strings.Compare, &accepts)
		}
		return dropNulls(selected, a, b)
	}
}

func selectInts(selected []int32, a, b []int64, accepts *[3]bool) []int32 {
	b, n := b[:len(a)], 0
	for i, v := range a {
		selected[n] = int32(i)
		n += vector.Bit(accepts[vector.Bit(v >= b[i])+vector.Bit(v > b[i])])
	}
	return selected[:n]
}

func selectOrdered[T any](selected []int32, a, b []T, compare func(a, b T) int, accepts *[3]bool) []int32 {
	n := 0
	for i, v := range a {
		selected[n] = int32(i)
		n += vector.Bit(accepts[compare(v, b[i])+1])
	}
	return selected[:n]
}

func selectEqual(selected []int32, a, b []string, want bool) []int32 {
	n := 0
	for i, s := range a {
		selected[n] = int32(i)
		n += vector.Bit((s == b[i]) == want)
	}
	return selected[:n]
}

func newListMatcher(kind types.Kind, items []*plan.Expr) matcher {
	switch kind {
	case types.StringKind:
		if !slices.ContainsFunc(items, func(item *plan.Expr) bool { return len(item.Value.Str) > maxPackedBytes }) {
			var keys []int64
			return intListMatcher(items, func(v types.Value) int64 { return packed(v.Str) }, func(v *vector.Vector) []int64 {
				vector.Sized(&keys, v.Len())
				for i, s := range v.Strings() {
					keys[i] = packed(s)
				}
				return keys
			})
		}
		return listMatcher(items, func(v types.Value) string { return v.Str }, (*vector.Vector).Strings)
	case types.WideKind:
		return listMatcher(items, func(v types.Value) types.Int128 { return v.Wide }, func(v *vector.Vector) []types.Int128 { return v.Wides })
	case types.FloatKind:
		var ranks []int64
		return intListMatcher(items, func(v types.Value) int64 { return types.FloatRank(v.Int) },
			func(v *vector.Vector) []int64 { return vector.FloatRanks(&ranks, v.Ints) })
	}
	return intListMatcher(items, func(v types.Value) int64 { return v.Int }, func(v *vector.Vector) []int64 { return v.Ints })
}

const maxPackedBytes = 7

// packed gives each short string a number of its own, and all others -1.
func packed(s string) int64 {
	if len(s) > maxPackedBytes {
		return -1
	}
	key := int64(len(s))
	for i := range len(s) {
		key = key<<8 | int64(s[i])
	}
	return key
}

// intListMatcher looks keys up in a sparse table, so that nearly every row takes one probe and no branch is missed.
func intListMatcher(items []*plan.Expr, keyOf func(types.Value) int64, keysOf func(*vector.Vector) []int64) matcher {
	var keys []int64
	for _, item := range items {
		if !item.Value.Null {
			keys = append(keys, keyOf(item.Value))
		}
	}
	slices.Sort(keys)
	if keys = slices.Compact(keys); len(keys) == 0 {
		return func([]*vector.Vector) []int32 { return nil }
	}
	// A slot that no key has holds any key, which cannot equal what hashes there. One that several share is crowded.
	type slot struct {
		key            int64
		taken, crowded bool
	}
	width := bits.Len(uint(max(min(32*len(keys), 4096), 2*len(keys))))
	slots := slices.Repeat([]slot{{key: keys[0]}}, 1<<width)
	slotOf := func(key int64) *slot { return &slots[uint64(key)*0x9E3779B97F4A7C15>>((64-width)&63)] }
	for _, key := range keys {
		s := slotOf(key)
		*s = slot{key, true, s.taken}
	}
	var buf []int32
	return func(args []*vector.Vector) []int32 {
		selected, n := vector.Sized(&buf, args[0].Len()), 0
		for i, key := range keysOf(args[0]) {
			s := slotOf(key)
			found := s.key == key
			if s.crowded {
				_, found = slices.BinarySearch(keys, key)
			}
			selected[n] = int32(i)
			n += vector.Bit(found)
		}
		return dropNulls(selected[:n], args[0])
	}
}

func listMatcher[T comparable](items []*plan.Expr, keyOf func(types.Value) T, keysOf func(*vector.Vector) []T) matcher {
	var list []T
	set := map[T]bool{}
	for _, item := range items {
		if key := keyOf(item.Value); !item.Value.Null && !set[key] {
			list, set[key] = append(list, key), true
		}
	}
	var buf []int32
	return func(args []*vector.Vector) []int32 {
		selected, n := vector.Sized(&buf, args[0].Len()), 0
		for i, key := range keysOf(args[0]) {
			selected[n] = int32(i)
			if len(list) <= maxListedItems {
				n += vector.Bit(slices.Contains(list, key))
			} else {
				n += vector.Bit(set[key])
			}
		}
		return dropNulls(selected[:n], args[0])
	}
}
