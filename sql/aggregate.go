package sql

import (
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A grouping collects the keys and the aggregate calls of a query.
type grouping struct {
	keys  []*plan.Expr
	calls []groupedCall
}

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

// build returns the aggregation of input, and the value of each key above it.
func (g *grouping) build(ids *plan.IDs, input plan.Node) (plan.Node, []*plan.Expr) {
	node, below := new(plan.Aggregate), plan.Extend(input, ids)
	values := make([]*plan.Expr, len(g.keys))
	for i, key := range g.keys {
		stored := function.OrderKey(key)
		column := below.Column(stored)
		if values[i] = column.Ref(); stored != key {
			values[i] = g.call(ids, plan.Min, key, false, key.Type)
		}
		if plan.Position(node.Keys, column.ID) < 0 {
			node.Keys = append(node.Keys, column)
		}
	}
	for _, c := range g.calls {
		if c.arg != nil {
			c.Arg = below.Column(c.arg)
		}
		node.Calls = append(node.Calls, c.AggregateCall)
	}
	return node.With(below.Node()), values
}

func (s *selectBinder) bindGroups() error {
	for _, tree := range s.tree.GroupExpressions {
		at, err := s.ordinal(tree, "GROUP BY")
		if err != nil {
			return err
		}
		var key *plan.Expr
		if context := s.context("GROUP BY"); at >= 0 {
			key, err = context.item(at)
		} else {
			key, err = context.expr(tree)
		}
		if err != nil {
			return err
		}
		s.grouping.keys = append(s.grouping.keys, key)
	}
	return nil
}

// afterGrouping returns the rules for HAVING and ORDER BY.
func (s *selectBinder) afterGrouping() exprBinder {
	x := s.context("")
	x.prefersAliases = len(s.grouping.keys)+len(s.grouping.calls) > 0
	return x
}

// aggregate applies GROUP BY and HAVING, if the query aggregates, and restates outputs in terms of the result.
func (s *selectBinder) aggregate(input plan.Node, outputs []*plan.Expr) (plan.Node, []*plan.Expr, error) {
	g, having := &s.grouping, plan.Bool(true)
	if s.tree.Having != nil {
		var err error
		if having, err = s.afterGrouping().condition(s.tree.Having); err != nil {
			return nil, nil, err
		}
	} else if len(g.keys)+len(g.calls)+len(s.tree.GroupSets) == 0 {
		return input, outputs, nil
	}
	node, keyValues := g.build(s.ids, input)
	var ungrouped *plan.Expr
	var restate func(e *plan.Expr) *plan.Expr
	restate = func(e *plan.Expr) *plan.Expr {
		if at := slices.IndexFunc(g.keys, e.Same); at >= 0 && e.Op != plan.Constant {
			return keyValues[at]
		}
		if e.Op == plan.ColumnRef && ungrouped == nil && plan.Position(input.Columns(), e.Column) >= 0 {
			ungrouped = e
		}
		restated := *e
		restated.Args = make([]*plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			restated.Args[i] = restate(arg)
		}
		return &restated
	}
	restated := make([]*plan.Expr, len(outputs))
	for i, e := range outputs {
		restated[i] = restate(e)
	}
	node = plan.Where(node, restate(having).Conjuncts()...)
	if ungrouped != nil {
		if position, known := s.positions[ungrouped]; known {
			s.position = position
		}
		return nil, nil, s.errorf("column %q must be in GROUP BY or inside an aggregate function", ungrouped.Name)
	}
	return node, restated, nil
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
	err := x.refuse(feature{isQuantile && tree.Distinct, "DISTINCT in " + name})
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
