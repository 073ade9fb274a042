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
