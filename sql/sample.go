package sql

import (
	"math/rand/v2"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// sample keeps each row with some chance, or a number of rows that were drawn lowest.
func (b *binder) sample(input plan.Node, tree *ast.SampleOptions) (plan.Node, error) {
	if tree == nil {
		return input, nil
	}
	defer b.enter(tree)()
	draw := &plan.Draw{Input: input, Seed: uint64(tree.Seed), Output: b.ids.NewColumn("draw", types.BigInt)}
	if !tree.Repeatable {
		draw.Seed = rand.Uint64()
	}
	order, size := []plan.SortKey{{Column: draw.Output}}, tree.SampleSize.Float64
	var node plan.Node
	switch {
	case !tree.IsPercentage:
		node = &plan.Limit{Input: &plan.Sort{Input: draw, Keys: order}, Count: min(max(tree.SampleSize.Int64, 0), plan.NoLimit)}
	case size < 0 || size > 100:
		return nil, b.errorf("a sample's percentage must be between 0 and 100")
	case tree.Method != "Reservoir":
		node = plan.Where(draw, plan.Test(plan.Less, draw.Output.Ref(), plan.Int(int64(size/100*plan.DrawRange))))
	case len(plan.FreeColumns(input)) > 0:
		return nil, b.unsupported("a reservoir sample by percentage of rows that depend on an outer query")
	default:
		rows := plan.Share(draw, b.ids)
		count, number := b.ids.NewColumn("count", types.BigInt), b.ids.NewColumn("row_number", types.BigInt)
		total := &plan.Aggregate{Input: rows, Calls: []plan.AggregateCall{{Func: plan.CountRows, Output: count}}}
		wanted, _ := function.Call("*", count.Ref(), plan.Const(types.Double, types.FloatValue(size)))
		place, _ := function.Call("*", number.Ref(), plan.Const(types.Double, types.FloatValue(100)))
		node = plan.NewJoin(plan.InnerJoin, plan.Numbered(rows, nil, order, number), total, []*plan.Expr{plan.Test(plan.LessOrEqual, place, wanted)})
	}
	return plan.Keep(node, input.Columns()), nil
}
