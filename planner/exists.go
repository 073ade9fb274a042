package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

// cutExistence cuts the right side of a semi or anti join. Only whether a matching row exists
// matters, so the rows that cannot change that need not travel. It returns the join's new conditions too.
func (p *planner) cutExistence(j *plan.Join) (right plan.Node, conditions []*plan.Expr) {
	if len(j.Keys)+len(j.Conditions) == 0 {
		return p.cutLimit(&plan.Limit{Input: j.Right, Count: 1}), nil
	}
	right = p.cut(j.Right)
	test, value, keep, ok := inequality(j)
	if !ok {
		return &plan.Aggregate{Input: right, Keys: right.Columns(), Partial: true}, j.Conditions
	}
	// If any value passes an inequality, the extreme one does. A NULL is kept apart, since it may count too.
	_, keys := j.KeyColumns()
	extended := plan.Extend(right, p.ids)
	call := plan.AggregateCall{Func: keep, Arg: extended.Column(value), Output: p.ids.NewColumn(value.String(), value.Type)}
	keys = append(among(right.Columns(), keys), extended.Column(plan.Test(plan.IsNull, value)))
	restated := plan.Test(test.Op, slices.Clone(test.Args)...)
	restated.Args[slices.Index(test.Args, value)] = call.Output.Ref()
	if whole := *j.Conditions[0]; whole.Op == plan.Coalesce {
		whole.Args = []*plan.Expr{restated, whole.Args[1]}
		restated = &whole
	}
	return &plan.Aggregate{Input: extended.Node(), Keys: keys, Calls: []plan.AggregateCall{call}, Partial: true}, []*plan.Expr{restated}
}

// inequality recognises a join whose one condition is an inequality between its sides, perhaps with a constant for NULL.
// It returns the right side's operand, and the extreme of it that passes most easily.
func inequality(j *plan.Join) (test, value *plan.Expr, keep plan.AggregateFunc, ok bool) {
	if len(j.Conditions) != 1 {
		return nil, nil, 0, false
	}
	if test = j.Conditions[0]; test.Op == plan.Coalesce && len(test.Args) == 2 && isConstant(test.Args[1]) {
		test = test.Args[0]
	}
	if !test.Op.IsInequality() {
		return nil, nil, 0, false
	}
	other, value, op := test.Args[0], test.Args[1], test.Op
	if !other.Within(j.Left.Columns()) {
		other, value, op = value, other, op.Mirrored()
	}
	if keep = plan.Min; op.Accepts(-1) {
		keep = plan.Max
	}
	return test, value, keep, other.Within(j.Left.Columns()) && value.Within(j.Right.Columns()) && !mayFail(value)
}
