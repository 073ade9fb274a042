package planner

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// aggregateEarly combines rows before grouping sets multiply them, and before a join widens them with text.
// A combiner that does not reduce its rows stands aside, so a wrong guess costs little.
func (p *planner) aggregateEarly(n plan.Node) plan.Node {
	if a, ok := n.(*plan.Aggregate); ok && !slices.ContainsFunc(a.Calls, needsRows) {
		if expand, ok := a.Input.(*plan.Expand); ok {
			n = p.belowSets(a, expand)
		} else {
			n = p.belowLookup(a)
		}
	}
	return plan.MapInputs(n, p.aggregateEarly)
}

func needsRows(c plan.AggregateCall) bool {
	return c.Distinct || c.Func.NeedsValues() || c.Func.KeepsOrder()
}

// halves returns a combiner of input, and n restated to merge its results, which it returns too.
func (p *planner) halves(n *plan.Aggregate, input plan.Node, keys []plan.Column) (below, above *plan.Aggregate, states []plan.Column) {
	below, above = &plan.Aggregate{Input: input, Keys: keys, Partial: true}, &plan.Aggregate{Keys: n.Keys, Partial: n.Partial}
	for _, call := range n.Calls {
		partial, merge := p.inTwo(call)
		below.Calls, above.Calls, states = append(below.Calls, partial), append(above.Calls, merge), append(states, partial.Output)
	}
	return below, above, states
}

func (p *planner) belowSets(n *plan.Aggregate, expand *plan.Expand) plan.Node {
	narrowed := prune(expand, n.Keys).(*plan.Expand)
	keys := plan.Inputs(slices.Concat(narrowed.Branches...)...)
	if len(keys) == 0 {
		return n
	}
	below, above, states := p.halves(n, expand.Input, keys)
	narrowed.Input, narrowed.Output = below, slices.Concat(narrowed.Output, states)
	for i, branch := range narrowed.Branches {
		narrowed.Branches[i] = append(branch, plan.Refs(states)...)
	}
	return above.With(narrowed)
}

// belowLookup groups by a foreign key instead of the text that it looks up, where that makes about as many groups.
func (p *planner) belowLookup(n *plan.Aggregate) plan.Node {
	project, ok := n.Input.(*plan.Project)
	if !ok {
		project = &plan.Project{Input: n.Input, Output: n.Input.Columns(), Exprs: plan.Refs(n.Input.Columns())}
	}
	var args []plan.Column
	for _, call := range n.Calls {
		args = append(args, call.Inputs()...)
	}
	outputs := outputsOf(project)
	keyExprs, argExprs := outputs.inAll(plan.Refs(n.Keys)), outputs.inAll(plan.Refs(args))
	if plan.Test(plan.And, argExprs...).Any(needsMatch) {
		return n
	}
	rest, lookup := p.withoutLookup(project.Input, plan.Inputs(keyExprs...), plan.Inputs(argExprs...))
	if lookup == nil {
		return n
	}
	foreignKeys, _ := lookup.KeyColumns()
	own := plan.Inputs(plan.Refs(slices.Concat(foreignKeys, among(plan.Inputs(keyExprs...), rest.Columns())))...)
	carried := plan.Inputs(plan.Refs(slices.Concat(own, args))...)
	input := &plan.Project{Input: rest, Output: carried, Exprs: outputs.inAll(plan.Refs(carried))}
	below, above, states := p.halves(n, input, own)
	j := plan.NewJoin(plan.InnerJoin, below, lookup.Right, nil)
	j.Keys, j.Hint = lookup.Keys, lookup.Hint
	return above.With(&plan.Project{Input: j, Output: slices.Concat(n.Keys, states), Exprs: append(keyExprs, plan.Refs(states)...)})
}

// needsMatch reports whether an operation must not see the rows that a join drops. Arithmetic on
// floats and decimals is exempt, since their types grow to hold it.
func needsMatch(e *plan.Expr) bool {
	holds := e.Type.IsFloat() || e.Type.ID == types.DecimalID && e.Type.Precision != types.MaxIntPrecision && e.Type.Precision != types.MaxPrecision
	isArithmetic := e.Op == plan.Call && slices.Contains([]string{"+", "-", "*", "/"}, e.Name) ||
		e.Op == plan.Cast && e.Args[0].Type.IsExact() && (e.Type.IsFloat() || e.Type.WholeDigits() >= e.Args[0].Type.WholeDigits())
	return isVolatile(e) || function.MayFail(e) && (!holds || !isArithmetic)
}

// withoutLookup takes out of a chain of inner joins one whose right side supplies only keys of the
// aggregate above, and none of the columns that are read otherwise.
func (p *planner) withoutLookup(n plan.Node, keys, read []plan.Column) (rest plan.Node, lookup *plan.Join) {
	j, ok := n.(*plan.Join)
	if !ok || j.Kind != plan.InnerJoin {
		return n, nil
	}
	supplied, right := among(keys, j.Right.Columns()), p.estimate(j.Right)
	hasText := slices.Contains(plan.Kinds(supplied), types.StringKind)
	if hasText && len(j.Keys) > 0 && len(j.Conditions) == 0 && !readsAny(read, j.Right.Columns()) &&
		4*right.domain(plan.Refs(supplied)...) >= right.rows && p.estimate(j).rows >= 4*right.rows {
		return j.Left, j
	}
	foreignKeys, _ := j.KeyColumns()
	if rest, lookup = p.withoutLookup(j.Left, keys, slices.Concat(read, foreignKeys, plan.Inputs(j.Conditions...))); lookup == nil {
		return n, nil
	}
	kept := plan.NewJoin(plan.InnerJoin, rest, j.Right, j.Conditions)
	kept.Keys, kept.Hint = j.Keys, j.Hint
	return kept, lookup
}
