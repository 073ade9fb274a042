package aqe

import (
	"slices"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// Under DISTINCT aggregates, rows can be partitioned in two ways. Salted, by group and value, a hot group is spread
// over all partitions, but every group's counts need a second shuffle. By group alone, only the partitions that turn
// out hot need one. A pilot, which is the first few tasks, shows which moves less.

// PilotTasks returns how many of the first tasks to measure. With none, rows are salted unseen.
func PilotTasks(x *plan.Exchange, waves []Wave, s Settings) int {
	const tasksPerPilot = 32
	if len(x.Keys) == x.Salts || len(waves) == 0 || len(slices.Concat(waves[1:]...)) > 0 {
		return 0
	}
	if s.ForceSplit {
		return min(len(waves[0]), 1)
	}
	return min((len(waves[0])+tasksPerPilot/2)/tasksPerPilot, s.Parallelism)
}

// SaltUnseen reports that every group is salted without a pilot, or that none may be.
func SaltUnseen(s Settings) Decision {
	if !s.Allows(SaltRule) {
		return SaltRule.disabled()
	}
	return SaltRule.decide(true, "each group is spread over the partitions by the hash of its DISTINCT values")
}

// SaltAllGroups decides from a pilot, which was partitioned by group, whether to salt every row.
func SaltAllGroups(pilot exchange.Stats, s Settings) Decision {
	var hotRows int64
	for _, hot := range pilot.HotKeys {
		hotRows += hot.Rows
	}
	// The counts of few groups stay in the combiner.
	all := !s.ForceSplit && (pilot.DistinctKeys <= cacheRows || 3*hotRows > 2*pilot.Rows)
	outcome := map[bool]string{true: "each group is spread by the hash of its DISTINCT values", false: "groups stay whole unless they turn out hot"}
	return SaltRule.decide(all, "the first %s rows are in about %s groups, with %.0f%% in hot ones; %s",
		countOf(pilot.Rows), countOf(pilot.DistinctKeys), min(percent(hotRows, pilot.Rows), 100), outcome[all])
}

// A HotGroups divides the partitions of an exchange by group into those that are salted after all, and the rest.
type HotGroups struct {
	Size      exchange.Size // of the hot partitions
	Hot, Cold Wave
	Decision  Decision
}

// SaltHotGroups picks the partitions that are too large for one task, or for a table in cache.
func SaltHotGroups(x Measured, s Settings) (h HotGroups) {
	most := max(2*work(x.Size)/float64(x.Keyed), min(s.taskWork(work(x.Size)), 8*cacheRows))
	if s.ForceSplit {
		most = work(x.Size) / float64(x.Keyed)
	}
	hotRows, isHot := make([]int64, x.Keyed), make([]bool, x.Keyed)
	for i, size := range x.Partitions[:x.Keyed] {
		if isHot[i] = work(size) > most; isHot[i] {
			hotRows[i], h.Size = size.Rows, h.Size.Plus(size)
		}
	}
	if h.Size.Rows == 0 {
		h.Decision = SaltRule.decide(false, "no group makes its partition too large for one task")
		return h
	}
	h.Hot, h.Cold = RowTasks(hotRows, s), coalesce(x.Partitions[:x.Keyed], isHot, s)
	h.Decision = SaltRule.decide(true, "hot groups put %.0f%% of %s rows in %d of %d partitions, and are spread by the hash of their DISTINCT values",
		percent(h.Size.Rows, x.Rows), countOf(x.Rows), len(slices.DeleteFunc(hotRows, func(rows int64) bool { return rows == 0 })), x.Keyed)
	if len(x.HotKeys) > 0 {
		h.Decision.Key = x.Spell(x.HotKeys[0].Hash)
	}
	return h
}
