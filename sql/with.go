package sql

import (
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// A cte is a WITH query, in a chain with those that it can see.
type cte struct {
	name    string
	aliases []string
	tree    *ast.CommonTableExpr
	outer   *scope
	earlier *cte
	// rows is set once it is known that all uses read the same rows.
	rows plan.Node
	uses int
}

func (b *binder) with(entries []ast.CTEMapEntry, outer *scope) error {
	for _, e := range entries {
		switch e.CTE.Query.(type) {
		case *ast.SelectNode, *ast.SetOperationNode, *ast.RecursiveCTENode:
		default:
			return b.unsupported("a WITH query that changes data")
		}
		if len(e.CTE.KeyTargets) > 0 {
			return b.unsupported("USING KEY")
		}
		b.ctes = &cte{name: e.Name, aliases: e.CTE.Aliases, tree: e.CTE, outer: outer, earlier: b.ctes}
	}
	return nil
}

// use returns the rows of a WITH query. They are computed once, unless they differ for each outer row
// or are as quick to compute again as to read back.
func (b *binder) use(c *cte) (plan.Node, error) {
	if c.uses++; c.rows != nil {
		return b.ids.Renamed(c.rows), nil
	}
	defer func(visible *cte) { b.ctes = visible }(b.ctes)
	b.ctes = c.earlier
	node, err := b.query(c.tree.Query, c.outer)
	if err != nil {
		return nil, err
	}
	materialized := c.tree.Materialized
	if materialized == ast.CTEMaterializeNever || materialized != ast.CTEMaterializeAlways && isPlainRead(node) || len(plan.FreeColumns(node)) > 0 {
		return node, nil
	}
	c.rows = plan.Share(node, b.ids)
	return b.ids.Renamed(c.rows), nil
}

// isPlainRead reports whether n only picks columns of a table, or holds constants.
func isPlainRead(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Scan, *plan.Values, *plan.Series:
		return true
	case *plan.Project:
		return !slices.ContainsFunc(n.Exprs, func(e *plan.Expr) bool { return e.Op != plan.ColumnRef && e.Op != plan.Constant }) && isPlainRead(n.Input)
	}
	return false
}

func (b *binder) recursion(tree *ast.RecursiveCTENode, outer *scope) (plan.Node, error) {
	if len(tree.Modifiers) > 0 {
		return nil, b.unsupported("ORDER BY or LIMIT on a recursive query")
	}
	seed, err := b.query(tree.Left, outer)
	if err != nil {
		return nil, err
	}
	n := &plan.Recursion{ID: b.ids.NewID(), Output: b.ids.Renamed(seed).Output}
	self := &cte{name: tree.CTEName, aliases: tree.Aliases, earlier: b.ctes, rows: &plan.Previous{ID: n.ID, Output: n.Output}}
	b.ctes = self
	step, err := b.query(tree.Right, outer)
	switch {
	case err != nil:
		return nil, err
	case self.uses == 0:
		return b.union([]plan.Node{seed, step}, tree.UnionAll, false)
	case len(step.Columns()) != len(n.Output):
		return nil, b.errorf("the parts of a recursive query have %d and %d columns", len(n.Output), len(step.Columns()))
	case len(plan.FreeColumns(seed))+len(plan.FreeColumns(step)) > 0:
		return nil, b.unsupported("a recursive query that reads the columns of a query around it")
	}
	cast := b.ids.Renamed(step)
	for i, c := range n.Output {
		cast.Output[i].Type = c.Type
		if cast.Exprs[i], err = function.Cast(cast.Exprs[i], c.Type); err != nil {
			return nil, b.locate(err)
		}
	}
	if step = cast; !tree.UnionAll {
		seed = b.distinct(seed)
		step = b.matching(plan.AntiJoin, b.distinct(step), b.ids.Renamed(&plan.Previous{ID: n.ID, AllRounds: true, Output: n.Output}))
	}
	n.Seed = &plan.Project{Input: seed, Output: n.Output, Exprs: plan.Refs(seed.Columns())}
	n.Step = &plan.Project{Input: step, Output: n.Output, Exprs: plan.Refs(step.Columns())}
	return n, nil
}
