package sql

import (
	"math"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// quantiles says whether each quantile function interpolates, and whether it takes a fraction.
var quantiles = map[string]struct{ interpolates, takesFraction bool }{
	"median": {true, false}, "quantile_cont": {true, true}, "quantile_disc": {false, true}, "quantile": {false, true},
}

func (x exprBinder) fraction(tree ast.Expr) (plan.Fraction, error) {
	defer x.enter(tree)()
	e, _, err := x.constant(tree)
	if err != nil {
		return plan.Fraction{}, err
	}
	v, err := x.constantOf(tree, types.Double)
	if err == nil && (v.Null || !(v.Float() >= 0 && v.Float() <= 1)) {
		err = x.errorf("a quantile's fraction must be between 0 and 1")
	}
	q := plan.Fraction{Value: v.Float()}
	// A float64 holds 15 digits for certain.
	if e.Type.IsExact() && e.Type.Scale <= 15 {
		q.Scale = int64(math.Pow10(int(e.Type.Scale)))
	}
	return q, err
}

// quantile binds median, quantile_cont or quantile_disc. It returns nil if arg does not suit.
func (x exprBinder) quantile(name string, arg *plan.Expr, q plan.Fraction) *plan.Expr {
	pick := func(f plan.AggregateFunc) *plan.Expr {
		return x.query.grouping.add(x.ids, groupedCall{plan.AggregateCall{Func: f, Fraction: q}, arg}, arg.Type)
	}
	t := arg.Type
	switch {
	case t == types.Interval:
		return nil
	case !quantiles[name].interpolates || name == "median" && (t.Kind() == types.StringKind || t == types.Boolean):
		return pick(plan.QuantileDisc)
	case t.IsInteger() || t == types.Null:
		t = types.Double
	case t == types.Date:
		t = types.Timestamp
	case !t.IsNumeric() && !t.IsTimestamp() && t != types.Time:
		return nil
	}
	count := x.query.grouping.call(x.ids, plan.Count, arg, false, types.BigInt)
	return function.Interpolate(t, pick(plan.QuantileBelow), pick(plan.QuantileAbove), count, q.Value)
}
