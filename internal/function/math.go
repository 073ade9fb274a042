package function

import (
	"errors"
	"fmt"
	"math"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func mathFunctions() family {
	double := types.Double
	unary := func(names, about, example string, f func(float64) float64) definition {
		return definition{names: names, usage: "x", about: about, example: example, traits: neverFails, overloads: only(map1(f), double, double)}
	}
	test := func(f func(float64) bool) overload {
		return fixed(map1(func(x float64) int64 { return truth(f(x)) }), types.Boolean, double)
	}
	infinite := func(want bool) []overload {
		all := []overload{test(func(f float64) bool { return !math.IsNaN(f) && math.IsInf(f, 0) == want })}
		for _, t := range []types.Type{types.Date, types.TimestampTZ} {
			all = append(all, fixed(map1(func(v int64) int64 { return truth(t.IsFinite(v) != want) }), types.Boolean, t))
		}
		return all
	}
	return family{"Mathematics", []definition{
		{names: "pow power ** ^", usage: "x, y", about: "`x` to the power `y`.", example: "pow(2, 10)", traits: neverFails, overloads: only(map2(power), double, double, double)},
		{names: "sqrt", usage: "x", about: "The square root. Outside its domain, a function here gives NaN.", example: "sqrt(2.25)", traits: neverFails, overloads: only(squareRoots, double, double)},
		unary("cbrt", "The cube root.", "cbrt(8)", math.Cbrt),
		unary("exp", "e to the power `x`.", "exp(0)", exponential),
		unary("ln", "The natural logarithm.", "ln(1)", logarithm),
		{names: "log", usage: "[base, ]x", about: "The logarithm, by default to base 10.", example: "log(100)", traits: neverFails, overloads: []overload{
			fixed(map1(log10), double, double),
			fixed(map2(func(base, x float64) float64 { return log10(x) / log10(base) }), double, double, double),
		}},
		unary("log10", "The logarithm to base 10.", "log10(1000)", log10),
		unary("log2", "The logarithm to base 2.", "log2(8)", log2),
		{names: "pi", about: "π.", example: "pi()", rewrite: macro(0, func([]*plan.Expr) (*plan.Expr, error) {
			return plan.Const(double, types.FloatValue(math.Pi)), nil
		})},
		unary("degrees", "Radians as degrees.", "degrees(pi())", func(x float64) float64 { return x * (180 / math.Pi) }),
		unary("radians", "Degrees as radians.", "radians(180)", func(x float64) float64 { return x * (math.Pi / 180) }),
		unary("sin", "The sine of an angle in radians.", "sin(0)", math.Sin),
		unary("cos", "The cosine.", "cos(0)", math.Cos),
		unary("tan", "The tangent.", "tan(0)", math.Tan),
		unary("cot", "The cotangent.", "round(cot(1), 3)", func(x float64) float64 { return 1 / math.Tan(x) }),
		unary("asin", "The inverse sine.", "asin(1)", math.Asin),
		unary("acos", "The inverse cosine.", "acos(1)", math.Acos),
		unary("atan", "The inverse tangent.", "atan(1)", math.Atan),
		{names: "atan2", usage: "y, x", about: "The angle of the point (x, y).", example: "atan2(1, 0)", traits: neverFails, overloads: only(map2(math.Atan2), double, double, double)},
		unary("sinh", "The hyperbolic sine.", "sinh(0)", func(x float64) float64 { return hyperbolic(math.Sinh, x) }),
		unary("cosh", "The hyperbolic cosine.", "cosh(0)", func(x float64) float64 { return hyperbolic(math.Cosh, x) }),
		unary("tanh", "The hyperbolic tangent.", "tanh(0)", math.Tanh),
		unary("asinh", "The inverse hyperbolic sine.", "asinh(0)", math.Asinh),
		unary("acosh", "The inverse hyperbolic cosine.", "acosh(1)", math.Acosh),
		unary("atanh", "The inverse hyperbolic tangent.", "atanh(0)", math.Atanh),
		unary("gamma", "The gamma function.", "gamma(5)", math.Gamma),
		unary("lgamma", "The logarithm of its absolute value.", "lgamma(2)", logGamma),
		unary("even", "Rounds away from zero to an even number.", "even(2.1)", func(x float64) float64 { return math.Copysign(2*math.Ceil(math.Ceil(math.Abs(x))/2), x) }),
		{names: "div", usage: "x, y", about: "The quotient of any numbers, rounded toward zero: MySQL's `DIV`. DuckDB lacks it.", example: "div(0.3, 0.1)", rewrite: macro(2, wholeQuotient)},
		{names: "fdiv", usage: "x, y", about: "`floor(x / y)`.", example: "fdiv(-7, 2)", rewrite: macro(2, floorQuotient)},
		{names: "fmod", usage: "x, y", about: "The remainder, with the sign of `y`.", example: "fmod(-7, 2)", rewrite: macro(2, func(args []*plan.Expr) (*plan.Expr, error) {
			var c Calls
			return c.Result(c.Of("-", args[0], c.Of("*", args[1], c.Of("fdiv", args...))))
		})},
		{names: "factorial !__postfix", usage: "n", about: "The factorial, also written `n!`.", example: "factorial(20)", overloads: only(try1(factorial), types.HugeInt, types.Integer)},
		{names: "gcd greatest_common_divisor", usage: "a, b", about: "The greatest common divisor.", example: "gcd(12, 18)", overloads: onIntegers(gcd)},
		{names: "lcm least_common_multiple", usage: "a, b", about: "The least common multiple.", example: "lcm(12, 18)", overloads: onIntegers(lcm)},
		{names: "isnan", usage: "x", about: "Whether `x` is NaN.", example: "isnan('nan'::DOUBLE)", traits: neverFails, overloads: []overload{test(math.IsNaN)}},
		{names: "isinf", usage: "x", about: "Whether a number, date or timestamp is infinite.", example: "isinf(1 / 0)", traits: neverFails, overloads: infinite(true)},
		{names: "isfinite", usage: "x", about: "Whether it is neither infinite nor NaN.", example: "isfinite(1.5)", traits: neverFails, overloads: infinite(false)},
		{names: "signbit", usage: "x", about: "Whether the sign bit is set.", example: "signbit(-1.5)", traits: neverFails, overloads: []overload{test(math.Signbit)}},
	}}
}

// wholeQuotient takes off the remainder first, which is exact for decimals where their quotient is not.
func wholeQuotient(args []*plan.Expr) (*plan.Expr, error) {
	if e, err := Call("//", args...); err != nil || e.Type.IsInteger() {
		return e, err
	}
	var c Calls
	return c.Result(c.Cast(c.Of("//", c.Of("-", args[0], c.Of("%", args...)), args[1]), types.BigInt))
}

func floorQuotient(args []*plan.Expr) (*plan.Expr, error) {
	var c Calls
	return c.Result(c.Of("floor", c.Of("/", args...)))
}

func squareRoots(out *vector.Vector, args []*vector.Vector) error {
	roots := out.Floats()
	for i, f := range args[0].Floats() {
		roots[i] = math.Sqrt(f)
	}
	return nil
}

// hyperbolic mends math.Sinh or math.Cosh, which overflow too soon.
func hyperbolic(f func(float64) float64, x float64) float64 {
	if math.Abs(x) > 709 {
		return f(x-math.Copysign(2, x)) * (math.E * math.E)
	}
	return f(x)
}

func logGamma(x float64) float64 {
	switch {
	case math.IsInf(x, -1):
		return -x
	case math.Abs(x) < 1e-300:
		return -logarithm(math.Abs(x))
	}
	log, _ := math.Lgamma(x)
	return log
}

func factorial(n int64) (types.Int128, error) {
	product := types.Wide(1)
	if n < 0 {
		return product, errors.New("a negative number has no factorial")
	}
	for i := int64(2); i <= n; i++ {
		var fits bool
		if product, fits = product.Mul(types.Wide(i)); !fits {
			return product, fmt.Errorf("HUGEINT overflow in factorial(%d)", n)
		}
	}
	return product, nil
}

// onIntegers is the overloads of a function of two BIGINTs or two HUGEINTs.
func onIntegers(f func(a, b types.Int128) (types.Int128, bool)) (all []overload) {
	for _, t := range []types.Type{types.BigInt, types.HugeInt} {
		all = append(all, rowwise(func(args []types.Value) (types.Value, error) {
			v, fits := f(args[0].Exact(), args[1].Exact())
			if fits && v.Hi < 0 {
				v, fits = types.Int128{}.Sub(v)
			}
			if !fits || !t.Holds(v) {
				return args[0], fmt.Errorf("%s overflow in the divisor or multiple of %s and %s", t, t.Format(args[0]), t.Format(args[1]))
			}
			return types.ExactValue(t, v), nil
		}, t, t, t))
	}
	return all
}

func gcd(a, b types.Int128) (types.Int128, bool) {
	for b != (types.Int128{}) {
		rem, _ := remainder(a, b)
		a, b = b, rem
	}
	return a, true
}

func lcm(a, b types.Int128) (types.Int128, bool) {
	common, _ := gcd(a, b)
	if common == (types.Int128{}) {
		return common, true
	}
	factor, _ := quotient(b, common)
	return a.Mul(factor)
}
