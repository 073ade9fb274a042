package remote

import (
	"context"
	"errors"
)

// Advance plans the step that follows a committed one, or the first if after is zero, and gives it the number next.
func (w *Worker) Advance(ctx context.Context, query string, capacity Capacity, after, next int) (told Step, _ error) {
	if capacity.Slots < 1 || capacity.Threads < 1 || capacity.PoolBytes < 1 || next <= after {
		return told, errors.New("planning a step takes a capacity, and a number above the last")
	}
	err := w.serve(ctx, query, after, func(q *served) error {
		if err := q.planning.Acquire(ctx, 1); err != nil {
			return err
		}
		defer q.planning.Release(1)
		var step *stepRecord
		err := w.seated(ctx, 0, func() (err error) { step, err = q.plan(ctx, capacity, after); return err })
		if err != nil {
			return err
		}
		told = Step{Done: step.Outcome != nil, Stage: step.Stage, Tasks: len(step.Tasks), MergeTasks: step.mergeTasks()}
		return q.save(ctx, stepName(next), step)
	})
	if told.Done {
		w.forget(query)
	}
	return told, err
}

// plan returns the step after one. It carries on from where this process last was, if that is on the way.
func (q *served) plan(ctx context.Context, capacity Capacity, after int) (*stepRecord, error) {
	if q.replay != nil {
		step, err := q.replay.reach(ctx, after)
		if err == nil {
			return step, nil
		}
		if q.dropReplay(); !errors.Is(err, errPassed) {
			return nil, err
		}
	}
	q.replay = q.newReplay(capacity, q.w.pool)
	step, err := q.replay.reach(ctx, after)
	if err != nil {
		q.dropReplay()
	}
	return step, err
}

func (q *served) dropReplay() {
	if q.replay != nil {
		q.replay.stop()
		q.replay = nil
	}
}

// forget frees what is kept for a query that has ended.
func (w *Worker) forget(query string) {
	w.cache.evict(func(e *entry) bool {
		key, isBuilt := e.key.(builtKey)
		return e.key == query || isBuilt && key.query == query
	})
}
