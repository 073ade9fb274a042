package shufsql

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

var errResultClosed = errors.New("the result was closed")

// A Result streams a query's rows while it runs. It is used from one goroutine.
// Its record batches are on the Go heap, and stay valid for as long as they are referred to.
type Result struct {
	schema  *arrow.Schema
	columns []Column
	zone    *types.Zone
	isPlan  bool
	refs    atomic.Int64
	cancel  context.CancelCauseFunc
	records chan arrow.RecordBatch // closed once the query has let go of everything
	current arrow.RecordBatch
	ended   bool

	// Set before records is closed.
	profile      *Profile
	rowsAffected int64
	err          error
}

var _ array.RecordReader = (*Result)(nil)

// A Column is the name and SQL type of a column of a result.
type Column = types.Field

func newResult(columns []plan.Column) *Result {
	r := &Result{schema: exec.Schema(columns), columns: make([]Column, len(columns))}
	for i, c := range columns {
		r.columns[i] = Column{Name: c.Name, Type: c.Type}
	}
	r.refs.Store(1)
	return r
}

// stream runs the rest of a statement on a goroutine of its own.
func (x *execution) stream(r *Result, run func(yield sink) error) *Result {
	r.cancel, r.records, r.zone = x.cancel, make(chan arrow.RecordBatch), x.settings.zone
	yield := func(rec arrow.RecordBatch) error {
		select {
		case r.records <- rec:
			return nil
		case <-x.ctx.Done():
			return context.Cause(x.ctx)
		}
	}
	go func() {
		defer close(r.records)
		r.err = x.end(guard.Run(func() error { return run(yield) }))
		r.profile, r.rowsAffected = x.profile, x.rowsAffected
	}()
	return r
}

// finished returns the result of a statement that is not a query.
func (x *execution) finished(err error) *Result {
	r := newResult(nil)
	r.ended, r.profile, r.rowsAffected, r.err = true, x.profile, x.rowsAffected, err
	return r
}

// IsQuery reports whether the statement was a query. Any other has finished, and has no columns.
func (r *Result) IsQuery() bool { return r.records != nil }

// RowsAffected returns how many rows the statement inserted or wrote to files.
func (r *Result) RowsAffected() int64 {
	if !r.ended {
		return 0
	}
	return r.rowsAffected
}

// Columns returns the names and SQL types of the columns.
func (r *Result) Columns() []Column { return slices.Clone(r.columns) }

// Schema returns the names and Arrow types of the columns.
func (r *Result) Schema() *arrow.Schema { return r.schema }

// TimeZone returns the zone in which a TIMESTAMPTZ of the result is spelled. Its values are in UTC either way.
func (r *Result) TimeZone() *types.Zone { return r.zone }

// IsPlan reports whether this is the result of EXPLAIN: a line of text in each row.
func (r *Result) IsPlan() bool { return r.isPlan }

// Next waits for the next batch. It returns false at the end or on an error, which Err then returns.
func (r *Result) Next() bool {
	if r.ended {
		return false
	}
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
	return r.discard()
}

// discard reads to the end.
func (r *Result) discard() error {
	for r.Next() {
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
