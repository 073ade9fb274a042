package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

// minJoinedWindowRows is where reading a table twice starts to cost less than shuffling it.
const minJoinedWindowRows = 64 << 10

// joinsTotals reports whether a window is better done as an aggregate and a join, which move no row if the partitions are few.
func (p *planner) joinsTotals(n *plan.Window) bool {
	return canReadTwice(n.Input) && p.estimate(n.Input).rows >= minJoinedWindowRows && !slices.ContainsFunc(n.Calls, func(c plan.WindowCall) bool {
		return c.Func < plan.QuantileValue || c.Frame != plan.Frame{} || c.Aggregate.KeepsOrder()
	})
}

// canReadTwice reports whether a node's rows are cheap, and the same each time.
func canReadTwice(n plan.Node) bool {
	var exprs []*plan.Expr
	switch n := n.(type) {
	case *plan.Scan:
		exprs = n.Filters
	case *plan.Filter:
		exprs = n.Conditions
	case *plan.Project:
		exprs = n.Exprs
	case *plan.Series:
	default:
		return false
	}
	return !plan.Test(plan.And, exprs...).Any(func(e *plan.Expr) bool { return e.Op == plan.Volatile }) &&
		(len(n.Inputs()) == 0 || canReadTwice(n.Inputs()[0]))
}

// withTotals returns the join of a window's input with the aggregates of its partitions.
func (p *planner) withTotals(n *plan.Window) plan.Node {
	totals := &plan.Aggregate{Input: n.Input, Keys: n.Partition}
	for _, call := range n.Calls {
		totals.Calls = append(totals.Calls, plan.AggregateCall{Func: call.Aggregate, Arg: call.Arg, Fraction: call.Fraction, Output: call.Output})
	}
	renamed := &plan.Project{Input: totals, Output: totals.Columns(), Exprs: plan.Refs(totals.Columns())}
	var sameKeys []*plan.Expr
	for i, key := range n.Partition {
		renamed.Output[i] = p.ids.NewColumn(key.Name, key.Type)
		sameKeys = append(sameKeys, plan.Test(plan.NotDistinct, key.Ref(), renamed.Output[i].Ref()))
	}
	return plan.Keep(plan.NewJoin(plan.InnerJoin, n.Input, renamed, sameKeys), n.Columns())
}
