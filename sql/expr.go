package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// An exprBinder binds the expressions of one clause.
type exprBinder struct {
	*binder
	scope *scope
	query *selectBinder // for its aliases and aggregates; nil where neither applies
	// noAggregatesIn names the clause, if it may hold no aggregate.
	noAggregatesIn string
	// prefersAliases lets an alias hide a column that is not a group key.
	prefersAliases bool
	current        *selectItem // the item being bound, if any
	// isMacroBody is set in the body of a scalar macro, outside its subqueries.
	isMacroBody bool
	fallback    *fallback // or nil
}

var comparisons = map[ast.ExpressionType]plan.Op{
	ast.CompareEqual: plan.Equal, ast.CompareNotEqual: plan.NotEqual,
	ast.CompareLessThan: plan.Less, ast.CompareLessThanOrEqual: plan.LessOrEqual,
	ast.CompareGreaterThan: plan.Greater, ast.CompareGreaterThanOrEqual: plan.GreaterOrEqual,
	ast.CompareNotDistinctFrom: plan.NotDistinct, ast.CompareDistinctFrom: plan.NotDistinct,
}

func (x exprBinder) expr(tree ast.Expr) (*plan.Expr, error) {
	defer x.enter(tree)()
	if err := x.checkSize(); err != nil {
		return nil, err
	}
	before := x.nodes
	e, err := x.dispatch(tree)
	if err != nil {
		return nil, x.locate(err)
	}
	x.nodes = max(x.nodes, before+x.writtenSize(e))
	return e, x.checkSize()
}

func (x exprBinder) dispatch(tree ast.Expr) (*plan.Expr, error) {
	switch tree := tree.(type) {
	case *ast.ColumnRefExpression:
		return x.column(tree)
	case *ast.ConstantExpression:
		return x.literal(tree)
	case *ast.FunctionExpression:
		return x.ownerOf(tree).call(tree)
	case *ast.OperatorExpression:
		return x.operator(tree)
	case *ast.CastExpression:
		return x.cast(tree)
	case *ast.CaseExpression:
		return x.caseWhen(tree)
	case *ast.ComparisonExpression:
		return x.comparison(tree)
	case *ast.BetweenExpression:
		return x.between(tree)
	case *ast.ConjunctionExpression:
		return x.conjunction(tree)
	case *ast.SubqueryExpression:
		return x.subquery(tree)
	case *ast.WindowExpression:
		return x.window(tree)
	case *ast.ParameterExpression:
		return x.parameter(tree)
	case *ast.CollateExpression:
		return nil, x.misplacedCollation()
	case *ast.LambdaExpression:
		return x.arrow(tree)
	case *ast.StarExpression:
		return x.starValue(tree)
	case *ast.PositionalReferenceExpression:
		if entries := x.scope.star(""); tree.Index >= 1 && int(tree.Index) <= len(entries) {
			return entries[tree.Index-1].read()
		}
		return nil, x.errorf("FROM has no column number %d", tree.Index)
	}
	return nil, x.unsupported("DEFAULT or a type as a value")
}

func (x exprBinder) exprs(trees []ast.Expr) (bound []*plan.Expr, err error) {
	bound = make([]*plan.Expr, len(trees))
	for i, tree := range trees {
		if bound[i], err = x.expr(tree); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

// unified binds expressions and casts them to one type.
func (x exprBinder) unified(trees []ast.Expr) ([]*plan.Expr, error) {
	bound, err := x.exprs(trees)
	if err != nil {
		return nil, err
	}
	return function.Unify(bound...)
}

func (x exprBinder) condition(tree ast.Expr) (*plan.Expr, error) {
	defer x.enter(tree)()
	e, err := x.expr(tree)
	if err == nil {
		e, err = function.Cast(e, types.Boolean)
	}
	return e, x.locate(err)
}

// item binds one of the query's outputs.
func (x exprBinder) item(at int) (*plan.Expr, error) {
	item := &x.query.items[at]
	if item.tree == nil {
		return item.column.read()
	}
	item.binding, x.prefersAliases, x.current = true, false, item
	defer func() { item.binding = false }()
	return x.expr(item.tree)
}

func splitName(ref *ast.ColumnRefExpression) (table, name string) {
	last := len(ref.ColumnNames) - 1
	return strings.Join(ref.ColumnNames[:last], "."), ref.ColumnNames[last]
}

// column resolves a name, which may be that of a macro's parameter.
func (x exprBinder) column(ref *ast.ColumnRefExpression) (*plan.Expr, error) {
	if arg, ok := x.expansion.argumentFor(ref); ok {
		return x.macroArgument(ref, arg)
	}
	e, err := x.columnInScope(ref)
	if x.fallback != nil && errors.As(err, new(unknownName)) {
		return x.fallback.find(ref)
	}
	return e, err
}

// columnInScope resolves a name: to a column of FROM, then to an alias, then to a column of an outer query.
func (x exprBinder) columnInScope(ref *ast.ColumnRefExpression) (*plan.Expr, error) {
	table, name := splitName(ref)
	alias := -1
	if x.query != nil && table == "" && !x.isMacroBody {
		alias = x.query.aliased(name)
	}
	for s := x.scope; s != nil; s = s.outer {
		if s.context != nil && alias < 0 {
			if e, err := s.context.column(ref); !errors.As(err, new(unknownName)) {
				return e, err
			}
			break
		}
		at, err := s.find(table, name)
		if alias >= 0 && (at < 0 && err == nil || at >= 0 && s.entries[at].hidden || x.prefersAliases && (at < 0 || !slices.ContainsFunc(x.query.grouping.keys, s.entries[at].value.Same))) {
			return x.alias(alias)
		}
		if err != nil {
			return nil, err
		}
		if at >= 0 {
			e, err := s.entries[at].read()
			x.positions[e] = x.position
			return e, err
		}
	}
	if table != "" {
		owner := &ast.ColumnRefExpression{ColumnNames: ref.ColumnNames[:len(ref.ColumnNames)-1]}
		_, isParameter := x.expansion.argumentFor(owner)
		if whole, err := x.column(owner); err != nil && isParameter {
			return nil, err
		} else if err == nil && !x.namesOnlyATable(table) {
			if e, err := x.field(whole, name); e != nil || err != nil {
				return e, err
			} else if x.scope.star(table) == nil {
				return nil, unknownName(fmt.Sprintf("%q has no field %q, since its type is %s", table, name, whole.Type))
			}
		}
	} else if e := x.keywordCall(name); e != nil {
		return e, nil
	} else if e, err := x.wholeRow(name); e != nil || err != nil {
		return e, err
	}
	return nil, fmt.Errorf("%w%s", x.scope.unknown(table, name), x.quotingAdvice(table, name))
}

func (x exprBinder) operator(tree *ast.OperatorExpression) (*plan.Expr, error) {
	if tree.Type == ast.GroupingFunction {
		return x.groupingMask(tree.Operands)
	}
	if tree.Type == ast.OperatorNot {
		e, err := x.condition(tree.Operands[0])
		return plan.Test(plan.Not, e), err
	}
	if !slices.Contains([]ast.ExpressionType{ast.OperatorIsNull, ast.OperatorIsNotNull, ast.OperatorCoalesce, ast.OperatorTry, ast.CompareIn, ast.CompareNotIn}, tree.Type) {
		return x.nestedOperator(tree)
	}
	bind := x.exprs
	switch tree.Type {
	case ast.OperatorCoalesce:
		bind = x.arguments
	case ast.CompareIn, ast.CompareNotIn:
		bind = x.compared
	}
	args, err := bind(tree.Operands)
	if err != nil {
		return nil, err
	} else if len(args) == 0 {
		return nil, function.NoOverload("coalesce", nil)
	}
	switch tree.Type {
	case ast.OperatorIsNull:
		return plan.Test(plan.IsNull, args[0]), nil
	case ast.OperatorIsNotNull:
		return plan.Test(plan.Not, plan.Test(plan.IsNull, args[0])), nil
	case ast.OperatorCoalesce:
		return function.Coalesce(args)
	case ast.OperatorTry:
		return function.Call("try", args...)
	case ast.CompareIn:
		return x.inList(args)
	}
	e, err := x.inList(args)
	return plan.Test(plan.Not, e), err
}

// inList makes one test of the items that are constant, and an equality of each other one.
func (b *binder) inList(args []*plan.Expr) (*plan.Expr, error) {
	args, err := function.Comparable(true, args...)
	if err != nil {
		return nil, err
	}
	in := plan.Test(plan.In, args[0])
	either := plan.Test(plan.Or)
	for _, item := range args[1:] {
		if !item.Within(nil) {
			either.Args = append(either.Args, plan.Test(plan.Equal, args[0], item))
			continue
		}
		v, err := b.evaluate(item)
		if err != nil {
			return nil, err
		}
		in.Args = append(in.Args, plan.Const(item.Type, v))
	}
	if len(in.Args) > 1 {
		either.Args = append(either.Args, in)
	}
	if len(either.Args) == 1 {
		return either.Args[0], nil
	}
	return either, nil
}

func (x exprBinder) comparison(tree *ast.ComparisonExpression) (*plan.Expr, error) {
	args, err := x.compared([]ast.Expr{tree.Left, tree.Right})
	if err != nil {
		return nil, err
	}
	e, err := function.Compare(comparisons[tree.Type], args[0], args[1])
	if tree.Type == ast.CompareDistinctFrom {
		e = plan.Test(plan.Not, e)
	}
	return e, err
}

func (x exprBinder) between(tree *ast.BetweenExpression) (*plan.Expr, error) {
	args, err := x.compared([]ast.Expr{tree.Input, tree.Lower, tree.Upper})
	if err == nil {
		args, err = function.Comparable(false, args...)
	}
	if err != nil {
		return nil, err
	}
	return x.once(args[0], func(value *plan.Expr) *plan.Expr {
		return plan.Test(plan.And, plan.Test(plan.GreaterOrEqual, value, args[1]), plan.Test(plan.LessOrEqual, value, args[2]))
	})
}

func (x exprBinder) conjunction(tree *ast.ConjunctionExpression) (*plan.Expr, error) {
	e := plan.Test(plan.Or)
	if tree.Type == ast.ConjunctionAnd {
		e.Op = plan.And
	}
	for _, operand := range tree.Operands {
		term, err := x.condition(operand)
		if err != nil {
			return nil, err
		}
		e.Args = append(e.Args, term)
	}
	return e, nil
}

func (x exprBinder) caseWhen(tree *ast.CaseExpression) (*plan.Expr, error) {
	var trees []ast.Expr
	for _, check := range tree.CaseChecks {
		trees = append(trees, check.Then)
	}
	results, err := x.unified(append(trees, tree.ElseExpr))
	if err != nil {
		return nil, err
	}
	e := &plan.Expr{Op: plan.Case, Type: results[0].Type}
	for i, check := range tree.CaseChecks {
		when, err := x.condition(check.When)
		if err != nil {
			return nil, err
		}
		e.Args = append(e.Args, when, results[i])
	}
	e.Args = append(e.Args, results[len(results)-1])
	return e, nil
}
