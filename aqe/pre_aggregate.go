package aqe

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// PreAggregate decides whether an aggregate over a join combines each side before it is joined.
// That costs another pass over both, which is little beside the pairs when keys repeat on both sides.
func PreAggregate(pairs float64, inputRows int64, s Settings) Decision {
	if !s.Allows(CombineRule) {
		return CombineRule.disabled()
	}
	return CombineRule.decide(pairs > 8*float64(inputRows),
		"the join's %s rows make about %s pairs; above 8 for each row, both sides are aggregated before it", countOf(inputRows), countOf(pairs))
}

// CanAggregateBelow reports whether each of an aggregate's calls can weigh a row by a count.
func CanAggregateBelow(n *plan.Aggregate) bool {
	return !slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return call.Func > plan.Sum && !call.Func.IgnoresRepeats() })
}

// AggregateBelow returns the equal of a partial aggregate of a projection of a join, whose sides are each
// combined first and then passed to shuffle. A combined row counts the rows that it stands for, so a pair
// stands for the product of two counts.
func AggregateBelow(above *plan.Aggregate, project *plan.Project, j *plan.Join, ids *plan.IDs, shuffle func(side *plan.Aggregate, keys []plan.Column) plan.Node) *plan.Aggregate {
	exprOf := func(c plan.Column) *plan.Expr { return project.Exprs[plan.Position(project.Output, c.ID)] }
	leftKeys, rightKeys := j.KeyColumns()
	needed := slices.Concat(leftKeys, rightKeys, plan.Inputs(j.Conditions...))
	for _, key := range above.Keys {
		needed = append(needed, plan.Inputs(exprOf(key))...)
	}
	sides := []*plan.Aggregate{{Input: j.Left, Partial: true}, {Input: j.Right, Partial: true}}
	push := func(side int, f plan.AggregateFunc, arg plan.Column, like plan.Column) *plan.Expr {
		state := ids.NewColumn(like.Name, like.Type)
		sides[side].Calls = append(sides[side].Calls, plan.AggregateCall{Func: f, Arg: arg, Output: state})
		return state.Ref()
	}
	count := plan.Column{Name: "count", Type: types.BigInt}
	counts := []*plan.Expr{push(0, plan.CountRows, plan.Column{}, count), push(1, plan.CountRows, plan.Column{}, count)}
	// The NULLs that pad a row stand for one.
	if j.Kind.RightLeftover() == plan.UnmatchedRows {
		counts[0] = plan.FirstOf(counts[0], plan.Int(1))
	}
	if j.Kind.LeftLeftover() == plan.UnmatchedRows {
		counts[1] = plan.FirstOf(counts[1], plan.Int(1))
	}
	both := times(counts[0], counts[1], types.BigInt)

	weighed, merged := &plan.Project{}, &plan.Aggregate{Keys: above.Keys, Partial: true}
	for _, key := range above.Keys {
		weighed.Output, weighed.Exprs = append(weighed.Output, key), append(weighed.Exprs, exprOf(key))
	}
	for _, call := range above.Calls {
		value, weight := plan.Const(types.BigInt, types.Value{Int: 1}), both
		switch {
		case call.Func == plan.CountRows:
		case exprOf(call.Arg).Op == plan.ColumnRef:
			arg := plan.Inputs(exprOf(call.Arg))[0]
			side := slices.IndexFunc(sides, func(side *plan.Aggregate) bool { return arg.Ref().Within(side.Input.Columns()) })
			value, weight = push(side, call.Func, arg, call.Output), counts[1-side]
			if call.Func.Merge() == plan.AddCounts && j.Kind != plan.InnerJoin {
				value = plan.FirstOf(value, plan.Int(0))
			}
		default:
			// An expression may fail on rows that do not join, so it stays above, and its columns become keys.
			arg := exprOf(call.Arg)
			if needed = append(needed, plan.Inputs(arg)...); call.Func != plan.Count {
				value = arg
			} else {
				value = &plan.Expr{Op: plan.Cast, Type: types.BigInt, Args: []*plan.Expr{plan.Test(plan.Not, plan.Test(plan.IsNull, arg))}}
			}
		}
		if !call.Func.IgnoresRepeats() {
			value = times(value, weight, call.Output.Type)
		}
		state := ids.NewColumn(call.Output.Name, value.Type)
		weighed.Output, weighed.Exprs = append(weighed.Output, state), append(weighed.Exprs, value)
		merged.Calls = append(merged.Calls, plan.AggregateCall{Func: call.Func.Merge(), Arg: state, Output: call.Output})
	}
	for _, side := range sides {
		side.Keys = slices.DeleteFunc(slices.Clone(side.Input.Columns()), func(c plan.Column) bool { return plan.Position(needed, c.ID) < 0 })
	}
	joined := *j
	joined.Left, joined.Right, joined.Output = shuffle(sides[0], leftKeys), shuffle(sides[1], rightKeys), plan.Inputs(weighed.Exprs...)
	merged.Input = weighed.With(&joined)
	return merged
}

// times multiplies a number by a count, in a type that a sum of that number has.
func times(value, count *plan.Expr, t types.Type) *plan.Expr {
	countType := t
	countType.Scale = 0
	value, _ = function.Cast(value, t)
	count, _ = function.Cast(count, countType)
	return &plan.Expr{Op: plan.Call, Name: "*", Type: t, Args: []*plan.Expr{value, count}}
}
