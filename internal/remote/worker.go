package remote

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"gocloud.dev/blob"

	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

var errUnbuilt = errors.New("cluster execution is not built yet")

// A Store holds queries. It is safe for concurrent use.
type Store struct{}

// OpenStore opens a gocloud.dev/blob URL: s3:// or file://. The store must be closed.
func OpenStore(ctx context.Context, url string) (*Store, error) { return nil, errUnbuilt }

// NewStore returns the store in a bucket, which it takes over.
func NewStore(bucket *blob.Bucket) *Store { return &Store{} }

// Close releases the store's connections.
func (s *Store) Close() error { return nil }

// Remove deletes all of a query's objects.
func (s *Store) Remove(ctx context.Context, query string) error { return errUnbuilt }

// A Listed is a query that has objects in the store.
type Listed struct {
	ID        string
	Submitted time.Time
}

// Queries lists the queries that have objects, oldest first. It passes over all else in the bucket.
func (s *Store) Queries(ctx context.Context) ([]Listed, error) { return nil, errUnbuilt }

// StoreCounts is what a Store has asked of its bucket so far.
type StoreCounts struct{ Reads, ReadBytes, Writes, WrittenBytes, Retries int64 }

// Counts returns the requests so far.
func (s *Store) Counts() StoreCounts { return StoreCounts{} }

// A Client is the value for shufsql.Options.Cluster.
type Client struct {
	Store  *Store
	Driver Driver
}

// Submit implements job.Cluster.
func (c *Client) Submit(context.Context, job.Job, *exec.Env) (string, error) { return "", errUnbuilt }

// Describe implements job.Cluster.
func (c *Client) Describe(context.Context, string) ([]plan.Column, []sql.Hint, error) {
	return nil, nil, errUnbuilt
}

// Await implements job.Cluster.
func (c *Client) Await(context.Context, string, *exec.Env, func(job.Progress), func(arrow.RecordBatch) error) (*profile.Profile, error) {
	return &profile.Profile{}, errUnbuilt
}

// WorkerOptions configure a Worker.
type WorkerOptions struct {
	MemoryLimit int64 // required
	Threads     int   // required
	SpillDirs   []string
	// Allow is the folders and URL prefixes within which tables may be read.
	Allow  []string
	Logger *slog.Logger
}

// A Worker serves a Driver's calls, within its threads and memory. Calls beyond those wait their turn.
type Worker struct{}

// NewWorker returns a worker, which must be closed before its store.
func NewWorker(store *Store, options WorkerOptions) (*Worker, error) { return nil, errUnbuilt }

// Close frees the worker's memory and files. No call may be under way.
func (w *Worker) Close() error { return nil }

// Capacity returns that of this worker alone.
func (w *Worker) Capacity() Capacity { return Capacity{} }

// HeldBytes returns how much of the worker's pool is in use.
func (w *Worker) HeldBytes() int64 { return 0 }

// Advance plans the step that follows a committed one, or the first if after is zero, and gives it the number next.
func (w *Worker) Advance(ctx context.Context, query string, capacity Capacity, after, next int) (Step, error) {
	return Step{}, errUnbuilt
}

// RunTask runs one attempt at a task. Tries that may overlap should have different numbers.
func (w *Worker) RunTask(ctx context.Context, query string, step, task, attempt int) (Work, error) {
	return Work{}, errUnbuilt
}

// Merge gathers each partition's blocks from finished attempts at the tasks from first on. Its errors may be ignored.
// Commit uses the merges that have ended by then, lie within its range, and are of the attempts that it was given.
func (w *Worker) Merge(ctx context.Context, query string, step, first int, attempts []int) error {
	return errUnbuilt
}

// Commit makes finished attempts the ones that count, for the tasks from first on. A repeat must name the same.
func (w *Worker) Commit(ctx context.Context, query string, step, first int, attempts []int) error {
	return errUnbuilt
}

// Restore runs a committed task again.
func (w *Worker) Restore(ctx context.Context, query string, lost LostError) (Restored, error) {
	return Restored{}, errUnbuilt
}
