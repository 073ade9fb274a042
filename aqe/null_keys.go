package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// NullRoute returns where an exchange sends the rows whose keys are NULL.
func NullRoute(x *plan.Exchange, s Settings) plan.NullRoute {
	if !s.Allows(NullKeysRule) {
		return plan.HashNulls
	}
	return x.Nulls
}

// NullKeys reports what became of a join side's NULL keys.
func NullKeys(route plan.NullRoute, side exchange.Stats) Decision {
	nulls := side.NullKeyRows
	switch route {
	case plan.DropNulls:
		return NullKeysRule.decide(nulls > 0, "%s of %s rows have a NULL key, cannot match, and are dropped", countOf(nulls), countOf(side.Rows+nulls))
	case plan.SetNullsApart:
		return NullKeysRule.decide(nulls > 0, "%s of %s rows have a NULL key, cannot match, and are shared among tasks", countOf(nulls), countOf(side.Rows))
	}
	return NullKeysRule.disabled()
}
