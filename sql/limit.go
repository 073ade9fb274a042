package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A limiter sorts rows, if there is an order, and keeps those that LIMIT and OFFSET allow.
type limiter func(rows plan.Node, order []plan.SortKey) plan.Node

// sorted is the limiter that keeps every row.
func sorted(rows plan.Node, order []plan.SortKey) plan.Node {
	if order == nil {
		return rows
	}
	return &plan.Sort{Input: rows, Keys: order}
}

func (s *selectBinder) limit(tree *ast.LimitModifier) (limiter, error) {
	total := s.ids.NewColumn("count", types.BigInt)
	var count *plan.Expr
	var err error
	if tree.LimitType == ast.LimitPercentage {
		count, err = s.percentageOf(total, tree.Limit)
	} else {
		count, err = s.rowCount(tree.Limit, plan.NoLimit)
	}
	if err != nil {
		return nil, err
	}
	offset, err := s.rowCount(tree.Offset, 0)
	if err != nil {
		return nil, err
	}
	if count.Op == plan.Constant && offset.Op == plan.Constant {
		limit := &plan.Limit{Count: min(count.Value.Int, plan.NoLimit), Offset: min(offset.Value.Int, plan.NoLimit-1)}
		return func(rows plan.Node, order []plan.SortKey) plan.Node { return limit.With(sorted(rows, order)) }, nil
	}
	// The bounds are not known until the query runs, so the rows are numbered and filtered.
	number := s.ids.NewColumn("row_number", types.BigInt)
	position, err := function.Call("-", number.Ref(), offset)
	return func(rows plan.Node, order []plan.SortKey) plan.Node {
		numbered := plan.Numbered(rows, nil, order, number)
		if tree.LimitType == ast.LimitPercentage {
			numbered.Calls = append(numbered.Calls, plan.WindowCall{Func: plan.FrameAggregate, Aggregate: plan.CountRows, Output: total})
		}
		kept := plan.Where(numbered, plan.Test(plan.Greater, position, plan.Int(0)), plan.Test(plan.LessOrEqual, position, count))
		return sorted(kept, []plan.SortKey{{Column: number}})
	}, err
}

// rowCount binds the number of LIMIT or OFFSET, as a constant if it is one.
func (s *selectBinder) rowCount(tree ast.Expr, absent int64) (*plan.Expr, error) {
	if tree == nil {
		return plan.Int(absent), nil
	}
	return s.limitValue(tree, plan.Int(absent), nil, "LIMIT and OFFSET cannot be negative")
}

func (s *selectBinder) percentageOf(total plan.Column, tree ast.Expr) (*plan.Expr, error) {
	hundred := plan.Const(types.Double, types.FloatValue(100))
	e, err := s.limitValue(tree, hundred, hundred, "the percentage of LIMIT must be between 0 and 100")
	c := function.Calls{Err: err}
	return c.Result(c.Cast(c.Of("floor", c.Of("*", c.Of("/", e, hundred), total.Ref())), types.BigInt))
}

// limitValue binds a number that reads no column of the query. NULL stands for the fallback, whose type it has.
// It fails with a message if it is negative or, unless most is nil, above that.
func (s *selectBinder) limitValue(tree ast.Expr, fallback, most *plan.Expr, message string) (*plan.Expr, error) {
	defer s.enter(tree)()
	e, err := exprBinder{binder: s.binder, scope: &scope{outer: s.scope.outer}, noAggregatesIn: "LIMIT"}.expr(tree)
	if err == nil {
		err = s.requireRowwise("LIMIT", e)
	}
	c := function.Calls{Err: err}
	e = c.Of("coalesce", c.Cast(e, fallback.Type), fallback)
	failure := c.Cast(c.Of("error", textConstant(message)), fallback.Type)
	if c.Err != nil {
		return nil, s.locate(c.Err)
	}
	invalid := plan.Test(plan.Or, plan.Test(plan.Less, e, plan.Const(e.Type, types.Value{})))
	if most != nil {
		invalid.Args = append(invalid.Args, plan.Test(plan.Greater, e, most))
	}
	if e = plan.Choice(invalid, failure, e); e.Any(func(part *plan.Expr) bool { return part.Op == plan.ColumnRef || part.Query != nil }) {
		return e, nil
	}
	v, err := s.evaluate(e)
	return plan.Const(e.Type, v), s.locate(err)
}
