package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
)

// openJoin runs a join's build side, and lets its size decide the rest.
func (q *query) openJoin(ctx context.Context, n *plan.Join) (*fragment, error) {
	j := *n
	decisions, err := q.filterBuild(ctx, &j)
	if err != nil {
		return nil, err
	}
	left, right := j.Left.(*plan.Exchange), *j.Right.(*plan.Exchange)
	input, err := q.open(ctx, right.Input)
	if err != nil {
		return nil, err
	}
	// Enough partitions for the tables to fit in cache if the estimate is somewhat low, and for the probe side to fill the slots.
	right.Partitions = q.fanOut(&right, max(min(4*right.Rows, right.MaxRows), left.Rows/8), right.RowBytes)
	right.Ranged = true
	build, err := q.write(ctx, input, right)
	if err != nil {
		return nil, err
	}
	empty := aqe.Empty(&j, build.Measured, q.Adaptive)
	if decisions = append(decisions, empty); empty.Applied {
		f := &fragment{node: &plan.Values{Output: j.Output}, decisions: decisions, reads: []*exec.Shuffle{build}}
		if written, ok := left.Input.(*plan.Shuffled); ok {
			f.reads = append(f.reads, q.env.Shuffle(written.ID))
		}
		return f, nil
	}
	if j.NullAware && build.Measured.Rows > 0 {
		// NULL NOT IN a list is unknown, unless the list is empty.
		j.Left = left.With(plan.Where(left.Input, plan.NotNull(j.Keys[0].Left.Ref())))
	}
	filter, err := q.filterProbe(ctx, &j, build)
	if err != nil {
		return nil, err
	}
	var broadcast aqe.Decision
	decisions = append(decisions, filter)
	q.share(build.Node.ID, func(heldBytes int64) (int64, bool) {
		if broadcast = aqe.Broadcast(j.Hint, build.Measured, left, heldBytes, q.Adaptive); broadcast.Applied {
			rebalance := aqe.Rebalance(&j, build.Measured, left, q.Adaptive)
			if decisions = append(decisions, rebalance); rebalance.Applied {
				broadcast.Applied, broadcast.Why = false, "the probe side is rebalanced instead"
			}
		}
		return aqe.SharedBytes(build.Measured), broadcast.Applied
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

// build runs f's tasks as a stage that fills a shared table or filter.
func (q *query) build(ctx context.Context, s *exec.Shuffle, n plan.Build, f *fragment) error {
	n.Input, n.Keys = shuffled(s), s.Node.Keys
	f.node, f.reads = &n, nil
	return q.newStage(q.newID(), f).run(ctx, nil)
}

// openBroadcastJoin adds the join to the probe side's own pipeline.
func (q *query) openBroadcastJoin(ctx context.Context, j *plan.Join, build *exec.Shuffle) (*fragment, error) {
	f, err := q.open(ctx, j.Left.(*plan.Exchange).Input)
	if err != nil {
		return nil, err
	}
	if !build.HasFilter() && aqe.MayRank(build.ExactFilterBytes(), build.Measured, q.Adaptive) {
		if err := q.buildFilter(ctx, build, exec.FilterShape{Exact: true}); err != nil {
			return nil, err
		}
	}
	hasLeftovers := j.Kind.RightLeftover() != plan.NoRows
	if err := build.ShareTable(hasLeftovers, j.Band(), q.Adaptive.TaskBytes); err != nil {
		return nil, err
	}
	loading := q.openPartitions(build)
	if build.HasDirectTable() {
		loading.waves, loading.decisions = []aqe.Wave{{{{Source: plan.Span{End: build.Node.Partitions}}}}}, nil
	}
	if err := q.build(ctx, build, plan.Build{Band: j.Band()}, loading); err != nil {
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
