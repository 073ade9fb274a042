package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
)

// openAggregate shuffles partial results to their final aggregate, unless the input is grouped already.
func (q *query) openAggregate(ctx context.Context, final *plan.Aggregate) (*fragment, error) {
	x := *final.Input.(*plan.Exchange)
	if x.Route == plan.InOrder {
		if _, err := q.openInOrder(ctx, &x); err != nil {
			return nil, err
		}
		return q.openFinal(final, q.env.Shuffle(x.ID)), nil
	}
	partial := x.Input.(*plan.Aggregate)
	f, err := q.open(ctx, partial.Input)
	if err != nil {
		return nil, err
	}
	if f, partial, err = q.preAggregate(ctx, f, partial); err != nil {
		return nil, err
	}
	if f.groupsBy(final.Keys) {
		whole := &plan.Aggregate{Input: f.node, Keys: final.Keys, Calls: slices.Clone(partial.Calls)}
		for i, call := range final.Calls {
			whole.Calls[i].Output = call.Output
		}
		f.node = whole
		return f, nil
	}
	if f.extend(partial); x.Salts > 0 {
		return q.openDistinct(ctx, final, f, x)
	}
	s, err := q.write(ctx, f, x)
	if err != nil {
		return nil, err
	}
	return q.openFinal(final, s), nil
}

// openWholeGroups measures the groups, if that may spare them a sort.
func (q *query) openWholeGroups(ctx context.Context, n *plan.WholeGroups) (*fragment, error) {
	x := n.Rows()
	if !aqe.TriesWholeGroups(x, q.Adaptive) {
		return q.open(ctx, n.InRanges(x.Input))
	}
	f, err := q.open(ctx, x.Input)
	if err != nil {
		return nil, err
	}
	s, err := q.write(ctx, f, *x)
	if err != nil {
		return nil, err
	}
	decision := aqe.SaltWholeGroups(n.Whole, s.Measured, q.Adaptive)
	if decision.Applied {
		return q.open(ctx, n.InRanges(shuffled(s)))
	}
	f = q.openFinal(n.Whole, s)
	f.node, f.decisions = plan.Keep(f.node, n.Columns()), append(f.decisions, decision)
	return f, nil
}

func (q *query) openFinal(final *plan.Aggregate, partials *exec.Shuffle) *fragment {
	f := q.openPartitions(partials)
	f.node = final.With(f.node)
	return f
}

// preAggregate moves work below the join that f consists of, if it is one that multiplies its rows.
func (q *query) preAggregate(ctx context.Context, f *fragment, partial *plan.Aggregate) (*fragment, *plan.Aggregate, error) {
	project, projects := f.node.(*plan.Project)
	if !projects {
		project = &plan.Project{Input: f.node, Output: f.node.Columns(), Exprs: plan.Refs(f.node.Columns())}
	}
	j, joins := project.Input.(*plan.Join)
	if !joins || !j.Kind.EmitsPairs() || len(j.Keys) == 0 {
		return f, partial, nil
	}
	if _, isShuffled := j.Right.(*plan.Shuffled); !isShuffled || !aqe.CanAggregateBelow(partial) {
		return f, partial, nil
	}
	decision := aqe.PreAggregate(f.pairs, f.reads[0].Measured.Rows+f.reads[1].Measured.Rows, q.Adaptive)
	if !decision.Applied {
		f.decisions = append(f.decisions, decision)
		return f, partial, nil
	}
	partial = aqe.AggregateBelow(partial, project, j, q.ids, func(side *plan.Aggregate, keys []plan.Column) plan.Node {
		from := q.env.Shuffle(plan.Source(side).(*plan.Shuffled).ID)
		size := from.Measured.Size
		rows := float64(max(size.Rows, 1))
		x := plan.Exchange{Input: side, ID: q.newID(), Keys: side.Keys, Rows: rows, MaxRows: rows, RowBytes: float64(size.Bytes) / rows}
		// Each group must come out once, since the pairs grow with the square of what a combiner repeats.
		whole := &plan.Aggregate{Input: new(x), Keys: side.Keys, Calls: plan.Merges(side.Calls)}
		x.Input, x.ID, x.Keys, x.Nulls = whole, q.newID(), keys, from.Node.Nulls
		return &x
	})
	combined, err := q.open(ctx, partial.Input)
	if err != nil {
		return nil, nil, err
	}
	combined.decisions = slices.Insert(combined.decisions, 0, decision)
	return combined, partial, nil
}
