package planner

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// needsValues reports whether an aggregate needs each of a group's values, counted.
func needsValues(c plan.AggregateCall) bool { return c.Distinct || c.Func >= plan.Mode }

// needsRanges reports whether a call is other than a quantile of 64-bit values or a state of fixed size.
func needsRanges(c plan.AggregateCall) bool {
	if kind := c.Arg.Type.Kind(); c.Func.IsQuantile() && !c.Distinct {
		return kind != types.IntKind && kind != types.FloatKind
	}
	return needsRows(c)
}

// cutByValue rewrites DISTINCT aggregates, modes and quantiles as two plain aggregations. The lower one groups
// by the keys and the value, and so spreads a hot group over every task.
//
// Other aggregates pass through both, except those that join strings. With several arguments, each row is sent once for each, tagged with its branch.
func (p *planner) cutByValue(n *plan.Aggregate, input plan.Node) plan.Node {
	byValue, plain := split(n.Calls, needsValues)
	joined, plain := split(plain, func(c plan.AggregateCall) bool { return c.Func.NeedsValues() })
	if len(joined) > 0 {
		input = p.share(p.exchange(plan.Exchange{Input: input}))
	}
	var args []plan.Column
	for _, call := range byValue {
		if !slices.Contains(args, call.Arg) {
			args = append(args, call.Arg)
		}
	}
	below, above := &plan.Aggregate{Input: input, Keys: slices.Clone(n.Keys)}, &plan.Aggregate{Keys: n.Keys}
	values, groupKeys := plan.Refs(args), len(n.Keys)
	if len(args) > 1 {
		values, plain = p.expand(below, args, plain)
		groupKeys++
	} else if plan.Position(n.Keys, args[0].ID) < 0 {
		below.Keys = append(below.Keys, args[0])
	}
	for _, call := range plain {
		partial, merge := p.inTwo(call)
		below.Calls, above.Calls = append(below.Calls, partial), append(above.Calls, merge)
	}
	valueOf := func(call plan.AggregateCall) *plan.Expr { return values[slices.Index(args, call.Arg)] }
	quantiles, distinct := split(byValue, func(c plan.AggregateCall) bool { return c.Func.IsQuantile() })
	count := plan.AggregateCall{Func: plan.CountRows, Output: p.ids.NewColumn("count", types.BigInt)}
	if slices.ContainsFunc(byValue, func(c plan.AggregateCall) bool { return !c.Distinct }) {
		below.Calls = append(below.Calls, count)
	}

	// Only quantiles do not need each value exactly once.
	var lower plan.Node = below
	if below.Partial = len(distinct) == 0; !below.Partial {
		lower = p.cutAggregate(below, below.Input, len(below.Keys)-len(n.Keys))
	}
	var picks []plan.AggregateCall
	if len(quantiles) > 0 {
		lower, picks = p.rank(lower, below.Keys, groupKeys, count.Output, values, quantiles, len(distinct) > 0)
	}
	between := plan.Extend(lower, p.ids)
	finishes := map[plan.ColumnID]*plan.Expr{}
	for _, call := range distinct {
		upper, value := plan.AggregateCall{Func: call.Func, Output: call.Output}, valueOf(call)
		if call.Func == plan.Mode {
			value = function.ByCount(value, count.Output.Ref(), call.Fraction.Descending)
			upper = plan.AggregateCall{Func: plan.FirstLeast, Output: p.ids.NewColumn(call.Output.Name, value.Type)}
			finishes[call.Output.ID] = function.Unkeyed(upper.Output.Ref(), call.Output.Type)
		}
		upper.Arg = between.Column(value)
		above.Calls = append(above.Calls, upper)
	}
	for i, call := range quantiles {
		picked := onlyIf(picks[i].Output.Ref(), valueOf(call))
		above.Calls = append(above.Calls, plan.AggregateCall{Func: plan.Min, Arg: between.Column(picked), Output: call.Output})
	}
	rows := between.Node()
	if len(joined) > 0 {
		rows = p.addCallsOver(input, joined, above, rows)
	}
	return finished(p.cutAggregate(above, rows, 0), n.Columns(), finishes)
}

// addCallsOver gives n more calls, whose rows come from another source, and returns the union that n must then read.
// A string that was joined for each value would be a long row between the two aggregations, and have gaps if it is placed.
func (p *planner) addCallsOver(source plan.Node, calls []plan.AggregateCall, n *plan.Aggregate, input plan.Node) plan.Node {
	columns, exprs, own := slices.Clone(n.Keys), [][]*plan.Expr{plan.Refs(n.Keys), plan.Refs(n.Keys)}, len(n.Calls)
	n.Calls = append(n.Calls, calls...)
	for i, call := range n.Calls {
		branch := vector.Bit(i >= own)
		exprs[branch], exprs[1-branch] = append(exprs[branch], call.Arg.Ref()), append(exprs[1-branch], plan.NullOf(call.Arg.Type))
		n.Calls[i].Arg = p.ids.NewColumn(call.Arg.Name, call.Arg.Type)
		columns = append(columns, n.Calls[i].Arg)
	}
	return plan.UnionOf(columns, []plan.Node{input, source}, exprs)
}

func onlyIf(condition, value *plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.Case, Type: value.Type, Args: []*plan.Expr{condition, value, plan.NullOf(value.Type)}}
}

// rank sorts counted values within their groups, and flags those that are quantiles.
func (p *planner) rank(input plan.Node, keys []plan.Column, groupKeys int, count plan.Column, values []*plan.Expr, quantiles []plan.AggregateCall, keepsCount bool) (plan.Node, []plan.AggregateCall) {
	// A row holds the value of one branch at most, and NULL weighs nothing.
	absent, weighed := plan.Test(plan.And), plan.Extend(input, p.ids)
	for _, value := range values {
		absent.Args = append(absent.Args, plan.Test(plan.IsNull, value))
	}
	weight := &plan.Expr{Op: plan.Case, Type: types.BigInt, Args: []*plan.Expr{simplify(absent), plan.Const(types.BigInt, types.Value{}), count.Ref()}}
	sort := &plan.Sort{Ranks: &plan.Ranks{GroupKeys: groupKeys, Weight: weighed.Column(weight)}}
	for _, key := range keys {
		sort.Keys = append(sort.Keys, plan.SortKey{Column: key})
	}
	for _, call := range quantiles {
		flag := p.ids.NewColumn("holds "+call.Output.Name, types.Boolean)
		sort.Ranks.Picks = append(sort.Ranks.Picks, plan.AggregateCall{Func: call.Func, Fraction: call.Fraction, Output: flag})
	}
	columns := slices.DeleteFunc(slices.Clone(weighed.Node().Columns()), func(c plan.Column) bool { return c == count && !keepsCount })
	ranges := plan.Exchange{Input: plan.Keep(weighed.Node(), columns), Route: plan.ByRange, Order: sort.Keys, Ranks: sort.Ranks}
	return sort.With(p.exchange(ranges)), sort.Ranks.Picks
}

// expand gives below one branch for each argument. It returns each argument's value above below,
// which is NULL in other branches, and the plain calls restated to see only the first branch.
func (p *planner) expand(below *plan.Aggregate, args []plan.Column, plain []plan.AggregateCall) ([]*plan.Expr, []plan.AggregateCall) {
	expand := &plan.Expand{Input: below.Input, Branches: make([][]*plan.Expr, len(args))}
	add := func(c plan.Column, value func(branch int) *plan.Expr) plan.Column {
		expand.Output = append(expand.Output, c)
		for branch := range expand.Branches {
			expand.Branches[branch] = append(expand.Branches[branch], value(branch))
		}
		return c
	}
	number := func(branch int) *plan.Expr { return plan.Const(types.Integer, types.Value{Int: int64(branch)}) }
	for _, key := range below.Keys {
		add(key, func(int) *plan.Expr { return key.Ref() })
	}
	tag := add(p.ids.NewColumn("branch", types.Integer), number)
	below.Keys = append(below.Keys, tag)

	// Arguments that are stored alike share a column, so that rows stay narrow.
	carrier := func(arg plan.Column) types.Type {
		if isWord(arg) && slices.ContainsFunc(args, func(other plan.Column) bool { return isWord(other) && other.Type != arg.Type }) {
			return types.BigInt
		}
		return arg.Type
	}
	shared := map[types.Type]plan.Column{}
	var values []*plan.Expr
	for i, arg := range args {
		t := carrier(arg)
		if _, exists := shared[t]; !exists {
			shared[t] = add(p.ids.NewColumn("value", t), func(branch int) *plan.Expr {
				if carrier(args[branch]) == t {
					return function.Retyped(args[branch].Ref(), t)
				}
				return plan.Const(t, types.Value{})
			})
			below.Keys = append(below.Keys, shared[t])
		}
		values = append(values, onlyIf(plan.Test(plan.Equal, tag.Ref(), number(i)), function.Retyped(shared[t].Ref(), arg.Type)))
	}
	for i, call := range plain {
		value := call.Arg.Ref()
		if call.Func == plan.CountRows {
			plain[i].Func, value = plan.Count, plan.Bool(true)
		}
		plain[i].Arg = add(p.ids.NewColumn(value.String(), value.Type), func(branch int) *plan.Expr {
			if branch == 0 {
				return value
			}
			return plan.NullOf(value.Type)
		})
	}
	below.Input = expand
	return values, plain
}

func isWord(c plan.Column) bool { return c.Type.Kind() == types.IntKind && c.Type != types.Null }
