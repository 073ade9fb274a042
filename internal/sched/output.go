package sched

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/planner/plan"
)

// errEnough stops a stage whose LIMIT is met.
var errEnough = errors.New("the limit is met")

// stream runs n as the last stage, and yields its rows in the order of its tasks.
func (q *query) stream(ctx context.Context, n plan.Node, schema *arrow.Schema, yield func(arrow.RecordBatch) error) (err error) {
	id, limit, n := cutLimit(n)
	f, err := q.open(ctx, n)
	if err != nil {
		return err
	}
	if id == 0 {
		id = q.newID()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out := q.newOrderedOutput(schema, f, limit)
	defer func() { err = errors.Join(err, out.discard()) }()
	var running sync.WaitGroup
	var stageErr error
	running.Go(func() {
		stageErr = guard.Run(func() error { return q.newStage(id, f).run(ctx, out) })
		out.close()
	})
	err = guard.Run(func() error { return out.drain(ctx, limited(limit, yield)) })
	cancel(err)
	running.Wait()
	switch {
	case errors.Is(err, errEnough):
		// Tasks that were ahead may have failed on rows that are not needed.
		return nil
	case err != nil:
		return err
	}
	return stageErr
}

// cutLimit returns the exchange's id and the limit that n ends with, if it does, and the rest of it.
func cutLimit(n plan.Node) (id int, _ *plan.Limit, rest plan.Node) {
	x, ok := n.(*plan.Exchange)
	if !ok {
		return 0, &plan.Limit{Count: plan.NoLimit}, n
	}
	limit := x.Input.(*plan.Limit)
	return x.ID, limit, limit.Input
}

// limited applies a limit to what yield gets.
func limited(limit *plan.Limit, yield func(arrow.RecordBatch) error) func(arrow.RecordBatch) error {
	skip, wanted := limit.Offset, limit.Count
	return func(rec arrow.RecordBatch) error {
		from := min(skip, rec.NumRows())
		to := min(from+wanted, rec.NumRows())
		if skip, wanted = skip-from, wanted-(to-from); from == to {
			return nil
		}
		if to-from < rec.NumRows() {
			rec = rec.NewSlice(from, to)
		}
		if err := yield(rec); err != nil || wanted > 0 {
			return err
		}
		return errEnough
	}
}

// openInOrder collects the rows that a LIMIT keeps, for a stage above to read.
func (q *query) openInOrder(ctx context.Context, x *plan.Exchange) (*fragment, error) {
	if q.remote != nil {
		return q.openInOrderRemotely(ctx, *x)
	}
	collected := *x
	collected.Partitions = 1
	s, err := q.env.OpenShuffle(&collected)
	if err != nil {
		return nil, err
	}
	w := s.NewWriter()
	if err := errors.Join(q.stream(ctx, x, s.Schema(), w.Write), w.Close()); err != nil {
		return nil, err
	}
	q.writers[x.ID] = q.profile.Stages[len(q.profile.Stages)-1]
	if err := q.env.Seal(s); err != nil {
		return nil, err
	}
	return q.openShuffled(s), nil
}
