package function

import (
	"math"
	"strconv"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A castLoop converts a batch. It reports false if the batch has a value that needs the general conversion.
type castLoop func(out, in *vector.Vector) bool

// fastCast returns the loop for a common cast between numbers or moments, or nil.
func fastCast(from, to types.Type) castLoop {
	switch {
	case from.IsFloat():
		return castFloats(to)
	case from.Zone() != nil || from.IsInstant() && to.Zone() != nil:
		return castZonedInstants(from, to)
	case from.IsInstant():
		return castInstants(from, to)
	case !from.IsExact() && from != types.Boolean:
		return nil
	case from.Kind() == types.IntKind:
		return castInts(from, to)
	}
	// Most wide values fit in 64 bits.
	loop := castInts(from, to)
	if loop == nil {
		return nil
	}
	var narrowed vector.Vector
	return func(out, in *vector.Vector) bool {
		narrowed.Reset(types.IntKind, in.Len())
		lost, ints := int64(0), narrowed.Ints
		for i, v := range in.Wides {
			ints[i] = int64(v.Lo)
			lost |= v.Hi ^ ints[i]>>63
		}
		return lost == 0 && loop(out, &narrowed)
	}
}

func castInts(from, to types.Type) castLoop {
	shift := int(to.Scale) - int(from.Scale)
	switch {
	case to == types.Boolean:
		return func(out, in *vector.Vector) bool {
			for i, v := range in.Ints {
				out.Ints[i] = truth(v != 0)
			}
			return true
		}
	case to.IsFloat() && from.Scale <= 22:
		unit := math.Pow10(int(from.Scale))
		return func(out, in *vector.Vector) bool {
			magnitudes, floats := int64(0), out.Floats()[:in.Len()]
			for i, v := range in.Ints {
				floats[i] = float64(v) / unit
				magnitudes |= v ^ v>>63
			}
			narrow(to, floats)
			return magnitudes < 1<<53 || from.Scale == 0
		}
	case !to.IsExact() || max(shift, -shift) > types.MaxIntPrecision:
		return nil
	case shift < 0:
		return dropPlaces(types.Pow10(-shift), to)
	case to.Kind() == types.IntKind:
		factor, span := int64(types.Pow10(shift).Lo), spanOf(to)
		inputs := intSpan{span.least / factor, uint64((span.least+int64(span.width))/factor - span.least/factor)}
		return func(out, in *vector.Vector) bool {
			outside, ints := 0, out.Ints[:in.Len()]
			for i, v := range in.Ints {
				ints[i] = v * factor
				outside |= inputs.excludes(v)
			}
			return outside == 0
		}
	}
	factor := int64(types.Pow10(shift).Lo)
	return func(out, in *vector.Vector) bool {
		least, greatest, wides := int64(0), int64(0), out.Wides[:in.Len()]
		for i, v := range in.Ints {
			wides[i], least, greatest = types.Mul64(v, factor), min(least, v), max(greatest, v)
		}
		return to.Holds(types.Mul64(least, factor)) && to.Holds(types.Mul64(greatest, factor))
	}
}

// viaInts makes a loop to any exact type out of one that fills 64-bit integers.
func viaInts(to types.Type, fill func(ints []int64, in *vector.Vector) bool) castLoop {
	var ints vector.Vector
	finish := castInts(to, to)
	return func(out, in *vector.Vector) bool {
		ints.Reset(types.IntKind, in.Len())
		return fill(ints.Ints, in) && finish(out, &ints)
	}
}

func dropPlaces(unit types.Int128, to types.Type) castLoop {
	return viaInts(to, func(ints []int64, in *vector.Vector) bool {
		halfAway.ints(ints, in.Ints, unit)
		return true
	})
}

func castFloats(to types.Type) castLoop {
	if to == types.Float {
		return func(out, in *vector.Vector) bool {
			large, floats := 0, out.Floats()
			for i, f := range in.Floats() {
				floats[i] = float64(float32(f))
				large |= vector.Bit(math.Abs(f) > math.MaxFloat32)
			}
			return large == 0
		}
	}
	if !to.IsExact() {
		return nil
	}
	unit, mode := math.Pow10(int(to.Scale)), halfAway
	if to.IsInteger() {
		mode = halfEven
	}
	return viaInts(to, func(ints []int64, in *vector.Vector) bool {
		small := 1
		for i, f := range in.Floats() {
			f = mode.whole(float64(f * unit))
			ints[i], small = int64(f), small&vector.Bit(math.Abs(f) < 1<<63)
		}
		return small != 0
	})
}

func castInstants(from, to types.Type) castLoop {
	const mostDays = math.MaxInt64/types.MicrosPerDay - 1
	inMicros := func(t types.Type) bool { return t == types.Timestamp || t == types.TimestampTZ }
	switch {
	case from == types.Date && inMicros(to):
		return func(out, in *vector.Vector) bool {
			outside, micros := 0, out.Ints[:in.Len()]
			for i, days := range in.Ints {
				micros[i] = days * types.MicrosPerDay
				outside |= intSpan{-mostDays, 2 * mostDays}.excludes(days)
			}
			return outside == 0
		}
	case inMicros(from) && (to == types.Date || to == types.Time):
		wantsDay := -truth(to == types.Date)
		return func(out, in *vector.Vector) bool {
			outside, parts := 0, out.Ints[:in.Len()]
			for i, micros := range in.Ints {
				days, clock := types.FloorDiv(micros, types.MicrosPerDay)
				parts[i] = days&wantsDay | clock&^wantsDay
				outside |= intSpan{-mostDays, 2 * mostDays}.excludes(days)
			}
			return outside == 0
		}
	}
	return nil
}

// wordsToText is the cast to VARCHAR of a type that is stored in 64 bits.
func wordsToText(e *plan.Expr, w *textWriter) Kernel {
	const mostBytes = 64
	from := e.Args[0].Type
	isInteger := from.IsInteger()
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Strings()
		for i, v := range args[0].Ints {
			switch {
			case !w.reserve(mostBytes):
				return w.err
			case isInteger:
				w.buf = strconv.AppendInt(w.buf, v, 10)
			default:
				w.buf = from.Append(w.buf, types.Value{Int: v})
			}
			results[i] = w.finish()
		}
		return nil
	}
}
