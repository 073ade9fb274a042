package remote

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
	"gocloud.dev/blob"
	"gocloud.dev/blob/memblob"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/job"
)

const mib = 1 << 20

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A testCluster is a Driver that deals calls to some workers in turn, by the loop in the package's comment.
type testCluster struct {
	t       testing.TB
	bucket  *blob.Bucket
	store   *Store
	options WorkerOptions
	workers []*Worker
	turn    atomic.Int64

	noMerges, twice bool
	// committed, if it is set, is called after each step.
	committed func(query string, number int, step Step)

	mu                sync.Mutex
	restores, rewinds int
	told              []error
}

// newCluster takes over a store, or makes one in memory.
func newCluster(t testing.TB, store *Store, memoryLimit int64) *testCluster {
	if store == nil {
		store = &Store{bucket: memblob.OpenBucket(nil)}
	}
	c := &testCluster{t: t, bucket: store.bucket, store: store, workers: make([]*Worker, 3)}
	c.options = WorkerOptions{MemoryLimit: memoryLimit, Threads: 2, SpillDirs: []string{t.TempDir()}, Allow: []string{"../..", t.TempDir() + "/.."}}
	c.restart()
	t.Cleanup(func() {
		c.stop()
		left, err := c.store.Queries(context.Background())
		if err != nil || len(left) > 0 {
			t.Errorf("the store still holds %v: %v", left, err)
		}
		must(t, c.store.Close())
	})
	return c
}

func (c *testCluster) stop() {
	for _, w := range c.workers {
		if w == nil {
			continue
		}
		if w.cache.close(); w.HeldBytes() != 0 {
			c.t.Errorf("a worker still holds %d bytes", w.HeldBytes())
		}
		must(c.t, w.Close())
	}
}

// restart replaces every worker with one that knows nothing.
func (c *testCluster) restart() {
	c.stop()
	for i := range c.workers {
		var err error
		c.workers[i], err = NewWorker(c.store, c.options)
		must(c.t, err)
	}
}

func (c *testCluster) worker() *Worker { return c.workers[int(c.turn.Add(1))%len(c.workers)] }

// A rewind is the error for a restored task whose rows differ.
type rewind struct{ after int }

func (rewind) Error() string { return "the rows differ" }

// call makes a call until it succeeds, restoring what it finds lost.
func (c *testCluster) call(ctx context.Context, query string, do func(*Worker) error) (err error) {
	for range 100 {
		if err = do(c.worker()); err == nil {
			return nil
		}
		c.mu.Lock()
		c.told = append(c.told, err)
		c.mu.Unlock()
		if errors.Is(err, ErrFailed) || errors.Is(err, ErrGone) || errors.Is(err, ErrVersion) || ctx.Err() != nil {
			return err
		}
		if lost, ok := errors.AsType[*LostError](err); ok {
			if err := c.Restore(ctx, query, *lost); err != nil {
				return err
			}
		}
	}
	return err
}

func (c *testCluster) Restore(ctx context.Context, query string, lost LostError) error {
	var restored Restored
	if err := c.call(ctx, query, func(w *Worker) (err error) { restored, err = w.Restore(ctx, query, lost); return err }); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.restores++; !restored.Same {
		c.rewinds++
		return rewind{restored.After}
	}
	return nil
}

func (c *testCluster) Drive(ctx context.Context, query string, report func(job.Progress)) (int, error) {
	capacity := c.workers[0].Capacity()
	capacity.Slots *= len(c.workers)
	for after, next := 0, 1; ; next++ {
		var step Step
		err := c.call(ctx, query, func(w *Worker) (err error) { step, err = w.Advance(ctx, query, capacity, after, next); return err })
		if err == nil && !step.Done {
			err = c.runStep(ctx, query, next, step)
		}
		if back, ok := errors.AsType[rewind](err); ok {
			after = back.after
			continue
		}
		if err != nil || step.Done {
			return next, err
		}
		report(job.Progress{Stage: step.Stage, TasksDone: step.Tasks, Tasks: step.Tasks})
		if after = next; c.committed != nil {
			c.committed(query, next, step)
		}
	}
}

func (c *testCluster) runStep(ctx context.Context, query string, number int, step Step) error {
	var running errgroup.Group
	running.SetLimit(6)
	attempts := make([]int, step.Tasks)
	for task := range attempts {
		for attempt := 0; attempt == 0 || attempt == 1 && c.twice; attempt++ {
			if task%2 == 0 {
				attempts[task] = attempt
			}
			running.Go(func() error {
				return c.call(ctx, query, func(w *Worker) error { _, err := w.RunTask(ctx, query, number, task, attempt); return err })
			})
		}
	}
	if err := running.Wait(); err != nil {
		return err
	}
	if c.twice {
		c.checkRepeatable(ctx, query, number, step.Tasks)
	}
	for first := 0; first < step.Tasks && step.MergeTasks > 0 && !c.noMerges; first += step.MergeTasks {
		_ = c.worker().Merge(ctx, query, number, first, attempts[first:min(first+step.MergeTasks, step.Tasks)])
	}
	// In more than one range, as a large step is.
	size := max(2*step.MergeTasks, 3)
	for first := 0; first < step.Tasks; first += size {
		if err := c.call(ctx, query, func(w *Worker) error {
			return w.Commit(ctx, query, number, first, attempts[first:min(first+size, step.Tasks)])
		}); err != nil {
			return err
		}
	}
	return nil
}

// checkRepeatable checks that both attempts at each task wrote the same bytes.
func (c *testCluster) checkRepeatable(ctx context.Context, id string, step, tasks int) {
	q := &query{folder: folder{c.store, id}}
	first, err := q.receipts(ctx, step, 0, slices.Repeat([]int{0}, tasks))
	second, secondErr := q.receipts(ctx, step, 0, slices.Repeat([]int{1}, tasks))
	if a, b := namesOf(segmentsOf(first)), namesOf(segmentsOf(second)); err != nil || secondErr != nil || !slices.Equal(a, b) {
		c.t.Errorf("step %d wrote %v (%v), and then %v (%v)", step, a, err, b, secondErr)
	}
}

func (c *testCluster) Release(ctx context.Context, query string, _ error) error {
	return c.store.Remove(ctx, query)
}

// engine returns one that runs on the cluster, or locally if c is nil. It takes settings as KEY=VALUE.
func (c *testCluster) engine(t testing.TB, settings ...string) *shufsql.Engine {
	options := shufsql.Options{MemoryLimit: 256 * mib, Threads: 2, SpillDirs: []string{t.TempDir()}, AllowAnyPath: true, AllowWrites: true}
	if c != nil {
		options.Cluster = &Client{c.store, c}
	}
	e, err := shufsql.Open(options)
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	must(t, e.RegisterDir("../../testdata/demo"))
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		must(t, e.Set(key, value))
	}
	return e
}

func localEngine(t testing.TB) *shufsql.Engine { return (*testCluster)(nil).engine(t) }

// tryRows returns each row as its values, joined by spaces.
func tryRows(t testing.TB, e *shufsql.Engine, sql string) (rows []string, _ *shufsql.Profile, _ error) {
	result, err := e.Query(t.Context(), sql)
	if err != nil {
		return nil, nil, err
	}
	_, err = arrowio.SpellRows(result, math.MaxInt64, func(row []string) { rows = append(rows, strings.Join(row, " ")) })
	return rows, result.Profile(), err
}

func rowsOf(t testing.TB, e *shufsql.Engine, sql string) ([]string, *shufsql.Profile) {
	t.Helper()
	rows, p, err := tryRows(t, e, sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return rows, p
}
