package sched

import (
	"context"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
)

// openRanges collects and samples rows, and then cuts them into ranges unless one task can sort them all.
func (q *query) openRanges(ctx context.Context, f *fragment, x plan.Exchange) (*fragment, error) {
	var decisions []aqe.Decision
	boundsHaveAllKeys := true
	if x.Ranks != nil && !q.Adaptive.Allows(aqe.SaltRule) {
		x.Order, x.Ranks, boundsHaveAllKeys = x.Order[:x.Ranks.GroupKeys], nil, false
		decisions = append(decisions, aqe.SaltQuantiles(0, 0, q.Adaptive))
	}
	collect := x
	collect.ID, collect.Route, collect.Partitions = q.newID(), plan.Sampled, 2
	all, err := q.write(ctx, f, collect)
	if err != nil {
		return nil, err
	}
	size := all.Measured.Partitions[0]
	ranges := aqe.Ranges(size.Rows, exec.SortBytes(size.Rows, size.Bytes), q.Adaptive)
	if f = q.openShuffled(all); ranges == 1 || len(x.Order) == 0 || size.Rows == 0 {
		f.waves, f.decisions = []aqe.Wave{{{{Source: plan.Span{End: 1}}}}}, decisions
		return f, nil
	}
	if x.Bounds, err = q.env.ChooseBounds(ctx, all, x.Order, min(ranges-1, exec.MaxBounds)); err != nil {
		return nil, err
	}
	x.Partitions = 2*len(x.Bounds.Rows) + 1
	s, err := q.write(ctx, f, x)
	if err != nil {
		return nil, err
	}
	if x.Ranks != nil {
		decisions = append(decisions, aqe.SaltQuantiles(s.MostBoundsInAGroup(), len(x.Bounds.Rows), q.Adaptive))
	}
	wave, more := aqe.SortTasks(q.measured(s), boundsHaveAllKeys, q.Adaptive)
	return &fragment{node: shuffled(s), waves: []aqe.Wave{wave}, decisions: append(decisions, more...), reads: []*exec.Shuffle{s}}, nil
}

// openTop picks the first of all workers' candidates in one task, or sorts them in full if they are too large for that.
func (q *query) openTop(ctx context.Context, top *plan.Sort) (*fragment, error) {
	f, err := q.open(ctx, top.Input)
	if err != nil {
		return nil, err
	}
	size := f.reads[0].Measured.Size
	if size.Bytes <= q.Adaptive.TaskBytes/2 {
		f.extend(top)
		return f, nil
	}
	ranges := &plan.Exchange{Input: f.node, ID: q.newID(), Route: plan.ByRange, Order: top.Keys, Rows: float64(size.Rows)}
	first := &plan.Limit{Input: &plan.Sort{Input: ranges, Keys: top.Keys}, Count: top.Limit}
	return q.openInOrder(ctx, &plan.Exchange{Input: first, ID: q.newID(), Route: plan.InOrder})
}
