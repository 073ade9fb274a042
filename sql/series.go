package sql

import (
	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// series binds range(stop) and range(start, stop[, step]).
func (b *binder) series(name string, args []ast.Expr) (plan.Node, error) {
	if name != "range" {
		return nil, b.unsupported(name)
	}
	if len(args) == 0 || len(args) > 3 {
		return nil, b.errorf("range takes 1 to 3 arguments")
	}
	series := &plan.Series{Output: b.ids.NewColumn("range", types.BigInt), Step: 1}
	var stop int64
	targets := []*int64{&series.Start, &stop, &series.Step}
	if len(args) == 1 {
		targets = targets[1:]
	}
	for i, arg := range args {
		e, v, err := b.constant(arg)
		if err == nil && !e.Type.IsInteger() && !v.Null {
			err = function.NoOverload("range", []*plan.Expr{e})
		} else if err == nil {
			v, err = b.constantOf(arg, types.BigInt)
		}
		if err != nil || v.Null {
			return series, err
		}
		*targets[i] = v.Int
	}
	if series.Step == 0 {
		return nil, b.errorf("the step of range cannot be 0")
	}
	if stop != series.Start && stop > series.Start == (series.Step > 0) {
		distance := uint64(max(stop, series.Start) - min(stop, series.Start))
		series.Rows = int64(min((distance-1)/uint64(max(series.Step, -series.Step))+1, plan.NoLimit))
	}
	return series, nil
}
