package function

import (
	"errors"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// TimeParts returns the numbers that a time is stored as: its ticks, or an interval's months, days and microseconds.
func TimeParts(e *plan.Expr) (parts []*plan.Expr) {
	if e.Type != types.Interval {
		return []*plan.Expr{Retyped(e, types.BigInt)}
	}
	for at := range int64(3) {
		parts = append(parts, privateCall("IntervalPart", types.BigInt, e, plan.Int(at)))
	}
	return parts
}

func intervalPart(v types.Int128, at int64) int64 {
	d := types.Unpack(v)
	return [...]int64{d.Months, d.Days, d.Micros}[at]
}

// TimeMean returns the mean of some values of type t, given their count and the sum of each of their TimeParts.
func TimeMean(t types.Type, count *plan.Expr, sums ...*plan.Expr) *plan.Expr {
	return privateCall("TimeMean", t, append([]*plan.Expr{count}, sums...)...)
}

// timeMean rounds as DuckDB does, which for an interval keeps the remainder of the microseconds whole.
func timeMean(args []types.Value) (types.Value, error) {
	count := args[0].Int
	divide := func(sum types.Int128) (quo, rem int64) {
		q, r, _ := sum.QuoRem(types.Wide(count))
		return int64(q.Lo), int64(r.Lo)
	}
	ticks, ticksLeft := divide(args[len(args)-1].Wide)
	if len(args) == 2 {
		return types.Value{Int: ticks + truth(ticksLeft > count/2)}, nil
	}
	months, monthsLeft := divide(args[1].Wide)
	days, daysLeft := divide(args[2].Wide)
	moreDays, moreDaysLeft := divide(types.Mul64(monthsLeft, types.DaysPerMonth))
	moreTicks, _ := divide(types.Mul64(daysLeft+moreDaysLeft, types.MicrosPerDay))
	return packed(types.Duration{Months: months, Days: days + moreDays, Micros: ticks + moreTicks + ticksLeft})
}

func packed(d types.Duration) (types.Value, error) {
	v, fits := d.Pack()
	if !fits {
		return types.Value{}, errors.New("the interval is out of range")
	}
	return types.Value{Wide: v}, nil
}

// IntervalOfLength returns the interval of days and less whose OrderKey is given.
func IntervalOfLength(length *plan.Expr) *plan.Expr {
	return privateCall("IntervalOfLength", types.Interval, length)
}

func intervalOfLength(args []types.Value) (types.Value, error) {
	days, micros, _ := args[0].Wide.QuoRem(types.Wide(types.MicrosPerDay))
	return packed(types.Duration{Days: int64(days.Lo), Micros: int64(micros.Lo)})
}
