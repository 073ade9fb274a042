package function

import (
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Cast returns e converted to a type. A value that does not convert fails the query.
func Cast(e *plan.Expr, to types.Type) (*plan.Expr, error) { return newCast(plan.Cast, e, to) }

// TryCast is Cast, with NULL for a value that does not convert.
func TryCast(e *plan.Expr, to types.Type) (*plan.Expr, error) { return newCast(plan.TryCast, e, to) }

func newCast(op plan.Op, e *plan.Expr, to types.Type) (*plan.Expr, error) {
	switch {
	case e.Type == types.Null && e.Op == plan.Constant:
		return plan.NullOf(to), nil
	case e.Type == to && e.Literal:
		return plan.Const(to, e.Value), nil
	case e.Type == to:
		return e, nil
	case converter(e.Type, to) == nil:
		return nil, fmt.Errorf("cannot cast %s to %s", e.Type, to)
	}
	return &plan.Expr{Op: op, Type: to, Args: []*plan.Expr{e}}, nil
}

// A conversion converts a value that is not NULL, and reports whether it could.
type conversion func(types.Value) (types.Value, bool)

func converter(from, to types.Type) conversion {
	fromExact := from.IsExact() || from == types.Boolean
	switch {
	case from == types.Null || to.Contains(from):
		return func(v types.Value) (types.Value, bool) { return v, true }
	case to.IsNested() && (from.IsNested() || from == types.Varchar || from == types.JSON):
		return wholeConverter(from, to)
	case from == types.JSON:
		return fromJSON(to)
	case from == types.Varchar:
		return func(v types.Value) (types.Value, bool) { return to.Parse(v.Str) }
	case to == types.Varchar:
		return func(v types.Value) (types.Value, bool) { return types.Value{Str: from.Format(v)}, true }
	case to == types.JSON:
		return func(v types.Value) (types.Value, bool) {
			return types.Value{Str: string(from.AppendJSON(nil, v))}, true
		}
	case from == types.UUID && to == types.Blob:
		return func(v types.Value) (types.Value, bool) {
			bytes := v.UUID()
			return types.Value{Str: string(bytes[:])}, true
		}
	case from == types.Blob && to == types.UUID:
		return func(v types.Value) (types.Value, bool) {
			var bytes [16]byte
			copy(bytes[:], v.Str)
			return types.UUIDValue(bytes), len(v.Str) == len(bytes)
		}
	case fromExact && to == types.Boolean:
		return func(v types.Value) (types.Value, bool) { return types.BoolValue(v != types.Value{}), true }
	case from.IsFloat() && to == types.Boolean:
		return func(v types.Value) (types.Value, bool) { return types.BoolValue(v.Float() != 0), true }
	case fromExact && to.IsExact():
		return func(v types.Value) (types.Value, bool) {
			scaled, fits := v.Exact().Rescale(int(to.Scale) - int(from.Scale))
			return types.ExactValue(to, scaled), fits && to.Holds(scaled)
		}
	case fromExact && to.IsFloat():
		return func(v types.Value) (types.Value, bool) {
			return types.FloatValue(roundTo(to, exactToFloat(v.Exact(), int(from.Scale)))), true
		}
	case from.IsFloat() && to.IsExact():
		return func(v types.Value) (types.Value, bool) { return floatToExact(v.Float(), to) }
	case from.IsFloat() && to.IsFloat():
		return func(v types.Value) (types.Value, bool) {
			f := roundTo(to, v.Float())
			return types.FloatValue(f), !math.IsInf(f, 0) || math.IsInf(v.Float(), 0)
		}
	case from.IsInstant() && to.IsInstant():
		return func(v types.Value) (types.Value, bool) { return convertInstant(v.Int, from, to) }
	case from.IsTimestamp() && to == types.Time:
		return func(v types.Value) (types.Value, bool) {
			micros, fits := convertInstant(v.Int, from, types.Timestamp)
			_, clock := types.FloorDiv(micros.Int, types.MicrosPerDay)
			return types.Value{Int: clock}, fits && from.IsFinite(v.Int)
		}
	}
	return nil
}

func roundTo(t types.Type, f float64) float64 {
	if t == types.Float {
		return float64(float32(f))
	}
	return f
}

// exactToFloat divides only numbers that a float64 holds exactly, so that it rounds once.
func exactToFloat(v types.Int128, scale int) float64 {
	f := v.Float64()
	if scale == 0 || math.Abs(f) < 1<<53 && scale <= 22 {
		return f / math.Pow10(scale)
	}
	f, _ = strconv.ParseFloat(string(v.Append(nil))+"e-"+strconv.Itoa(scale), 64)
	return f
}

func floatToExact(f float64, to types.Type) (types.Value, bool) {
	if to.IsInteger() {
		f = math.RoundToEven(f)
	} else {
		f = math.Round(f * math.Pow10(int(to.Scale)))
	}
	v, fits := types.FromFloat64(f)
	return types.ExactValue(to, v), fits && to.Holds(v)
}

func convertInstant(v int64, from, to types.Type) (types.Value, bool) {
	if !from.IsFinite(v) {
		return types.Value{Int: (v>>63 | 1) * to.Infinity()}, true
	}
	v, near := from.Zone().ToLocal(v)
	days, ticks := types.FloorDiv(v, from.TicksPerDay())
	switch {
	case to == types.Date:
		ticks = 0
	case from == types.TimestampNS:
		ticks = (ticks + 500 - int64(vector.Bit(v < 0))) / 1000
	case to == types.TimestampNS:
		ticks *= 1000
	}
	v, fits := to.Instant(days, ticks)
	v, back := to.Zone().ToUTC(v)
	return types.Value{Int: v}, near && fits && back
}

func castKernel(e *plan.Expr, mem memory.Allocator) Kernel {
	from, to := e.Args[0].Type, e.Type
	switch {
	case to == types.Varchar && from.Kind().ValueBytes() == 8:
		return writing(wordsToText)(e, mem)
	case to == types.Varchar:
		return cellBuilder(func(dst []byte, c cell) ([]byte, error) { return from.Append(dst, c.args[0].Value(c.row)), nil }).kernel(mem)
	case to == types.JSON && from != types.Varchar:
		return toJSONBuilder(e, mem).kernel(mem)
	case to.IsNested() && from != types.Null:
		return nestedCastKernel(e, mem)
	}
	convert := converter(from, to)
	byRow := rowFunc(func(args []types.Value) (types.Value, error) {
		v, ok := convert(args[0])
		switch {
		case ok:
			return v, nil
		case e.Op == plan.TryCast:
			return types.Value{Null: true}, nil
		}
		return v, conversionError(from, args[0], to)
	})
	if plain := plainCastTo(to); plain != nil && (from == types.Varchar || from == types.JSON) {
		return plain.orElse(byRow)
	}
	general := byRow.kernel()
	if fast := fastCast(from, to); fast != nil {
		return func(out *vector.Vector, args []*vector.Vector) error {
			if fast(out, args[0]) {
				return nil
			}
			return general(out, args)
		}
	}
	return general
}

func conversionError(from types.Type, v types.Value, to types.Type) error {
	if to == types.JSON {
		return fmt.Errorf("%s is not JSON, or nests over %d deep; json_valid finds such rows", quote(v.Str), types.MaxJSONDepth)
	}
	var advice string
	switch {
	case from.IsNumeric() && to.IsNumeric():
		advice = "; it is out of range"
	case from == types.Varchar && to.IsInstant():
		advice = "; a date is written YYYY-MM-DD, and strptime reads other formats"
	case from == types.Varchar:
		advice = "; TRY_CAST gives NULL for such text"
	}
	return fmt.Errorf("cannot convert %s to %s%s", quote(from.Format(v)), to, advice)
}

// quote shows the start of a user's value in a message.
func quote(text string) string {
	if utf8.RuneCountInString(text) > 80 {
		return fmt.Sprintf("%.80q...", text)
	}
	return strconv.Quote(text)
}
