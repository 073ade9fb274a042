package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// show binds DESCRIBE, SHOW or SUMMARIZE.
func (b *binder) show(*ast.ShowRef) (plan.Node, error) {
	return nil, b.unsupported("DESCRIBE, SHOW or SUMMARIZE")
}
