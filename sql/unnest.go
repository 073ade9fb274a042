package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// planUnnests computes the Unnested parts of exprs above input, and returns exprs restated to read them.
func (b *binder) planUnnests(input plan.Node, exprs []*plan.Expr) (plan.Node, []*plan.Expr) {
	return input, exprs
}

// unnestTable binds unnest in FROM. Its arguments may name the columns of outer.
func (b *binder) unnestTable(_ *ast.TableFunctionRef, _ *scope) (plan.Node, error) {
	return nil, b.unsupported("unnest")
}
