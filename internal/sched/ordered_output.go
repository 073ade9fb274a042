package sched

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/temp"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An orderedOutput lets tasks run at once while their rows are read in task order.
// A task that is ahead has no room once too much is queued.
type orderedOutput struct {
	schema   *arrow.Schema
	columns  []types.Type
	storage  temp.Storage
	maxBytes int64
	allBytes *atomic.Int64 // queued by all of the engine's queries

	mu          sync.Mutex
	changed     chan struct{} // closed at the next change; nil if nobody waits
	queues      []taskQueue
	head        int
	queuedBytes int64
	wantedRows  int64 // how many more must be put before the limit may be met
	closed      bool
}

type taskQueue struct {
	records  []arrow.RecordBatch
	overflow *temp.Store // the rows after those, to be read once the task has ended
	ended    bool
}

func (q *query) newOrderedOutput(schema *arrow.Schema, f *fragment, limit *plan.Limit) *orderedOutput {
	const overflowBufferBytes = 1 << 20
	o := &orderedOutput{
		schema: schema, maxBytes: q.ResultBytes, allBytes: &q.Admission.queuedBytes, queues: make([]taskQueue, len(slices.Concat(f.waves...))),
		wantedRows: limit.Count + min(limit.Offset, math.MaxInt64-limit.Count),
		storage:    temp.Storage{Pool: q.env.Pool, Disk: q.env.Disk, BufferBytes: min(q.env.BufferBytes, overflowBufferBytes)},
	}
	for _, c := range f.node.Columns() {
		o.columns = append(o.columns, c.Type)
	}
	return o
}

// change applies f under the lock and wakes whoever waits.
func (o *orderedOutput) change(f func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if f(); o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

// await returns once ready, which runs under the lock, is true, or once giveUp is closed.
func (o *orderedOutput) await(ctx context.Context, giveUp <-chan struct{}, ready func() bool) (bool, error) {
	for {
		o.mu.Lock()
		ok := ready()
		if !ok && o.changed == nil {
			o.changed = make(chan struct{})
		}
		changed := o.changed
		o.mu.Unlock()
		if ok {
			return true, nil
		}
		select {
		case <-changed:
		case <-giveUp:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// roomFor keeps all queries together under maxBytes. Counting its own bytes again makes each leave some for the next.
// Once there are rows enough for the limit, only the task that is being read goes on.
func (o *orderedOutput) roomFor(task int) bool {
	return o.wantedRows > 0 && o.queuedBytes/4+o.allBytes.Load() < o.maxBytes || task == o.head && len(o.queues[task].records) == 0
}

func (o *orderedOutput) hasRoom(task int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.roomFor(task)
}

func (o *orderedOutput) awaitRoom(ctx context.Context, task int, giveUp <-chan struct{}) (bool, error) {
	return o.await(ctx, giveUp, func() bool { return o.roomFor(task) })
}

// awaitRead returns once all of a task's rows were read.
func (o *orderedOutput) awaitRead(ctx context.Context, task int) error {
	_, err := o.await(ctx, nil, func() bool { return o.head > task })
	return err
}

func (o *orderedOutput) put(task int, b *vector.Batch) error {
	rec, err := b.ToRecord(o.schema, arrowmemory.DefaultAllocator)
	if err != nil {
		return err
	}
	size := recordBytes(rec)
	o.change(func() {
		o.queues[task].records = append(o.queues[task].records, rec)
		o.wantedRows -= rec.NumRows()
		o.count(size)
	})
	return nil
}

func (o *orderedOutput) count(bytes int64) {
	o.queuedBytes += bytes
	o.allBytes.Add(bytes)
}

// recordBytes counts the objects that describe a record as well, which are most of a tiny one.
func recordBytes(rec arrow.RecordBatch) int64 {
	return 512*(rec.NumCols()+1) + vector.RecordBytes(rec)
}

// openOverflow returns a writer for the rest of a task's rows, which the pool may spill.
func (o *orderedOutput) openOverflow(task int) (*exchange.Writer, error) {
	store, err := o.storage.NewStore(o.columns, 1)
	if err != nil {
		return nil, err
	}
	o.change(func() { o.queues[task].overflow = store })
	return store.NewWriter(), nil
}

func (o *orderedOutput) end(task int) { o.change(func() { o.queues[task].ended = true }) }

// close says that no task is running any more.
func (o *orderedOutput) close() { o.change(func() { o.closed = true }) }

// drain yields every record in order, until the output is closed and has no more that are next.
func (o *orderedOutput) drain(ctx context.Context, yield func(arrow.RecordBatch) error) error {
	for finished := false; !finished; {
		_, err := o.await(ctx, nil, func() bool {
			return o.closed || o.head < len(o.queues) && (o.queues[o.head].ended || len(o.queues[o.head].records) > 0)
		})
		if err != nil {
			return err
		}
		var next arrow.RecordBatch
		var overflow *temp.Store
		o.change(func() { next, overflow, finished = o.advance() })
		if next != nil {
			err = yield(next)
		} else if overflow != nil {
			err = o.replay(overflow, yield)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// advance takes what is next out of the queues, if it does not just move on to the next task.
func (o *orderedOutput) advance() (next arrow.RecordBatch, overflow *temp.Store, finished bool) {
	if o.head == len(o.queues) {
		return nil, nil, true
	}
	switch queue := &o.queues[o.head]; {
	case len(queue.records) > 0:
		next, queue.records[0], queue.records = queue.records[0], nil, queue.records[1:]
		o.count(-recordBytes(next))
	case !queue.ended:
		finished = true
	case queue.overflow != nil:
		overflow, queue.overflow = queue.overflow, nil
	default:
		o.head++
	}
	return next, overflow, finished
}

// replay yields the rows of an overflow, and closes it.
func (o *orderedOutput) replay(overflow *temp.Store, yield func(arrow.RecordBatch) error) (err error) {
	defer func() { err = errors.Join(err, overflow.Close()) }()
	reader := overflow.NewReader(exchange.Range{End: 1})
	defer reader.Close()
	for {
		b, err := reader.ReadBatch(nil)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rec, err := b.ToRecord(o.schema, arrowmemory.DefaultAllocator)
		if err == nil {
			err = yield(rec)
		}
		if err != nil {
			return err
		}
	}
}

// discard frees what was not read. Nothing else may use the output any more.
func (o *orderedOutput) discard() (err error) {
	o.count(-o.queuedBytes)
	for _, queue := range o.queues {
		if queue.overflow != nil {
			err = errors.Join(err, queue.overflow.Close())
		}
	}
	return err
}
