package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

// prune drops the columns that nothing needs. The result has the needed columns of n, and may have others.
func prune(n plan.Node, needed []plan.Column) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return pruneScan(n, needed)
	case *plan.Window:
		return pruneWindow(n, needed)
	case *plan.Unnest:
		return pruneUnnest(n, needed)
	case *plan.Union:
		union := plan.Union{Output: among(n.Output, needed)}
		for _, branch := range n.Branches {
			union.Branches = append(union.Branches, prune(branch, union.Output))
		}
		return union.With(union.Branches...)
	case *plan.Shared:
		shared := *n
		shared.Output = among(n.Output, needed)
		return &shared
	case *plan.Recursion:
		needed = n.Output
	case *plan.Expand:
		expand, inputs := &plan.Expand{Output: among(n.Output, needed)}, []plan.Column(nil)
		for _, branch := range n.Branches {
			var kept []*plan.Expr
			for _, at := range plan.Positions(n.Output, expand.Output) {
				kept = append(kept, branch[at])
			}
			expand.Branches, inputs = append(expand.Branches, kept), append(inputs, plan.Inputs(kept...)...)
		}
		return expand.With(prune(n.Input, inputs))
	case *plan.Filter:
		input := prune(n.Input, slices.Concat(needed, plan.Inputs(n.Conditions...)))
		return &plan.Filter{Input: input, Conditions: n.Conditions, Output: among(n.Output, needed)}
	case *plan.Project:
		project := &plan.Project{Output: among(n.Output, needed)}
		for _, at := range plan.Positions(n.Output, project.Output) {
			project.Exprs = append(project.Exprs, n.Exprs[at])
		}
		project.Input = prune(n.Input, plan.Inputs(project.Exprs...))
		if below, ok := project.Input.(*plan.Project); ok && (onlyRenames(project) || onlyRenames(below)) {
			project.Input, project.Exprs = below.Input, outputsOf(below).inAll(project.Exprs)
		}
		if onlyPicks(project) {
			return plan.Keep(project.Input, project.Output)
		}
		return project
	case *plan.Aggregate:
		aggregate, inputs := &plan.Aggregate{Keys: n.Keys, Partial: n.Partial}, slices.Clone(n.Keys)
		for _, call := range n.Calls {
			if plan.Position(needed, call.Output.ID) >= 0 {
				aggregate.Calls, inputs = append(aggregate.Calls, call), append(inputs, call.Inputs()...)
			}
		}
		return aggregate.With(prune(n.Input, inputs))
	case *plan.Join:
		left, right := n.KeyColumns()
		inputs := slices.Concat(needed, left, right, plan.Inputs(n.Conditions...))
		join := *n
		join.Output = among(n.Output, needed)
		return join.With(pruneExactly(n.Left, inputs), pruneExactly(n.Right, inputs))
	case *plan.Sort:
		needed = slices.Clone(needed)
		for _, key := range n.Keys {
			needed = append(needed, key.Column)
		}
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return pruneExactly(input, needed) })
}

// onlyPicks reports whether a projection only chooses among its input's columns.
func onlyPicks(n *plan.Project) bool {
	return slices.EqualFunc(n.Exprs, plan.Refs(n.Output), (*plan.Expr).Same)
}

// onlyRenames reports whether a projection's values are columns, each a different one.
func onlyRenames(n *plan.Project) bool {
	return len(plan.Inputs(n.Exprs...)) == len(n.Exprs) && !slices.ContainsFunc(n.Exprs, func(e *plan.Expr) bool { return e.Op != plan.ColumnRef })
}

// pruneExactly is prune for an input that is stored, where a spare column would cost memory.
func pruneExactly(n plan.Node, needed []plan.Column) plan.Node {
	n = prune(n, needed)
	return plan.Keep(n, among(n.Columns(), needed))
}

// among returns those of columns that are wanted, in their order.
func among(columns, wanted []plan.Column) []plan.Column {
	kept, _ := split(columns, func(c plan.Column) bool { return plan.Position(wanted, c.ID) >= 0 })
	return kept
}
