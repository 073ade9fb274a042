package sched

import (
	"context"
	"errors"

	"github.com/shufsql/shufsql/planner/plan"
)

func (q *query) openWindow(context.Context, *plan.Window) (*fragment, error) {
	return nil, errors.ErrUnsupported
}
