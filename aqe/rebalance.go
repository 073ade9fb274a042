package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// Rebalance decides whether the probe side of a join that could be broadcast is written to an exchange
// all the same. A probe row that meets many build rows makes far more work than its scan task was
// sized for, and only measured rows can be cut by the pairs that they will make.
func Rebalance(j *plan.Join, build exchange.Stats, probe *plan.Exchange, s Settings) Decision {
	const (
		manyMatches = 256
		scanRows    = 128 << 10 // in a typical scan task
	)
	usual := coldRepeats(build)
	most := usual
	if len(build.HotKeys) > 0 {
		most = max(most, float64(build.HotKeys[0].Rows))
	}
	fewTasks := probe.MaxRows < float64(4*s.Parallelism*scanRows)
	pairs := most * probe.MaxRows
	switch {
	case !s.Allows(RebalanceRule):
		return RebalanceRule.disabled()
	case j.Hint == plan.BroadcastHint:
		return RebalanceRule.decide(false, "a hint asks for a broadcast")
	case !j.Kind.EmitsPairs() && len(j.Conditions) == 0:
		return RebalanceRule.decide(false, "a probe row stops at its first match")
	case pairs > 64*minTaskRows && (most >= manyMatches && most > 8*usual || most >= manyMatches/8 && fewTasks):
		return RebalanceRule.decide(true, "a probe row can meet %s build rows, so the probe side is measured and cut by its predicted pairs", countOf(most))
	}
	return RebalanceRule.decide(false, "a probe row meets about %s build rows, and at most about %s", countOf(usual), countOf(most))
}
