package planner

import (
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// equalities separates the conditions that equate an expression of the left with one of the right.
func equalities(j *plan.Join) (pairs [][2]*plan.Expr, rest []*plan.Expr) {
	left, right := j.Left.Columns(), j.Right.Columns()
	for _, e := range j.Conditions {
		if e.Op != plan.Equal && e.Op != plan.NotDistinct || e.Args[0].Within(nil) || e.Args[1].Within(nil) {
			rest = append(rest, e)
			continue
		}
		l, r := e.Args[0], e.Args[1]
		if !l.Within(left) {
			l, r = r, l
		}
		switch {
		case !l.Within(left) || !r.Within(right):
			rest = append(rest, e)
		case e.Op == plan.Equal:
			pairs = append(pairs, [2]*plan.Expr{l, r})
		default:
			// Two keys that are never NULL let NULL match NULL.
			pairs = append(pairs, [2]*plan.Expr{orZero(l), orZero(r)}, [2]*plan.Expr{plan.Test(plan.IsNull, l), plan.Test(plan.IsNull, r)})
		}
	}
	return pairs, rest
}

func orZero(e *plan.Expr) *plan.Expr {
	return plan.FirstOf(e, plan.Const(e.Type, types.Value{}))
}

// keysOnlyWhere makes a key NULL in the rows that fail a condition on their side alone. Such a condition cannot filter a side
// whose unmatched rows are kept, but those rows need meet no others.
func keysOnlyWhere(j *plan.Join, pairs [][2]*plan.Expr, conditions []*plan.Expr) (_ [][2]*plan.Expr, rest []*plan.Expr) {
	for side, input := range j.Inputs() {
		var own []*plan.Expr
		own, conditions = split(conditions, func(e *plan.Expr) bool { return e.Within(input.Columns()) && !e.Within(nil) && !mayFail(e) })
		if len(own) == 0 {
			continue
		}
		if len(pairs) == 0 {
			pairs = append(pairs, [2]*plan.Expr{plan.Bool(true), plan.Bool(true)})
		}
		pairs[0][side] = onlyIf(plan.AllOf(own), pairs[0][side])
	}
	return pairs, conditions
}

// chooseSides turns equalities into keys, and builds the smaller side.
func (p *planner) chooseSides(n *plan.Join) plan.Node {
	j := *n
	left, right := plan.Extend(j.Left, p.ids), plan.Extend(j.Right, p.ids)
	pairs, rest := equalities(&j)
	if j.Kind != plan.InnerJoin && len(j.Keys) == 0 {
		pairs, rest = keysOnlyWhere(&j, pairs, rest)
	}
	for _, pair := range pairs {
		j.Keys = append(j.Keys, plan.JoinKey{Left: left.Column(pair[0].Bare()), Right: right.Column(pair[1].Bare())})
	}
	// An inequality between columns lets the join search its table rather than test every pair.
	for i, e := range rest {
		if e.Op.IsInequality() && !e.Args[0].Within(nil) && !e.Args[1].Within(nil) {
			if !e.Args[0].Within(j.Left.Columns()) {
				e = plan.Test(e.Op.Mirrored(), e.Args[1], e.Args[0])
			}
			if e.Args[0].Within(j.Left.Columns()) && e.Args[1].Within(j.Right.Columns()) {
				rest[i] = plan.Test(e.Op, left.Column(e.Args[0].Bare()).Ref(), right.Column(e.Args[1].Bare()).Ref())
			}
		}
	}
	j.Left, j.Right, j.Conditions = left.Node(), right.Node(), rest
	swap := p.tableBytes(j.Left) < p.tableBytes(j.Right)
	if hintsLeft := plan.HintOf(j.Left) != plan.NoHint; hintsLeft != (plan.HintOf(j.Right) != plan.NoHint) {
		swap = hintsLeft
	}
	if swap && j.CanSwap() {
		j = *j.Swapped()
	}
	j.Hint = plan.HintOf(j.Right)
	return &j
}
