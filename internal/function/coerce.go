package function

import (
	"fmt"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func isTextLiteral(e *plan.Expr) bool { return e.Literal && e.Type == types.Varchar }

// fitsLiteral reports whether e is an integer literal that the integer type t holds.
func fitsLiteral(e *plan.Expr, t types.Type) bool {
	return e.Literal && e.Type.IsInteger() && t.IsInteger() && t.Holds(e.Value.Exact())
}

func convertsImplicitly(e *plan.Expr, to types.Type) bool {
	common, ok := types.Common(e.Type, to)
	return ok && common == to && (e.Type != types.Boolean || to == e.Type) || isTextLiteral(e) || fitsLiteral(e, to)
}

// CommonType returns the type that all the expressions convert to. Literals follow the others where they can.
func CommonType(exprs ...*plan.Expr) (types.Type, error) {
	common := types.Null
	for _, literals := range []bool{false, true} {
		for _, e := range exprs {
			if e.Literal != literals || fitsLiteral(e, common) || isTextLiteral(e) {
				continue
			}
			next, ok := types.Common(common, e.Type)
			if !ok {
				return common, fmt.Errorf("cannot mix %s and %s; add a cast", common, e.Type)
			}
			common = next
		}
	}
	for _, e := range exprs {
		if common == types.Null && isTextLiteral(e) {
			return types.Varchar, nil
		}
	}
	return common, nil
}

// Unify casts the expressions to their common type.
func Unify(exprs ...*plan.Expr) ([]*plan.Expr, error) {
	common, err := CommonType(exprs...)
	if err != nil {
		return nil, err
	}
	return castAll(exprs, common)
}

func castAll(exprs []*plan.Expr, to types.Type) (cast []*plan.Expr, err error) {
	cast = make([]*plan.Expr, len(exprs))
	for i, e := range exprs {
		if cast[i], err = Cast(e, to); err != nil {
			return nil, err
		}
	}
	return cast, nil
}

// Comparable casts the expressions to a type in which they compare without rounding.
// For equality, as in DuckDB, text is read as the type that it is compared with.
func Comparable(equality bool, exprs ...*plan.Expr) ([]*plan.Expr, error) {
	common, err := CommonType(exprs...)
	if err != nil && equality {
		var typed []*plan.Expr
		for _, e := range exprs {
			if e.Type != types.Varchar {
				typed = append(typed, e)
			}
		}
		common, err = CommonType(typed...)
	}
	if err != nil {
		return nil, err
	}
	for _, e := range exprs {
		if common.ID == types.DecimalID && e.Type.Scale > common.Scale {
			common = types.Decimal(types.MaxPrecision, int(e.Type.Scale))
		}
	}
	cast, err := castAll(exprs, common)
	for i, e := range cast {
		cast[i] = OrderKey(e)
	}
	return cast, err
}

// Compare returns a comparison.
func Compare(op plan.Op, left, right *plan.Expr) (*plan.Expr, error) {
	args, err := Comparable(op == plan.Equal || op == plan.NotEqual || op == plan.NotDistinct, left, right)
	return plan.Test(op, args...), err
}

// OrderKey returns an expression whose stored values are ordered, and equal, as those of e are in SQL.
// Only intervals need one: a month equals 30 days.
func OrderKey(e *plan.Expr) *plan.Expr {
	if e.Type != types.Interval {
		return e
	}
	return &plan.Expr{Op: plan.Call, Name: intervalLength, Type: types.HugeInt, Args: []*plan.Expr{e}}
}
