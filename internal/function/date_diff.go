package function

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func differenceFunctions() []definition {
	signature := onMoments(slices.Concat(instants, []types.Type{types.Time}), types.BigInt, types.Varchar, moment, moment)
	return []definition{
		{names: "date_diff datediff", usage: "part, start, end", about: "How many boundaries of the part lie between them.", example: "date_diff('month', DATE '2024-01-31', DATE '2024-02-01')",
			overloads: []overload{{signature, compiled(differenceIn(boundaries, boundariesIn), 0)}}},
		{names: "date_sub datesub", usage: "part, start, end", about: "How many whole parts lie between them.", example: "date_sub('month', DATE '2024-01-31', DATE '2024-02-01')",
			overloads: []overload{{signature, compiled(differenceIn(wholeUnits, wholeUnitsIn), 0)}}},
		{names: "age", usage: "[end, ]start", about: "The years, months, days and time between them. The end is today if it is left out.", example: "age(DATE '2024-03-01', DATE '2000-01-31')",
			overloads: []overload{{func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
				params, result, ok := onMoments(instants, types.Interval, moment, moment)(args)
				if ok && params[0] == types.Date {
					params = []types.Type{types.Timestamp, types.Timestamp}
				}
				return params, result, ok
			}, onClocks(stateless(try2(age)))}}},
	}
}

// A dayTime is a finite moment.
type dayTime struct{ days, clock int64 }

func (a dayTime) before(b dayTime) bool {
	return a.days < b.days || a.days == b.days && a.clock < b.clock
}

// A measure counts units from one moment to another, and reports whether the count fits.
type measure func(start, end dayTime) (int64, bool)

func differenceIn(
	measureOf func(t types.Type, name string, unit types.Duration) measure,
	zonedMeasureOf func(zone *types.Zone, name string, unit types.Duration) zonedMeasure,
) recipeCompiler {
	return func(call *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
		name, unit, ok := unitNamed(r[0])
		t := call.Args[1].Type
		if !ok || t == types.Time && unit.Micros == 0 {
			return nil, noSuchPart(call, r[0])
		}
		count, isDate, infinity := measureOf(t, name, unit), t == types.Date, t.Infinity()
		var countZoned zonedMeasure
		zone := t.Zone().Remembering()
		if zone != nil && name == "isoyear" {
			countZoned = betweenClocks(zone, count)
		} else if zone != nil {
			countZoned = zonedMeasureOf(zone, name, unit)
		}
		return afterFirst(try2(func(a, b int64) (int64, error) {
			if max(a, b) >= infinity || min(a, b) <= -infinity {
				return 0, errNull
			}
			if countZoned != nil {
				return instantValue(countZoned(a, b))
			}
			var start, end dayTime
			start.days, start.clock = split(isDate, a)
			end.days, end.clock = split(isDate, b)
			return instantValue(count(start, end))
		})), nil
	}
}

func boundaries(_ types.Type, name string, unit types.Duration) measure {
	ordinal := func(of func(days int64) int64) measure {
		return func(start, end dayTime) (int64, bool) { return of(end.days) - of(start.days), true }
	}
	switch {
	case name == "isoyear":
		return ordinal(isoYearOf)
	case name == "year":
		return ordinal(yearOf)
	case unit.Months > 12:
		return ordinal(func(days int64) int64 { return 12 * yearOf(days) / unit.Months })
	case unit.Months > 0:
		return ordinal(func(days int64) int64 {
			months, _ := types.MonthOf(days)
			if unit.Months == 3 {
				return months / 3
			}
			return months
		})
	case name == "day":
		return func(start, end dayTime) (int64, bool) { return end.days - start.days, true }
	case name == "week":
		return func(start, end dayTime) (int64, bool) { return (end.days - start.days) / 7, true }
	case unit.Micros == 1:
		return microsBetween
	}
	perDay, d := types.MicrosPerDay/unit.Micros, newDivisor(unit.Micros)
	return func(start, end dayTime) (int64, bool) {
		from, _ := d.quoRem(uint64(start.clock))
		to, _ := d.quoRem(uint64(end.clock))
		return (end.days-start.days)*perDay + int64(to-from), true
	}
}

func microsBetween(start, end dayTime) (int64, bool) {
	micros, _ := types.Mul64(end.days-start.days, types.MicrosPerDay).Add(types.Wide(end.clock - start.clock))
	return micros.Int64()
}

func wholeUnits(t types.Type, name string, unit types.Duration) measure {
	if name == "isoyear" && t.ID == types.TimestampTZID {
		return wholeISOYears
	}
	if name == "isoyear" {
		unit.Months = 12
	}
	if unit.Months > 0 {
		// DuckDB counts from the earlier moment, except with a time zone.
		fromEarlier := t != types.TimestampTZ
		return func(start, end dayTime) (int64, bool) {
			if fromEarlier && end.before(start) {
				return -wholeMonths(end, start) / unit.Months, true
			}
			return wholeMonths(start, end) / unit.Months, true
		}
	}
	length := unit.Days*types.MicrosPerDay + unit.Micros
	return func(start, end dayTime) (int64, bool) {
		micros, fits := microsBetween(start, end)
		return micros / length, fits
	}
}

// wholeMonths returns how many months can be added to start, or taken from it, without passing end.
func wholeMonths(start, end dayTime) int64 {
	startMonth, day := types.MonthOf(start.days)
	endMonth, _ := types.MonthOf(end.days)
	reached := dayTime{min(types.MonthStart(endMonth)+day, types.MonthStart(endMonth+1)) - 1, start.clock}
	if end.before(start) {
		return endMonth - startMonth + truth(reached.before(end))
	}
	return endMonth - startMonth - truth(end.before(reached))
}

// wholeISOYears counts the years up to the same week and weekday.
func wholeISOYears(start, end dayTime) (int64, bool) {
	from, to := isoYearOf(start.days), isoYearOf(end.days)
	reached := dayTime{start.days - types.ISOYearStart(from) + types.ISOYearStart(to), start.clock}
	if end.before(start) {
		return to - from + truth(reached.before(end)), true
	}
	return to - from - truth(end.before(reached)), true
}

// age subtracts field by field, and borrows the length of the earlier moment's month.
func age(end, start int64) (types.Int128, error) {
	if !types.Timestamp.IsFinite(end) || !types.Timestamp.IsFinite(start) {
		return types.Int128{}, errNull
	}
	sign := 1 - 2*truth(end < start)
	fromDays, fromClock := split(false, min(start, end))
	toDays, toClock := split(false, max(start, end))
	fromMonth, fromDay := types.MonthOf(fromDays)
	toMonth, toDay := types.MonthOf(toDays)
	d := types.Duration{Months: toMonth - fromMonth, Days: toDay - fromDay, Micros: toClock - fromClock}
	if d.Micros < 0 {
		d.Days, d.Micros = d.Days-1, d.Micros+types.MicrosPerDay
	}
	if d.Days < 0 {
		d.Months, d.Days = d.Months-1, d.Days+types.MonthStart(fromMonth+1)-types.MonthStart(fromMonth)
	}
	return intervalValue(types.Duration{Months: sign * d.Months, Days: sign * d.Days, Micros: sign * d.Micros}, true)
}
