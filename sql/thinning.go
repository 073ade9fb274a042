package sql

import (
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A thinning lets an aggregate take only the first few rows of its group, or of each value there. A window
// below the aggregate numbers them, so a hot group is split and spills, and never has to fit in memory.
type thinning struct {
	most    int64 // or 0 for all
	byValue bool
	then    derivation
	values  int64 // of commonest
}

// A derivation is what an aggregate takes in place of each value that remains.
type derivation uint8

const (
	asTheyAre   derivation = iota
	tallies                // a list's element: the value, and how often it comes
	commonest              // a list's element, if the value is among the commonest
	information            // the value's part of the entropy
	deviations             // its distance from the median
)

// thinned gives each call of n that has a thinning an argument that is NULL in the rows that it must not take.
func (g *grouping) thinned(ids *plan.IDs, n *plan.Aggregate) *plan.Aggregate {
	type source struct {
		thinning
		arg plan.ColumnID
	}
	unordered := map[source]plan.Column{} // a continuous quantile is two calls
	for i, call := range n.Calls {
		from := source{g.calls[i].thinning, call.Arg.ID}
		if from.thinning == (thinning{}) {
			continue
		}
		arg, done := unordered[from]
		if !done || call.Order != nil {
			n.Input, arg = from.apply(ids, n.Input, n.Keys, &n.Calls[i])
		}
		if n.Calls[i].Arg = arg; call.Order == nil {
			unordered[from] = arg
		}
	}
	return n
}

func (t thinning) apply(ids *plan.IDs, input plan.Node, keys []plan.Column, call *plan.AggregateCall) (plan.Node, plan.Column) {
	if t.then == deviations {
		return fromMedian(ids, input, keys, call.Arg)
	}
	below, arg, order := plan.Extend(input, ids), call.Arg.Ref(), call.Order
	part := plan.Test(plan.IsNull, arg)
	if t.byValue {
		part, order = function.OrderKey(arg), nil
	}
	partition := plan.Inputs(append(plan.Refs(keys), below.Column(part).Ref())...)
	number, count := ids.NewColumn("row_number", types.BigInt), ids.NewColumn("count", types.BigInt)
	window := plan.Numbered(below.Node(), partition, order, number)
	taken := plan.Test(plan.And, plan.NotNull(arg), plan.Test(plan.LessOrEqual, number.Ref(), plan.Int(t.most)))
	if t.then != asTheyAre {
		window.Calls = append(window.Calls, plan.WindowCall{Func: plan.FrameAggregate, Aggregate: plan.CountRows, Output: count})
	}
	switch t.then {
	case tallies:
		arg = tally(arg, count.Ref())
	case information:
		window, arg = informationOf(ids, window, keys, call.Arg, count)
	case commonest:
		window, number = byFrequency(ids, window, keys, arg, onlyIf(taken, count.Ref()))
		taken = plan.Test(plan.And, taken, plan.Test(plan.LessOrEqual, number.Ref(), plan.Int(t.values)))
		arg, call.Order = function.Element(arg), []plan.SortKey{{Column: number}}
	}
	above := plan.Extend(window, ids)
	thin := above.Column(onlyIf(taken, arg))
	return above.Node(), thin
}

// tally returns an entry of a histogram, as the element of a list.
func tally(value, count *plan.Expr) *plan.Expr {
	count, _ = function.Cast(count, types.UBigInt)
	entry, _ := function.Struct([]string{"key", "value"}, []*plan.Expr{value, count})
	return function.Element(entry)
}

func bindHistogram(u *aggregateUse) (*plan.Expr, error) {
	if len(u.args) != 1 {
		return nil, u.refuse(feature{len(u.args) == 2, "histogram with bounds"})
	}
	arg := u.args[0]
	call := groupedCall{
		Func: plan.Concat, arg: arg, order: []function.OrderTerm{{Expr: arg}},
		thinning: thinning{most: 1, byValue: true, then: tallies},
	}
	return function.Call("map_from_entries", u.add(call, tally(arg, plan.Int(0)).Type))
}

// countArgument returns the last argument, which is a count.
func (u *aggregateUse) countArgument() (int64, error) {
	count, err := u.constantArgument(u.args[len(u.args)-1], types.BigInt, "count")
	if err == nil && (count.Null || count.Int < 1) {
		err = u.errorf("the count of %s must be at least 1", u.name)
	}
	return count.Int, err
}

// top binds min, max, arg_min or arg_max with a count of rows, which is the last argument.
func (u *aggregateUse) top(value *plan.Expr, key function.OrderTerm) (*plan.Expr, error) {
	count, err := u.countArgument()
	if err != nil {
		return nil, err
	}
	piece := function.Element(value)
	return u.add(groupedCall{
		Func: plan.Concat, order: append([]function.OrderTerm{key}, u.order...), thinning: thinning{most: count},
		arg: plan.Choice(plan.Test(plan.And, plan.NotNull(value), plan.NotNull(key.Expr)), piece, plan.NullOf(piece.Type)),
	}, piece.Type), nil
}
