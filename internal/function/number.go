package function

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Mean is the function that divides a sum by a count. SQL cannot name it.
const Mean = "Mean"

func numberFunctions() family {
	return family{"Numbers", append([]definition{
		{names: "+ add", usage: "a + b", about: "The sum. Integers and decimals fail on overflow.", example: "1 + 0.5",
			rewrite: quotedOperand("+"), overloads: []overload{addition.overload(), signChange(0, 0)}},
		{names: "- subtract", usage: "a - b", about: "The difference, or with one operand its negation.", example: "1 - 0.05",
			rewrite: quotedOperand("-"), overloads: []overload{subtraction.overload(), signChange(-1, -1)}},
		{names: "* multiply", usage: "a * b", about: "The product.", example: "1.10 * 2.5", rewrite: quotedOperand("*"), overloads: []overload{multiplication.overload()}},
		{names: "/", usage: "a / b", about: "The quotient, as a floating-point number.", example: "7 / 2", overloads: []overload{division.overload()}},
		{names: "// divide", usage: "a // b", about: "The quotient of integers, rounded toward zero.", example: "-7 // 2", rewrite: quotedOperand("//"), overloads: []overload{integerDivision.overload()}},
		{names: "% mod", usage: "a % b", about: "The remainder, with the sign of `a`.", example: "-7 % 2", rewrite: quotedOperand("%"), overloads: []overload{modulo.overload()}},
		{names: "abs @", usage: "x", about: "The absolute value.", example: "abs(-1.5)", overloads: []overload{signChange(-1, 0)}},
		{names: "sign", usage: "x", about: "-1, 0 or 1.", example: "sign(-1.5)", traits: neverFails, overloads: []overload{
			{unquoted(takes(types.TinyInt, types.BigInt)), stateless(map1(func(v int64) int64 { return truth(v > 0) - truth(v < 0) }))},
			fixed(map1(func(f float64) int64 { return truth(f > 0) - truth(f < 0) }), types.TinyInt, types.Double),
		}},
		{names: interpolateName, overloads: []overload{interpolation}},
		{names: Mean, traits: neverFails, overloads: []overload{{meanSignature, meanKernel}}},
	}, roundingFunctions()...)}
}

// quotedOperand keeps a quoted number, which is what a parameter on the command line is, from being rounded
// to the type of the other operand. Beside a decimal it is a DOUBLE, as in DuckDB.
func quotedOperand(operator string) func([]*plan.Expr) (*plan.Expr, error) {
	return func(args []*plan.Expr) (*plan.Expr, error) {
		at := slices.IndexFunc(args, isTextLiteral)
		if at < 0 || len(args) > 2 {
			return nil, nil
		}
		text, other := args[at].Value.Str, args[len(args)-1-at].Type
		number, isNumber := types.Double.Parse(text)
		switch {
		case len(args) == 1 && isWhole(text):
			var c Calls
			return c.Result(c.Of(operator, c.Cast(args[0], types.BigInt)))
		case len(args) == 1 || other.ID == types.DecimalID:
			var c Calls
			args = slices.Clone(args)
			args[at] = c.Cast(args[at], types.Double)
			return c.Result(c.Of(operator, args...))
		case other.IsInteger() && isNumber && number.Float() != math.Trunc(number.Float()):
			return nil, fmt.Errorf("the text %s would be rounded to %s; cast it to DOUBLE or DECIMAL", quote(text), other)
		}
		return nil, nil
	}
}

// unquoted makes a signature of integers leave quoted fractions to a later one, which keeps them.
func unquoted(s signature) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		params, result, ok := s(args)
		return params, result, ok && !slices.ContainsFunc(args, func(e *plan.Expr) bool { return isTextLiteral(e) && !isWhole(e.Value.Str) })
	}
}

func isWhole(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

// numberType returns the type in which a function of one number takes its first argument.
func numberType(args []*plan.Expr) (types.Type, bool) {
	if len(args) == 0 {
		return types.Null, false
	}
	if args[0].Type == types.Null {
		return types.BigInt, true
	}
	return args[0].Type, args[0].Type.IsNumeric()
}

// signChange is a function that negates the negative numbers, the others, or both. A mask of -1 says which.
func signChange(negatives, others int64) overload {
	signature := func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		t, ok := numberType(args)
		return []types.Type{t}, t, ok && len(args) == 1
	}
	flips := func(v int64) int64 { return v>>63&negatives | ^v>>63&others }
	return overload{signature, func(call *plan.Expr, _ memory.Allocator) Kernel {
		t := call.Type
		least, greatest := t.Bounds()
		return func(out *vector.Vector, args []*vector.Vector) error {
			results, doubtful, either, others := out.Ints, out.Kind == types.WideKind, negatives^others, others
			if t.IsFloat() {
				for i, bits := range args[0].Ints {
					results[i] = bits ^ flips(bits)&math.MinInt64
				}
				return nil
			}
			// Only the least value of a signed type overflows, or any but zero of an unsigned one.
			smallest, all := int64(0), int64(0)
			for i, v := range args[0].Ints[:len(results)] {
				results[i], smallest, all = withSign(uint64(v), v>>63&either^others), min(smallest, v), all|v
			}
			doubtful = doubtful || smallest == int64(least.Lo) && all != 0
			for row := 0; doubtful && row < out.Len(); row++ {
				v, fits := exactAt(args[0], row), true
				if flips(v.Hi) != 0 {
					v, fits = types.Int128{}.Sub(v)
				}
				if !fits || v.Less(least) || greatest.Less(v) {
					return overflowIn(call, args[0].Value(row))
				}
				setExact(out, row, v)
			}
			return nil
		}
	}}
}

func overflowIn(call *plan.Expr, arg types.Value) error {
	return fmt.Errorf("%s overflow in %s(%s)", call.Type, call.Name, call.Args[0].Type.Format(arg))
}

func meanSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	return []types.Type{args[0].Type, types.BigInt}, types.Double, true
}

func meanKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	unit := math.Pow10(int(call.Args[0].Type.Scale))
	return func(out *vector.Vector, args []*vector.Vector) error {
		means, counts := out.Floats(), args[1].Ints
		for i, sum := range args[0].Wides {
			means[i] = sum.Float64() / (float64(counts[i]) * unit)
		}
		for i, sum := range args[0].Floats() {
			means[i] = sum / float64(counts[i])
		}
		return nil
	}
}
