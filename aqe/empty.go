package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// Empty decides whether a join has no output whatever its probe side holds, which then never runs.
func Empty(j *plan.Join, build exchange.Stats, s Settings) Decision {
	switch {
	case j.NullAware && build.NullKeyRows > 0:
		// This is the meaning of NOT IN, so it holds with the rule off.
		return EmptyRule.decide(true, "the list of NOT IN holds a NULL, so no row can pass")
	case !s.Allows(EmptyRule):
		return EmptyRule.disabled()
	case build.Rows > 0:
		return EmptyRule.decide(false, "the build side has %s rows", countOf(build.Rows))
	case j.Kind.LeftLeftover() == plan.UnmatchedRows:
		return EmptyRule.decide(false, "the build side is empty, but this %s join keeps the probe side's rows", j.Kind)
	}
	return EmptyRule.decide(true, "the build side is empty, so the probe side does not run")
}
