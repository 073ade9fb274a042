package sql

import (
	"fmt"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// standalone returns the rules for an expression that may name no column.
func (b *binder) standalone() exprBinder {
	return exprBinder{binder: b, scope: new(scope), noAggregatesIn: "a constant"}
}

// constant binds and computes an expression that may name no column.
func (b *binder) constant(tree ast.Expr) (*plan.Expr, types.Value, error) {
	e, err := b.standalone().expr(tree)
	if err != nil {
		return nil, types.Value{}, err
	}
	v, err := b.valueOf(e)
	return e, v, err
}

// valueOf computes an expression that reads no column.
func (b *binder) valueOf(e *plan.Expr) (types.Value, error) {
	if e.Any(func(part *plan.Expr) bool { return part.Op >= plan.Windowed && part.Op != plan.Volatile }) {
		return types.Value{}, b.unsupported("a subquery, window or unnest where a constant is needed")
	} else if len(plan.Inputs(e)) > 0 {
		return types.Value{}, b.errorf("a constant is needed, but the argument reads a column")
	}
	v, err := b.evaluate(e)
	return v, b.locate(err)
}

func (b *binder) constantOf(tree ast.Expr, t types.Type) (types.Value, error) {
	e, _, err := b.constant(tree)
	if err == nil {
		e, err = function.Cast(e, t)
	}
	if err != nil {
		return types.Value{}, b.locate(err)
	}
	v, err := b.evaluate(e)
	return v, b.locate(err)
}

func defaultName(position int) string { return fmt.Sprintf("col%d", position) }
