package planner

import (
	"cmp"
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

// cutAggregate combines rows where they are, and merges the partial results after an exchange.
func (p *planner) cutAggregate(n *plan.Aggregate, input plan.Node, salts int) plan.Node {
	if p.wouldScramble(n, input) {
		return p.cutNumbered(n, input)
	}
	if slices.ContainsFunc(n.Calls, isOrdered) {
		return p.cutOrdered(n, input)
	}
	if slices.ContainsFunc(n.Calls, needsValues) {
		if slices.ContainsFunc(n.Calls, needsRanges) {
			return p.cutByValue(n, input)
		}
		x := p.exchange(plan.Exchange{Input: input, Keys: n.Keys})
		return &plan.WholeGroups{Input: p.cutByValue(n, x), Exchange: x.ID, Whole: &plan.Aggregate{Keys: n.Keys, Calls: n.Calls}}
	}
	below, above := &plan.Aggregate{Input: input, Keys: n.Keys, Partial: true}, &plan.Aggregate{Keys: n.Keys}
	for _, call := range n.Calls {
		partial, merge := p.inTwo(call)
		below.Calls, above.Calls = append(below.Calls, partial), append(above.Calls, merge)
	}
	if n.TakesRowsInOrder() {
		return above.With(p.exchange(plan.Exchange{Input: &plan.Limit{Input: below, Count: plan.NoLimit}, Route: plan.InOrder}))
	}
	return above.With(p.exchange(plan.Exchange{Input: below, Keys: n.Keys, Salts: salts}))
}

// inTwo returns a call that makes partial results, and one that merges them.
func (p *planner) inTwo(call plan.AggregateCall) (partial, merge plan.AggregateCall) {
	state := p.ids.NewColumn(call.Output.Name, call.Output.Type)
	return plan.AggregateCall{Func: call.Func, Arg: call.Arg, Output: state}, plan.AggregateCall{Func: call.Func.Merge(), Arg: state, Output: call.Output}
}

// finished returns the given columns, of which some are computed from those of n.
func finished(n plan.Node, columns []plan.Column, finishes map[plan.ColumnID]*plan.Expr) plan.Node {
	if len(finishes) == 0 {
		return n
	}
	project := &plan.Project{Input: n, Output: columns}
	for _, c := range columns {
		project.Exprs = append(project.Exprs, cmp.Or(finishes[c.ID], c.Ref()))
	}
	return project
}
