package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// TriesWholeGroups decides whether the rows under quantiles are first measured by group. Rows that would spill
// go straight to ranges, so that a hot group is not written once more.
func TriesWholeGroups(x *plan.Exchange, s Settings) bool {
	return s.Allows(SaltRule) && !s.ForceSplit && x.Rows*x.RowBytes <= float64(s.MemoryBytes/4)
}

// SaltWholeGroups decides whether groups are cut into ranges, rather than each partition's quantiles selected by one task.
// Selecting takes a fraction of the work of sorting ranges, so it is worth some imbalance.
func SaltWholeGroups(n *plan.Aggregate, x exchange.Stats, s Settings) Decision {
	const fairShares, stateBytes = 3, 64
	var rows, bytes int64
	for _, p := range x.Partitions {
		rows, bytes = max(rows, p.Rows), max(bytes, 5*p.Bytes+min(p.Rows, x.DistinctKeys)*stateBytes*int64(1+len(n.Calls)))
	}
	fit := bytes <= s.TaskBytes && rows <= max(fairShares*x.Rows/int64(s.Parallelism), 4*minTaskRows)
	return SaltRule.decide(!fit, "the largest partition holds %.0f%% of %s rows and needs %s; one task can select its quantiles",
		percent(rows, x.Rows), countOf(x.Rows), bytesOf(bytes))
}
