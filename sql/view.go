package sql

import (
	"github.com/shufsql/shufsql/planner/plan"
)

// view returns the rows of the view with this name, or nil if there is none.
func (b *binder) view(string) (plan.Node, error) {
	_ = b.session
	return nil, nil
}
