package function

import (
	"fmt"
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An operator is +, -, *, /, // or % on numbers.
type operator struct {
	// exact defines it on integers and decimals. If it is nil, they become DOUBLE.
	exact func(a, b types.Int128) (types.Int128, bool)
	// ints is exact for 64 bits. It reports false if any row needs a closer look.
	ints   func(out, a, b []int64, span intSpan) bool
	floats func(out, a, b []float64)
	// widening, if set, is exact for 128-bit operands. It reports false if any does not fit in 64 bits.
	widening func(out, a, b []types.Int128) bool
	// decimal returns the types of the operands and the result. If it is nil, decimals become DOUBLE.
	decimal func(a, b types.Type) (left, right, result types.Type, ok bool)
	// byConstant, if set, is ints for a divisor that is the same in every row.
	byConstant func(out, a []int64, d divisor)
	// divides says that an exact zero on the right is an error.
	divides bool
}

// An intSpan is the range of an IntKind type, in the form that one comparison checks.
type intSpan struct {
	least int64
	width uint64
}

func spanOf(t types.Type) intSpan {
	least, greatest := t.Bounds()
	return intSpan{int64(least.Lo), greatest.Lo - least.Lo}
}

func (s intSpan) excludes(v int64) int { return vector.Bit(uint64(v-s.least) > s.width) }

var (
	addition = operator{exact: types.Int128.Add, ints: addInts, widening: addWidening, decimal: sumType, floats: func(out, a, b []float64) {
		for i := range out {
			out[i] = a[i] + b[i]
		}
	}}
	subtraction = operator{exact: types.Int128.Sub, ints: subtractInts, widening: subtractWidening, decimal: sumType, floats: func(out, a, b []float64) {
		for i := range out {
			out[i] = a[i] - b[i]
		}
	}}
	multiplication = operator{exact: types.Int128.Mul, ints: multiplyInts, widening: multiplyWidening, decimal: productType, floats: func(out, a, b []float64) {
		for i := range out {
			out[i] = a[i] * b[i]
		}
	}}
	division        = operator{floats: divideFloats}
	integerDivision = operator{exact: quotient, ints: divideInts, byConstant: divideByConstant, floats: divideFloats, divides: true}
	modulo          = operator{exact: remainder, ints: remainderInts, byConstant: remainderByConstant, decimal: remainderType, divides: true, floats: func(out, a, b []float64) {
		for i := range out {
			out[i] = floatRemainder(a[i], b[i])
		}
	}}
)

func addInts(out, a, b []int64, span intSpan) bool {
	a, b = a[:len(out)], b[:len(out)]
	wrapped, outside := int64(0), 0
	for i := range out {
		sum := a[i] + b[i]
		wrapped |= (a[i] ^ sum) & (b[i] ^ sum)
		outside |= span.excludes(sum)
		out[i] = sum
	}
	return wrapped >= 0 && outside == 0
}

func subtractInts(out, a, b []int64, span intSpan) bool {
	a, b = a[:len(out)], b[:len(out)]
	wrapped, outside := int64(0), 0
	for i := range out {
		difference := a[i] - b[i]
		wrapped |= (a[i] ^ b[i]) & (a[i] ^ difference)
		outside |= span.excludes(difference)
		out[i] = difference
	}
	return wrapped >= 0 && outside == 0
}

func multiplyInts(out, a, b []int64, span intSpan) bool {
	a, b = a[:len(out)], b[:len(out)]
	wrapped, outside := int64(0), 0
	for i := range out {
		product := types.Mul64(a[i], b[i])
		low := int64(product.Lo)
		wrapped |= product.Hi ^ low>>63
		outside |= span.excludes(low)
		out[i] = low
	}
	return wrapped == 0 && outside == 0
}

// excess is zero if v fits in 64 bits.
func excess(v types.Int128) int64 { return v.Hi ^ int64(v.Lo)>>63 }

func addWidening(out, a, b []types.Int128) bool {
	lost := int64(0)
	for i := range out {
		out[i], _ = a[i].Add(b[i])
		lost |= excess(a[i]) | excess(b[i])
	}
	return lost == 0
}

func subtractWidening(out, a, b []types.Int128) bool {
	lost := int64(0)
	for i := range out {
		out[i], _ = a[i].Sub(b[i])
		lost |= excess(a[i]) | excess(b[i])
	}
	return lost == 0
}

func multiplyWidening(out, a, b []types.Int128) bool {
	lost := int64(0)
	for i := range out {
		out[i] = types.Mul64(int64(a[i].Lo), int64(b[i].Lo))
		lost |= excess(a[i]) | excess(b[i])
	}
	return lost == 0
}

// allWithin reports true only if no value's magnitude is over the bound.
func allWithin(values []types.Int128, bound types.Int128) bool {
	var high, low uint64
	for _, v := range values {
		high, low = high|uint64(v.Hi^v.Hi>>63), low|(v.Lo^uint64(v.Hi>>63))
	}
	return types.Int128{Lo: low, Hi: int64(high)}.Less(bound)
}

func divideInts(out, a, b []int64, _ intSpan) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if b[i] == 0 || b[i] == -1 {
			return false
		}
		out[i] = a[i] / b[i]
	}
	return true
}

func remainderInts(out, a, b []int64, _ intSpan) bool {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		if b[i] == 0 {
			return false
		}
		out[i] = a[i] % b[i]
	}
	return true
}

func divideByConstant(out, a []int64, d divisor) {
	for i, v := range a[:len(out)] {
		abs, sign := magnitude(v)
		quo, _ := d.quoRem(abs)
		out[i] = withSign(quo, sign)
	}
}

func remainderByConstant(out, a []int64, d divisor) {
	for i, v := range a[:len(out)] {
		abs, sign := magnitude(v)
		_, rem := d.quoRem(abs)
		out[i] = withSign(rem, sign)
	}
}

func divideFloats(out, a, b []float64) {
	for i := range out {
		out[i] = a[i] / b[i]
	}
}

// floatRemainder is math.Mod, which is slow. With the right quotient, one fused step gives the remainder exactly.
func floatRemainder(a, b float64) float64 {
	x, y := math.Abs(a), math.Abs(b)
	if quo := math.Trunc(x / y); quo < 1<<53 {
		if rem := math.FMA(-quo, y, x); rem >= 0 && rem < y {
			return math.Copysign(rem, a)
		}
	}
	return math.Mod(a, b)
}

func quotient(a, b types.Int128) (types.Int128, bool) {
	quo, _, fits := a.QuoRem(b)
	return quo, fits
}

func remainder(a, b types.Int128) (types.Int128, bool) {
	_, rem, _ := a.QuoRem(b)
	return rem, true
}

func alignedType(a, b types.Type, carry int) (left, right, result types.Type, ok bool) {
	scale := int(max(a.Scale, b.Scale))
	t := types.Decimal(min(max(a.WholeDigits(), b.WholeDigits())+carry+scale, types.MaxPrecision), scale)
	return t, t, t, true
}

func sumType(a, b types.Type) (left, right, result types.Type, ok bool) { return alignedType(a, b, 1) }

func remainderType(a, b types.Type) (left, right, result types.Type, ok bool) {
	if max(a.WholeDigits(), b.WholeDigits())+int(max(a.Scale, b.Scale)) > types.MaxPrecision {
		return types.Double, types.Double, types.Double, true
	}
	return alignedType(a, b, 0)
}

// productType follows DuckDB: 64-bit operands give a 64-bit product, checked, unless its scale leaves no room.
func productType(a, b types.Type) (left, right, result types.Type, ok bool) {
	aDigits, bDigits := a.WholeDigits()+int(a.Scale), b.WholeDigits()+int(b.Scale)
	precision, scale := min(aDigits+bDigits, types.MaxPrecision), int(a.Scale+b.Scale)
	if max(aDigits, bDigits) <= types.MaxIntPrecision && scale < types.MaxIntPrecision {
		precision = min(precision, types.MaxIntPrecision)
	}
	left, right = types.Decimal(precision, int(a.Scale)), types.Decimal(precision, int(b.Scale))
	return left, right, types.Decimal(precision, scale), scale <= types.MaxPrecision
}

func (op operator) overload() overload { return overload{op.signature, op.kernel} }

func (op operator) signature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	if len(args) != 2 {
		return nil, types.Null, false
	}
	a, b := args[0].Type, args[1].Type
	common, err := CommonType(args...)
	if common == types.Null {
		common = types.BigInt
	}
	switch {
	case err != nil || !common.IsNumeric() || a == types.Boolean || b == types.Boolean:
		return nil, types.Null, false
	case common.IsFloat():
	case op.exact == nil || common.ID == types.DecimalID && op.decimal == nil:
		common = types.Double
	case common.ID == types.DecimalID:
		if !a.IsExact() || !b.IsExact() {
			a, b = common, common
		}
		left, right, result, ok := op.decimal(a, b)
		return []types.Type{left, right}, result, ok
	case common != a && common != b && common != types.HugeInt:
		common = types.BigInt
	}
	return []types.Type{common, common}, common, true
}

func (op operator) kernel(call *plan.Expr, _ memory.Allocator) Kernel {
	t := call.Type
	if t.IsFloat() {
		return op.floatKernel(call)
	}
	if by, ok := constantOf(call.Args[1]); ok && op.byConstant != nil && t.Kind() == types.IntKind && by.Int >= 2 {
		d := newDivisor(by.Int)
		return func(out *vector.Vector, args []*vector.Vector) error {
			op.byConstant(out.Ints, args[0].Ints, d)
			return nil
		}
	}
	least, greatest := t.Bounds()
	span, isWide := spanOf(t), t.Kind() == types.WideKind && !t.IsUnsigned()
	return func(out *vector.Vector, args []*vector.Vector) error {
		if out.Kind == types.IntKind && op.ints(out.Ints, args[0].Ints, args[1].Ints, span) {
			return nil
		}
		if isWide && op.widening != nil && op.widening(out.Wides, args[0].Wides, args[1].Wides) && allWithin(out.Wides, greatest) {
			return nil
		}
		for row := range out.Len() {
			if out.IsNull(row) {
				continue
			}
			a, b := exactAt(args[0], row), exactAt(args[1], row)
			if op.divides && b == (types.Int128{}) {
				return rowError("division by zero", call, args, row)
			}
			result, fits := op.exact(a, b)
			if !fits || result.Less(least) || greatest.Less(result) {
				return rowError(t.String()+" overflow", call, args, row)
			}
			setExact(out, row, result)
		}
		return nil
	}
}

func (op operator) floatKernel(call *plan.Expr) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results, divisors := out.Floats(), args[1].Floats()
		if op.divides && op.decimal == nil { // % of floats gives NaN instead
			for row, divisor := range divisors {
				if divisor == 0 && !out.IsNull(row) {
					return rowError("division by zero", call, args, row)
				}
			}
		}
		op.floats(results, args[0].Floats(), divisors)
		narrow(call.Type, results)
		return nil
	}
}

func exactAt(v *vector.Vector, row int) types.Int128 {
	if v.Kind == types.WideKind {
		return v.Wides[row]
	}
	return types.Wide(v.Ints[row])
}

func setExact(v *vector.Vector, row int, value types.Int128) {
	if v.Kind == types.WideKind {
		v.Wides[row] = value
	} else {
		v.Ints[row] = int64(value.Lo)
	}
}

func rowError(what string, call *plan.Expr, args []*vector.Vector, row int) error {
	return fmt.Errorf("%s in %s %s %s", what,
		call.Args[0].Type.Format(args[0].Value(row)), call.Name, call.Args[1].Type.Format(args[1].Value(row)))
}
