package sched

import (
	"context"

	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
)

// keptRows is an exchange that any number of stages read. It lasts until the query ends, and may spill meanwhile.
type keptRows struct {
	*exec.Shuffle
	plan plan.Node
}

func (q *query) openShared(ctx context.Context, n *plan.Shared) (*fragment, error) {
	if _, written := q.kept[n.ID]; !written {
		x := n.Rows.(*plan.Exchange)
		input, err := q.open(ctx, x.Input)
		if err != nil {
			return nil, err
		}
		s, err := q.write(ctx, input, *x)
		if err != nil {
			return nil, err
		}
		q.kept[n.ID] = keptRows{s, x}
	}
	return q.openKept(q.kept[n.ID].Shuffle, n.Output), nil
}

// openKept reads an exchange, and leaves it open.
func (q *query) openKept(s *exec.Shuffle, columns []plan.Column) *fragment {
	f := q.openShuffled(s)
	f.node, f.reads = &plan.Shuffled{ID: s.Node.ID, Output: columns, Kept: true}, nil
	return f
}
