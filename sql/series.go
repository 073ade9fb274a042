package sql

import (
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// seriesTable binds range or generate_series in FROM: ([start,] stop[, step]) of integers, or (start, stop, step) of timestamps.
// The second includes stop.
func (b *binder) seriesTable(name string, tree *ast.TableFunctionRef, outer *scope) (plan.Node, error) {
	call := tree.Function.(*ast.FunctionExpression)
	args, err := exprBinder{binder: b, scope: &scope{outer: outer}, noAggregatesIn: name}.exprs(argumentsOf(call))
	switch {
	case err != nil:
		return nil, err
	case len(args) == 0 || len(args) > 3:
		return nil, b.errorf("%s takes 1 to 3 arguments", name)
	case tree.WithOrdinality || !plan.Test(plan.And, args...).Within(nil) || slices.ContainsFunc(call.Arguments, func(a ast.FunctionArgument) bool { return a.Name != "" }):
		return b.seriesOfList(name, tree, outer)
	}
	if len(args) == 3 && args[2].Literal && args[2].Type == types.Varchar && (args[0].Type.IsInstant() || args[1].Type.IsInstant()) {
		if args[2], err = function.Cast(args[2], types.Interval); err != nil {
			return nil, err
		}
	}
	t, stepType := types.BigInt, types.BigInt
	switch {
	case len(args) == 3 && args[2].Type == types.Interval:
		if t, stepType = types.Timestamp, types.Interval; function.AreZoned(args[:2]...) {
			t = types.TimestampTZ
		}
	case slices.ContainsFunc(args, func(e *plan.Expr) bool { return !e.Type.IsInteger() && e.Type != types.Null && !e.Literal }):
		return nil, function.NoOverload(name, args)
	case len(args) == 1:
		args = []*plan.Expr{plan.Int(0), args[0], plan.Int(1)}
	case len(args) == 2:
		args = append(args, plan.Int(1))
	}
	series := &plan.Series{Output: b.ids.NewColumn(name, t)}
	var values [3]types.Value
	for i, to := range []types.Type{t, t, stepType} {
		e, err := function.Cast(args[i], to)
		if err == nil {
			values[i], err = b.evaluate(e)
		}
		if err != nil || values[i].Null {
			return series, err
		}
	}
	start, stop, step := values[0].Int, values[1].Int, values[2].Int
	if stepType == types.Interval {
		d := types.Unpack(values[2].Wide)
		length, fits := d.Length().Int64()
		daysVary := t == types.TimestampTZ && b.session.Zone != nil
		if step = length; !fits || d.Months != 0 || d.Days != 0 && daysVary {
			return b.seriesOfList(name, tree, outer)
		}
	}
	if step == 0 {
		return nil, b.errorf("the step of %s cannot be 0", name)
	}
	series.Start, series.Step = start, step
	distance, stride := uint64(max(stop, start)-min(stop, start)), uint64(max(step, -step))
	if stop == start || stop > start == (step > 0) {
		series.Rows = int64(min(distance/stride, plan.NoLimit-1)) + int64(vector.Bit(name != "range" || distance%stride != 0))
	}
	return series, nil
}

// seriesOfList binds a series that is numbered, whose bounds vary by outer row, or whose steps differ in length, as the list of the same name.
func (b *binder) seriesOfList(name string, tree *ast.TableFunctionRef, outer *scope) (plan.Node, error) {
	list := *tree
	list.Function = &ast.FunctionExpression{FunctionName: "unnest", Arguments: []ast.FunctionArgument{{Expr: tree.Function}}}
	node, err := b.unnestTable(&list, outer)
	if err != nil {
		return nil, err
	}
	named := b.ids.Renamed(node)
	named.Output[0].Name = name
	return named, nil
}
