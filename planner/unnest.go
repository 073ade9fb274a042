package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

func pruneUnnest(n *plan.Unnest, needed []plan.Column) plan.Node {
	return n.With(pruneExactly(n.Input, slices.Concat(needed, n.Lists)))
}
