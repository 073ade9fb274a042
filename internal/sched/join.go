package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// openJoin runs a join's build side, and lets its size decide the rest.
func (q *query) openJoin(ctx context.Context, n *plan.Join) (*fragment, error) {
	j, right := *n, *n.Right.(*plan.Exchange)
	left := j.Left.(*plan.Exchange)
	input, err := q.open(ctx, right.Input)
	if err != nil {
		return nil, err
	}
	// Enough partitions for the tables to fit in cache if the estimate is somewhat low, and for the probe side to fill the slots.
	right.Partitions = q.fanOut(&right, max(min(4*right.Rows, right.MaxRows), left.Rows/8), right.RowBytes)
	build, err := q.write(ctx, input, right)
	if err != nil {
		return nil, err
	}
	empty := aqe.Empty(&j, build.Measured, q.Adaptive)
	if empty.Applied {
		return &fragment{node: &plan.Values{Output: j.Output}, decisions: []aqe.Decision{empty}, reads: []*exec.Shuffle{build}}, nil
	}
	if j.NullAware && build.Measured.Rows > 0 {
		// NULL NOT IN a list is unknown, unless the list is empty.
		j.Left = left.With(plan.Where(left.Input, plan.Test(plan.Not, plan.Test(plan.IsNull, j.Keys[0].Left.Ref()))))
	}
	var filter, broadcast aqe.Decision
	q.share(build.Node.ID, aqe.FilterBytes(build.Measured), func(heldBytes int64) bool {
		filter = aqe.RuntimeFilter(&j, build.Measured, heldBytes, q.Adaptive)
		return filter.Applied
	})
	if filter.Applied {
		if j.Left, err = q.filterProbe(ctx, &j, build); err != nil {
			return nil, err
		}
	}
	decisions := []aqe.Decision{empty, filter}
	q.share(build.Node.ID, aqe.SharedBytes(build.Measured), func(heldBytes int64) bool {
		if broadcast = aqe.Broadcast(j.Hint, build.Measured, left, heldBytes, q.Adaptive); broadcast.Applied {
			rebalance := aqe.Rebalance(&j, build.Measured, left, q.Adaptive)
			if decisions = append(decisions, rebalance); rebalance.Applied {
				broadcast.Applied, broadcast.Why = false, "the probe side is rebalanced instead"
			}
		}
		return broadcast.Applied
	})
	open := q.openShuffledJoin
	if broadcast.Applied {
		open = q.openBroadcastJoin
	}
	f, err := open(ctx, &j, build)
	if err != nil {
		return nil, err
	}
	f.decisions = slices.Concat(decisions, []aqe.Decision{broadcast}, f.decisions)
	return f, nil
}

// build runs a stage that fills a shared table or filter.
func (q *query) build(ctx context.Context, s *exec.Shuffle, n plan.Build) error {
	f := q.openPartitions(s)
	n.Input, n.Keys = shuffled(s), s.Node.Keys
	f.node, f.reads = &n, nil
	return q.newStage(q.newID(), f).run(ctx, nil)
}

// filterProbe summarises the build side's keys, and returns the probe side with its scan testing them.
func (q *query) filterProbe(ctx context.Context, j *plan.Join, build *exec.Shuffle) (plan.Node, error) {
	if err := build.ShareFilter(aqe.FilterBytes(build.Measured)); err != nil {
		return nil, err
	}
	if err := q.build(ctx, build, plan.Build{Filter: true}); err != nil {
		return nil, err
	}
	keys, _ := j.KeyColumns()
	return aqe.AtKeySource(j.Left, keys, func(scan plan.Scan, keys []plan.Column) *plan.Scan {
		scan.KeyFilters = append(slices.Clone(scan.KeyFilters), plan.KeyFilter{ID: build.Node.ID, Keys: keys})
		scan.Filters = slices.Clone(scan.Filters)
		for i, r := range build.KeyRanges() {
			bound := func(op plan.Op, v int64) *plan.Expr {
				return plan.Test(op, keys[i].Ref(), plan.Const(keys[i].Type, types.Value{Int: v}))
			}
			if r.Least <= r.Greatest {
				scan.Filters = append(scan.Filters, bound(plan.GreaterOrEqual, r.Least), bound(plan.LessOrEqual, r.Greatest))
			}
		}
		return &scan
	}), nil
}

// openBroadcastJoin adds the join to the probe side's own pipeline.
func (q *query) openBroadcastJoin(ctx context.Context, j *plan.Join, build *exec.Shuffle) (*fragment, error) {
	f, err := q.open(ctx, j.Left.(*plan.Exchange).Input)
	if err != nil {
		return nil, err
	}
	hasLeftovers := j.Kind.RightLeftover() != plan.NoRows
	if err := build.ShareTable(hasLeftovers, j.Band()); err != nil {
		return nil, err
	}
	if err := q.build(ctx, build, plan.Build{Band: j.Band()}); err != nil {
		return nil, err
	}
	f.node = j.With(f.node, &plan.Broadcast{ID: build.Node.ID, Output: build.Node.Columns()})
	f.reads = append(f.reads, build)
	if hasLeftovers {
		f.waves, f.partitionings = append(f.waves, aqe.BroadcastLeftovers(j, q.measured(build), q.Adaptive)), nil
	}
	return f, nil
}

func (q *query) openShuffledJoin(ctx context.Context, j *plan.Join, build *exec.Shuffle) (*fragment, error) {
	left := *j.Left.(*plan.Exchange)
	input, err := q.open(ctx, left.Input)
	if err != nil {
		return nil, err
	}
	f := &fragment{}
	left.Partitions = build.Node.Partitions
	partitions, repartition := aqe.Repartition(build.Measured, left.Partitions, q.Adaptive)
	if repartition.Applied {
		left.Partitions, f.decisions = partitions, append(f.decisions, repartition)
	}
	probe, err := q.write(ctx, input, left)
	if err != nil {
		return nil, err
	}
	if repartition.Applied {
		finer := *build.Node
		finer.ID, finer.Partitions = q.newID(), partitions
		if build, err = q.write(ctx, q.openShuffled(build), finer); err != nil {
			return nil, err
		}
	}
	j.Left, j.Right = shuffled(probe), shuffled(build)
	if swap := aqe.Swap(j, probe.Measured, build.Measured, q.Adaptive); swap.Applied {
		j, probe, build, f.decisions = j.Swapped(), build, probe, append(f.decisions, swap)
	}
	tasks := aqe.PlanJoin(j, q.measured(probe), q.measured(build), q.Adaptive)
	f.node, f.reads, f.waves = j, []*exec.Shuffle{probe, build}, []aqe.Wave{tasks.Matches, tasks.Leftovers}
	f.decisions, f.pairs = append(f.decisions, tasks.Decisions...), tasks.Pairs
	if tasks.KeysTogether {
		// A side that is padded has NULL keys in every slice.
		leftKeys, rightKeys := j.KeyColumns()
		if j.Kind.RightLeftover() != plan.UnmatchedRows {
			f.partitionings = append(f.partitionings, leftKeys)
		}
		if j.Kind.LeftLeftover() != plan.UnmatchedRows {
			f.partitionings = append(f.partitionings, rightKeys)
		}
	}
	return f, shareMatches(tasks.Matches, probe, build)
}

func shareMatches(wave aqe.Wave, probe, build *exec.Shuffle) error {
	for _, slice := range slices.Concat(wave...) {
		if slice.SharedSource {
			if err := probe.ShareMatches(slice.Source.First); err != nil {
				return err
			}
		}
		if slice.SharedBuild {
			if err := build.ShareMatches(slice.Build.First); err != nil {
				return err
			}
		}
	}
	return nil
}
