package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

func (x exprBinder) parameter(*ast.ParameterExpression) (*plan.Expr, error) {
	return nil, x.unsupported("a parameter")
}
