package planner

import (
	"slices"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func simplifyAll(n plan.Node) plan.Node {
	return plan.MapExprs(plan.MapInputs(n, simplifyAll), simplify)
}

// simplify folds constants and puts conditions in the form that later passes look for.
func simplify(e *plan.Expr) *plan.Expr { return e.Rewrite(simplifyTop) }

func isConstant(e *plan.Expr) bool { return e.Op == plan.Constant }

// simplifyTop simplifies an expression whose arguments are simple already.
func simplifyTop(e *plan.Expr) *plan.Expr {
	if len(e.Args) > 0 && e.Within(nil) {
		return eval.Fold(e)
	}
	switch {
	case e.Op == plan.Not:
		return negate(e.Args[0])
	case e.Op == plan.And || e.Op == plan.Or:
		return simplifyConnective(e)
	case e.Op.IsComparison():
		return simplifyComparison(e)
	case e.Op == plan.Call:
		return function.JoinJSONPaths(e)
	}
	return e
}

func negate(e *plan.Expr) *plan.Expr {
	switch {
	case e.Op == plan.Not:
		return e.Args[0]
	case e.Op.IsComparison():
		return plan.Test(e.Op.Negated(), e.Args...)
	case e.Op == plan.And || e.Op == plan.Or:
		negated := plan.Test(plan.And + plan.Or - e.Op)
		for _, term := range e.Args {
			negated.Args = append(negated.Args, negate(term))
		}
		return simplifyConnective(negated)
	}
	return plan.Test(plan.Not, e)
}

func simplifyComparison(e *plan.Expr) *plan.Expr {
	if isConstant(e.Args[0]) {
		e = plan.Test(e.Op.Mirrored(), e.Args[1], e.Args[0])
	}
	value, bound := e.Args[0], e.Args[1]
	switch {
	case !isConstant(bound):
	case bound.Value.Null:
		return plan.NullOf(types.Boolean)
	case value.Op == plan.Cast && value.Args[0].Type == types.Date && value.Type.IsTimestamp() && value.Zone == nil:
		// A date plus an interval is a timestamp. At midnight it can be a date again, which prunes.
		if days, ticks := types.FloorDiv(bound.Value.Int, value.Type.TicksPerDay()); ticks == 0 {
			return plan.Test(e.Op, value.Args[0], plan.Const(types.Date, types.Value{Int: days}))
		}
	}
	return e
}

func simplifyConnective(e *plan.Expr) *plan.Expr {
	decisive := types.BoolValue(e.Op == plan.Or)
	var terms []*plan.Expr
	for _, term := range e.Args {
		switch {
		case term.Op == e.Op:
			terms = append(terms, term.Args...)
		case !isConstant(term) || term.Value.Null:
			terms = append(terms, term)
		case term.Value == decisive:
			return term
		}
	}
	switch {
	case len(terms) == 0:
		return plan.Bool(e.Op == plan.And)
	case len(terms) == 1:
		return terms[0]
	case e.Op == plan.Or:
		return factor(terms)
	}
	return plan.Test(plan.And, terms...)
}

// factor rewrites (a AND b) OR (a AND c) as a AND (b OR c), which may reveal a join key or a filter.
func factor(alternatives []*plan.Expr) *plan.Expr {
	shared := slices.Clone(alternatives[0].Conjuncts())
	for _, alternative := range alternatives[1:] {
		conjuncts := alternative.Conjuncts()
		shared = slices.DeleteFunc(shared, func(e *plan.Expr) bool { return !slices.ContainsFunc(conjuncts, e.Same) })
	}
	// A conjunct that can fail may rely on those before it.
	if shared = slices.DeleteFunc(shared, mayFail); len(shared) == 0 {
		return plan.Test(plan.Or, alternatives...)
	}
	rest := plan.Test(plan.Or)
	for _, alternative := range alternatives {
		own := slices.DeleteFunc(alternative.Conjuncts(), func(e *plan.Expr) bool { return slices.ContainsFunc(shared, e.Same) })
		rest.Args = append(rest.Args, plan.AllOf(own))
	}
	return simplifyConnective(plan.Test(plan.And, append(shared, simplifyConnective(rest))...))
}

// nullSafe rewrites the condition a = b OR a IS NULL AND b IS NULL as IS NOT DISTINCT FROM, which can be a join's key.
func nullSafe(e *plan.Expr) *plan.Expr {
	// A cast of a number is NULL only when the number is.
	tests := func(test, operand *plan.Expr) bool {
		widens := operand.Op == plan.Cast && operand.Args[0].Type.IsNumeric()
		return test.Op == plan.IsNull && (test.Args[0].Same(operand) || widens && test.Args[0].Same(operand.Args[0]))
	}
	for side := 0; side < 2 && e.Op == plan.Or && len(e.Args) == 2; side++ {
		equal, nulls := e.Args[side], e.Args[1-side]
		if equal.Op != plan.Equal || nulls.Op != plan.And || len(nulls.Args) != 2 || e.Any(isVolatile) {
			continue
		}
		a, b, first, second := equal.Args[0], equal.Args[1], nulls.Args[0], nulls.Args[1]
		if tests(first, a) && tests(second, b) || tests(first, b) && tests(second, a) {
			return plan.Test(plan.NotDistinct, a, b)
		}
	}
	return e
}

// mayFail reports whether some row could make e raise an error.
func mayFail(e *plan.Expr) bool { return e.Any(function.MayFail) }
