package sched

import (
	"context"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// openDistinct is the final aggregate of f that finds each group's DISTINCT values. Its exchange comes salted.
func (q *query) openDistinct(ctx context.Context, final *plan.Aggregate, f *fragment, salted plan.Exchange) (_ *fragment, err error) {
	byGroup := salted
	byGroup.Keys = salted.Keys[:len(salted.Keys)-salted.Salts]
	saltAll, maySalt := aqe.SaltUnseen(q.Adaptive), q.Adaptive.Allows(aqe.SaltRule)
	if tasks := aqe.PilotTasks(&salted, f.waves, q.Adaptive); maySalt && tasks > 0 {
		if f, saltAll, err = q.pilot(ctx, f, tasks, byGroup); err != nil {
			return nil, err
		}
	}
	x := byGroup
	if f.decisions = append(f.decisions, saltAll); saltAll.Applied {
		x = salted
	}
	all, err := q.write(ctx, f, x)
	if err != nil {
		return nil, err
	}
	if f = q.openFinal(final, all); saltAll.Applied || !maySalt {
		return f, nil
	}
	groups := aqe.SaltHotGroups(q.measured(all), q.Adaptive)
	if !groups.Decision.Applied {
		f.decisions = append(f.decisions, groups.Decision)
		return f, nil
	}
	salted.ID, salted.Rows, salted.MaxRows = q.newID(), float64(groups.Size.Rows), float64(groups.Size.Rows)
	hot, err := q.write(ctx, &fragment{node: shuffled(all), waves: []aqe.Wave{groups.Hot}, decisions: []aqe.Decision{groups.Decision}}, salted)
	if err != nil {
		return nil, err
	}
	for _, task := range groups.Hot {
		for _, slice := range task {
			all.Release(exchange.Range{First: slice.Source.First, End: slice.Source.End})
		}
	}
	f.waves, f.decisions = []aqe.Wave{groups.Cold}, nil
	return unite(final.Columns(), f, q.openFinal(final, hot)), nil
}

// pilot measures the groups in f's first tasks, and returns a fragment that still has all of f's rows.
func (q *query) pilot(ctx context.Context, f *fragment, tasks int, byGroup plan.Exchange) (*fragment, aqe.Decision, error) {
	byGroup.ID, byGroup.Partitions = q.newID(), 1
	first, err := q.write(ctx, &fragment{node: f.node, waves: []aqe.Wave{f.waves[0][:tasks]}}, byGroup)
	if err != nil {
		return nil, aqe.Decision{}, err
	}
	f.waves = []aqe.Wave{f.waves[0][tasks:]}
	return unite(f.node.Columns(), q.openShuffled(first), f), aqe.SaltAllGroups(first.Measured, q.Adaptive), nil
}
