package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// windowing is what the binder knows of a statement's Windowed expressions.
type windowing struct{}

func (x exprBinder) window(*ast.WindowExpression) (*plan.Expr, error) {
	return nil, x.unsupported("a window function (OVER)")
}

// planWindows computes the Windowed parts of exprs above input, and returns exprs restated to read them.
func (b *binder) planWindows(input plan.Node, exprs []*plan.Expr) (plan.Node, []*plan.Expr) {
	_ = b.windowing
	return input, exprs
}
