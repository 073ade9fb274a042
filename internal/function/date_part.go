package function

import (
	"fmt"
	"strings"
	"time"

	"github.com/shufsql/shufsql/types"
)

// A datePart is one field of a moment in UTC, of an interval, and perhaps of a time of day.
type datePart struct {
	ofMoment   func(time.Time) int
	ofDuration func(types.Duration) int64
	onClock    bool
}

var dateParts = map[string]datePart{
	"year":    {time.Time.Year, func(d types.Duration) int64 { return d.Months / 12 }, false},
	"quarter": {func(t time.Time) int { return (int(t.Month()) + 2) / 3 }, func(d types.Duration) int64 { return d.Months%12/3 + 1 }, false},
	"month":   {func(t time.Time) int { return int(t.Month()) }, func(d types.Duration) int64 { return d.Months % 12 }, false},
	"day":     {time.Time.Day, func(d types.Duration) int64 { return d.Days }, false},
	"hour":    {time.Time.Hour, func(d types.Duration) int64 { return d.Micros / types.MicrosPerHour }, true},
	"minute":  {time.Time.Minute, func(d types.Duration) int64 { return d.Micros / types.MicrosPerMinute % 60 }, true},
	"second":  {time.Time.Second, func(d types.Duration) int64 { return d.Micros / types.MicrosPerSecond % 60 }, true},
}

func datePartFunctions() map[string][]overload {
	functions := map[string][]overload{}
	for _, t := range []types.Type{types.Date, types.TimestampTZ, types.Interval, types.Time} {
		functions["date_part"] = append(functions["date_part"], rowwise(namedPart(t), types.BigInt, types.Varchar, t))
		for name, part := range dateParts {
			if part.existsIn(t) {
				functions[name] = append(functions[name], rowwise(func(args []types.Value) (types.Value, error) {
					return part.of(t, args[0]), nil
				}, types.BigInt, t))
			}
		}
	}
	return functions
}

func (part datePart) existsIn(t types.Type) bool { return t != types.Time || part.onClock }

func (part datePart) of(t types.Type, v types.Value) types.Value {
	switch {
	case t == types.Interval:
		return types.Value{Int: part.ofDuration(types.Unpack(v.Wide))}
	case t == types.Time:
		return types.Value{Int: part.ofDuration(types.Duration{Micros: v.Int})}
	case !t.IsFinite(v.Int):
		return types.Value{Null: true}
	case t == types.Date:
		return types.Value{Int: int64(part.ofMoment(types.Midnight(v.Int)))}
	}
	return types.Value{Int: int64(part.ofMoment(time.UnixMicro(v.Int).UTC()))}
}

func namedPart(t types.Type) rowFunc {
	return func(args []types.Value) (types.Value, error) {
		part, known := dateParts[strings.TrimSuffix(strings.ToLower(args[0].Str), "s")]
		if !known || !part.existsIn(t) {
			return types.Value{}, fmt.Errorf("the part %s of a %s is not supported", quote(args[0].Str), t)
		}
		return part.of(t, args[1]), nil
	}
}
