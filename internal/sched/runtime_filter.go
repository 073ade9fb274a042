package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
)

// filterProbe summarises the build side's keys, if that pays, and makes the scans of j's probe side test them.
func (q *query) filterProbe(ctx context.Context, j *plan.Join, build *exec.Shuffle) (decision aqe.Decision, err error) {
	var bloomBytes int64
	q.share(build.Node.ID, func(heldBytes int64) (int64, bool) {
		decision, bloomBytes = aqe.RuntimeFilter(j, build.Measured, heldBytes, q.Adaptive), aqe.FilterBytes(build.Measured, heldBytes, q.Adaptive)
		return bloomBytes, decision.Applied
	})
	if !decision.Applied {
		return decision, nil
	}
	shape := exec.FilterShape{Exact: aqe.IsExact(build.ExactFilterBytes(), bloomBytes, q.Adaptive)}
	if !shape.Exact {
		shape.BloomBytes, shape.Unfiltered = bloomBytes, aqe.UnfilteredPartitions(j, q.measured(build))
	}
	if err := q.buildFilter(ctx, build, shape); err != nil {
		return decision, err
	}
	keys, _ := j.KeyColumns()
	j.Left = aqe.AtKeySource(j.Left, keys, func(scan plan.Scan, keys []plan.Column) *plan.Scan {
		scan.KeyFilters = append(slices.Clone(scan.KeyFilters), plan.KeyFilter{ID: build.Node.ID, Keys: keys})
		return &scan
	})
	return decision, nil
}

func (q *query) buildFilter(ctx context.Context, build *exec.Shuffle, shape exec.FilterShape) error {
	if err := build.ShareFilter(shape); err != nil {
		return err
	}
	read := slices.Clone(build.Measured.Partitions[:build.Node.Partitions])
	for _, partition := range shape.Unfiltered {
		read[partition] = exchange.Size{}
	}
	wave, decision := aqe.Coalesce(read, q.Adaptive)
	return q.build(ctx, build, plan.Build{Filter: true}, &fragment{waves: []aqe.Wave{wave}, decisions: []aqe.Decision{decision}})
}

// filterBuild runs the probe side first if it is by far the smaller, so that its keys filter the build side.
func (q *query) filterBuild(ctx context.Context, j *plan.Join) ([]aqe.Decision, error) {
	left := *j.Left.(*plan.Exchange)
	if !aqe.ProbeFirst(j, &left, j.Right.(*plan.Exchange), q.Adaptive) {
		return nil, nil
	}
	input, err := q.open(ctx, left.Input)
	if err != nil {
		return nil, err
	}
	early := left
	early.ID, early.Ranged, early.MaxRows = q.newID(), true, min(4*left.Rows, left.MaxRows)
	probe, err := q.write(ctx, input, early)
	if err != nil {
		return nil, err
	}
	left.Input, left.Rows, left.MaxRows = shuffled(probe), float64(probe.Measured.Rows), float64(probe.Measured.Rows)
	swapped := j.Swapped()
	decision, err := q.filterProbe(ctx, swapped, probe)
	j.Left, j.Right, decision.Why = &left, swapped.Left, "with the sides reversed, "+decision.Why
	return []aqe.Decision{decision}, err
}
