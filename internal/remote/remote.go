// Package remote runs a query's stages on any number of processes that share an object store.
// It starts nothing by itself: a [Driver] decides which process does what, by this loop.
//
//	capacity := any worker's Capacity, with Slots summed over the workers
//	for after, next := 0, 1; ; after, next = next, next+1 {
//		step := Advance(query, capacity, after, next)
//		if step.Done {
//			return next // for Driver.Drive to return
//		}
//		RunTask(query, next, task, attempt) for each of step.Tasks, in any order and as often as wanted
//		Merge(query, next, first, attempts) for each step.MergeTasks neighbours that have finished, if wanted
//		Commit(query, next, first, attempts) for ranges of tasks that cover the step exactly once
//	}
//
// Any worker may serve any call, and every call may be repeated, even while an earlier try still runs.
// Only numbers pass between the calls. No error of a worker's holds a value from the data.
//
// If Advance or RunTask returns a [LostError], call Restore, and then try again. Restore may meet a loss of its own.
// If it says that the task gave other rows this time, drop the step under way, and carry on with
// after = Restored.After and a number for next that was never used.
package remote

import (
	"context"
	"errors"
	"fmt"

	"github.com/shufsql/shufsql/internal/job"
)

// FormatVersion changes whenever what is in the store does, or what a plan, a hash or a block means.
const FormatVersion = 2

// Capacity is what a query is planned for. It must be the same in each of the query's calls of Advance.
type Capacity struct {
	// Slots is how many tasks the cluster runs at once. The setting parallelism overrides it.
	Slots int
	// Threads and PoolBytes are those of one worker.
	Threads   int
	PoolBytes int64
}

// A Step is tasks that may all run at once. Most stages are one step.
type Step struct {
	// Done says that there are no tasks, and that the result is ready.
	Done bool
	// Stage counts the stages that have begun, for showing progress.
	Stage int
	Tasks int
	// MergeTasks is how many neighbours' segments are worth merging at a time, or zero if none are.
	MergeTasks int
}

// Work is what an attempt at a task did.
type Work struct {
	RowsRead     int64 // from tables
	SpilledBytes int64 // to the worker's disks
	PushedBytes  int64 // to the store
}

// Restored is the outcome of running a lost task again.
type Restored struct {
	// Same says that it wrote the same bytes, so that all that was computed from them stands.
	Same bool
	// After is the step before the task's. Unless Same, the query must go on from there.
	After int
}

// A LostError says that a segment of a committed task is missing or corrupt.
type LostError struct{ Step, Task int }

func (e *LostError) Error() string {
	return fmt.Sprintf("a segment of task %d of step %d is missing or corrupt", e.Task, e.Step)
}

// Errors that trying again does not cure. Any other, but for a LostError, is worth a retry.
var (
	// ErrFailed says that the query is at fault. The reason may quote data, so it is in the store, where the Client finds it.
	ErrFailed = errors.New("the query failed")
	// ErrVersion is wrapped by the error for a query in another FormatVersion.
	ErrVersion = errors.New("the client and the workers must be of one version")
	// ErrGone is wrapped by the error for a query that was removed, was never in this store, or has lost its records.
	ErrGone = errors.New("the store does not hold the query")
)

// A Driver has workers run the queries that a Client has put in the store.
type Driver interface {
	// Drive starts a query unless it has been started, and waits for it. It returns the number of the step that was Done.
	// If it fails, the Client reports the reason that a worker left in the store, or else the error.
	Drive(ctx context.Context, query string, report func(job.Progress)) (last int, err error)
	// Restore has a worker restore a segment of a finished query's result, and whatever else that needs.
	// It fails unless the rows are the same.
	Restore(ctx context.Context, query string, lost LostError) error
	// Release is called once the Client is done with a query, with the reason if that is early. It should
	// stop the query and call Store.Remove, unless the query is to be attached to later. Its ctx is never cancelled.
	Release(ctx context.Context, query string, reason error) error
}
