package function

import (
	"errors"
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func truncatingFunctions() []definition {
	text, interval := types.Varchar, types.Interval
	truncate := compiled(compileTruncation, 0)
	bucketed := slices.Concat(instants, []types.Type{types.Time})
	return []definition{
		{names: "date_trunc datetrunc", usage: "part, moment", about: "The start of the year, month, week, hour or other part. A date gives a timestamp.", example: "date_trunc('month', DATE '2024-02-29')",
			overloads: []overload{
				{onMoments([]types.Type{types.Date}, types.Timestamp, text, moment), truncate},
				{onMoments([]types.Type{types.Timestamp, types.TimestampTZ, interval}, moment, text, moment), truncate},
			}},
		{names: roundedTimestamp, overloads: only(try2(roundTimestamp), types.Timestamp, types.Timestamp, types.BigInt)},
		{names: "time_bucket", usage: "width, moment[, origin]", example: "time_bucket(INTERVAL 15 MINUTE, TIMESTAMP '2024-02-29 13:50:00')",
			about: "The start of its bucket. Buckets start at 2000-01-03, or for months 2000-01-01. The third argument is another origin, an offset, or a time zone. Without that, a `TIMESTAMPTZ` is bucketed in UTC, whatever the setting.",
			overloads: []overload{
				{onMoments(bucketed, moment, interval, moment), bucketKernel},
				{onMoments([]types.Type{types.TimestampTZ}, moment, interval, moment, text), compiled(compileZonedBucket, 2)},
				{onMoments(bucketed, moment, interval, moment, moment), bucketKernel},
				{onMoments(bucketed, moment, interval, moment, interval), bucketKernel},
			}},
	}
}

const roundedTimestamp = "RoundedTimestamp"

// RoundedTimestamp returns a TIMESTAMP rounded to a multiple of some microseconds. Halves go away from 1970.
func RoundedTimestamp(e *plan.Expr, unitMicros int64) *plan.Expr {
	return privateCall(roundedTimestamp, types.Timestamp, e, plan.Int(unitMicros))
}

func roundTimestamp(v, unit int64) (int64, error) {
	if !types.Timestamp.IsFinite(v) {
		return v, nil
	}
	return instantValue(types.Mul64(v/unit+v%unit/(unit/2), unit).Int64())
}

// unitNamed returns the length of the unit that a part counts. An ISO year has none.
func unitNamed(spelling string) (name string, unit types.Duration, ok bool) {
	switch name = partNamed(spelling); name {
	case "dayofweek", "isodow", "dayofyear", "julian":
		name = "day"
	case "yearweek":
		name = "week"
	case "epoch":
		name = "second"
	}
	unit, ok = types.DurationUnit(name)
	return name, unit, ok || name == "isoyear"
}

func compileTruncation(call *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
	name, unit, ok := unitNamed(r[0])
	t := call.Args[1].Type
	switch {
	case !ok:
		return nil, noSuchPart(call, r[0])
	case t.Zone() != nil:
		return afterFirst(converting(truncationIn(t.Zone().Remembering(), name, unit))), nil
	case t == types.Interval:
		if name == "isoyear" {
			unit.Months = 12
		}
		return afterFirst(try1(func(v types.Int128) (types.Int128, error) {
			return intervalValue(truncateDuration(types.Unpack(v), unit), true)
		})), nil
	case t != types.Date && unit.Micros > 0:
		return afterFirst(floorTo(unit.Micros)), nil
	case t != types.Date && name == "day":
		return afterFirst(floorTo(types.MicrosPerDay)), nil
	}
	start, isDate, infinity := startOf(name, unit), t == types.Date, t.Infinity()
	checked := try1(func(v int64) (int64, error) {
		const mostDays = math.MaxInt64 / types.MicrosPerDay
		if v >= infinity || v <= -infinity {
			return (v>>63 | 1) * math.MaxInt64, nil
		}
		days, _ := split(isDate, v)
		days = start(days)
		return instantValue(days*types.MicrosPerDay, -mostDays <= days && days <= mostDays)
	})
	return afterFirst(byDay(t, func(days int64) int64 { return start(days) * types.MicrosPerDay }, checked)), nil
}

// startOf returns the function from a day to the first day of its unit.
func startOf(name string, unit types.Duration) func(days int64) int64 {
	switch {
	case name == "isoyear":
		return func(days int64) int64 { return types.ISOYearStart(isoYearOf(days)) }
	case name == "week":
		return func(days int64) int64 { return days - types.Weekday(days) }
	case name == "month":
		return func(days int64) int64 {
			_, _, day := types.Civil(days)
			return days - day + 1
		}
	case name == "quarter":
		return func(days int64) int64 {
			months, _ := types.MonthOf(days)
			return types.MonthStart(floorDiv(months, 3) * 3)
		}
	case name == "year":
		return func(days int64) int64 { return types.MonthStart(12 * yearOf(days)) }
	case unit.Months > 0:
		return func(days int64) int64 { return types.MonthStart(12 * yearOf(days) / unit.Months * unit.Months) }
	}
	return func(days int64) int64 { return days }
}

// floorRemainder returns how far v is above a multiple of d.
func (d divisor) floorRemainder(v int64) int64 {
	_, rem := d.quoRem(uint64(v ^ v>>63))
	return int64(rem) ^ v>>63 + v>>63&int64(d.value)
}

// floorTo rounds timestamps down to a multiple of some microseconds.
func floorTo(micros int64) Kernel {
	if micros == 1 {
		return map1(func(v int64) int64 { return v })
	}
	d := newDivisor(micros)
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Ints
		for i, v := range args[0].Ints {
			results[i] = v - d.floorRemainder(v)
			switch {
			case v == math.MaxInt64 || v == -math.MaxInt64:
				results[i] = v
			case results[i] > v:
				return errInstantRange
			}
		}
		return nil
	}
}

func truncateDuration(d, unit types.Duration) types.Duration {
	switch {
	case unit.Months > 0:
		return types.Duration{Months: d.Months - d.Months%unit.Months}
	case unit.Days > 0:
		return types.Duration{Months: d.Months, Days: d.Days - d.Days%unit.Days}
	}
	d.Micros -= d.Micros % unit.Micros
	return d
}

// The default origins of buckets are a Monday, and the start of a year.
const (
	bucketOrigin      = 10_959 * types.MicrosPerDay
	monthBucketOrigin = 2000 * 12
)

var errBucketWidth = errors.New("the width of a bucket must be positive, and either months or else days and time")

// A bucketWidth is either some months or some microseconds.
type bucketWidth struct {
	packed         types.Int128
	months, micros int64
	divisor        divisor
}

// set is quick if the width has not changed.
func (w *bucketWidth) set(packed types.Int128) error {
	if packed == w.packed && w.months|w.micros != 0 {
		return nil
	}
	d := types.Unpack(packed)
	micros, fits := types.Duration{Days: d.Days, Micros: d.Micros}.Length().Int64()
	if !fits || d.Months < 0 || micros < 0 || (d.Months == 0) == (micros == 0) {
		return errBucketWidth
	}
	*w = bucketWidth{packed, d.Months, micros, newDivisor(max(micros, 2))}
	return nil
}

// start returns the start of a finite timestamp's bucket. The origin is in months or microseconds, like the width.
func (w *bucketWidth) start(micros, origin int64) (int64, bool) {
	switch {
	case w.months > 0:
		months, _ := types.MonthOf(floorDiv(micros, types.MicrosPerDay))
		return types.Timestamp.Instant(types.MonthStart(origin+floorDiv(months-origin, w.months)*w.months), 0)
	case w.micros == 1:
		return micros, true
	}
	past := w.divisor.floorRemainder(micros) - w.divisor.floorRemainder(origin)
	start := micros - past - past>>63&w.micros
	return start, start <= micros && start > -math.MaxInt64
}

func (w *bucketWidth) defaultOrigin() int64 {
	if w.months > 0 {
		return monthBucketOrigin
	}
	return bucketOrigin
}

func bucketKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	var width bucketWidth
	t := call.Type
	infinity, isDate, isTime := t.Infinity(), t == types.Date, t == types.Time
	bucket := func(packed types.Int128, v int64, origin *int64, offset types.Duration) (int64, error) {
		if err := width.set(packed); err != nil || v >= infinity || v <= -infinity {
			return v, err
		}
		from, fits := width.defaultOrigin(), true
		keep := func(v int64, ok bool) int64 {
			fits = fits && ok
			return v
		}
		if origin != nil {
			if from = *origin; !t.IsFinite(from) {
				return 0, errNull
			}
			if days, clock := split(isDate, from); width.months > 0 {
				from, _ = types.MonthOf(days)
			} else {
				from = keep(types.Timestamp.Instant(days, clock))
			}
		}
		if isDate {
			v = keep(types.Timestamp.Instant(v, 0))
		}
		if offset == (types.Duration{}) {
			v = keep(width.start(v, from))
		} else {
			v = keep(types.Duration{Months: -offset.Months, Days: -offset.Days, Micros: -offset.Micros}.AddTo(v))
			v = keep(offset.AddTo(keep(width.start(v, from))))
		}
		switch {
		case isDate:
			v = floorDiv(v, types.MicrosPerDay)
		case isTime:
			v = clockOf(v)
		}
		return instantValue(v, fits)
	}
	switch {
	case len(call.Args) == 2:
		return try2(func(packed types.Int128, v int64) (int64, error) { return bucket(packed, v, nil, types.Duration{}) })
	case call.Args[2].Type == types.Interval:
		return try3(func(packed types.Int128, v int64, offset types.Int128) (int64, error) {
			return bucket(packed, v, nil, types.Unpack(offset))
		})
	}
	var origin int64
	return try3(func(packed types.Int128, v, from int64) (int64, error) {
		origin = from
		return bucket(packed, v, &origin, types.Duration{})
	})
}

// compileZonedBucket counts days and months on the zone's calendar, and shorter widths from its midnight at the origin.
func compileZonedBucket(_ *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
	zone, err := types.LoadZone(r[0])
	if err != nil {
		return nil, err
	}
	zone = zone.Remembering()
	origin, _ := zone.ToUTC(bucketOrigin)
	var width bucketWidth
	return try2(func(packed types.Int128, v int64) (int64, error) {
		if err := width.set(packed); err != nil || !types.Timestamp.IsFinite(v) {
			return v, err
		}
		if types.Unpack(packed).Micros != 0 {
			return instantValue(width.start(v, origin))
		}
		local, near := zone.ToLocal(v)
		local, fits := width.start(local, width.defaultOrigin())
		v, back := zone.ToUTC(local)
		return instantValue(v, near && fits && back)
	}), nil
}
