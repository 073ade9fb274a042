package sql

import (
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// withinGroup makes the term of WITHIN GROUP the first of so many arguments, and reports whether it descends.
func (u *aggregateUse) withinGroup(arguments int) (descending bool) {
	if len(u.order) != 1 || len(u.args) != arguments-1 {
		return false
	}
	if u.isOrderCollated {
		u.refused = u.unsupported("COLLATE in WITHIN GROUP")
	}
	u.args = slices.Insert(u.args, 0, u.order[0].Expr)
	return u.order[0].Descending
}

func bindMode(u *aggregateUse) (*plan.Expr, error) {
	call := plan.AggregateCall{Func: plan.Mode, Fraction: plan.Fraction{Descending: u.withinGroup(1)}}
	if err := u.refuse(feature{len(u.order) > 1 || len(u.order) == 1 && len(u.args) == 1 && u.order[0].Expr != u.args[0], "ORDER BY in mode"}); err != nil {
		return nil, err
	}
	if u.distinct && len(u.args) == 1 {
		// All values are then equally common.
		return extreme(map[bool]plan.AggregateFunc{false: plan.Min, true: plan.Max}[call.Fraction.Descending])(u)
	}
	return unary(func(u *aggregateUse, arg *plan.Expr) *plan.Expr {
		return u.add(groupedCall{AggregateCall: call, arg: arg}, arg.Type)
	})(u)
}

func bindMedian(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	return u.quantile(arg, half, arg.Type.Kind() != types.StringKind && arg.Type != types.Boolean && arg.Type != types.UUID)
}

// quantiles binds a function of a value and of a fraction, or of a list of those.
func quantiles(interpolates bool) aggregateBinder {
	return func(u *aggregateUse) (*plan.Expr, error) {
		descending := u.withinGroup(2)
		if len(u.args) != 2 {
			return nil, u.errorf("%s takes a value and a fraction", u.name)
		}
		defer u.enter(u.trees[len(u.trees)-1])()
		t := u.args[1].Type
		given, err := u.constantArgument(u.args[1], t, "fraction")
		if err != nil {
			return nil, err
		}
		one := func(t types.Type, v types.Value) (*plan.Expr, error) {
			q, err := u.fraction(plan.Const(t, v))
			q.Descending = q.Descending != descending
			return u.quantile(u.args[0], q, interpolates), err
		}
		if t.ID != types.ListID || given.Str == "" {
			return one(t, given)
		}
		var results []*plan.Expr
		for _, v := range t.Items(given.Str) {
			result, err := one(t.Elem(), v)
			if result == nil || err != nil {
				return nil, err
			}
			results = append(results, result)
		}
		list, err := function.Call("list_value", results...)
		if err != nil {
			return nil, err
		}
		return plan.Choice(plan.NotNull(results[0]), list, plan.NullOf(list.Type)), nil
	}
}

func bindLowerQuantile(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) == 3 {
		u.args, u.trees = u.args[:2], u.trees[:2]
	}
	return quantiles(false)(u)
}

// fraction reads a constant. One below zero counts from the greatest value.
func (u *aggregateUse) fraction(e *plan.Expr) (plan.Fraction, error) {
	v, err := u.constantArgument(e, types.Double, "fraction")
	q := plan.Fraction{Value: math.Abs(v.Float()), Descending: v.Float() < 0}
	if err == nil && (v.Null || !(q.Value <= 1)) {
		err = u.errorf("a quantile's fraction must be between 0 and 1, or the negative of one")
	}
	// A float64 holds 15 digits for certain.
	if e.Type.IsExact() && e.Type.Scale <= 15 {
		q.Scale = int64(math.Pow10(int(e.Type.Scale)))
	}
	return q, err
}

// quantile returns nil if arg does not suit.
func (u *aggregateUse) quantile(arg *plan.Expr, q plan.Fraction, interpolates bool) *plan.Expr {
	t := arg.Type
	pick := func(f plan.AggregateFunc) *plan.Expr {
		call := groupedCall{Func: f, Fraction: q, arg: arg}
		if function.OrderKey(arg) == arg {
			return u.add(call, arg.Type)
		}
		if u.distinct {
			u.refused = u.unsupported("DISTINCT in a quantile of " + arg.Type.String())
		}
		call.arg = function.KeyedIfPresent(arg, function.OrderTerm{Expr: arg})
		return function.Unkeyed(u.add(call, call.arg.Type), arg.Type)
	}
	switch {
	case u.name == "reservoir_quantile":
		return pick(plan.QuantileBelow)
	case !interpolates:
		return pick(plan.QuantileDisc)
	case t == types.Interval:
		below, above := pick(plan.QuantileBelow), pick(plan.QuantileAbove)
		low, high := function.OrderKey(below), function.OrderKey(above)
		return plan.Choice(plan.Test(plan.Equal, low, high), below, function.IntervalOfLength(function.Interpolate(low.Type, low, high, countOf(u, arg), q.Value)))
	case t.IsInteger() || t == types.Null:
		t = types.Double
	case t == types.Date:
		t = types.Timestamp
	case !t.IsNumeric() && !t.IsTimestamp() && t != types.Time:
		return nil
	}
	return function.Interpolate(t, pick(plan.QuantileBelow), pick(plan.QuantileAbove), countOf(u, arg), q.Value)
}
