package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

func (b *binder) query(tree ast.QueryNode, outer *scope) (plan.Node, error) {
	defer b.enter(tree)()
	defer func(visible *cte) { b.ctes = visible }(b.ctes)
	if err := b.checkSize(); err != nil {
		return nil, err
	}
	if err := b.with(tree.CTEMapRef().Entries, outer); err != nil {
		return nil, err
	}
	switch tree := tree.(type) {
	case *ast.SelectNode:
		return (&selectBinder{binder: b, tree: unstacked(tree)}).bind(outer)
	case *ast.SetOperationNode:
		return b.setOperation(tree, outer)
	case *ast.RecursiveCTENode:
		return b.recursion(tree, outer)
	}
	return nil, b.unsupported("a WITH query that changes data")
}

// unstacked turns (SELECT ... LIMIT 5) ORDER BY x, which the parser gives as one node, into a query of a subquery.
func unstacked(node *ast.SelectNode) *ast.SelectNode {
	at := stackedAt(node.Modifiers)
	if at == len(node.Modifiers) {
		return node
	}
	inner := *node
	inner.Modifiers, inner.CTEs = node.Modifiers[:at], ast.CTEMap{}
	outer := &ast.SelectNode{SelectList: []ast.Expr{&ast.StarExpression{}}, FromTable: &ast.SubqueryRef{Subquery: &ast.SelectStatement{Node: &inner}}}
	outer.Modifiers = node.Modifiers[at:]
	return unstacked(outer)
}

// stackedAt returns how many modifiers apply before one that follows a closing bracket.
func stackedAt(modifiers []ast.ResultModifier) int {
	ordered, limited := false, false
	for i, modifier := range modifiers {
		_, orders := modifier.(*ast.OrderModifier)
		if limited || ordered && orders {
			return i
		}
		_, limited = modifier.(*ast.LimitModifier)
		ordered = ordered || orders
	}
	return len(modifiers)
}
