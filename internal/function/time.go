package function

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// intervalLength is the function that gives an interval in microseconds. SQL cannot name it.
const intervalLength = "Length"

var (
	errIntervalRange = errors.New("interval overflow")
	errInstantRange  = errors.New("date or timestamp overflow")
)

func timeFunctions() map[string][]overload {
	functions := map[string][]overload{
		"+": slices.Concat(
			commutes(shiftDate(1), types.Date, types.Date, types.Integer),
			commutes(shiftTimestamp(1), types.Timestamp, types.Timestamp, types.Interval),
			commutes(shiftZoned(1), types.TimestampTZ, types.TimestampTZ, types.Interval),
			[]overload{typed(addIntervals(1), types.Interval, types.Interval, types.Interval)},
			commutes(shiftTime(1), types.Time, types.Time, types.Interval),
			commutes(dateAtTime, types.Timestamp, types.Date, types.Time)),
		"-": {
			typed(subtractDates, types.BigInt, types.Date, types.Date),
			typed(shiftDate(-1), types.Date, types.Date, types.Integer),
			typed(subtractTimestamps, types.Interval, types.TimestampTZ, types.TimestampTZ),
			typed(shiftTimestamp(-1), types.Timestamp, types.Timestamp, types.Interval),
			typed(shiftZoned(-1), types.TimestampTZ, types.TimestampTZ, types.Interval),
			typed(addIntervals(-1), types.Interval, types.Interval, types.Interval),
			typed(shiftTime(-1), types.Time, types.Time, types.Interval),
			typed(func(args []types.Value) (types.Value, error) {
				return addIntervals(-1)([]types.Value{{}, args[0]})
			}, types.Interval, types.Interval),
		},
		"*": commutes(func(args []types.Value) (types.Value, error) {
			return intervalValue(types.Unpack(args[0].Wide).Scale(args[1].Float()))
		}, types.Interval, types.Interval, types.Double),
		"/": {typed(func(args []types.Value) (types.Value, error) {
			return intervalValue(types.Unpack(args[0].Wide).Scale(1 / args[1].Float()))
		}, types.Interval, types.Interval, types.Double)},
		intervalLength: {rowwise(func(args []types.Value) (types.Value, error) {
			return types.Value{Wide: types.Unpack(args[0].Wide).Length()}, nil
		}, types.HugeInt, types.Interval)},
	}
	for _, name := range strings.Fields("millennia centuries decades years quarters months weeks days hours minutes seconds milliseconds microseconds") {
		unit, _ := types.DurationUnit(name)
		functions["to_"+name] = []overload{rowwise(func(args []types.Value) (types.Value, error) {
			return intervalValue(unit.Scale(args[0].Float()))
		}, types.Interval, types.Double)}
	}
	return functions
}

// typed is rowwise for an operator that is overloaded too widely to guess what a quoted literal means.
// Only an interval may be written as one.
func typed(f rowFunc, result types.Type, params ...types.Type) overload {
	o := rowwise(f, result, params...)
	suits := o.signature
	o.signature = func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		args = slices.Clone(args)
		for i, arg := range args {
			if i < len(params) && isTextLiteral(arg) && params[i] != types.Interval {
				return nil, result, false
			}
			if arg.Type == types.TimestampNS {
				args[i] = plan.NullOf(types.Timestamp)
			}
		}
		return suits(args)
	}
	return o
}

// commutes is typed for both orders of two arguments.
func commutes(f rowFunc, result, left, right types.Type) []overload {
	swapped := func(args []types.Value) (types.Value, error) {
		return f([]types.Value{args[1], args[0]})
	}
	return []overload{typed(f, result, left, right), typed(swapped, result, right, left)}
}

func intervalValue(d types.Duration, ok bool) (types.Value, error) {
	packed, fits := d.Pack()
	if !ok || !fits {
		return types.Value{}, errIntervalRange
	}
	return types.Value{Wide: packed}, nil
}

func instantValue(v int64, ok bool) (types.Value, error) {
	if !ok {
		return types.Value{}, errInstantRange
	}
	return types.Value{Int: v}, nil
}

func signedDuration(v types.Value, sign int64) types.Duration {
	d := types.Unpack(v.Wide)
	return types.Duration{Months: sign * d.Months, Days: sign * d.Days, Micros: sign * d.Micros}
}

func addIntervals(sign int64) rowFunc {
	return func(args []types.Value) (types.Value, error) {
		a, b := types.Unpack(args[0].Wide), signedDuration(args[1], sign)
		return intervalValue(types.Duration{Months: a.Months + b.Months, Days: a.Days + b.Days, Micros: a.Micros + b.Micros}, true)
	}
}

func shiftDate(sign int64) rowFunc {
	return func(args []types.Value) (types.Value, error) {
		if !types.Date.IsFinite(args[0].Int) {
			return args[0], nil
		}
		return instantValue(types.Date.Instant(args[0].Int, sign*args[1].Int))
	}
}

func shiftTimestamp(sign int64) rowFunc {
	return func(args []types.Value) (types.Value, error) {
		return instantValue(signedDuration(args[1], sign).AddTo(args[0].Int))
	}
}

// shiftZoned follows DuckDB's calendar for time zones: if any field of the interval is negative, the months go last.
func shiftZoned(sign int64) rowFunc {
	return func(args []types.Value) (types.Value, error) {
		d := signedDuration(args[1], sign)
		if min(d.Months, d.Days, d.Micros) >= 0 {
			return instantValue(d.AddTo(args[0].Int))
		}
		micros, near := types.Duration{Days: d.Days, Micros: d.Micros}.AddTo(args[0].Int)
		micros, fits := types.Duration{Months: d.Months}.AddTo(micros)
		return instantValue(micros, near && fits)
	}
}

// shiftTime wraps around midnight.
func shiftTime(sign int64) rowFunc {
	return func(args []types.Value) (types.Value, error) {
		_, clock := types.FloorDiv(args[0].Int+signedDuration(args[1], sign).Micros, types.MicrosPerDay)
		return types.Value{Int: clock}, nil
	}
}

func dateAtTime(args []types.Value) (types.Value, error) {
	if !types.Date.IsFinite(args[0].Int) {
		midnight, _ := convertInstant(args[0].Int, types.Date, types.Timestamp)
		return midnight, nil
	}
	return instantValue(types.Timestamp.Instant(args[0].Int, args[1].Int))
}

func subtractDates(args []types.Value) (types.Value, error) {
	return types.Value{Int: args[0].Int - args[1].Int}, nil
}

func subtractTimestamps(args []types.Value) (types.Value, error) {
	a, b := args[0].Int, args[1].Int
	difference, _ := types.Wide(a).Sub(types.Wide(b))
	micros, fits := difference.Int64()
	return intervalValue(types.Duration{Days: micros / types.MicrosPerDay, Micros: micros % types.MicrosPerDay},
		fits && max(a, b, -a, -b) < math.MaxInt64)
}
