package aqe

import "github.com/shufsql/shufsql/planner/plan"

// SortTasks returns tasks that read the partitions of a range exchange in order. Those that hold one
// value need no sorting, so any number of tasks can share a dominant value.
func SortTasks(x Measured, boundsHaveAllKeys bool, s Settings) (Wave, []Decision) {
	p, cut := s.newPacker(work(x.Size)), 0
	var dominant int64
	for i, size := range x.Partitions {
		oneValue, parts := i%2 == 1 && boundsHaveAllKeys, 1
		if oneValue && s.Allows(SplitRule) {
			parts = int(work(size)/s.taskWork(work(x.Size))) + 1
			dominant = max(dominant, size.Rows)
		}
		spans := x.cut(i, parts)
		if len(spans) > 1 {
			cut++
		}
		for _, span := range spans {
			p.add(plan.Slice{Source: span, Sorted: oneValue}, work(size)/float64(len(spans)))
		}
	}
	split := SplitRule.decide(cut > 0, "the commonest sort key holds %.0f%% of %s rows; %d keys are shared among tasks",
		percent(dominant, x.Rows), countOf(x.Rows), cut)
	if !s.Allows(SplitRule) {
		split = SplitRule.disabled()
	}
	return p.wave, []Decision{split, s.coalesced(len(x.Partitions), len(p.wave), x.Size)}
}
