package eval

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// MayHold reports whether a condition could be true of a row, given statistics of the rows' columns.
func MayHold(e *plan.Expr, statsOf func(plan.ColumnID) plan.Stats) bool {
	mayHold := func(term *plan.Expr) bool { return MayHold(term, statsOf) }
	switch {
	case e.Op == plan.And:
		return !slices.ContainsFunc(e.Args, func(term *plan.Expr) bool { return !mayHold(term) })
	case e.Op == plan.Or:
		return slices.ContainsFunc(e.Args, mayHold)
	case e.Op == plan.Not && e.Args[0].Op == plan.IsNull && e.Args[0].Args[0].Op == plan.ColumnRef:
		return !statsOf(e.Args[0].Args[0].Column).OnlyNulls
	case len(e.Args) == 0 || e.Args[0].Bare().Op != plan.ColumnRef:
		return true
	}
	stats := statsOf(e.Args[0].Bare().Column)
	switch {
	case e.Op == plan.IsNull:
		return !stats.NoNulls
	case e.Op == plan.In:
		return slices.ContainsFunc(e.Args[1:], func(item *plan.Expr) bool { return mayCompare(plan.Equal, stats, item) })
	case e.Op.IsComparison() && e.Args[1].Op == plan.Constant:
		return mayCompare(e.Op, stats, e.Args[1])
	}
	return true
}

func mayCompare(op plan.Op, stats plan.Stats, bound *plan.Expr) bool {
	if stats.OnlyNulls || bound.Value.Null {
		return false
	}
	if !stats.Bounded {
		return true
	}
	kind := bound.Type.Kind()
	for order := types.Compare(kind, stats.Min, bound.Value); order <= types.Compare(kind, stats.Max, bound.Value); order++ {
		if op.Accepts(order) {
			return true
		}
	}
	return false
}

// Prunable returns the columns whose statistics MayHold may ask for.
func Prunable(conditions []*plan.Expr) (columns []plan.ColumnID) {
	for _, e := range conditions {
		if e.Op == plan.And || e.Op == plan.Or {
			columns = append(columns, Prunable(e.Args)...)
			continue
		}
		var asked []plan.ColumnID
		// A condition that holds even if its column is all NULL, and also if none of it is, does not depend on statistics.
		if slices.ContainsFunc([]plan.Stats{{OnlyNulls: true}, {NoNulls: true}}, func(stats plan.Stats) bool {
			return !MayHold(e, func(id plan.ColumnID) plan.Stats { asked = append(asked, id); return stats })
		}) {
			columns = append(columns, asked...)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// OnlyValues returns the values that a column must have for a condition to hold, or none if it does not list them.
func OnlyValues(e *plan.Expr) (column plan.ColumnID, values []types.Value) {
	if e.Op != plan.Equal && e.Op != plan.In || e.Args[0].Bare().Op != plan.ColumnRef {
		return 0, nil
	}
	for _, item := range e.Args[1:] {
		if item.Op != plan.Constant {
			return 0, nil
		}
		if !item.Value.Null {
			values = append(values, item.Value)
		}
	}
	return e.Args[0].Bare().Column, values
}
