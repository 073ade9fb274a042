package sql

import (
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// These aggregates need a fact about the whole group for each value. Windows below the aggregate supply it; see thinning.

func bindEntropy(u *aggregateUse, arg *plan.Expr) *plan.Expr {
	call := groupedCall{Func: plan.Sum, arg: arg, thinning: thinning{most: 1, byValue: true, then: information}}
	return plan.FirstOf(u.add(call, types.Double), plan.Const(types.Double, types.Value{}))
}

// informationOf returns the part of its group's entropy that a value has, which comes count times.
func informationOf(ids *plan.IDs, input plan.Node, keys []plan.Column, value, count plan.Column) (*plan.Window, *plan.Expr) {
	total := plan.WindowCall{Func: plan.FrameAggregate, Aggregate: plan.Count, Arg: value, Output: ids.NewColumn("total", types.BigInt)}
	var c function.Calls
	part := c.Of("*", c.Of("/", count.Ref(), total.Output.Ref()), c.Of("log2", c.Of("/", total.Output.Ref(), count.Ref())))
	return &plan.Window{Input: input, Partition: keys, Calls: []plan.WindowCall{total}}, part
}

func bindCommonest(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) != 2 {
		return nil, nil
	}
	count, err := u.countArgument()
	if err != nil {
		return nil, err
	}
	arg := u.args[0]
	return u.add(groupedCall{
		Func: plan.Concat, arg: arg, order: []function.OrderTerm{{Expr: arg}},
		thinning: thinning{most: 1, byValue: true, then: commonest, values: count},
	}, function.Element(arg).Type), nil
}

// byFrequency numbers the rows of each group, from the greatest count on, and then by value.
func byFrequency(ids *plan.IDs, input plan.Node, keys []plan.Column, value, count *plan.Expr) (*plan.Window, plan.Column) {
	below, number := plan.Extend(input, ids), ids.NewColumn("row_number", types.BigInt)
	order := sortKeysOn(below, []function.OrderTerm{{Expr: count, Descending: true}, {Expr: value}})
	return plan.Numbered(below.Node(), keys, order, number), number
}

// bindMedianDeviation binds mad. It measures times in microseconds.
func bindMedianDeviation(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) != 1 {
		return nil, nil
	}
	var c function.Calls
	arg, isTime := u.args[0], u.args[0].Type.IsInstant() || u.args[0].Type == types.Time
	switch t := arg.Type; {
	case isTime:
		arg = c.Cast(c.Of("epoch_us", arg), types.HugeInt)
	case t.IsInteger() || t == types.Null:
		arg = c.Cast(arg, types.Double)
	case !t.IsNumeric():
		return nil, nil
	}
	if c.Err != nil {
		return nil, c.Err
	}
	pick := func(f plan.AggregateFunc) *plan.Expr {
		return u.add(groupedCall{Func: f, Fraction: half, arg: arg, thinning: thinning{then: deviations}}, arg.Type)
	}
	median := function.Interpolate(arg.Type, pick(plan.QuantileBelow), pick(plan.QuantileAbove), countOf(u, arg), half.Value)
	if isTime {
		return function.IntervalOfLength(median), nil
	}
	return median, nil
}

var half = plan.Fraction{Value: 0.5}

// fromMedian adds the distance of each value from the median of its group.
func fromMedian(ids *plan.IDs, input plan.Node, keys []plan.Column, value plan.Column) (plan.Node, plan.Column) {
	window := &plan.Window{Input: input, Partition: keys, Order: []plan.SortKey{{Column: value}}}
	add := func(call plan.WindowCall, result types.Type) *plan.Expr {
		call.Arg, call.Output = value, ids.NewColumn(call.String(), result)
		window.Calls = append(window.Calls, call)
		return call.Output.Ref()
	}
	pick := func(f plan.AggregateFunc) *plan.Expr {
		return add(plan.WindowCall{Func: plan.QuantileValue, Aggregate: f, Fraction: half, Present: value, N: plan.Operand{Value: types.Value{Int: 1}}}, value.Type)
	}
	count := add(plan.WindowCall{Func: plan.FrameAggregate, Aggregate: plan.Count}, types.BigInt)
	median := function.Interpolate(value.Type, pick(plan.QuantileBelow), pick(plan.QuantileAbove), count, half.Value)
	var c function.Calls
	above := plan.Extend(window, ids)
	distance := above.Column(c.Cast(c.Of("abs", c.Of("-", value.Ref(), median)), value.Type))
	return above.Node(), distance
}
