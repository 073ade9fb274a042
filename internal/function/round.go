package function

import (
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A rounding says which way a number between two others goes.
type rounding uint8

const (
	halfAway rounding = iota
	halfEven
	towardZero
	downward
	upward
)

func roundingFunctions() []definition {
	return []definition{
		{names: "round", usage: "x[, places]", about: "Rounds halves away from zero. Negative places round to tens, hundreds and so on.", example: "round(2.345, 2)", traits: typedByValue, rewrite: quotedPlaces("round"), overloads: halfAway.overloads()},
		{names: "round_even roundbankers", usage: "x, places", about: "Rounds halves to the even neighbour.", example: "round_even(2.345, 2)", traits: typedByValue, rewrite: quotedPlaces("round_even"), overloads: halfEven.overloads()},
		{names: "trunc", usage: "x[, places]", about: "Rounds toward zero.", example: "trunc(-2.7)", traits: neverFails | typedByValue, rewrite: quotedPlaces("trunc"), overloads: towardZero.overloads()},
		{names: "floor", usage: "x", about: "Rounds down.", example: "floor(-2.3)", traits: neverFails, overloads: downward.overloads()},
		{names: "ceil ceiling", usage: "x", about: "Rounds up.", example: "ceil(2.3)", traits: neverFails, overloads: upward.overloads()},
	}
}

// quotedPlaces reads places that are given as text, since they decide the type of the result.
func quotedPlaces(name string) func([]*plan.Expr) (*plan.Expr, error) {
	return macro(2, func(args []*plan.Expr) (*plan.Expr, error) {
		if !isTextLiteral(args[1]) {
			return nil, nil
		}
		places, ok := types.Integer.Parse(args[1].Value.Str)
		if !ok {
			return nil, conversionError(types.Varchar, args[1].Value, types.Integer)
		}
		return Call(name, args[0], plan.Const(types.Integer, places))
	})
}

func (r rounding) overloads() []overload { return []overload{{r.signature, r.kernel}} }

func (r rounding) signature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	t, ok := numberType(args)
	if !ok || len(args) > 2 || len(args) == 2 && (r >= downward || !convertsImplicitly(args[1], types.Integer)) {
		return nil, t, false
	}
	switch {
	case r >= downward && t.IsInteger():
		t = types.Double
	case r != towardZero && t.IsUnsigned():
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

func (r rounding) kernel(call *plan.Expr, _ memory.Allocator) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		step := out.Len()
		if len(args) == 2 && call.Args[1].Op != plan.Constant {
			step = 1
		}
		for from := 0; from < out.Len(); from += step {
			to, places := from+step, 0
			if len(args) == 2 {
				places = int(args[1].Ints[from])
			}
			switch {
			case call.Type.IsFloat():
				r.floats(call.Type, out.Floats()[from:to], args[0].Floats()[from:to], places)
			case out.Kind == types.IntKind && places >= 0 && places < int(call.Args[0].Type.Scale):
				r.ints(out.Ints[from:to], args[0].Ints[from:to], types.Pow10(int(call.Args[0].Type.Scale)-places))
			default:
				if err := r.exact(call, out, args[0], from, to, places); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func (r rounding) whole(f float64) float64 {
	switch r {
	case halfAway:
		// The greatest number below one half rounds all others rightly, and is quicker than math.Round.
		return math.Trunc(f + math.Copysign(0.49999999999999994, f))
	case halfEven:
		return math.RoundToEven(f)
	case towardZero:
		return math.Trunc(f)
	case downward:
		return math.Floor(f)
	}
	return math.Ceil(f)
}

func (r rounding) floats(t types.Type, out, in []float64, places int) {
	scale := math.Pow10(min(max(places, -places), 308))
	switch {
	case places == 0:
		for i, f := range in {
			out[i] = r.whole(f)
		}
		return
	case places < 0:
		for i, f := range in {
			scaled := f / scale
			whole := r.whole(scaled)
			if math.Abs(whole-scaled) == 0.5 {
				whole = r.untied(whole, scaled, math.FMA(-scaled, scale, f))
			}
			out[i] = whole * scale
		}
	default:
		for i, f := range in {
			scaled := float64(f * scale) // which the conversion keeps from being fused
			whole := r.whole(scaled)
			if math.Abs(whole-scaled) == 0.5 {
				whole = r.untied(whole, scaled, math.FMA(f, scale, -scaled))
			}
			if out[i] = whole / scale; math.Abs(out[i]) > math.MaxFloat64 {
				out[i] = f
			}
		}
	}
	narrow(t, out)
}

// untied corrects the rounding of a half that only scaling made one: 2.675 is really a little less, but times 100 it is 267.5.
func (r rounding) untied(whole, half, lostInScaling float64) float64 {
	if lostInScaling == 0 || r != halfAway && r != halfEven {
		return whole
	}
	return math.Copysign(half+math.Copysign(0.5, lostInScaling), half)
}

// narrow rounds values to 32 bits if t is FLOAT.
func narrow(t types.Type, values []float64) {
	if t == types.Float {
		for i, f := range values {
			values[i] = float64(float32(f))
		}
	}
}

// thresholds returns the least remainder that takes a quotient away from zero, by [negative][odd].
func (r rounding) thresholds(unit types.Int128) [2][2]types.Int128 {
	one := types.Wide(1)
	half, _ := quotient(unit, types.Wide(2))
	switch r {
	case halfAway:
		return [2][2]types.Int128{{half, half}, {half, half}}
	case halfEven:
		over, _ := half.Add(one)
		return [2][2]types.Int128{{over, half}, {over, half}}
	case downward:
		return [2][2]types.Int128{{unit, unit}, {one, one}}
	case upward:
		return [2][2]types.Int128{{one, one}, {unit, unit}}
	}
	return [2][2]types.Int128{{unit, unit}, {unit, unit}}
}

// ints divides by a power of ten.
func (r rounding) ints(out, in []int64, unit types.Int128) {
	d, thresholds := newDivisor(int64(unit.Lo)), r.thresholds(unit)
	for i, v := range in {
		abs, sign := magnitude(v)
		quo, rem := d.quoRem(abs)
		out[i] = withSign(quo+uint64(vector.Bit(rem >= thresholds[sign&1][quo&1].Lo)), sign)
	}
}

func (r rounding) exact(call *plan.Expr, out, in *vector.Vector, from, to, places int) error {
	dropped := max(int(call.Args[0].Type.Scale)-places, 0)
	unit := types.Pow10(min(dropped, types.MaxPrecision))
	thresholds := r.thresholds(unit)
	for row := from; row < to; row++ {
		v, fits := exactAt(in, row), true
		switch sign := v.Hi >> 63; {
		case dropped > types.MaxPrecision:
			v = types.Int128{}
		case dropped > 0:
			var rem types.Int128
			if v, rem, _ = v.QuoRem(unit); sign < 0 {
				rem = rem.Neg()
			}
			if !rem.Less(thresholds[sign&1][v.Lo&1]) {
				v, _ = v.Add(types.Wide(sign | 1))
			}
			if places < 0 {
				v, fits = v.Rescale(-places)
				fits = fits && call.Type.Holds(v)
			}
		}
		if !fits && !out.IsNull(row) {
			return overflowIn(call, in.Value(row))
		}
		setExact(out, row, v)
	}
	return nil
}
