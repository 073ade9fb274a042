package function

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func timeMakers() []definition {
	number, double := types.BigInt, types.Double
	fields := []types.Type{number, number, number, number, number, double}
	counted := func(t, count types.Type) overload {
		return fixed(map1(func(v int64) int64 { return max(v, -t.Infinity()) }), t, count)
	}
	zoned := func(args []*plan.Expr) (*plan.Expr, error) {
		var c Calls
		if len(args) == len(fields)+1 {
			return c.Result(c.Of("timezone", args[len(fields)], c.Of("make_timestamp", args[:len(fields)]...)))
		}
		return c.Result(c.Cast(c.Of("make_timestamp", args...), types.TimestampTZ))
	}
	convert := compiled(compileZoneChange, 0)
	return []definition{
		{names: "now current_timestamp get_current_timestamp transaction_timestamp", about: "When the statement began. `current_timestamp` needs no brackets, nor do the next three.", example: "now()", traits: volatile},
		{names: "current_date today", about: "The date of `now()`.", example: "current_date", traits: volatile},
		{names: "localtimestamp current_localtimestamp", about: "`now()` as a `TIMESTAMP`.", example: "localtimestamp", traits: volatile},
		{names: "localtime current_localtime current_time get_current_time", about: "The `TIME` of `now()`.", example: "localtime", traits: volatile},
		{names: "ago", usage: "interval", about: "`now() - interval`.", example: "ago(INTERVAL 1 DAY)", traits: volatile},
		{names: "make_date", usage: "year, month, day", about: "A date. With one argument, so many days after 1970 began.", example: "make_date(2024, 2, 29)",
			overloads: []overload{fixed(try3(makeDate), types.Date, number, number, number), counted(types.Date, types.Integer)}},
		{names: "make_time", usage: "hour, minute, seconds", about: "A time of day.", example: "make_time(13, 45, 6.5)", overloads: only(try3(makeTime), types.Time, number, number, double)},
		{names: "make_timestamp", usage: "year, month, day, hour, minute, seconds", about: "A timestamp. With one argument, so many microseconds after 1970 began.", example: "make_timestamp(2024, 2, 29, 13, 45, 6.5)",
			rewrite: macro(len(fields), func(args []*plan.Expr) (*plan.Expr, error) {
				var c Calls
				return c.Result(c.Of("+", c.Of("make_date", args[:3]...), c.Of("make_time", args[3:]...)))
			}), overloads: []overload{counted(types.Timestamp, number)}},
		{names: "make_timestamptz", usage: "year, month, day, hour, minute, seconds[, zone]", about: "The moment at which a zone's clocks show these.", example: "make_timestamptz(2024, 7, 1, 12, 0, 0, 'Europe/Paris')", rewrite: zoned},
		{names: "make_timestamp_ms", usage: "milliseconds", about: "So long after 1970 began.", example: "make_timestamp_ms(1500)", overloads: []overload{fromMilliseconds()}},
		{names: "make_timestamp_ns", usage: "nanoseconds", about: "So long after 1970 began, as a `TIMESTAMP_NS`.", example: "make_timestamp_ns(1500)", overloads: []overload{counted(types.TimestampNS, number)}},
		{names: "to_timestamp", usage: "seconds", about: "So long after 1970 began, as a `TIMESTAMPTZ`.", example: "to_timestamp(1e9)", overloads: only(try1(func(seconds float64) (int64, error) {
			micros := math.RoundToEven(seconds * types.MicrosPerSecond)
			return instantValue(int64(micros), math.Abs(micros) < 1<<63)
		}), types.TimestampTZ, double)},
		{names: "timezone", usage: "zone, moment", example: "TIMESTAMPTZ '2024-07-01 12:00:00+00' AT TIME ZONE 'Asia/Tokyo'",
			about: "What the zone's clocks show at a `TIMESTAMPTZ`, or when they show a `TIMESTAMP`. Also `moment AT TIME ZONE zone`.",
			overloads: []overload{
				{onMoments([]types.Type{types.TimestampTZ}, types.Timestamp, types.Varchar, moment), convert},
				{func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
					_, result, ok := onMoments(instants, types.TimestampTZ, types.Varchar, moment)(args)
					return []types.Type{types.Varchar, types.Timestamp}, result, ok
				}, convert},
			}},
	}
}

// AtMoment binds a call whose result depends on the time, given the moment at which its statement began.
// It returns nil for any other.
func AtMoment(now time.Time, zone *types.Zone, name string, args []*plan.Expr) (*plan.Expr, error) {
	as := func(t types.Type, v int64) *plan.Expr { return plan.Const(t, types.Value{Int: v}) }
	micros := now.UnixMicro()
	local := micros + zone.Offset(micros)
	today := as(types.Date, floorDiv(local, types.MicrosPerDay))
	switch {
	case len(args) == 1 && name == "age":
		return Call(name, today, args[0])
	case len(args) == 1 && name == "ago":
		var c Calls
		return c.Result(c.Of("-", as(types.TimestampTZ, micros), c.Cast(args[0], types.Interval)))
	case len(args) > 0:
	case sameFunction(name, "now"):
		return as(types.TimestampTZ, micros), nil
	case sameFunction(name, "today"):
		return today, nil
	case sameFunction(name, "localtimestamp"):
		return as(types.Timestamp, local), nil
	case sameFunction(name, "localtime"):
		return as(types.Time, clockOf(local)), nil
	}
	return nil, nil
}

func sameFunction(a, b string) bool { return slices.Equal(definitions()[a], definitions()[b]) }

func fromMilliseconds() overload {
	return fixed(try1(func(ms int64) (int64, error) {
		if !types.Timestamp.IsFinite(ms) && ms != math.MinInt64 {
			return ms, nil
		}
		return instantValue(types.Mul64(ms, 1000).Int64())
	}), types.Timestamp, types.BigInt)
}

func makeDate(year, month, day int64) (int64, error) {
	days, valid := types.ValidDate(year, month, day)
	if !valid {
		return 0, fmt.Errorf("there is no date %d-%d-%d", year, month, day)
	}
	return days, nil
}

func makeTime(hour, minute int64, seconds float64) (int64, error) {
	micros := hour*types.MicrosPerHour + minute*types.MicrosPerMinute + int64(math.Round(seconds*types.MicrosPerSecond))
	if hour < 0 || hour > 24 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds < 61) || hour == 24 && micros > types.MicrosPerDay {
		return 0, fmt.Errorf("there is no time %d:%d:%g", hour, minute, seconds)
	}
	return min(micros, types.MicrosPerDay), nil
}

func compileZoneChange(call *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
	zone, err := types.LoadZone(r[0])
	if err != nil {
		return nil, err
	}
	if call.Type.ID == types.TimestampTZID {
		return afterFirst(converting(zone.Remembering().ToUTC)), nil
	}
	return afterFirst(converting(zone.Remembering().ToLocal)), nil
}
