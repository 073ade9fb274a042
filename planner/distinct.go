package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// splitDistinct rewrites DISTINCT aggregates as two plain aggregations. The lower one groups by the
// keys and the distinct value, and so spreads a hot group over every task. The upper one reads it
// through a projection.
//
// Other aggregates pass through both. With several distinct arguments, each row is sent once for each,
// tagged with its branch.
func (p *planner) splitDistinct(n *plan.Aggregate, input plan.Node) (below, above *plan.Aggregate) {
	distinct, plain := split(n.Calls, func(c plan.AggregateCall) bool { return c.Distinct })
	var args []plan.Column
	for _, call := range distinct {
		if !slices.Contains(args, call.Arg) {
			args = append(args, call.Arg)
		}
	}
	below, above = &plan.Aggregate{Input: input, Keys: slices.Clone(n.Keys)}, &plan.Aggregate{Keys: n.Keys}
	values := plan.Refs(args)
	if len(args) > 1 {
		values, plain = p.expand(below, args, plain)
	} else if plan.Position(n.Keys, args[0].ID) < 0 {
		below.Keys = append(below.Keys, args[0])
	}
	for _, call := range plain {
		state := p.ids.NewColumn(call.Output.Name, call.Output.Type)
		below.Calls = append(below.Calls, plan.AggregateCall{Func: call.Func, Arg: call.Arg, Output: state})
		above.Calls = append(above.Calls, plan.AggregateCall{Func: call.Func.Merge(), Arg: state, Output: call.Output})
	}
	between := &plan.Project{Input: below, Output: below.Columns(), Exprs: plan.Refs(below.Columns())}
	for _, call := range distinct {
		value := p.ids.NewColumn(call.Arg.Name, call.Arg.Type)
		between.Output, between.Exprs = append(between.Output, value), append(between.Exprs, values[slices.Index(args, call.Arg)])
		above.Calls = append(above.Calls, plan.AggregateCall{Func: call.Func, Arg: value, Output: call.Output})
	}
	above.Input = between
	return below, above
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

	// Arguments of one type share a column, so that rows stay narrow.
	shared := map[types.Type]plan.Column{}
	var values []*plan.Expr
	for i, arg := range args {
		if _, exists := shared[arg.Type]; !exists {
			shared[arg.Type] = add(p.ids.NewColumn("value", arg.Type), func(branch int) *plan.Expr {
				if args[branch].Type == arg.Type {
					return args[branch].Ref()
				}
				return plan.Const(arg.Type, types.Value{})
			})
			below.Keys = append(below.Keys, shared[arg.Type])
		}
		inBranch := plan.Test(plan.Equal, tag.Ref(), number(i))
		values = append(values, &plan.Expr{Op: plan.Case, Type: arg.Type, Args: []*plan.Expr{inBranch, shared[arg.Type].Ref(), plan.NullOf(arg.Type)}})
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
