package sched

import (
	"context"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// errEnough stops a stage whose LIMIT is met.
var errEnough = errors.New("the limit is met")

// stream runs n as the last stage, and yields its rows in the order of its tasks.
func (q *query) stream(ctx context.Context, n plan.Node, schema *arrow.Schema, yield func(arrow.RecordBatch) error) error {
	id, limit := 0, &plan.Limit{Count: plan.NoLimit}
	if x, ok := n.(*plan.Exchange); ok {
		id, limit = x.ID, x.Input.(*plan.Limit)
		n = limit.Input
	}
	f, err := q.open(ctx, n)
	if err != nil {
		return err
	}
	if id == 0 {
		id = q.newID()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out := newOrderedOutput(schema, f.waves, q.ResultBytes)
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

// An orderedOutput lets tasks run at once while their rows are read in task order.
// A task that is ahead waits once too much is queued.
type orderedOutput struct {
	schema   *arrow.Schema
	maxBytes int64

	mu          sync.Mutex
	changed     chan struct{} // closed and replaced at every change
	queues      []taskQueue
	head        int
	queuedBytes int64
	closed      bool
}

type taskQueue struct {
	records []arrow.RecordBatch
	ended   bool
}

func newOrderedOutput(schema *arrow.Schema, waves []aqe.Wave, maxBytes int64) *orderedOutput {
	tasks := 0
	for _, wave := range waves {
		tasks += len(wave)
	}
	return &orderedOutput{schema: schema, maxBytes: maxBytes, queues: make([]taskQueue, tasks), changed: make(chan struct{})}
}

// change applies f under the lock and wakes whoever waits.
func (o *orderedOutput) change(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	f()
	close(o.changed)
	o.changed = make(chan struct{})
}

// await returns once ready, which runs under the lock, is true.
func (o *orderedOutput) await(ctx context.Context, ready func() bool) error {
	for {
		o.mu.Lock()
		ok, changed := ready(), o.changed
		o.mu.Unlock()
		if ok {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (o *orderedOutput) put(ctx context.Context, task int, b *vector.Batch) error {
	err := o.await(ctx, func() bool { return o.queuedBytes < o.maxBytes || task == o.head && len(o.queues[task].records) == 0 })
	if err != nil {
		return err
	}
	rec, err := b.ToRecord(o.schema, arrowmemory.DefaultAllocator)
	if err != nil {
		return err
	}
	size := recordBytes(rec)
	o.change(func() {
		o.queues[task].records, o.queuedBytes = append(o.queues[task].records, rec), o.queuedBytes+size
	})
	return nil
}

// recordBytes counts the objects that describe a record as well, which are most of a tiny one.
func recordBytes(rec arrow.RecordBatch) int64 {
	total := 512 * (rec.NumCols() + 1)
	for _, column := range rec.Columns() {
		total += int64(column.Data().SizeInBytes())
	}
	return total
}

func (o *orderedOutput) end(task int) { o.change(func() { o.queues[task].ended = true }) }

// close says that no task is running any more.
func (o *orderedOutput) close() { o.change(func() { o.closed = true }) }

// drain yields every record in order, until the output is closed and has no more that are next.
func (o *orderedOutput) drain(ctx context.Context, yield func(arrow.RecordBatch) error) error {
	for {
		var next arrow.RecordBatch
		err := o.await(ctx, func() bool {
			return o.closed || o.head < len(o.queues) && (o.queues[o.head].ended || len(o.queues[o.head].records) > 0)
		})
		finished := false
		o.change(func() {
			switch {
			case o.head == len(o.queues):
				finished = true
			case len(o.queues[o.head].records) > 0:
				queue := &o.queues[o.head]
				next, queue.records[0], queue.records = queue.records[0], nil, queue.records[1:]
				o.queuedBytes -= recordBytes(next)
			case o.queues[o.head].ended:
				o.head++
			default:
				finished = true
			}
		})
		if next != nil && err == nil {
			err = yield(next)
		}
		if err != nil || finished {
			return err
		}
	}
}
