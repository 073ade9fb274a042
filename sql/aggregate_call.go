package sql

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A groupedCall is a primitive aggregate whose inputs are still expressions.
type groupedCall struct {
	plan.AggregateCall
	arg      *plan.Expr // nil for count(*)
	order    []function.OrderTerm
	thinning thinning
}

func (c groupedCall) inputs() []plan.Column {
	exprs := []*plan.Expr{cmp.Or(c.arg, plan.Bool(true))}
	for _, term := range c.order {
		exprs = append(exprs, term.Expr)
	}
	return plan.Inputs(exprs...)
}

// call returns the result of an aggregate, which equal calls share.
func (g *grouping) call(ids *plan.IDs, f plan.AggregateFunc, arg *plan.Expr, distinct bool, result types.Type) *plan.Expr {
	return g.add(ids, groupedCall{Func: f, Distinct: distinct, arg: arg}, result)
}

func (g *grouping) add(ids *plan.IDs, call groupedCall, result types.Type) *plan.Expr {
	if call.arg != nil {
		call.Arg.Name = call.arg.String()
	}
	for i := range g.calls {
		// The names rule out most calls at once, which matters when macros make thousands.
		if c := &g.calls[i]; c.Arg.Name == call.Arg.Name && c.Func == call.Func && c.Distinct == call.Distinct && c.Fraction == call.Fraction && c.thinning == call.thinning &&
			(c.arg == nil || c.arg.Same(call.arg)) && sameOrder(c.order, call.order) {
			return c.Output.Ref()
		}
	}
	call.Output = ids.NewColumn(call.String(), result)
	g.calls = append(g.calls, call)
	return call.Output.Ref()
}

func sameOrder(a, b []function.OrderTerm) bool {
	return slices.EqualFunc(a, b, func(a, b function.OrderTerm) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && a.Expr.Same(b.Expr)
	})
}

// callsOn returns the calls, with their arguments computed by below.
func (g *grouping) callsOn(below *plan.Extension) (calls []plan.AggregateCall) {
	for _, c := range g.calls {
		if c.arg != nil {
			c.Arg = below.Column(c.arg)
		}
		c.Order = sortKeysOn(below, c.order)
		calls = append(calls, c.AggregateCall)
	}
	return calls
}

func sortKeysOn(below *plan.Extension, terms []function.OrderTerm) (keys []plan.SortKey) {
	for _, term := range terms {
		keys = append(keys, plan.SortKey{Column: below.Column(function.OrderKey(term.Expr)), Descending: term.Descending, NullsFirst: term.NullsFirst})
	}
	return keys
}

func (x exprBinder) orderTerms(trees []ast.OrderByNode) (terms []function.OrderTerm, err error) {
	for _, tree := range trees {
		e, err := x.sortKey(tree.Expression)
		if err != nil {
			return nil, err
		}
		terms = append(terms, function.OrderTerm{Expr: e, Descending: tree.Type == ast.OrderDescending, NullsFirst: tree.NullOrder == ast.NullsFirst})
	}
	return terms, nil
}

// An aggregateUse is a call of one of SQL's aggregates, over groups or over frames.
type aggregateUse struct {
	exprBinder
	name  string // the first of its names
	trees []ast.Expr
	args  []*plan.Expr
	order []function.OrderTerm
	// isOrderCollated says that a term of the order is not the value that was written, but its key.
	isOrderCollated bool
	distinct        bool
	filter          *plan.Expr // or nil
	// over is the window, or nil. Refused notes a primitive that it cannot compute.
	over    *windowSpec
	refused error
}

func (x exprBinder) aggregateCall(name string, tree *ast.FunctionExpression) (*plan.Expr, error) {
	if x.noAggregatesIn != "" {
		return nil, x.errorf("an aggregate function is not allowed in %s", x.noAggregatesIn)
	}
	x.noAggregatesIn, x.prefersAliases = "another aggregate function", false
	return x.bindAggregate(name, tree, nil)
}

func (x exprBinder) bindAggregate(name string, tree *ast.FunctionExpression, over *windowSpec) (_ *plan.Expr, err error) {
	a := aggregateNamed(name)
	if err := x.refuse(feature{tree.ExportState, "EXPORT_STATE"}, namedArguments(tree.Arguments)); err != nil {
		return nil, err
	}
	u := &aggregateUse{exprBinder: x, name: a.name(), trees: argumentsOf(tree), distinct: tree.Distinct, over: over}
	bind := x.exprs
	if u.name == "count" {
		bind = x.compared
	}
	u.isOrderCollated = slices.ContainsFunc(tree.OrderBys, func(term ast.OrderByNode) bool { return hasCollation(term.Expression) })
	if u.args, err = bind(u.trees); err != nil {
		return nil, err
	}
	if u.order, err = x.orderTerms(tree.OrderBys); err != nil {
		return nil, err
	}
	inputs := slices.Clone(u.args)
	for _, term := range u.order {
		if u.distinct && !slices.ContainsFunc(u.args, term.Expr.Same) {
			return nil, x.errorf("with DISTINCT, an aggregate can be ordered only by its arguments")
		}
		inputs = append(inputs, term.Expr)
	}
	if tree.Filter != nil {
		if u.filter, err = x.condition(tree.Filter); err != nil {
			return nil, err
		}
		inputs = append(inputs, u.filter)
	}
	if x.current != nil && x.current.only != nil {
		u.filter = plan.Test(plan.And, x.current.only, cmp.Or(u.filter, plan.Bool(true)))
	}
	if err := x.requireRowwise("the arguments of an aggregate", inputs...); err != nil {
		return nil, err
	}
	if err := x.requireOwnColumn(inputs); err != nil && over == nil {
		return nil, err
	}
	result, err := a.bind(u)
	if result == nil && err == nil {
		err = function.NoOverload(name, u.args, a.usage)
	}
	return result, cmp.Or(err, u.refused)
}

func namedArguments(args []ast.FunctionArgument) feature {
	return feature{slices.ContainsFunc(args, func(a ast.FunctionArgument) bool { return a.Name != "" }), "a named argument"}
}

// call returns a primitive aggregate of the rows that pass the filter.
func (u *aggregateUse) call(f plan.AggregateFunc, arg *plan.Expr, result types.Type) *plan.Expr {
	return u.add(groupedCall{Func: f, arg: arg}, result)
}

func (u *aggregateUse) add(call groupedCall, result types.Type) *plan.Expr {
	if u.filter != nil {
		call.arg = plan.Choice(u.filter, call.arg, plan.NullOf(call.arg.Type))
	}
	call.Distinct = u.distinct && !call.Func.IgnoresRepeats()
	if call.Func == plan.Count && !call.Distinct && call.arg.Op == plan.Constant && !call.arg.Value.Null {
		call.Func, call.arg = plan.CountRows, nil
	}
	if call.thinning != (thinning{}) && (u.over != nil || u.distinct) {
		u.refused = u.unsupported("DISTINCT or OVER in this form of " + u.name)
	} else if u.over != nil {
		return u.overFrames(call, result)
	} else if call.Distinct && call.Func.IsQuantile() {
		call.Distinct, call.thinning = false, thinning{most: 1, byValue: true}
	}
	return u.query.grouping.add(u.ids, call, result)
}
