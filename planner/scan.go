package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

func pruneScan(n *plan.Scan, needed []plan.Column) plan.Node {
	scan := &plan.Scan{Table: n.Table, Members: n.Members, Filters: n.Filters, Hint: n.Hint, Output: among(n.Output, needed)}
	scan.Read = among(n.Read, slices.Concat(needed, plan.Inputs(n.Filters...)))
	for _, at := range plan.Positions(n.Read, scan.Read) {
		scan.Fields = append(scan.Fields, n.Fields[at])
	}
	return scan
}

// markExtremes returns an aggregate's input, with a note of the columns that only min and max read, if it is a whole table.
func markExtremes(n *plan.Aggregate) plan.Node {
	scan, ok := n.Input.(*plan.Scan)
	if !ok || len(n.Keys) > 0 || len(scan.Filters) > 0 {
		return n.Input
	}
	marked := *scan
	for _, c := range scan.Output {
		if !slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool {
			return len(call.Order) > 0 || call.Arg.ID == c.ID && call.Func != plan.Min && call.Func != plan.Max
		}) {
			marked.Extremes = append(marked.Extremes, c.ID)
		}
	}
	return &marked
}
