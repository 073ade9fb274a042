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
	at      place // of the WITH
	// rows is set once it is known that all uses read the same rows.
	rows plan.Node
	// recursion is set for the name by which a recursive query reads itself.
	recursion *recursion
	uses      int
}

// isRecursing reports whether the chain, which may be nil, is that of a recursive query's step.
func (c *cte) isRecursing() bool {
	return c != nil && (c.recursion != nil || c.earlier.isRecursing())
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
		b.ctes = &cte{name: e.Name, aliases: e.CTE.Aliases, tree: e.CTE, outer: outer, earlier: b.ctes, at: b.place}
	}
	return nil
}

// use returns the rows of a WITH query. They are computed once, unless they differ for each outer row
// or are as quick to compute again as to read back.
func (b *binder) use(c *cte) (plan.Node, error) {
	if c.uses++; c.recursion != nil {
		return c.recursion.previous(false), nil
	} else if c.rows != nil {
		return b.ids.Renamed(c.rows), nil
	}
	defer b.visit(c.at)()
	b.defining = c.name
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
	r := recursion{binder: b, id: b.ids.NewID(), columns: b.ids.Renamed(seed).Output}
	step, recurs, err := r.step(tree, outer)
	switch {
	case err != nil:
		return nil, err
	case !recurs:
		return b.union([]plan.Node{seed, step}, tree.UnionAll, false)
	case len(step.Columns()) != len(r.columns):
		return nil, b.errorf("the parts of a recursive query have %d and %d columns", len(r.columns), len(step.Columns()))
	}
	if r.free = plan.Inputs(plan.Refs(append(plan.FreeColumns(seed), plan.FreeColumns(step)...))...); r.free != nil {
		r.labels = b.ids.Renamed(&plan.Values{Output: r.free}).Output
		if step, _, err = r.step(tree, outer); err != nil {
			return nil, err
		}
		// An outer row's rounds end when its own rows do, though another's go on.
		step = plan.NewJoin(plan.SemiJoin, step, r.previous(false), nil)
	}
	cast := b.ids.Renamed(step)
	for i, c := range r.columns {
		cast.Output[i].Type = c.Type
		if cast.Exprs[i], err = function.Cast(cast.Exprs[i], c.Type); err != nil {
			return nil, b.locate(err)
		}
	}
	if step = cast; !tree.UnionAll {
		seed = b.distinct(seed)
		step = b.matching(plan.AntiJoin, b.distinct(step), r.previous(true))
	}
	n := &plan.Recursion{ID: r.id, Output: slices.Concat(r.columns, r.labels)}
	n.Seed = &plan.Project{Input: seed, Output: n.Output, Exprs: plan.Refs(slices.Concat(seed.Columns(), r.free))}
	n.Step = &plan.Project{Input: step, Output: n.Output, Exprs: plan.Refs(slices.Concat(step.Columns(), r.free))}
	return plan.Keep(n, r.columns), nil
}

// A recursion is a recursive query that is being bound. If it reads the columns of a query around it, its rows
// carry their values as labels, so that the rounds of all outer rows can run together.
type recursion struct {
	*binder
	id                    int
	columns, free, labels []plan.Column
}

// previous returns the rows of the last round, or of all so far, that belong to the outer row.
func (r recursion) previous(allRounds bool) plan.Node {
	read := r.ids.Renamed(&plan.Previous{ID: r.id, AllRounds: allRounds, Output: slices.Concat(r.columns, r.labels)})
	var own []*plan.Expr
	for i, label := range read.Output[len(r.columns):] {
		own = append(own, plan.Test(plan.NotDistinct, r.free[i].Ref(), label.Ref()))
	}
	return plan.Keep(plan.Where(read, own...), read.Output[:len(r.columns)])
}

// step binds the part after UNION, and reports whether it reads the query's own rows.
func (r recursion) step(tree *ast.RecursiveCTENode, outer *scope) (_ plan.Node, recurs bool, _ error) {
	self := &cte{name: tree.CTEName, aliases: tree.Aliases, earlier: r.ctes, recursion: &r}
	defer func() { r.ctes = self.earlier }()
	r.ctes = self
	step, err := r.query(tree.Right, outer)
	return step, self.uses > 0, err
}
