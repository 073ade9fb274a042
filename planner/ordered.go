package planner

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// maxNumberedRows is about as many rows as one task reads. Those of more tasks reach a group in no set order anyway.
const maxNumberedRows = 128 << 10

func isOrdered(c plan.AggregateCall) bool { return c.Order != nil }

// takesRowsAsTheyCome reports whether a call's result shows an order that it does not state.
func takesRowsAsTheyCome(c plan.AggregateCall) bool {
	return c.Func.KeepsOrder() && c.Order == nil && !c.Distinct
}

// wouldScramble reports whether one call's plan would reorder the few rows that another takes as they come.
func (p *planner) wouldScramble(n *plan.Aggregate, input plan.Node) bool {
	return slices.ContainsFunc(n.Calls, takesRowsAsTheyCome) && (slices.ContainsFunc(n.Calls, isOrdered) || slices.ContainsFunc(n.Calls, needsValues)) &&
		p.estimate(input).maxRows <= maxNumberedRows
}

// cutNumbered numbers the rows first, and orders such calls by that.
func (p *planner) cutNumbered(n *plan.Aggregate, input plan.Node) plan.Node {
	number := p.ids.NewColumn("row", types.BigInt)
	below := plan.Extend(p.windowFor(n, plan.Numbered(input, nil, nil, number), input), p.ids)
	ordered, finishes := &plan.Aggregate{Keys: n.Keys, Calls: slices.Clone(n.Calls)}, map[plan.ColumnID]*plan.Expr{}
	for i, call := range n.Calls {
		switch {
		case !takesRowsAsTheyCome(call):
		case call.Func == plan.Concat:
			ordered.Calls[i].Order = []plan.SortKey{{Column: number}}
		default:
			arg := below.Column(function.BreakingTies(call.Arg.Ref(), function.OrderTerm{Expr: number.Ref(), Descending: call.Func == plan.LastLeast}))
			ordered.Calls[i] = plan.AggregateCall{Func: plan.Min, Arg: arg, Output: p.ids.NewColumn(call.Output.Name, arg.Type)}
			finishes[call.Output.ID] = function.Unkeyed(ordered.Calls[i].Output.Ref(), call.Output.Type)
		}
	}
	return finished(p.cutAggregate(ordered, below.Node(), 0), n.Columns(), finishes)
}

// cutOrdered rewrites each Concat that has an order. A running sum of lengths, in a window with that order, tells each
// string where it belongs. The strings can then be joined in any order, and a hot group is cut as a window's is.
func (p *planner) cutOrdered(n *plan.Aggregate, input plan.Node) plan.Node {
	placed, finishes := &plan.Aggregate{Keys: n.Keys, Calls: slices.Clone(n.Calls)}, map[plan.ColumnID]*plan.Expr{}
	for first, model := range n.Calls {
		if placed.Calls[first].Order == nil {
			continue
		}
		var calls []*plan.AggregateCall
		for i := range placed.Calls {
			if call := &placed.Calls[i]; slices.Equal(call.Order, model.Order) {
				calls = append(calls, call)
			}
		}
		input = p.placeStrings(placed, calls, input)
	}
	for i, call := range n.Calls {
		if call.Order != nil {
			finishes[call.Output.ID] = function.WithoutBytes(placed.Calls[i].Output.Ref(), function.PlaceBytes, call.Output.Type)
		}
	}
	return finished(p.cutAggregate(placed, input, 0), n.Columns(), finishes)
}

// placeStrings restates some calls of n that have the same order, and returns the input that they then need.
func (p *planner) placeStrings(n *plan.Aggregate, calls []*plan.AggregateCall, input plan.Node) plan.Node {
	for _, call := range calls {
		if call.Distinct {
			number := p.ids.NewColumn("repeat", types.BigInt)
			repeats := plan.Numbered(input, plan.Inputs(plan.Refs(append(slices.Clone(n.Keys), call.Arg))...), nil, number)
			once := plan.Extend(p.windowFor(n, repeats, input), p.ids)
			call.Arg = once.Column(onlyIf(plan.Test(plan.Equal, number.Ref(), plan.Int(1)), call.Arg.Ref()))
			input = once.Node()
		}
	}
	sized, ends := plan.Extend(input, p.ids), &plan.Window{Partition: n.Keys, Order: calls[0].Order}
	for _, call := range calls {
		ends.Calls = append(ends.Calls, plan.WindowCall{
			Func: plan.FrameAggregate, Aggregate: plan.Sum, Arg: sized.Column(function.ByteCount(call.Arg.Ref())),
			Frame: plan.UpToRow(), Output: p.ids.NewColumn("end", types.HugeInt),
		})
		call.Order = nil
	}
	above := plan.Extend(p.windowFor(n, ends, sized.Node()), p.ids)
	for i, call := range calls {
		arg := above.Column(function.Placed(call.Arg.Ref(), ends.Calls[i].Output.Ref()))
		*call = plan.AggregateCall{Func: plan.ConcatPlaced, Arg: arg, Output: p.ids.NewColumn(call.Output.Name, arg.Type)}
	}
	return above.Node()
}

// windowFor cuts a window over input that passes on only what an aggregate reads.
func (p *planner) windowFor(n *plan.Aggregate, w *plan.Window, input plan.Node) plan.Node {
	needed := slices.Clone(n.Keys)
	for _, call := range n.Calls {
		needed = append(needed, call.Inputs()...)
	}
	input = plan.Keep(input, among(input.Columns(), slices.Concat(needed, plan.KeyColumns(w.Keys()), w.CallInputs())))
	w.Unread = without(input.Columns(), needed)
	return p.exchangeForWindow(w, input)
}
