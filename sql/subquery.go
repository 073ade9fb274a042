package sql

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func (x exprBinder) subquery(tree *ast.SubqueryExpression) (*plan.Expr, error) {
	rows, err := x.rowsOf(tree.Subquery)
	if err != nil {
		return nil, err
	}
	if tree.SubqueryType == ast.SubqueryExists {
		return subqueryOf(plan.Exists, types.Boolean, rows, rows), nil
	}
	columns := rows.Columns()
	if row, ok := tree.Child.(*ast.FunctionExpression); ok && row.FunctionName == "row" && len(row.Arguments) == len(columns) && len(columns) > 1 {
		return x.rowIn(tree, argumentsOf(row), rows)
	}
	if len(columns) != 1 {
		return nil, x.errorf("the subquery returns %d columns, not 1", len(columns))
	}
	if tree.SubqueryType == ast.SubqueryScalar {
		return subqueryOf(plan.Scalar, columns[0].Type, rows, rows), nil
	}
	value, c, err := x.collatedOperands([]ast.Expr{tree.Child})
	if err != nil {
		return nil, err
	}
	test, known := comparisons[tree.ComparisonType]
	if !known || !test.IsComparison() {
		return nil, x.unsupported("ANY or ALL with this operator")
	}
	sides, err := function.Comparable(test == plan.Equal || test == plan.NotEqual, c.keys(value[0], columns[0].Ref())...)
	if err != nil {
		return nil, err
	}
	items := &plan.Project{Input: rows, Output: []plan.Column{x.ids.NewColumn(columns[0].Name, sides[1].Type)}, Exprs: sides[1:]}
	e := subqueryOf(plan.AnyOf, types.Boolean, items, rows)
	e.Args, e.Query.Test = slices.Insert(e.Args, 0, sides[0]), test
	return e, nil
}

// subqueryOf returns a subquery that is the same as any other made from the rows of origin.
func subqueryOf(op plan.Op, t types.Type, rows, origin plan.Node) *plan.Expr {
	params := plan.FreeColumns(rows)
	return &plan.Expr{Op: op, Type: t, Args: plan.Refs(params), Column: origin.Columns()[0].ID, Query: &plan.Subquery{Rows: rows, Params: params}}
}

// within returns the outer scope of a subquery of this clause.
func (x exprBinder) within() *scope {
	return &scope{entries: x.scope.entries, outer: x.scope.outer, context: &x}
}

type subqueryKey struct {
	tree  *ast.SelectStatement
	route int
}

func (x exprBinder) rowsOf(tree *ast.SelectStatement) (plan.Node, error) {
	key := subqueryKey{tree, x.route}
	if x.query != nil && x.query.subqueries[key] != nil {
		return x.query.subqueries[key], nil
	}
	rows, err := x.binder.query(tree.Node, x.within())
	if x.query != nil && err == nil {
		if x.query.subqueries == nil {
			x.query.subqueries = map[subqueryKey]plan.Node{}
		}
		x.query.subqueries[key] = rows
	}
	return rows, err
}

// rowIn binds (a, b) IN (subquery). Without a match it is NULL if some row might match but for NULLs.
// Such a row has a NULL or meets one, and asking for each apart keeps most pairs from being tested.
func (x exprBinder) rowIn(tree *ast.SubqueryExpression, trees []ast.Expr, origin plan.Node) (*plan.Expr, error) {
	if tree.ComparisonType != ast.CompareEqual {
		return nil, x.unsupported("a comparison of several columns with a subquery, other than IN,")
	}
	values, err := x.exprs(trees)
	if err != nil {
		return nil, err
	}
	const matches, rowHasNull, valueHasNull = 0, 1, 2
	var found [3]*plan.Expr
	for kind := range found {
		rows, err := x.binder.query(tree.Subquery.Node, x.within())
		if err != nil {
			return nil, err
		}
		params, equal, hasNull := map[plan.ColumnID]*plan.Expr{}, plan.Test(plan.And), plan.Test(plan.Or)
		for i, c := range rows.Columns() {
			sides, err := function.Comparable(true, values[i], c.Ref())
			if err != nil {
				return nil, err
			}
			param := x.ids.NewColumn(sides[0].String(), sides[0].Type)
			params[param.ID], sides[0] = sides[0], param.Ref()
			equal.Args = append(equal.Args, plan.Test(plan.Equal, sides...))
			hasNull.Args = append(hasNull.Args, plan.Test(plan.IsNull, sides[vector.Bit(kind == rowHasNull)]))
		}
		conditions := equal.Args
		if kind != matches {
			conditions = []*plan.Expr{hasNull, plan.Test(plan.IsNull, equal)}
		}
		found[kind] = subqueryOf(plan.Exists, types.Boolean, plan.Where(rows, conditions...), origin)
		found[kind].Name = strconv.Itoa(kind)
		for i, arg := range found[kind].Args {
			found[kind].Args[i] = cmp.Or(params[arg.Column], arg)
		}
	}
	mayMatch := plan.Test(plan.Or, found[rowHasNull], found[valueHasNull])
	return plan.Test(plan.Or, found[matches], plan.Test(plan.And, plan.NullOf(types.Boolean), mayMatch)), nil
}

// ownerOf returns the clause that a call belongs to. An aggregate of outer columns alone is the outer query's.
func (x exprBinder) ownerOf(call *ast.FunctionExpression) exprBinder {
	if x.scope.outer == nil || !isAggregate(strings.ToLower(call.FunctionName)) {
		return x
	}
	refs := slices.DeleteFunc(columnRefs(call), func(ref *ast.ColumnRefExpression) bool {
		_, isParameter := x.expansion.argumentFor(ref)
		return isParameter
	})
	for s := x.scope; s != nil && len(refs) > 0; s = s.outer {
		if s.context != nil {
			if !slices.ContainsFunc(refs, s.reaches) {
				break
			}
			return s.context.ownerOf(call)
		}
		if slices.ContainsFunc(refs, s.has) {
			break
		}
	}
	return x
}

func columnRefs(n ast.Node) (refs []*ast.ColumnRefExpression) {
	switch n := n.(type) {
	case *ast.ColumnRefExpression:
		return append(refs, n)
	case *ast.SelectStatement:
		return nil
	}
	for _, child := range n.Children() {
		refs = append(refs, columnRefs(child)...)
	}
	return refs
}

// has reports whether a name, or the struct that it starts with, is in this scope alone.
func (s *scope) has(ref *ast.ColumnRefExpression) bool {
	for end := range ref.ColumnNames {
		if at, err := s.find(strings.Join(ref.ColumnNames[:end], "."), ref.ColumnNames[end]); at >= 0 || err != nil {
			return true
		}
	}
	return false
}

func (s *scope) reaches(ref *ast.ColumnRefExpression) bool {
	return s != nil && (s.has(ref) || s.outer.reaches(ref))
}
