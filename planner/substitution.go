package planner

import "github.com/shufsql/shufsql/planner/plan"

// A substitution says what stands for some columns.
type substitution map[plan.ColumnID]*plan.Expr

func renaming(from, to []plan.Column) substitution {
	s := substitution{}
	for i, c := range from {
		s[c.ID] = to[i].Ref()
	}
	return s
}

// outputsOf restates a projection's output in terms of its input.
func outputsOf(project *plan.Project) substitution {
	s := substitution{}
	for i, c := range project.Output {
		s[c.ID] = project.Exprs[i]
	}
	return s
}

func (s substitution) inTop(e *plan.Expr) *plan.Expr {
	if value, replaced := s[e.Column]; replaced && e.Op == plan.ColumnRef {
		return value
	}
	return e
}

func (s substitution) inAll(exprs []*plan.Expr) []*plan.Expr { return plan.RewriteAll(exprs, s.inTop) }

// inPlan replaces columns that a plan reads from outside it.
func (s substitution) inPlan(n plan.Node) plan.Node {
	if len(s) == 0 {
		return n
	}
	return plan.MapExprs(plan.MapInputs(n, s.inPlan), func(e *plan.Expr) *plan.Expr { return e.Rewrite(s.inTop) })
}
