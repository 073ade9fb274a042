package function

import (
	"fmt"
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Mean is the function that divides a sum by a count. SQL cannot name it.
const Mean = "Mean"

func numberFunctions() map[string][]overload {
	return map[string][]overload{
		"+":  {addition.overload(), signChange(func(bool) bool { return false })},
		"-":  {subtraction.overload(), signChange(func(bool) bool { return true })},
		"*":  {multiplication.overload()},
		"/":  {division.overload()},
		"//": {integerDivision.overload()},
		"%":  {modulo.overload()},

		"abs":   {signChange(func(negative bool) bool { return negative })},
		"trunc": {rounding(math.Trunc, truncate, false)},
		"round": {rounding(math.Round, func(v types.Int128, digits int) types.Int128 {
			rounded, _ := v.Rescale(-digits)
			return rounded
		}, true)},
		interpolateName: {interpolation},
		Mean:            {{meanSignature, meanKernel}},
	}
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

// signChange is a function that negates a number or leaves it, according to its sign.
func signChange(negates func(negative bool) bool) overload {
	signature := func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		t, ok := numberType(args)
		return []types.Type{t}, t, ok && len(args) == 1
	}
	return overload{signature, func(call *plan.Expr, _ memory.Allocator) Kernel {
		t := call.Type
		least, greatest := t.Bounds()
		return rowFunc(func(args []types.Value) (types.Value, error) {
			v := args[0]
			switch {
			case !negates(v.Exact().Hi < 0):
				return v, nil
			case t.IsFloat():
				return types.FloatValue(-v.Float()), nil
			}
			negated, fits := types.Int128{}.Sub(v.Exact())
			if !fits || negated.Less(least) || greatest.Less(negated) {
				return v, fmt.Errorf("%s overflow in %s(%s)", t, call.Name, t.Format(v))
			}
			return types.ExactValue(t, negated), nil
		}).kernel()
	}}
}

func truncate(v types.Int128, digits int) types.Int128 {
	quo, _ := quotient(v, types.Pow10(digits))
	return quo
}

// rounding is a function of a number and, optionally, how many places to keep.
// dropDigits divides by a power of ten in the same way that toWhole rounds.
// One that widens takes an unsigned integer as a larger, signed one.
func rounding(toWhole func(float64) float64, dropDigits func(v types.Int128, digits int) types.Int128, widens bool) overload {
	signature := func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		t, ok := numberType(args)
		if !ok || len(args) > 2 || len(args) == 2 && !convertsImplicitly(args[1], types.Integer) {
			return nil, t, false
		}
		if widens && t.IsUnsigned() {
			t, _ = types.Common(t, types.BigInt)
		}
		result := t
		if t.ID == types.DecimalID {
			result.Scale = 0
			if len(args) == 2 {
				// The places decide the type, so they must be known now.
				places := args[1].Bare()
				result.Scale, ok = uint8(min(max(places.Value.Int, 0), int64(t.Scale))), places.Op == plan.Constant
			}
		}
		return []types.Type{t, types.Integer}[:len(args)], result, ok
	}
	return overload{signature, func(call *plan.Expr, _ memory.Allocator) Kernel {
		from, to := call.Args[0].Type, call.Type
		return rowFunc(func(args []types.Value) (types.Value, error) {
			places := int(args[len(args)-1].Int) * (len(args) - 1)
			if to.IsFloat() {
				return types.FloatValue(roundTo(to, roundFloat(args[0].Float(), places, toWhole))), nil
			}
			dropped := max(int(from.Scale)-places, 0)
			if dropped > types.MaxPrecision {
				return types.Value{}, nil
			}
			v, fits := dropDigits(args[0].Exact(), dropped).Rescale(max(-places, 0))
			if !fits || !to.Holds(v) {
				return args[0], fmt.Errorf("%s overflow in %s(%s)", to, call.Name, from.Format(args[0]))
			}
			return types.ExactValue(to, v), nil
		}).kernel()
	}}
}

func roundFloat(f float64, places int, toWhole func(float64) float64) float64 {
	scale := math.Pow10(min(max(places, -places), 308))
	if places < 0 {
		return toWhole(f/scale) * scale
	}
	if rounded := toWhole(f*scale) / scale; !math.IsInf(rounded, 0) {
		return rounded
	}
	return f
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
