package shufsql

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

var errResultClosed = errors.New("the result was closed")

// A Result streams a query's rows while it runs. It is used from one goroutine.
// Its record batches are on the Go heap, and stay valid for as long as they are referred to.
type Result struct {
	schema  *arrow.Schema
	isPlan  bool
	refs    atomic.Int64
	cancel  context.CancelCauseFunc
	records chan arrow.RecordBatch // closed once the query has let go of everything
	current arrow.RecordBatch
	ended   bool

	// Set before records is closed.
	profile *Profile
	err     error
}

var _ array.RecordReader = (*Result)(nil)

// start runs a query on a goroutine of its own.
func (e *Engine) start(ctx context.Context, r *Result, run func(context.Context, func(arrow.RecordBatch) error) (*Profile, error)) (*Result, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Err() != nil {
		return nil, ErrClosed
	}
	ctx, r.cancel = context.WithCancelCause(ctx)
	stop := context.AfterFunc(e.closing, func() { r.cancel(ErrClosed) })
	r.records = make(chan arrow.RecordBatch)
	r.refs.Store(1)
	e.running.Go(func() {
		defer close(r.records)
		defer r.cancel(nil)
		defer stop()
		r.profile, r.err = run(ctx, func(rec arrow.RecordBatch) error {
			select {
			case r.records <- rec:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	})
	return r, nil
}

// Schema returns the names and types of the columns.
func (r *Result) Schema() *arrow.Schema { return r.schema }

// IsPlan reports whether this is the result of EXPLAIN: a line of text in each row.
func (r *Result) IsPlan() bool { return r.isPlan }

// Next waits for the next batch. It returns false at the end or on an error, which Err then returns.
func (r *Result) Next() bool {
	r.current = <-r.records
	r.ended = r.current == nil
	return !r.ended
}

// RecordBatch returns the batch that Next moved to.
func (r *Result) RecordBatch() arrow.RecordBatch { return r.current }

// Record is RecordBatch, under the other name that array.RecordReader asks for.
func (r *Result) Record() arrow.RecordBatch { return r.current }

// Err returns what ended the query early, other than Close.
func (r *Result) Err() error {
	if !r.ended || errors.Is(r.err, errResultClosed) {
		return nil
	}
	return r.err
}

// Profile returns what the query did. It is nil until Next has returned false or the result is closed.
func (r *Result) Profile() *Profile {
	if !r.ended {
		return nil
	}
	return r.profile
}

// Close stops the query, and returns once its memory and spill files are gone. It returns an error
// only if Next had not yet met it. Repeated calls are harmless.
func (r *Result) Close() error {
	if r.ended {
		return nil
	}
	r.cancel(errResultClosed)
	for r.Next() {
		// Batches that were on their way are dropped.
		continue
	}
	return r.Err()
}

// Retain adds a reference.
func (r *Result) Retain() { r.refs.Add(1) }

// Release drops a reference, and closes the result with the last.
func (r *Result) Release() {
	if r.refs.Add(-1) == 0 {
		_ = r.Close() // Err still reports it
	}
}
