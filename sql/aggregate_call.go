package sql

import (
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

type groupedCall struct {
	plan.AggregateCall
	arg *plan.Expr // nil for count(*)
}

// call returns the result of an aggregate, which equal calls share.
func (g *grouping) call(ids *plan.IDs, f plan.AggregateFunc, arg *plan.Expr, distinct bool, result types.Type) *plan.Expr {
	return g.add(ids, groupedCall{plan.AggregateCall{Func: f, Distinct: distinct}, arg}, result)
}

func (g *grouping) add(ids *plan.IDs, call groupedCall, result types.Type) *plan.Expr {
	for _, c := range g.calls {
		if c.Func == call.Func && c.Distinct == call.Distinct && c.Fraction == call.Fraction && (c.arg == nil || c.arg.Same(call.arg)) {
			return c.Output.Ref()
		}
	}
	if call.arg != nil {
		call.Arg.Name = call.arg.String()
	}
	call.Output = ids.NewColumn(call.String(), result)
	g.calls = append(g.calls, call)
	return call.Output.Ref()
}

// callsOn returns the calls, with their arguments computed by below.
func (g *grouping) callsOn(below *plan.Extension) (calls []plan.AggregateCall) {
	for _, c := range g.calls {
		if c.arg != nil {
			c.Arg = below.Column(c.arg)
		}
		calls = append(calls, c.AggregateCall)
	}
	return calls
}

func isAggregate(name string) bool {
	_, isQuantile := quantiles[name]
	return isQuantile || aggregates[name] != nil
}

// An aggregateBinder builds one of SQL's aggregate functions from primitive ones. It returns nil if arg does not suit.
type aggregateBinder func(call primitive, arg *plan.Expr) *plan.Expr

type primitive func(f plan.AggregateFunc, arg *plan.Expr, result types.Type) *plan.Expr

var aggregates = map[string]aggregateBinder{
	"count_star": bindCount,
	"count":      bindCount,
	"sum":        bindSum,
	"avg":        bindMean,
	"mean":       bindMean,
	"min":        func(call primitive, arg *plan.Expr) *plan.Expr { return call(plan.Min, arg, arg.Type) },
	"max":        func(call primitive, arg *plan.Expr) *plan.Expr { return call(plan.Max, arg, arg.Type) },
}

func bindCount(call primitive, arg *plan.Expr) *plan.Expr {
	return call(plan.Count, function.OrderKey(arg), types.BigInt)
}

func bindSum(call primitive, arg *plan.Expr) *plan.Expr {
	switch t := arg.Type; {
	case t.IsFloat():
		return call(plan.Sum, arg, types.Double)
	case t.ID == types.DecimalID:
		return call(plan.Sum, arg, types.Decimal(types.MaxPrecision, int(t.Scale)))
	case t.IsInteger() || t == types.Boolean || t == types.Null:
		return call(plan.Sum, arg, types.HugeInt)
	}
	return nil
}

func bindMean(call primitive, arg *plan.Expr) *plan.Expr {
	sum := bindSum(call, arg)
	if sum == nil {
		return nil
	}
	return &plan.Expr{Op: plan.Call, Name: function.Mean, Type: types.Double, Args: []*plan.Expr{sum, bindCount(call, arg)}}
}

func (x exprBinder) aggregateCall(name string, tree *ast.FunctionExpression) (*plan.Expr, error) {
	if x.noAggregatesIn != "" {
		return nil, x.errorf("an aggregate function is not allowed in %s", x.noAggregatesIn)
	}
	x.noAggregatesIn, x.prefersAliases = "another aggregate function", false
	trees, fraction := argumentsOf(tree), plan.Fraction{Value: 0.5}
	quantile, isQuantile := quantiles[name]
	err := x.refuse(
		feature{isQuantile && tree.Distinct, "DISTINCT in " + name},
		feature{len(tree.OrderBys) > 0, "ORDER BY inside a function call"},
		feature{tree.ExportState, "EXPORT_STATE"},
		feature{slices.ContainsFunc(tree.Arguments, func(a ast.FunctionArgument) bool { return a.Name != "" }), "a named argument"},
	)
	if err == nil && quantile.takesFraction {
		if len(trees) != 2 {
			return nil, x.errorf("%s takes a value and a fraction", name)
		}
		fraction, err = x.fraction(trees[1])
		trees = trees[:1]
	}
	if err != nil {
		return nil, err
	}
	args, err := x.exprs(trees)
	if err != nil {
		return nil, err
	}
	countsRows := len(args) == 0 && (name == "count" || name == "count_star")
	if countsRows {
		args = append(args, plan.Bool(true))
	}
	if len(args) != 1 {
		return nil, function.NoOverload(name, args)
	}
	arg := args[0]
	if tree.Filter != nil {
		condition, err := x.condition(tree.Filter)
		if err != nil {
			return nil, err
		}
		arg = &plan.Expr{Op: plan.Case, Type: arg.Type, Args: []*plan.Expr{condition, arg, plan.NullOf(arg.Type)}}
	}
	bind := aggregates[name]
	if isQuantile {
		bind = func(_ primitive, arg *plan.Expr) *plan.Expr { return x.quantile(name, arg, fraction) }
	}
	result := bind(func(f plan.AggregateFunc, arg *plan.Expr, result types.Type) *plan.Expr {
		if f == plan.Count && !tree.Distinct && arg.Op == plan.Constant && !arg.Value.Null {
			f, arg = plan.CountRows, nil
		}
		return x.query.grouping.call(x.ids, f, arg, tree.Distinct && f != plan.Min && f != plan.Max, result)
	}, arg)
	if result == nil {
		return nil, function.NoOverload(name, args)
	}
	return result, nil
}
