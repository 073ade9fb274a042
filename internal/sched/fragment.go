package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
)

// A fragment is a stage that is ready to run but still open, so that more operators can join its pipeline.
type fragment struct {
	node      plan.Node
	waves     []aqe.Wave
	decisions []aqe.Decision
	reads     []*exec.Shuffle // closed once it has run

	// wantedRows, unless it is zero, is how many of its first rows a remote stage need make.
	wantedRows int64
	// pairs is what the shuffled join at its source, if there is one, is predicted to make.
	pairs float64
	// partitionings are sets of columns whose equal values always come in the same slice.
	partitionings [][]plan.Column
}

// open runs every stage beneath n, and returns the fragment that yields n's rows.
func (q *query) open(ctx context.Context, n plan.Node) (*fragment, error) {
	switch n := n.(type) {
	case *plan.Scan:
		return q.openScan(n), nil
	case *plan.Window:
		return q.openWindow(ctx, n)
	case *plan.Values:
		return q.openRows(n, int64(len(n.Rows))), nil
	case *plan.Series:
		return q.openRows(n, n.Rows), nil
	case *plan.Shuffled:
		return q.openShuffled(q.env.Shuffle(n.ID)), nil
	case *plan.Shared:
		return q.openShared(ctx, n)
	case *plan.Recursion:
		return q.openRecursion(ctx, n)
	case *plan.Previous:
		return q.openPrevious(ctx, n)
	case *plan.Union:
		return q.openUnion(ctx, n)
	case *plan.Join:
		return q.openJoin(ctx, n)
	case *plan.WholeGroups:
		return q.openWholeGroups(ctx, n)
	case *plan.Exchange:
		return q.openExchange(ctx, n)
	case *plan.Sort:
		if n.Limit > 0 && !n.Partial {
			return q.openTop(ctx, n)
		}
	case *plan.Aggregate:
		if !n.Partial {
			return q.openAggregate(ctx, n)
		}
	}
	f, err := q.open(ctx, n.Inputs()[0])
	if err != nil {
		return nil, err
	}
	f.extend(n)
	return f, nil
}

func (q *query) openRows(n plan.Node, parts ...int64) *fragment {
	return &fragment{node: n, waves: []aqe.Wave{aqe.RowTasks(parts, q.Adaptive)}}
}

// extend puts an operator that has one input on top of the fragment.
func (f *fragment) extend(n plan.Node) {
	f.node = n.With(f.node)
	switch n := n.(type) {
	case *plan.Filter:
	case *plan.Project:
		f.partitionings = renamed(f.partitionings, n)
	default:
		f.partitionings = nil
	}
}

// renamed returns the sets of columns that pass through a projection, as it names them.
func renamed(sets [][]plan.Column, project *plan.Project) (passed [][]plan.Column) {
	for _, set := range sets {
		var outputs []plan.Column
		for _, c := range set {
			if at := slices.IndexFunc(project.Exprs, c.Ref().Same); at >= 0 {
				outputs = append(outputs, project.Output[at])
			}
		}
		if len(outputs) == len(set) {
			passed = append(passed, outputs)
		}
	}
	return passed
}

func (f *fragment) groupsBy(keys []plan.Column) bool {
	return slices.ContainsFunc(f.partitionings, func(set []plan.Column) bool {
		return len(set) > 0 && !slices.Contains(plan.Positions(keys, set), -1)
	})
}

func shuffled(s *exec.Shuffle) *plan.Shuffled {
	return &plan.Shuffled{ID: s.Node.ID, Output: s.Node.Columns()}
}

// openShuffled reads an exchange in order, with no regard for its keys.
func (q *query) openShuffled(s *exec.Shuffle) *fragment {
	parts := make([]int64, len(s.Measured.Partitions))
	for i, size := range s.Measured.Partitions {
		parts[i] = size.Rows
	}
	if s.Node.Route == plan.Sampled {
		parts = parts[:1]
	}
	f := q.openRows(shuffled(s), parts...)
	f.reads = append(f.reads, s)
	return f
}

// openPartitions reads each partition of an exchange in one slice.
func (q *query) openPartitions(s *exec.Shuffle) *fragment {
	wave, decision := aqe.Coalesce(s.Measured.Partitions[:s.Node.Partitions], q.Adaptive)
	return &fragment{
		node: shuffled(s), waves: []aqe.Wave{wave}, decisions: []aqe.Decision{decision},
		reads: []*exec.Shuffle{s}, partitionings: [][]plan.Column{s.Node.Keys},
	}
}

func (q *query) openExchange(ctx context.Context, x *plan.Exchange) (*fragment, error) {
	if x.Route == plan.InOrder {
		return q.openInOrder(ctx, x)
	}
	f, err := q.open(ctx, x.Input)
	if err != nil {
		return nil, err
	}
	if x.Route == plan.ByRange {
		return q.openRanges(ctx, f, *x)
	}
	s, err := q.write(ctx, f, *x)
	if err != nil {
		return nil, err
	}
	return q.openPartitions(s), nil
}

// write ends a fragment with an exchange, and runs it.
func (q *query) write(ctx context.Context, f *fragment, x plan.Exchange) (*exec.Shuffle, error) {
	if x.Input = f.node; x.Partitions == 0 && len(x.Keys) > 0 {
		x.Partitions = aqe.GroupPartitions(x.MaxRows, x.RowBytes, q.Adaptive)
	}
	x.Partitions = max(x.Partitions, 1)
	feedsJoin := x.Nulls != plan.HashNulls && len(x.Keys) > 0
	x.Nulls = aqe.NullRoute(&x, q.Adaptive)
	s, err := q.env.OpenShuffle(&x)
	if err != nil {
		return nil, err
	}
	f.node = &x
	stage := q.newStage(x.ID, f)
	q.writers[x.ID] = stage.record
	if err := stage.run(ctx, nil); err != nil {
		return nil, err
	}
	if err := q.env.Seal(s); err != nil {
		return nil, err
	}
	if feedsJoin {
		stage.record.Decisions = append(stage.record.Decisions, aqe.NullKeys(x.Nulls, s.Measured))
	}
	q.recordOutput(stage.record, s)
	return s, nil
}

func (q *query) fanOut(x *plan.Exchange, rows, rowBytes float64) int {
	if len(x.Keys) == 0 {
		return 1
	}
	return aqe.Partitions(rows, rowBytes, q.Adaptive)
}

func (q *query) measured(s *exec.Shuffle) aqe.Measured {
	return aqe.Measured{
		Stats: s.Measured, Keyed: s.Node.Partitions, Boundaries: s.Boundaries,
		Spell: func(hash uint64) string { return q.spell(s, hash) },
	}
}
