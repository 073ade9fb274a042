package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

func pruneUnnest(n *plan.Unnest, needed []plan.Column) plan.Node {
	unnest := *n
	unnest.Input = prune(n.Input, slices.Concat(needed, n.Lists))
	_, unnest.Dropped = split(unnest.Input.Columns(), func(c plan.Column) bool { return plan.Position(needed, c.ID) >= 0 })
	return &unnest
}
