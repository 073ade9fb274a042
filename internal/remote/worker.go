package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/sched"
	"github.com/shufsql/shufsql/internal/storage"
)

// maxCopyBytes is how much of one query's segments a worker keeps on its own disks.
const maxCopyBytes = 2 << 30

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
type Worker struct {
	options   WorkerOptions
	process   uint64 // tells it from the others in a profile
	store     *Store
	allowance *storage.Allowance
	budget    sched.Budget
	pool      *memory.Pool
	disk      *exchange.Disk // for segments on their way to the store
	cache     cache

	seats *semaphore.Weighted // one for each thread
	lanes chan int            // the numbers that running tasks have in a profile
}

// NewWorker returns a worker, which must be closed before its store.
func NewWorker(store *Store, options WorkerOptions) (_ *Worker, err error) {
	if options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler)); len(options.SpillDirs) == 0 {
		options.SpillDirs = []string{storage.DefaultSpillDir()}
	}
	w := &Worker{options: options, process: rand.Uint64(), store: store, disk: exchange.NewDisk(options.SpillDirs, 0)}
	if w.budget, err = sched.Divide(options.MemoryLimit, options.Threads); err != nil {
		return nil, err
	}
	if w.allowance, err = storage.Allow(options.Allow); err != nil {
		return nil, fmt.Errorf("--allow takes folders and URLs: %w", err)
	}
	w.pool, w.cache.entries = memory.NewPool(w.budget.PoolBytes), map[any]*entry{}
	w.pool.Threads = w.budget.Threads
	w.pool.Register(&w.cache)
	w.seats, w.lanes = semaphore.NewWeighted(int64(w.budget.Threads)), make(chan int, w.budget.Threads)
	for lane := range w.budget.Threads {
		w.lanes <- lane
	}
	return w, nil
}

// Close frees the worker's memory and files. No call may be under way.
func (w *Worker) Close() error {
	w.cache.close()
	return errors.Join(w.allowance.Close(), w.disk.Close(), w.pool.Close())
}

// Capacity returns that of this worker alone.
func (w *Worker) Capacity() Capacity {
	return Capacity{Slots: w.budget.Threads, Threads: w.budget.Threads, PoolBytes: w.budget.PoolBytes}
}

// HeldBytes returns how much of the worker's pool is in use.
func (w *Worker) HeldBytes() int64 { return w.pool.UsedBytes() }

// A served is a query with what a worker keeps for it.
type served struct {
	*query
	w *Worker

	// Tables are open for as long as ctx, with memory and temporary files of the query's.
	tables      memo[int, *arrowio.Table]
	ctx         context.Context
	cancel      context.CancelFunc
	memory      *memory.Account
	temporaries storage.Temporaries

	planning *semaphore.Weighted // guards replay
	replay   *replay
}

func (q *served) heldBytes() int64 { return q.memory.UsedBytes() }

func (q *served) close() {
	q.dropReplay()
	q.cancel()
	q.copies.clear()
	q.memory.Close()
	q.temporaries.Close()
}

// serve makes a call about a step of a query, and returns only an error that a Driver may see.
func (w *Worker) serve(ctx context.Context, id string, step int, call func(*served) error) error {
	q, release, err := acquire(ctx, &w.cache, id, func() (*served, error) { return w.open(ctx, id) })
	if err != nil {
		return err
	}
	err = w.tell(ctx, id, step, guard.Run(func() error { return call(q) }))
	release()
	// Nobody waits for a late attempt, so it clears up after itself even if it was cancelled.
	const clearingTime = 20 * time.Second
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), clearingTime)
	defer cancel()
	if !w.store.lacks(ctx, q.key(jobName)) {
		return err
	}
	w.forget(id)
	return cmp.Or(w.store.Remove(ctx, id), gone(id))
}

// tell returns what a Driver may see of an error, and leaves the rest in the log or the store.
func (w *Worker) tell(ctx context.Context, id string, step int, err error) error {
	if err == nil {
		return nil
	}
	if told := sanitized(ctx, err); told != nil {
		if ctx.Err() == nil {
			w.options.Logger.WarnContext(ctx, "a call failed", "query", id, "step", step, "error", err)
		}
		return told
	}
	return cmp.Or(folder{w.store, id}.save(ctx, failureName, newFailure(err, step)), ErrFailed)
}

func (w *Worker) open(ctx context.Context, id string) (*served, error) {
	opened, err := openQuery(ctx, w.store, id)
	if err != nil {
		return nil, err
	}
	q := &served{query: opened, w: w, memory: w.pool.NewAccount(), planning: semaphore.NewWeighted(1)}
	q.ctx, q.cancel = context.WithCancel(context.Background())
	q.copies.maxBytes, q.temporaries.Dirs = maxCopyBytes, w.options.SpillDirs
	return q, nil
}

// seated calls run once so many seats are free. Tasks can each take more than their share, so one
// that runs out of memory starts again with all the seats.
func (w *Worker) seated(ctx context.Context, seats int, run func() error) error {
	try := func(seats int) error {
		if seats == 0 {
			return run()
		}
		if err := w.seats.Acquire(ctx, int64(seats)); err != nil {
			return err
		}
		defer w.seats.Release(int64(seats))
		return run()
	}
	all := w.budget.Threads
	if err := try(min(seats, all)); seats >= all || !errors.Is(err, memory.ErrLimit) {
		return err
	}
	return try(all)
}

// seatsFor returns how many seats give a task the memory that was planned for it.
func (w *Worker) seatsFor(planned Capacity) int {
	return int((planned.budget().TaskBytes + w.budget.TaskBytes - 1) / w.budget.TaskBytes)
}
