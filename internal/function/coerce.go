package function

import (
	"fmt"
	"slices"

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

// Unify casts the expressions to their common type. Failing that, anything mixes with JSON by becoming JSON.
func Unify(exprs ...*plan.Expr) ([]*plan.Expr, error) {
	common, err := CommonType(exprs...)
	if err != nil {
		if common = types.JSON; !slices.ContainsFunc(exprs, func(e *plan.Expr) bool { return e.Type == common }) {
			return nil, err
		}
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
// JSON is read as the type that it is compared with, and for equality so is text, as in DuckDB.
func Comparable(equality bool, exprs ...*plan.Expr) ([]*plan.Expr, error) {
	common, err := CommonType(exprs...)
	if err != nil {
		var ok bool
		if common, ok = commonReadingText(equality, exprs); !ok {
			return nil, err
		}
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

func commonReadingText(equality bool, exprs []*plan.Expr) (common types.Type, ok bool) {
	typed := slices.DeleteFunc(slices.Clone(exprs), func(e *plan.Expr) bool { return e.Type == types.JSON || equality && e.Type == types.Varchar })
	if common, err := CommonType(typed...); err == nil || !equality {
		return common, err == nil
	}
	for _, e := range typed {
		if common, ok = types.CommonReadingText(common, e.Type); !ok {
			break
		}
	}
	return common, ok
}

// Compare returns a comparison.
func Compare(op plan.Op, left, right *plan.Expr) (*plan.Expr, error) {
	args, err := Comparable(op == plan.Equal || op == plan.NotEqual || op == plan.NotDistinct, left, right)
	return plan.Test(op, args...), err
}

// OrderKey returns an expression whose stored values are ordered, and equal, as those of e are in SQL.
// Intervals need one, since a month equals 30 days, and so do nested values that hold intervals or floats.
func OrderKey(e *plan.Expr) *plan.Expr {
	switch {
	case e.Type == types.Interval:
		return &plan.Expr{Op: plan.Call, Name: intervalLength, Type: types.HugeInt, Args: []*plan.Expr{e}}
	case e.Type.IsNested() && e.Type.NeedsKey():
		return &plan.Expr{Op: plan.Call, Name: nestedKey, Type: types.Blob, Args: []*plan.Expr{e}}
	}
	return e
}
