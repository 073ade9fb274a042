package function

import (
	"fmt"
	"math/bits"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func bitFunctions() family {
	bitwise := func(loop func(out, a, b []int64)) []overload {
		return []overload{{integers(2), stateless(func(out *vector.Vector, args []*vector.Vector) error {
			loop(wordsOf(out), wordsOf(args[0]), wordsOf(args[1]))
			return nil
		})}}
	}
	return family{"Bits", []definition{
		{names: "&", usage: "a & b", about: "Bitwise AND.", example: "12 & 10", traits: neverFails, overloads: bitwise(func(out, a, b []int64) {
			for i := range out {
				out[i] = a[i] & b[i]
			}
		})},
		{names: "|", usage: "a | b", about: "Bitwise OR.", example: "12 | 10", traits: neverFails, overloads: bitwise(func(out, a, b []int64) {
			for i := range out {
				out[i] = a[i] | b[i]
			}
		})},
		{names: "xor", usage: "a, b", about: "Bitwise exclusive OR.", example: "xor(12, 10)", traits: neverFails, overloads: bitwise(func(out, a, b []int64) {
			for i := range out {
				out[i] = a[i] ^ b[i]
			}
		})},
		{names: "~", usage: "~a", about: "Bitwise NOT.", example: "~12", traits: neverFails, overloads: []overload{{integers(1), complementKernel}}},
		{names: "<<", usage: "a << n", about: "Shifts left. A negative operand or an overflow is an error.", example: "1 << 4", overloads: []overload{{integers(2), shiftLeftKernel}}},
		{names: ">>", usage: "a >> n", about: "Shifts right.", example: "-16 >> 2", traits: neverFails, overloads: []overload{{integers(2), shiftRightKernel}}},
		{names: "bit_count", usage: "a", about: "The number of bits that are set.", example: "bit_count(7)", overloads: []overload{{bitCountSignature, bitCountKernel}}},
	}}
}

func wordsOf(v *vector.Vector) []int64 {
	if v.Kind == types.WideKind {
		return memory.Cast[int64](v.Wides)
	}
	return v.Ints
}

// integers is the signature of a function of n integers, which gives one of the type that their sum would have.
func integers(n int) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) != n {
			return nil, types.Null, false
		}
		params, t, ok := addition.signature([]*plan.Expr{args[0], args[n-1]})
		if !ok || !t.IsInteger() {
			return nil, t, false
		}
		return params[:n], t, true
	}
}

// widthOf returns the bits in an integer type.
func widthOf(t types.Type) int64 {
	_, greatest := t.Bounds()
	return int64(bits.Len64(greatest.Lo)+bits.Len64(uint64(greatest.Hi))) + truth(!t.IsUnsigned())
}

func complementKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	ones := types.Wide(-1)
	if call.Type.IsUnsigned() {
		_, ones = call.Type.Bounds()
	}
	if call.Type.Kind() == types.WideKind {
		return map1(func(v types.Int128) types.Int128 { return types.Int128{Lo: v.Lo ^ ones.Lo, Hi: v.Hi ^ ones.Hi} })
	}
	return map1(func(v int64) int64 { return v ^ int64(ones.Lo) })
}

func shiftLeftKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	room := widthOf(call.Type) - truth(!call.Type.IsUnsigned())
	return func(out *vector.Vector, args []*vector.Vector) error {
		for row := range out.Len() {
			v, by := exactAt(args[0], row), exactAt(args[1], row)
			used := int64(bits.Len64(v.Lo))
			if v.Hi != 0 {
				used = 64 + int64(bits.Len64(uint64(v.Hi)))
			}
			if (v.Hi|by.Hi < 0 || used > 0 && types.Wide(room-used).Less(by)) && !out.IsNull(row) {
				return rowError(fmt.Sprintf("a negative operand or %s overflow", call.Type), call, args, row)
			}
			// Go shifts by 64 or more, and so by what wraps below zero, to nothing.
			setExact(out, row, types.Int128{Lo: v.Lo << by.Lo, Hi: v.Hi<<by.Lo | int64(v.Lo>>(64-by.Lo)|v.Lo<<(by.Lo-64))})
		}
		return nil
	}
}

// shiftRightKernel gives zero for a count that is negative or not below the width, as DuckDB does.
func shiftRightKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	width := uint64(widthOf(call.Type))
	if call.Type.Kind() == types.IntKind {
		return map2(func(v, by int64) int64 { return v >> (by & 63) & -truth(uint64(by) < width) })
	}
	return map2(func(v, by types.Int128) types.Int128 {
		switch {
		case by.Hi != 0 || by.Lo >= width:
			return types.Int128{}
		case by.Lo >= 64:
			return types.Wide(v.Hi >> (by.Lo - 64))
		}
		return types.Int128{Lo: v.Lo>>by.Lo | uint64(v.Hi)<<(64-by.Lo), Hi: v.Hi >> by.Lo}
	})
}

func bitCountSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	params, _, ok := integers(1)(args)
	if ok && params[0].Kind() == types.WideKind {
		return params, types.SmallInt, true
	}
	return params, types.TinyInt, ok
}

func bitCountKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	t := call.Args[0].Type
	if t.Kind() == types.IntKind {
		mask := uint64(1)<<widthOf(t) - 1
		return map1(func(v int64) int64 { return int64(bits.OnesCount64(uint64(v) & mask)) })
	}
	return map1(func(v types.Int128) int64 { return int64(bits.OnesCount64(v.Lo) + bits.OnesCount64(uint64(v.Hi))) })
}
