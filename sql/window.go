package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A windowFunction is a function that only a window can compute.
type windowFunction struct {
	manual
	f                             plan.WindowFunc
	leastArguments, mostArguments int
}

var windowFunctions = [...]windowFunction{
	{manual{"row_number", "", "The row's number in its partition, from 1.", "row_number() OVER (ORDER BY y)"}, plan.RowNumber, 0, 0},
	{manual{"rank", "", "The number of the first of the row's peers.", "rank() OVER (ORDER BY s DESC)"}, plan.Rank, 0, 0},
	{manual{"dense_rank rank_dense", "", "The number of the row's group of peers.", "dense_rank() OVER (ORDER BY s DESC)"}, plan.DenseRank, 0, 0},
	{manual{"percent_rank", "", "The share of the other rows that come before the row's peers.", "percent_rank() OVER (ORDER BY x)"}, plan.PercentRank, 0, 0},
	{manual{"cume_dist", "", "The share of the rows up to the last of its peers.", "round(cume_dist() OVER (ORDER BY s), 2)"}, plan.CumeDist, 0, 0},
	{manual{"ntile", "n", "The row's bucket, of `n` that are as equal as can be.", "ntile(2) OVER (ORDER BY x)"}, plan.Ntile, 1, 1},
	{manual{"lag", "x[, n[, default]]", "The value `n` rows before, by default 1.", "lag(y) OVER (ORDER BY x)"}, plan.Lag, 1, 3},
	{manual{"lead", "x[, n[, default]]", "The value `n` rows after, by default 1.", "lead(y, 1, 0) OVER (ORDER BY x)"}, plan.Lead, 1, 3},
	{manual{"first_value", "x", "The value in the frame's first row.", "first_value(y) OVER (PARTITION BY s ORDER BY x)"}, plan.NthValue, 1, 1},
	{manual{"last_value", "x", "The value in the frame's last row.", "last_value(s) OVER (ORDER BY x)"}, plan.LastValue, 1, 1},
	{manual{"nth_value", "x, n", "The value in the frame's `n`-th row, from 1.", "nth_value(y, 2) OVER (ORDER BY x)"}, plan.NthValue, 2, 2},
}

// A windowSpec is a plan.WindowCall and its window, whose inputs are still expressions.
type windowSpec struct {
	plan.WindowCall
	partition []*plan.Expr
	order     []function.OrderTerm
	// Any of these may be nil.
	arg, present, n, fallback *plan.Expr
	offsets, keys             [2]*plan.Expr // of the frame's start and end
}

// operands lists the expressions in the order of plan.WindowCall.Operands.
func (w *windowSpec) operands() []**plan.Expr {
	return []**plan.Expr{&w.arg, &w.present, &w.n, &w.fallback, &w.offsets[0], &w.keys[0], &w.offsets[1], &w.keys[1]}
}

// withoutFrame returns the window alone, with a frame of the whole partition.
func (w *windowSpec) withoutFrame() windowSpec {
	return windowSpec{partition: w.partition, order: w.order}
}

func (x exprBinder) window(tree *ast.WindowExpression) (*plan.Expr, error) {
	if x.noAggregatesIn != "" {
		return nil, x.requireRowwise(x.noAggregatesIn, &plan.Expr{Op: plan.Windowed})
	}
	name := strings.ToLower(tree.FunctionName)
	if err := x.refuse(feature{tree.Catalog != "" || tree.Schema != "" && tree.Schema != "main", "a qualified function name"}, feature{x.session.macro(MacroKind, name) != nil, "OVER on a macro, unlike within one,"}); err != nil {
		return nil, err
	}
	over, err := x.over(tree)
	if err != nil {
		return nil, err
	}
	// With an order of their own, first_value and last_value are aggregates. Without one, first and last are not.
	if short := strings.TrimSuffix(name, "_value"); short == "first" || short == "last" {
		if name = short + "_value"; len(tree.ArgOrders) > 0 && !tree.IgnoreNulls {
			name = short
		}
	}
	if at := slices.IndexFunc(windowFunctions[:], func(w windowFunction) bool { return slices.Contains(strings.Fields(w.names), name) }); at >= 0 {
		return x.windowCall(name, &windowFunctions[at], tree, over)
	}
	switch {
	case function.Exists(name):
		return nil, x.errorf("%s is neither an aggregate nor a window function, and takes no OVER", name)
	case !isAggregate(name):
		return nil, x.unknown("the window function "+name, functionAdvice(name))
	case tree.IgnoreNulls:
		return nil, x.errorf("IGNORE NULLS is not for aggregates")
	}
	call := &ast.FunctionExpression{Arguments: tree.Arguments, Distinct: tree.Distinct, Filter: tree.FilterExpr, OrderBys: tree.ArgOrders}
	return x.bindAggregate(name, call, &over)
}

// over binds a window and its frame.
func (x exprBinder) over(tree *ast.WindowExpression) (w windowSpec, err error) {
	w.partition = make([]*plan.Expr, len(tree.Partitions))
	for i, key := range tree.Partitions {
		if w.partition[i], err = x.sortKey(key); err != nil {
			return w, err
		}
	}
	if w.order, err = x.orderTerms(tree.Orders); err != nil {
		return w, err
	}
	if w.Frame.Start, err = x.bound(&w, 0, tree.FrameStart, tree.StartExpr); err != nil {
		return w, err
	}
	if w.Frame.End, err = x.bound(&w, 1, tree.FrameEnd, tree.EndExpr); err != nil {
		return w, err
	}
	w.Frame.Exclude = map[ast.WindowExcludeClause]plan.Exclusion{
		ast.WindowExcludeCurrentRow: plan.ExcludeCurrent, ast.WindowExcludeGroup: plan.ExcludeGroup, ast.WindowExcludeTies: plan.ExcludeTies,
	}[tree.ExcludeClause]
	return w, x.requireRowwise("OVER", w.inputs()...)
}

// bound binds the start of a frame if side is 0, and its end if side is 1.
func (x exprBinder) bound(w *windowSpec, side int, kind ast.WindowBoundary, tree ast.Expr) (b plan.Bound, err error) {
	switch kind {
	case ast.WindowUnboundedPreceding, ast.WindowUnboundedFollowing:
		return b, nil
	case ast.WindowCurrentRowRows:
		return plan.Bound{Unit: plan.ByRows}, nil
	case ast.WindowCurrentRowRange, ast.WindowCurrentRowGroups:
		if w.order == nil {
			return b, nil // all rows are peers
		}
		return plan.Bound{Unit: plan.ByGroups}, nil
	case ast.WindowExprPrecedingRows, ast.WindowExprFollowingRows:
		b.Unit = plan.ByRows
	case ast.WindowExprPrecedingGroups, ast.WindowExprFollowingGroups:
		b.Unit = plan.ByGroups
	default:
		b.Unit = plan.ByValue
	}
	defer x.enter(tree)()
	b.Preceding = kind == ast.WindowExprPrecedingRows || kind == ast.WindowExprPrecedingGroups || kind == ast.WindowExprPrecedingRange
	offset, err := x.expr(tree)
	switch {
	case err != nil:
	case b.Unit == plan.ByValue:
		w.keys[side], w.offsets[side], err = x.boundValue(w.order, offset, b.Preceding)
	default:
		w.offsets[side], err = function.Cast(offset, types.BigInt)
	}
	return b, x.locate(err)
}

// boundValue returns a window's order key and the value of it that lies an offset away, in a form that compares.
func (x exprBinder) boundValue(order []function.OrderTerm, offset *plan.Expr, preceding bool) (key, value *plan.Expr, err error) {
	if len(order) != 1 {
		return nil, nil, x.errorf("RANGE with an offset needs exactly one ORDER BY key")
	}
	key, operator := order[0].Expr, "+"
	if preceding != order[0].Descending {
		operator = "-"
	}
	switch t := key.Type; {
	case t == types.Time && offset.Type == types.Interval:
		// A time would wrap around at midnight.
		key, err = function.Call("+", plan.Const(types.Date, types.Value{}), key)
	case t.IsInteger() && t.Kind() == types.IntKind:
		key, err = function.Cast(key, types.BigInt)
	case !t.IsNumeric() && !t.IsInstant() && t != types.Interval:
		err = x.errorf("RANGE with an offset cannot be ordered by %s", t)
	}
	if err == nil {
		value, err = function.Call(operator, key, offset)
	}
	if err != nil {
		return nil, nil, err
	}
	both, err := function.Comparable(false, key, value)
	if err != nil {
		return nil, nil, err
	}
	return both[0], both[1], nil
}

func (x exprBinder) windowCall(name string, f *windowFunction, tree *ast.WindowExpression, w windowSpec) (*plan.Expr, error) {
	if err := x.refuse(
		namedArguments(tree.Arguments),
		feature{len(tree.ArgOrders) > 0, "ORDER BY among the arguments of " + name},
		feature{tree.Distinct || tree.FilterExpr != nil, "DISTINCT or FILTER in " + name},
		feature{tree.IgnoreNulls && f.f < plan.Lag, "IGNORE NULLS in " + name},
	); err != nil {
		return nil, err
	}
	args, err := x.exprs(argumentsOf(&ast.FunctionExpression{Arguments: tree.Arguments}))
	if err == nil {
		err = x.requireRowwise("the arguments of a window function", args...)
	}
	if err != nil {
		return nil, err
	}
	if len(args) < f.leastArguments || len(args) > f.mostArguments {
		return nil, x.errorf("the form is %s(%s)", name, f.usage)
	}
	if f.f < plan.NthValue {
		w = w.withoutFrame()
	}
	w.Func, w.n = f.f, plan.Int(1)
	result := types.BigInt
	if f.f >= plan.Lag {
		w.arg, w.fallback, result, args = args[0], plan.NullOf(args[0].Type), args[0].Type, args[1:]
	} else if f.f == plan.PercentRank || f.f == plan.CumeDist {
		result = types.Double
	}
	if tree.IgnoreNulls {
		w.present = w.arg
	}
	if len(args) > 0 {
		w.n, err = function.Cast(args[0], types.BigInt)
	}
	if len(args) > 1 && err == nil {
		w.fallback, err = function.Cast(args[1], result)
	}
	if err != nil {
		return nil, err
	}
	return x.windowed(w, result), nil
}

// overFrames returns a primitive aggregate over a window's frames. Those that need each of their values are
// restated as other windows where the frame allows, since those take no more time for a large frame than for a small.
func (u *aggregateUse) overFrames(call groupedCall, result types.Type) *plan.Expr {
	w := *u.over
	w.Func, w.Aggregate, w.Fraction, w.arg = plan.FrameAggregate, call.Func, call.Fraction, call.arg
	whole, running := w.Frame == plan.Frame{}, w.Frame.Start.Unit == plan.Unbounded && w.Frame.Exclude == plan.ExcludeNothing
	if whole && (!call.Func.KeepsOrder() || call.order != nil) {
		w.order = call.order
		call.order = nil
	}
	byValue := windowSpec{partition: append(slices.Clone(w.partition), call.arg), order: w.order}
	switch {
	case call.Distinct && running && call.order == nil:
		if w.Frame.End.Unit == plan.ByRows {
			// Both windows must break ties alike.
			w.order = []function.OrderTerm{{Expr: u.windowed(w.withoutFrame(), types.BigInt)}}
			byValue.order = w.order
		}
		isFirst := plan.Test(plan.Equal, u.windowed(byValue, types.BigInt), plan.Int(1))
		w.arg = plan.Choice(isFirst, call.arg, plan.NullOf(call.arg.Type))
	case call.Func == plan.Concat && (call.Distinct || call.order != nil):
		w.Distinct, w.Sorted, w.arg = call.Distinct, true, keyedUnlessNull(call.arg, call.arg, call.order)
	case call.Distinct:
		w.Distinct = true
		if call.Func != plan.Count && call.Func != plan.Sum {
			u.refused = u.unsupported("DISTINCT in " + u.name + " over a frame that moves its start or excludes rows")
		}
	case whole && call.Func.IsQuantile():
		w.Func, w.present, w.n, w.order = plan.QuantileValue, call.arg, plan.Int(1), []function.OrderTerm{{Expr: call.arg}}
	case whole && call.Func == plan.Mode:
		byValue.Func, byValue.Aggregate = plan.FrameAggregate, plan.CountRows
		w.Aggregate, w.arg = plan.FirstLeast, function.ByCount(call.arg, u.windowed(byValue, types.BigInt), false)
		return function.Unkeyed(u.windowed(w, w.arg.Type), result)
	}
	return u.windowed(w, result)
}
