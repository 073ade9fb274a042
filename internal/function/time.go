package function

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// intervalLength is the function that gives an interval in microseconds. SQL cannot name it.
const intervalLength = "Length"

var (
	errIntervalRange = errors.New("interval overflow")
	errInstantRange  = errors.New("date or timestamp overflow")
)

func timeFunctions() family {
	return family{"Dates and times", slices.Concat(timeOperators(), truncatingFunctions(), differenceFunctions(), timeMakers(), timeTextFunctions())}
}

func timeOperators() []definition {
	date, interval := types.Date, types.Interval
	definitions := []definition{
		{names: "+ add date_add", usage: "moment + interval", about: "Later by an interval, or a date by some days. A day that the month lacks becomes its last.", example: "DATE '2024-01-31' + INTERVAL 1 MONTH",
			overloads: slices.Concat(
				commutes(shiftDate(1), date, date, types.Integer),
				[]overload{{nanosAndInterval(0), stateless(shiftNanos(1))}, {nanosAndInterval(1), swapped(stateless(shiftNanos(1)))}},
				commutes(shiftTimestamp(1), types.Timestamp, types.Timestamp, interval),
				commutesBy(shiftZoned(1), types.TimestampTZ, types.TimestampTZ, interval),
				[]overload{typed(addIntervals(1), interval, interval, interval)},
				commutes(shiftTime(1), types.Time, types.Time, interval),
				commutes(try2(dateAtTime), types.Timestamp, date, types.Time))},
		{names: "- subtract", usage: "moment - moment", about: "The days between dates, or the interval between timestamps. Also earlier by an interval.", example: "DATE '2024-03-01' - DATE '2024-02-01'",
			overloads: []overload{
				typed(map2(func(a, b int64) int64 { return a - b }), types.BigInt, date, date),
				typed(shiftDate(-1), date, date, types.Integer),
				typed(try2(subtractTimestamps), interval, types.Timestamp, types.Timestamp),
				typedBy(subtractZoned, interval, types.TimestampTZ, types.TimestampTZ),
				{nanosAndInterval(0), stateless(shiftNanos(-1))},
				typed(shiftTimestamp(-1), types.Timestamp, types.Timestamp, interval),
				typedBy(shiftZoned(-1), types.TimestampTZ, types.TimestampTZ, interval),
				typed(addIntervals(-1), interval, interval, interval),
				typed(shiftTime(-1), types.Time, types.Time, interval),
				typed(try1(func(v types.Int128) (types.Int128, error) { return intervalValue(signedDuration(v, -1), true) }), interval, interval),
			}},
		{names: "* multiply", usage: "interval * x", about: "A multiple of an interval.", example: "INTERVAL 1 DAY * 1.5",
			overloads: commutes(try2(func(v types.Int128, factor float64) (types.Int128, error) {
				return intervalValue(types.Unpack(v).Scale(factor))
			}), interval, interval, types.Double)},
		{names: "/", usage: "interval / x", about: "A fraction of an interval.", example: "INTERVAL 1 HOUR / 4",
			overloads: []overload{fixed(try2(func(v types.Int128, divisor float64) (types.Int128, error) {
				return intervalValue(types.Unpack(v).Scale(1 / divisor))
			}), interval, interval, types.Double)}},
		{names: intervalLength, traits: neverFails, overloads: only(map1(func(v types.Int128) types.Int128 { return types.Unpack(v).Length() }), types.HugeInt, interval)},
	}
	const units = "to_days to_microseconds to_milliseconds to_seconds to_minutes to_hours to_weeks to_months to_quarters to_years to_decades to_centuries to_millennia"
	return append(definitions, definition{names: units, usage: "n", about: "An interval of so many units. Also `INTERVAL (n) DAY`.", example: "to_days(3)",
		overloads: []overload{{unquoted(takes(interval, types.BigInt)), wholeUnitsKernel}, {takes(interval, types.Double), unitsKernel}}})
}

func unitOf(call *plan.Expr) types.Duration {
	unit, _ := types.DurationUnit(strings.TrimPrefix(call.Name, "to_"))
	return unit
}

func unitsKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	unit := unitOf(call)
	return try1(func(n float64) (types.Int128, error) { return intervalValue(unit.Scale(n)) })
}

func wholeUnitsKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	unit := unitOf(call)
	most := math.MaxInt64 / max(unit.Months, unit.Days, unit.Micros)
	return try1(func(n int64) (types.Int128, error) {
		return intervalValue(types.Duration{Months: n * unit.Months, Days: n * unit.Days, Micros: n * unit.Micros}, -most <= n && n <= most)
	})
}

// typed is fixed for an operator that is overloaded too widely to guess what a quoted literal means.
// Only an interval may be written as one, and not beside a date, where it might as well mean days.
func typed(k Kernel, result types.Type, params ...types.Type) overload {
	return typedBy(stateless(k), result, params...)
}

func typedBy(k kernelMaker, result types.Type, params ...types.Type) overload {
	suits := takes(result, params...)
	return overload{func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		args = slices.Clone(args)
		hasDate := slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type == types.Date })
		for i, arg := range args {
			if i < len(params) && isTextLiteral(arg) && (params[i] != types.Interval || hasDate) {
				return nil, result, false
			}
			if arg.Type == types.TimestampNS {
				args[i] = plan.NullOf(types.Timestamp)
			}
		}
		return suits(args)
	}, k}
}

// commutes is typed for both orders of two arguments.
func commutes(k Kernel, result, left, right types.Type) []overload {
	return commutesBy(stateless(k), result, left, right)
}

func commutesBy(k kernelMaker, result, left, right types.Type) []overload {
	return []overload{typedBy(k, result, left, right), typedBy(swapped(k), result, right, left)}
}

// momentType returns the type in which a function takes some dates, timestamps, times or intervals.
func momentType(args ...*plan.Expr) types.Type {
	switch t, err := CommonType(args...); {
	case err != nil:
		return types.Null
	case t == types.Date && slices.ContainsFunc(args, isTextLiteral), // which may have a time of day
		t == types.TimestampNS, t == types.Null,
		t == types.Varchar && !slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type == t && !e.Literal }):
		if slices.ContainsFunc(args, func(e *plan.Expr) bool { return isTextLiteral(e) && types.GivesZone(e.Value.Str) }) {
			return types.TimestampTZ
		}
		return types.Timestamp
	default:
		return t
	}
}

// AreZoned reports whether a function takes some moments as TIMESTAMPTZs.
func AreZoned(moments ...*plan.Expr) bool { return momentType(moments...) == types.TimestampTZ }

// moment, among the parameters or as the result of onMoments, stands for the type that it chooses.
var moment = types.Null

var instants = []types.Type{types.Date, types.Timestamp, types.TimestampTZ}

// onMoments is the signature of a function that has a form for each of some types.
func onMoments(among []types.Type, result types.Type, params ...types.Type) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) != len(params) {
			return nil, result, false
		}
		var moments []*plan.Expr
		for i, arg := range args {
			if params[i] == moment {
				moments = append(moments, arg)
			} else if !convertsImplicitly(arg, params[i]) {
				return nil, result, false
			}
		}
		t, chosen := momentType(moments...), append(slices.Clone(params), result)
		for i := range chosen {
			if chosen[i] == moment {
				chosen[i] = t
			}
		}
		return chosen[:len(params)], chosen[len(params)], slices.Contains(among, t)
	}
}

func intervalValue(d types.Duration, ok bool) (types.Int128, error) {
	packed, fits := d.Pack()
	if !ok || !fits {
		return packed, errIntervalRange
	}
	return packed, nil
}

func instantValue(v int64, ok bool) (int64, error) {
	if !ok {
		return 0, errInstantRange
	}
	return v, nil
}

func signedDuration(v types.Int128, sign int64) types.Duration {
	d := types.Unpack(v)
	return types.Duration{Months: sign * d.Months, Days: sign * d.Days, Micros: sign * d.Micros}
}

func addIntervals(sign int64) Kernel {
	return try2(func(left, right types.Int128) (types.Int128, error) {
		a, b := types.Unpack(left), signedDuration(right, sign)
		return intervalValue(types.Duration{Months: a.Months + b.Months, Days: a.Days + b.Days, Micros: a.Micros + b.Micros}, true)
	})
}

func shiftDate(sign int64) Kernel {
	return try2(func(date, days int64) (int64, error) {
		if !types.Date.IsFinite(date) {
			return date, nil
		}
		return instantValue(date+sign*days, types.Date.IsFinite(date+sign*days))
	})
}

func shiftTimestamp(sign int64) Kernel {
	return shifting(sign, try2(func(micros int64, by types.Int128) (int64, error) {
		return instantValue(signedDuration(by, sign).AddTo(micros))
	}))
}

// nanosAndInterval is the signature of a TIMESTAMP_NS, at some position, and an interval.
func nanosAndInterval(at int) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		params := []types.Type{types.Interval, types.Interval}
		params[at] = types.TimestampNS
		return params, types.TimestampNS, len(args) == 2 && args[at].Type == types.TimestampNS && convertsImplicitly(args[1-at], types.Interval)
	}
}

func shiftNanos(sign int64) Kernel {
	return try2(func(v int64, by types.Int128) (int64, error) {
		if !types.TimestampNS.IsFinite(v) {
			return v, nil
		}
		micros, nanos := types.FloorDiv(v, 1000)
		micros, near := signedDuration(by, sign).AddTo(micros)
		days, clock := split(false, micros)
		v, fits := types.TimestampNS.Instant(days, clock*1000+nanos)
		return instantValue(v, near && fits)
	})
}

// shifting adds intervals in a plain loop, unless one has months or a value is far out.
func shifting(sign int64, general Kernel) Kernel {
	const mostDays = 1 << 24
	near := intSpan{-mostDays * types.MicrosPerDay, 2 * mostDays * types.MicrosPerDay}
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Ints
		for i, micros := range args[0].Ints[:len(results)] {
			d := types.Unpack(args[1].Wides[i])
			if d.Months != 0 || near.excludes(micros)|(intSpan{-mostDays, 2 * mostDays}).excludes(d.Days) != 0 {
				return general(out, args)
			}
			results[i] = micros + sign*(d.Days*types.MicrosPerDay+d.Micros)
		}
		return nil
	}
}

func shiftZoned(sign int64) kernelMaker {
	return func(call *plan.Expr, _ memory.Allocator) Kernel {
		zone := call.Zone.Remembering()
		general := try2(func(micros int64, by types.Int128) (int64, error) {
			return instantValue(zone.Add(micros, signedDuration(by, sign)))
		})
		if zone != nil {
			return general
		}
		return shifting(sign, general)
	}
}

// shiftTime wraps around midnight.
func shiftTime(sign int64) Kernel {
	return map2(func(clock int64, by types.Int128) int64 { return clockOf(clock + signedDuration(by, sign).Micros) })
}

func clockOf(micros int64) int64 {
	_, clock := types.FloorDiv(micros, types.MicrosPerDay)
	return clock
}

func floorDiv(a, b int64) int64 {
	quo, _ := types.FloorDiv(a, b)
	return quo
}

// split returns the day of a finite date or timestamp in microseconds, and the time of day.
func split(isDate bool, v int64) (days, clock int64) {
	if isDate {
		return v, 0
	}
	return types.FloorDiv(v, types.MicrosPerDay)
}

func dateAtTime(date, clock int64) (int64, error) {
	if !types.Date.IsFinite(date) {
		return (date>>63 | 1) * types.Timestamp.Infinity(), nil
	}
	return instantValue(types.Timestamp.Instant(date, clock))
}

func elapsed(start, end int64) (micros int64, fits bool) {
	difference, _ := types.Wide(end).Sub(types.Wide(start))
	return difference.Int64()
}

func subtractTimestamps(a, b int64) (types.Int128, error) {
	micros, fits := elapsed(b, a)
	return intervalValue(types.Duration{Days: micros / types.MicrosPerDay, Micros: micros % types.MicrosPerDay},
		fits && max(a, b, -a, -b) < math.MaxInt64)
}
