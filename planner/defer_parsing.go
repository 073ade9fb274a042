package planner

import (
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// deferParsing keeps back the conditions that cast a column of text, since a join may be what drops the rows that
// do not convert, as in a table of keys and values. Each leaves in its place a form that passes such rows too.
func deferParsing(conditions []*plan.Expr) (early, late []*plan.Expr) {
	for _, e := range conditions {
		unparsed := plan.Test(plan.Or)
		tried := e.Rewrite(func(cast *plan.Expr) *plan.Expr {
			if cast.Op != plan.Cast || cast.Args[0].Type != types.Varchar || cast.Type.IsNested() || !mayFail(cast) {
				return cast
			}
			try := *cast
			try.Op = plan.TryCast
			unparsed.Args = append(unparsed.Args, plan.Test(plan.And, plan.NotNull(cast.Args[0]), plan.Test(plan.IsNull, &try)))
			return &try
		})
		// A condition on more columns may be some join's key.
		if inputs := plan.Inputs(e); len(unparsed.Args) == 0 || len(inputs) != 1 || !e.Within(inputs) || mayFail(unparsed) {
			early = append(early, e)
		} else {
			early, late = append(early, plan.Test(plan.Or, append(unparsed.Args, tried)...)), append(late, e)
		}
	}
	return early, late
}
