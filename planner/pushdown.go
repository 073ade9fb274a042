package planner

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// pushFilters returns the rows of n for which the conditions hold, testing each as early as it can.
// Conditions from below stay ahead of those from above, which they may guard.
func pushFilters(n plan.Node, conditions []*plan.Expr) plan.Node {
	if slices.ContainsFunc(conditions, isNeverTrue) {
		return &plan.Values{Output: n.Columns()}
	}
	switch n := n.(type) {
	case *plan.Filter:
		return plan.Keep(pushFilters(n.Input, distinctConjuncts(n.Conditions, conditions)), n.Output)
	case *plan.Scan:
		scan := *n
		scan.Filters = distinctConjuncts(n.Filters, conditions)
		return &scan
	case *plan.Project:
		outputs := outputsOf(n)
		below, above := split(conditions, func(e *plan.Expr) bool {
			inlined := e.Rewrite(outputs.inTop)
			return size(inlined) <= size(e)+maxInlinedSize && inlined.Within(n.Input.Columns())
		})
		for i, e := range below {
			below[i] = simplify(e.Rewrite(outputs.inTop))
		}
		return plan.Where(n.With(pushFilters(n.Input, distinctConjuncts(below))), above...)
	case *plan.Sort:
		return n.With(pushFilters(n.Input, conditions))
	case *plan.Shared:
		return pushToShared(*n, conditions)
	case *plan.Union:
		return pushThroughUnion(n, conditions)
	case *plan.Aggregate:
		// Without keys there is a row even if no input is left.
		below, above := []*plan.Expr(nil), conditions
		if len(n.Keys) > 0 {
			below, above = takeWithin(conditions, n.Keys)
			below = distinctConjuncts(below)
		}
		return plan.Where(n.With(pushFilters(n.Input, below)), above...)
	case *plan.Window:
		return pushThroughWindow(n, conditions)
	case *plan.Unnest:
		below, above := split(conditions, func(e *plan.Expr) bool { return e.Within(n.Input.Columns()) && !mayFail(e) })
		return plan.Where(n.With(pushFilters(n.Input, below)), above...)
	case *plan.Join:
		return pushThroughJoin(*n, conditions)
	}
	return plan.Where(plan.MapInputs(n, func(input plan.Node) plan.Node { return pushFilters(input, nil) }), conditions...)
}

func pushThroughUnion(n *plan.Union, conditions []*plan.Expr) plan.Node {
	var branches []plan.Node
	for _, branch := range n.Branches {
		if branch = pushFilters(branch, slices.Clone(conditions)); !isEmpty(branch) {
			branches = append(branches, branch)
		}
	}
	switch len(branches) {
	case 0:
		return &plan.Values{Output: n.Output}
	case 1:
		return plan.Keep(branches[0], n.Output)
	}
	return n.With(branches...)
}

func isEmpty(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 0
	case *plan.Project:
		return isEmpty(n.Input)
	}
	return false
}

// maxInlinedSize bounds what a condition may grow by when it passes a projection.
const maxInlinedSize = 50

func size(e *plan.Expr) (parts int) {
	e.Any(func(*plan.Expr) bool { parts++; return false })
	return parts
}

func isVolatile(e *plan.Expr) bool { return e.Op == plan.Volatile }

func isNeverTrue(e *plan.Expr) bool { return isConstant(e) && e.Value.Int == 0 }

func distinctConjuncts(lists ...[]*plan.Expr) (conjuncts []*plan.Expr) {
	for _, e := range plan.Test(plan.And, slices.Concat(lists...)...).Conjuncts() {
		if e = nullSafe(e); !slices.ContainsFunc(conjuncts, e.Same) || e.Any(isVolatile) {
			conjuncts = append(conjuncts, e)
		}
	}
	return conjuncts
}

func split[T any](items []T, test func(T) bool) (passed, failed []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}

func pushThroughJoin(j plan.Join, where []*plan.Expr) plan.Node {
	leftColumns, rightColumns := j.Left.Columns(), j.Right.Columns()
	j.Kind = narrowOuterJoin(j.Kind, where, leftColumns, rightColumns)
	on, late := distinctConjuncts(j.Conditions), []*plan.Expr(nil)
	if j.Kind == plan.InnerJoin || !j.Kind.EmitsPairs() {
		where, late = deferParsing(where)
	}
	if j.Kind == plan.InnerJoin {
		on, where = distinctConjuncts(on, where), nil
	}
	keepsLeft, keepsRight := j.Kind.LeftLeftover() == plan.UnmatchedRows, j.Kind.RightLeftover() == plan.UnmatchedRows

	// ON can filter a side whose unmatched rows are dropped, and WHERE one that is never padded with NULLs.
	var left, right []*plan.Expr
	if !keepsLeft {
		left, on = takeWithin(on, leftColumns)
	}
	if !keepsRight {
		right, on = takeWithin(on, rightColumns)
		more, rest := takeWithin(where, leftColumns)
		left, where = append(left, more...), rest
	}
	if !keepsLeft {
		more, rest := takeWithin(where, rightColumns)
		right, where = append(right, more...), rest
	}
	toLeft, toRight := acrossEqualities(right, on, leftColumns), acrossEqualities(left, on, rightColumns)
	if !keepsLeft {
		left = append(left, toLeft...)
	}
	if !keepsRight {
		right = append(right, toRight...)
	}
	j.Left, j.Right, j.Conditions = pushFilters(j.Left, distinctConjuncts(left)), pushFilters(j.Right, distinctConjuncts(right)), on
	return plan.Where(&j, append(where, late...)...)
}

// takeWithin separates the conditions on the given columns alone. From an OR that names others
// too, it adds what that implies about these.
func takeWithin(conditions []*plan.Expr, columns []plan.Column) (within, rest []*plan.Expr) {
	within, rest = split(conditions, func(e *plan.Expr) bool { return e.Within(columns) })
	for _, e := range rest {
		if implied := implication(e, columns); implied != nil {
			within = append(within, implied)
		}
	}
	return within, rest
}

// implication returns a condition on the given columns that holds whenever e does, or nil.
func implication(e *plan.Expr, columns []plan.Column) *plan.Expr {
	if e.Within(columns) && !mayFail(e) {
		return e
	}
	if e.Op != plan.And && e.Op != plan.Or {
		return nil
	}
	implied := plan.Test(e.Op)
	for _, term := range e.Args {
		if part := implication(term, columns); part != nil {
			implied.Args = append(implied.Args, part)
		} else if e.Op == plan.Or {
			return nil
		}
	}
	if len(implied.Args) == 0 {
		return nil
	}
	return simplifyConnective(implied)
}

// acrossEqualities restates comparisons with constants for the columns, among targets, that equal those compared.
func acrossEqualities(filters, equalities []*plan.Expr, targets []plan.Column) (restated []*plan.Expr) {
	for _, f := range filters {
		if f.Op != plan.In && (!f.Op.IsComparison() || !isConstant(f.Args[1])) {
			continue
		}
		for _, e := range equalities {
			for side := 0; side < 2 && e.Op == plan.Equal; side++ {
				if other := e.Args[1-side]; e.Args[side].Same(f.Args[0]) && other.Within(targets) && !mayFail(other) {
					restated = append(restated, plan.Test(f.Op, append([]*plan.Expr{other}, f.Args[1:]...)...))
				}
			}
		}
	}
	return restated
}

// narrowOuterJoin stops padding a side with NULLs when the conditions above would drop those rows.
func narrowOuterJoin(kind plan.JoinKind, where []*plan.Expr, left, right []plan.Column) plan.JoinKind {
	if !kind.EmitsPairs() {
		return kind
	}
	all := plan.Test(plan.And, where...)
	keepsLeft := kind.LeftLeftover() != plan.NoRows && !rejectsNulls(all, right)
	keepsRight := kind.RightLeftover() != plan.NoRows && !rejectsNulls(all, left)
	switch {
	case keepsLeft && keepsRight:
		return plan.FullJoin
	case keepsLeft:
		return plan.LeftJoin
	case keepsRight:
		return plan.RightJoin
	}
	return plan.InnerJoin
}

// rejectsNulls reports whether e cannot be true when all the given columns are NULL.
func rejectsNulls(e *plan.Expr, columns []plan.Column) bool {
	switch {
	case e.Op == plan.And:
		return slices.ContainsFunc(e.Args, func(term *plan.Expr) bool { return rejectsNulls(term, columns) })
	case e.Op == plan.Or:
		return !slices.ContainsFunc(e.Args, func(term *plan.Expr) bool { return !rejectsNulls(term, columns) })
	case e.Op == plan.Not && e.Args[0].Op == plan.IsNull:
		return isNullWith(e.Args[0].Args[0], columns)
	}
	return isNullWith(e, columns)
}

// isNullWith reports whether e is NULL when all the given columns are.
func isNullWith(e *plan.Expr, columns []plan.Column) bool {
	switch e.Op {
	case plan.ColumnRef:
		return plan.Position(columns, e.Column) >= 0
	case plan.And, plan.Or, plan.IsNull, plan.NotDistinct, plan.Case, plan.Coalesce:
		return false
	}
	return !function.TakesNulls(e) && slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return isNullWith(arg, columns) })
}
