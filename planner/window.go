package planner

import "github.com/shufsql/shufsql/planner/plan"

func pruneWindow(n *plan.Window, _ []plan.Column) plan.Node {
	return n.With(pruneExactly(n.Input, n.Input.Columns()))
}

func pushThroughWindow(n *plan.Window, conditions []*plan.Expr) plan.Node {
	return plan.Where(n.With(pushFilters(n.Input, nil)), conditions...)
}

func (p *planner) cutWindow(n *plan.Window) plan.Node { return n.With(p.cut(n.Input)) }
