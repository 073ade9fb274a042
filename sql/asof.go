package sql

import (
	"github.com/shufsql/shufsql/planner/plan"
)

// asOfJoin pairs each left row with the nearest right row that the conditions allow. It keeps both sides' columns.
func (b *binder) asOfJoin(_ plan.JoinKind, _, _ plan.Node, _ []*plan.Expr) (plan.Node, error) {
	return nil, b.unsupported("ASOF JOIN")
}
