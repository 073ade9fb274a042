package function

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A datePart is a field of a moment. It is either of the day or of the time of day.
type datePart struct {
	names, about string
	ofDay        func(days int64) int64
	ofClock      func(micros int64) int64
	// ofDuration is nil if intervals lack the field, or if it is ofClock of their time.
	ofDuration func(types.Duration) int64
}

func yearOf(days int64) int64 {
	year, _, _ := types.Civil(days)
	return year
}

func monthOf(days int64) int64 {
	_, month, _ := types.Civil(days)
	return month
}

func isoYearOf(days int64) int64 {
	year, _ := types.ISOWeek(days)
	return year
}

func dateParts() []datePart {
	months := func(n int64) func(types.Duration) int64 {
		return func(d types.Duration) int64 { return d.Months / n }
	}
	// There is no century 0.
	ordinal := func(years int64) func(int64) int64 {
		return func(days int64) int64 {
			if year := yearOf(days); year > 0 {
				return (year-1)/years + 1
			}
			return yearOf(days)/years - 1
		}
	}
	return []datePart{
		{names: "millennium", about: "The millennium.", ofDay: ordinal(1000), ofDuration: months(12000)},
		{names: "century", about: "The century.", ofDay: ordinal(100), ofDuration: months(1200)},
		{names: "decade", about: "The year divided by 10.", ofDay: func(days int64) int64 { return yearOf(days) / 10 }, ofDuration: months(120)},
		{names: "year", about: "The year.", ofDay: yearOf, ofDuration: months(12)},
		{names: "quarter", about: "The quarter, from 1.", ofDay: func(days int64) int64 { return (monthOf(days) + 2) / 3 }, ofDuration: func(d types.Duration) int64 { return d.Months%12/3 + 1 }},
		{names: "month", about: "The month, from 1.", ofDay: monthOf, ofDuration: func(d types.Duration) int64 { return d.Months % 12 }},
		{names: "day dayofmonth", about: "The day of the month.", ofDuration: func(d types.Duration) int64 { return d.Days }, ofDay: func(days int64) int64 {
			_, _, day := types.Civil(days)
			return day
		}},
		{names: "hour", about: "The hour.", ofClock: func(micros int64) int64 { return micros / types.MicrosPerHour }},
		{names: "minute", about: "The minute.", ofClock: func(micros int64) int64 { return micros / types.MicrosPerMinute % 60 }},
		{names: "second", about: "The whole seconds.", ofClock: func(micros int64) int64 { return micros / types.MicrosPerSecond % 60 }},
		{names: "millisecond", about: "The milliseconds within the minute.", ofClock: func(micros int64) int64 { return micros % types.MicrosPerMinute / 1000 }},
		{names: "microsecond", about: "The microseconds within the minute.", ofClock: func(micros int64) int64 { return micros % types.MicrosPerMinute }},
		{names: "dayofweek weekday", about: "0 for Sunday to 6 for Saturday. The part is also `dow`.", ofDay: func(days int64) int64 { return (types.Weekday(days) + 1) % 7 }},
		{names: "isodow", about: "1 for Monday to 7 for Sunday.", ofDay: func(days int64) int64 { return types.Weekday(days) + 1 }},
		{names: "dayofyear", about: "The day of the year, from 1. The part is also `doy`.", ofDay: types.DayOfYear},
		{names: "week weekofyear", about: "The ISO week.", ofDay: func(days int64) int64 {
			_, week := types.ISOWeek(days)
			return week
		}},
		{names: "isoyear", about: "The year of the ISO week.", ofDay: isoYearOf},
		{names: "yearweek", about: "The ISO year and week, as YYYYWW.", ofDay: func(days int64) int64 {
			year, week := types.ISOWeek(days)
			return 100*year + week*(2*truth(year > 0)-1)
		}},
		{names: "era", about: "1 for AD and 0 for BC.", ofDay: func(days int64) int64 { return truth(yearOf(days) > 0) }},
	}
}

// partNamed returns the function for a part that has any of its spellings, or "".
func partNamed(spelling string) string {
	switch name := strings.ToLower(spelling); name {
	case "dow", "weekday", "dayofweek":
		return "dayofweek"
	case "doy", "dayofyear":
		return "dayofyear"
	case "dayofmonth":
		return "day"
	case "weekofyear":
		return "week"
	case "jd":
		return "julian"
	case "isodow", "isoyear", "yearweek", "era", "epoch", "julian", "timezone", "timezone_hour", "timezone_minute":
		return name
	}
	wanted, known := types.DurationUnit(spelling)
	for name := range strings.FieldsSeq("microsecond millisecond second minute hour day week month quarter year decade century millennium") {
		if unit, _ := types.DurationUnit(name); known && unit == wanted {
			return name
		}
	}
	return ""
}

func noSuchPart(call *plan.Expr, spelling string) error {
	if partNamed(spelling) == "" {
		return fmt.Errorf("%s has no part %s; the usual parts are year, quarter, month, week, day, hour, minute and second", call.Name, quote(spelling))
	}
	return fmt.Errorf("%s has no part %s for a %s", call.Name, quote(spelling), call.Args[1].Type)
}

var allMoments = []types.Type{types.Date, types.Timestamp, types.TimestampTZ, types.Time, types.Interval}

func datePartFunctions() family {
	const sample = "(TIMESTAMP '2024-02-29 13:45:06.5')"
	definitions := []definition{{
		names: "date_part datepart", usage: "part, moment", about: "A part, by the name of one of the functions below. Also `extract(part FROM moment)`.", example: "extract(month FROM DATE '2024-02-29')",
		traits: typedByValue, rewrite: macro(2, constantPart), overloads: []overload{{onMoments(allMoments, types.Double, types.Varchar, moment), compiled(compilePart, 0)}},
	}}
	for _, part := range dateParts() {
		among := instants
		if part.ofClock != nil {
			among = allMoments
		} else if part.ofDuration != nil {
			among = slices.Concat(instants, []types.Type{types.Interval})
		}
		name, _, _ := strings.Cut(part.names, " ")
		definitions = append(definitions, definition{names: part.names, usage: "moment", about: part.about, example: name + sample, traits: neverFails,
			overloads: []overload{{onMoments(among, types.BigInt, moment), onClocks(part.kernel)}}})
	}
	offsetPart := func(name, about string, of func(seconds int64) int64) definition {
		return definition{names: name, usage: "moment", about: about, example: name + sample, traits: neverFails,
			overloads: []overload{{onMoments(allMoments, types.BigInt, moment), offsetKernel(of)}}}
	}
	nanosecond := datePart{ofClock: func(micros int64) int64 { return micros % types.MicrosPerMinute * 1000 }}
	definitions = append(definitions, []definition{
		offsetPart("timezone", "The seconds by which the session's zone is ahead of UTC at a `TIMESTAMPTZ`. For other types it is 0.", func(seconds int64) int64 { return seconds }),
		offsetPart("timezone_hour", "The whole hours of that offset.", func(seconds int64) int64 { return seconds / 3600 }),
		offsetPart("timezone_minute", "The rest of it, in minutes.", func(seconds int64) int64 { return seconds / 60 % 60 }),
		{names: "nanosecond", usage: "moment", about: "The nanoseconds within the minute.", example: "nanosecond" + sample, traits: neverFails, overloads: []overload{
			ofNanoseconds(func(v int64) int64 { return v - floorDiv(v, 60e9)*60e9 }), {onMoments(allMoments, types.BigInt, moment), onClocks(nanosecond.kernel)},
		}},
		{names: "epoch", usage: "moment", about: "The seconds since 1970, or in an interval.", example: "epoch" + sample, traits: neverFails,
			overloads: []overload{{onMoments(allMoments, types.Double, moment), epochKernel}}},
		{names: "epoch_ms", usage: "moment", about: "The milliseconds since 1970. Of a number, it is the timestamp.", example: "epoch_ms" + sample, overloads: []overload{ticksSince1970(1000, 1), fromMilliseconds()}},
		{names: "epoch_us", usage: "moment", about: "The microseconds since 1970.", example: "epoch_us" + sample, overloads: []overload{ticksSince1970(1, 1)}},
		{names: "epoch_ns", usage: "moment", about: "The nanoseconds since 1970.", example: "epoch_ns" + sample, overloads: []overload{ofNanoseconds(func(v int64) int64 { return v }), ticksSince1970(1, 1000)}},
		{names: "julian", usage: "moment", about: "The Julian day, counted from midnight.", example: "julian(DATE '2024-02-29')", traits: neverFails,
			overloads: ofDays(types.Double, func(days, clock int64) (float64, error) {
				return float64(days+2_440_588) + float64(clock)/types.MicrosPerDay, nil
			})},
		{names: "dayname", usage: "moment", about: "The name of the weekday.", example: "dayname" + sample, traits: neverFails,
			overloads: ofDays(types.Varchar, func(days, _ int64) (string, error) { return types.DayName(days), nil })},
		{names: "monthname", usage: "moment", about: "The name of the month.", example: "monthname" + sample, traits: neverFails,
			overloads: ofDays(types.Varchar, func(days, _ int64) (string, error) { return time.Month(monthOf(days)).String(), nil })},
		{names: "last_day", usage: "moment", about: "The last day of its month.", example: "last_day(DATE '2024-02-10')", overloads: ofDays(types.Date, func(days, _ int64) (int64, error) {
			months, _ := types.MonthOf(days)
			return instantValue(types.Date.Instant(types.MonthStart(months+1), -1))
		})},
		{names: "days_in_month", usage: "moment", about: "The length of its month.", example: "days_in_month(DATE '2024-02-10')", rewrite: macro(1, func(args []*plan.Expr) (*plan.Expr, error) {
			var c Calls
			return c.Result(c.Of("day", c.Of("last_day", args...)))
		})},
	}...)
	for i, d := range definitions {
		if d.names != "nanosecond" && d.names != "epoch_ns" {
			definitions[i].rewrite = cuttingNanos(d)
		}
	}
	return family{"Parts of dates and times", append(definitions, definition{names: wholeMicros, traits: neverFails, overloads: only(map1(func(v int64) int64 {
		if !types.TimestampNS.IsFinite(v) {
			return v
		}
		return floorDiv(v, 1000)
	}), types.Timestamp, types.TimestampNS)})}
}

// wholeMicros drops the nanoseconds of a TIMESTAMP_NS. A cast rounds them, which can reach the next year.
const wholeMicros = "WholeMicros"

// cuttingNanos returns the rewrite of a function whose last argument is a moment, which is cut to microseconds first.
func cuttingNanos(d definition) func([]*plan.Expr) (*plan.Expr, error) {
	name, _, _ := strings.Cut(d.names, " ")
	return func(args []*plan.Expr) (*plan.Expr, error) {
		if last := len(args) - 1; last >= 0 && args[last].Type == types.TimestampNS {
			var c Calls
			return c.Result(c.Of(name, append(args[:last:last], c.Of(wholeMicros, args[last]))...))
		} else if d.rewrite != nil {
			return d.rewrite(args)
		}
		return nil, nil
	}
}

// constantPart turns date_part into the part's own function, whose type is then known.
func constantPart(args []*plan.Expr) (*plan.Expr, error) {
	spelling, ok := constantOf(args[0])
	if !ok || args[0].Type != types.Varchar {
		return nil, nil
	}
	if name := partNamed(spelling.Str); name != "" {
		return Call(name, args[1])
	}
	return nil, fmt.Errorf("%s is not a part of a date or time", quote(spelling.Str))
}

func compilePart(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	part, err := Call(partNamed(r[0]), plan.NullOf(call.Args[1].Type.In(nil)))
	if err != nil {
		return nil, noSuchPart(call, r[0])
	}
	part.Zone = call.Zone
	kernel := NewKernel(part, w.mem)
	return func(out *vector.Vector, args []*vector.Vector) error {
		err := kernel(out, args[1:])
		for i := 0; part.Type == types.BigInt && i < out.Len(); i++ {
			out.Floats()[i] = float64(out.Ints[i])
		}
		return err
	}, nil
}

func (part datePart) kernel(call *plan.Expr, _ memory.Allocator) Kernel {
	t := call.Args[0].Type
	switch {
	case t == types.Interval && part.ofClock != nil:
		return map1(func(v types.Int128) int64 { return part.ofClock(types.Unpack(v).Micros) })
	case t == types.Interval:
		return map1(func(v types.Int128) int64 { return part.ofDuration(types.Unpack(v)) })
	case t == types.Time:
		return map1(part.ofClock)
	}
	if part.ofDay != nil {
		return byDay(t, part.ofDay, ofFinite(t, func(days, _ int64) (int64, error) { return part.ofDay(days), nil }))
	}
	isDate, infinity := t == types.Date, t.Infinity()
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Ints
		for i, v := range args[0].Ints {
			_, clock := split(isDate, v)
			if results[i] = part.ofClock(clock); v >= infinity || v <= -infinity {
				out.MakeNulls()[i] = true
			}
		}
		return nil
	}
}

// ofDays is the overloads of a function of a date or timestamp that is NULL for an infinite one.
func ofDays[R stored](result types.Type, f func(days, clock int64) (R, error)) []overload {
	return []overload{{onMoments(instants, result, moment), onClocks(func(call *plan.Expr, _ memory.Allocator) Kernel {
		return ofFinite(call.Args[0].Type, f)
	})}}
}

// ofFinite also takes a time of day, as one on the first day.
func ofFinite[R stored](t types.Type, f func(days, clock int64) (R, error)) Kernel {
	isDate, infinity := t == types.Date, t.Infinity()
	return try1(func(v int64) (none R, _ error) {
		if v >= infinity || v <= -infinity {
			return none, errNull
		}
		return f(split(isDate, v))
	})
}

// ofNanoseconds is the overload for a TIMESTAMP_NS, whose nanoseconds count.
func ofNanoseconds(f func(int64) int64) overload {
	return overload{func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		return []types.Type{types.TimestampNS}, types.BigInt, len(args) == 1 && args[0].Type == types.TimestampNS
	}, stateless(try1(func(v int64) (int64, error) {
		if !types.TimestampNS.IsFinite(v) {
			return 0, errNull
		}
		return f(v), nil
	}))}
}

func epochKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	const secondsPerDay = types.MicrosPerDay / types.MicrosPerSecond
	switch t := call.Args[0].Type; t {
	case types.Interval:
		return map1(func(v types.Int128) float64 {
			d := types.Unpack(v)
			days := float64(d.Months/12)*365.25 + float64(d.Months%12*types.DaysPerMonth+d.Days)
			return days*secondsPerDay + float64(d.Micros)/types.MicrosPerSecond
		})
	case types.Date:
		return ofFinite(t, func(days, _ int64) (float64, error) { return float64(days * secondsPerDay), nil })
	default:
		return try1(func(v int64) (float64, error) {
			if !types.Timestamp.IsFinite(v) {
				return 0, errNull
			}
			return float64(v) / types.MicrosPerSecond, nil
		})
	}
}

// ticksSince1970 counts in ticks of micros/per microseconds. Only milliseconds need rounding.
func ticksSince1970(micros, per int64) overload {
	count := func(length types.Int128, rounds bool) (int64, error) {
		v, fits := length.Int64()
		switch {
		case micros == 1:
			ticks, small := types.Mul64(v, per).Int64()
			return instantValue(ticks, fits && small)
		case !fits:
			length, _ = quotient(length, types.Wide(1000))
			return instantValue(length.Int64())
		}
		return v/1000 + truth(rounds)*(v%1000/500), nil
	}
	return overload{onMoments(allMoments, types.BigInt, moment), func(call *plan.Expr, _ memory.Allocator) Kernel {
		t := call.Args[0].Type
		if t == types.Interval {
			return try1(func(v types.Int128) (int64, error) { return count(types.Unpack(v).Length(), false) })
		}
		if t.IsTimestamp() {
			return try1(func(v int64) (int64, error) {
				if v == math.MaxInt64 || v == -math.MaxInt64 {
					return 0, errNull
				}
				return count(types.Wide(v), true)
			})
		}
		return ofFinite(t, func(days, clock int64) (int64, error) {
			length, _ := types.Mul64(days, types.MicrosPerDay).Add(types.Wide(clock))
			return count(length, false)
		})
	}}
}
