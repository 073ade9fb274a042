package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// maxTopPerKey is the most rows for each key that are worth tracking below the exchange.
const maxTopPerKey = 1000

func pruneWindow(n *plan.Window, needed []plan.Column) plan.Node {
	pruned := *n
	pruned.Calls, _ = split(n.Calls, func(c plan.WindowCall) bool { return plan.Position(needed, c.Output.ID) >= 0 })
	if len(pruned.Calls) == 0 {
		return prune(n.Input, needed)
	}
	pruned.Input = pruneExactly(n.Input, slices.Concat(needed, plan.KeyColumns(n.Keys()), pruned.CallInputs()))
	pruned.Unread = without(pruned.Input.Columns(), needed)
	return &pruned
}

// without returns those of columns that among leaves out.
func without(columns, unwanted []plan.Column) []plan.Column {
	kept, _ := split(columns, func(c plan.Column) bool { return plan.Position(unwanted, c.ID) < 0 })
	return kept
}

// pushThroughWindow passes down the conditions that keep or drop whole partitions.
func pushThroughWindow(n *plan.Window, conditions []*plan.Expr) plan.Node {
	below, above := split(conditions, func(e *plan.Expr) bool {
		// Equal floats may be spelled apart: 0.0 and -0.0.
		return e.Within(n.Partition) && !mayFail(e) && !e.Any(func(part *plan.Expr) bool { return part.Type.IsFloat() })
	})
	if present, ok := passedOver(n, conditions); ok {
		for _, e := range above {
			if e.Within(n.Input.Columns()) && !mayFail(e) {
				below = append(below, plan.Test(plan.Or, plan.NotNull(present.Ref()), e))
			}
		}
	}
	pushed := *n
	pushed.Input = pushFilters(n.Input, below)
	if !slices.ContainsFunc(n.Calls, func(c plan.WindowCall) bool { return !c.Func.IsRanking() }) {
		for _, e := range above {
			if call, top := rankLimit(n, e); top > 0 && (pushed.Top == 0 || top < pushed.Top) {
				pushed.Top, pushed.TopBy = top, call.Func
			}
		}
	}
	return plan.Where(&pushed, above...)
}

// passedOver returns the column that is NULL in all the rows that some conditions keep, if the window's calls pass over
// such rows. They then change no result but their own, as the left rows of an ASOF join do not.
func passedOver(n *plan.Window, conditions []*plan.Expr) (present plan.Column, ok bool) {
	present = n.Calls[0].Present
	return present, slices.ContainsFunc(conditions, plan.Test(plan.IsNull, present.Ref()).Same) &&
		!slices.ContainsFunc(n.Calls, func(c plan.WindowCall) bool { return !c.FillsForward() || c.Present != present })
}

// rankLimit returns the greatest value of one of a window's calls for which a condition can hold, or zero.
func rankLimit(n *plan.Window, condition *plan.Expr) (call plan.WindowCall, top int64) {
	op := condition.Op
	if op != plan.In && (!op.IsComparison() || op.Accepts(1)) {
		return call, 0
	}
	at := slices.IndexFunc(n.Calls, func(c plan.WindowCall) bool { return c.Output.Ref().Same(condition.Args[0].Bare()) })
	for _, bound := range condition.Args[1:] {
		if at < 0 || !isConstant(bound) || bound.Type.Kind() != types.IntKind {
			return call, 0
		}
		top = max(top, bound.Value.Int)
	}
	if op == plan.Less {
		top--
	}
	return n.Calls[at], top
}

func (p *planner) cutWindow(n *plan.Window) plan.Node {
	if p.joinsTotals(n) {
		return p.place(p.withTotals(n), n.Columns())
	}
	if len(n.Partition) == 0 && len(n.Order) > 0 && n.Top > 0 && n.TopBy == plan.RowNumber {
		first := &plan.Limit{Input: &plan.Sort{Input: n.Input, Keys: n.Order}, Count: min(n.Top, plan.NoLimit)}
		return n.With(p.exchange(plan.Exchange{Input: p.cut(first)}))
	}
	return p.exchangeForWindow(n, p.cut(n.Input))
}

// exchangeForWindow brings together each partition of input, which has been cut. The scheduler divides those that prove large.
func (p *planner) exchangeForWindow(n *plan.Window, input plan.Node) plan.Node {
	if len(n.Keys()) == 0 && slices.ContainsFunc(n.Calls, seesOrder) {
		// With no keys at all, rows are taken as they come.
		first := &plan.Limit{Input: input, Count: plan.NoLimit}
		if n.Top > 0 && n.TopBy == plan.RowNumber {
			first.Count = n.Top
		}
		return n.With(p.exchange(plan.Exchange{Input: first, Route: plan.InOrder}))
	}
	if n.Top > 0 && n.Top <= maxTopPerKey {
		input = &plan.Window{Input: input, Partition: n.Partition, Order: n.Order, Top: n.Top, TopBy: n.TopBy, Step: plan.KeepTop}
	}
	return n.With(p.exchange(plan.Exchange{Input: input, Keys: n.Partition}))
}

// seesOrder reports whether a call's result depends on the order of rows that are all peers.
func seesOrder(c plan.WindowCall) bool {
	return c.Func != plan.FrameAggregate || c.Frame.Start.Unit == plan.ByRows || c.Frame.End.Unit == plan.ByRows || c.Aggregate.KeepsOrder()
}
