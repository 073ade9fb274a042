package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/worker"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/remote"
)

// WorkerOptions configure a worker.
type WorkerOptions struct {
	// MemoryLimit, Threads and SpillDirs are as in shufsql.Options, and have the same defaults.
	MemoryLimit int64
	Threads     int
	SpillDirs   []string
	// Allow is the folders and URL prefixes within which the worker may read tables. It reads no others.
	Allow []string
	// Metrics, if it is set, has the worker's metrics for as long as that runs.
	Metrics prometheus.Registerer
}

// Work runs the cluster's workflows and tasks until ctx ends, and then hands those under way to other workers.
func (c *Client) Work(ctx context.Context, options WorkerOptions) (err error) {
	w, err := remote.NewWorker(c.store, remote.WorkerOptions{
		MemoryLimit: cmp.Or(options.MemoryLimit, shufsql.MachineMemory()/4), Threads: cmp.Or(options.Threads, runtime.GOMAXPROCS(0)),
		SpillDirs: options.SpillDirs, Allow: options.Allow, Logger: c.logger,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	host, _ := os.Hostname() // it only helps people to find the worker
	self := identity{name: fmt.Sprintf("%d@%s", os.Getpid(), host), Capacity: w.Capacity()}
	a := &activities{
		executor: w, remove: c.store.Remove, name: self.name, logger: c.logger, metrics: newMetrics(c.store.Counts, w.HeldBytes),
		capacity: func(ctx context.Context) (remote.Capacity, error) {
			workers, err := c.workers(ctx)
			return self.among(workers), err
		},
	}
	if options.Metrics != nil {
		if err := options.Metrics.Register(a.metrics); err != nil {
			return err
		}
		defer options.Metrics.Unregister(a.metrics)
	}
	return c.poll(ctx, self, a)
}

// poll takes work from the queues until ctx ends, and returns once no activity is running.
func (c *Client) poll(ctx context.Context, self identity, a *activities) error {
	const controlSlots = 16
	failed, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	on := func(suffix string, slots int) worker.Worker {
		return worker.New(c.temporal, c.queue+suffix, worker.Options{
			Identity: self.String(), MaxConcurrentActivityExecutionSize: slots, MaxConcurrentActivityTaskPollers: min(slots, 2),
			DisableWorkflowWorker: suffix != "", OnFatalError: fail, MaxHeartbeatThrottleInterval: heartbeatInterval,
			StickyScheduleToStartTimeout: minWorkerTimeout, WorkerStopTimeout: DefaultWorkerTimeout,
			// A workflow shares its cores with tasks, and can wait for them for longer than the default's second.
			DeadlockDetectionTimeout: time.Minute,
		})
	}
	// A task leaves its thread while it pushes its output. More spare tasks would wait here while other workers idle.
	spareTasks := self.Threads / 4
	control, tasks, merges := on("", controlSlots), on(tasksSuffix, self.Threads+spareTasks), on(mergesSuffix, self.Threads)
	a.register(control, tasks, merges)
	defer a.running.Lock()
	var stops sync.WaitGroup
	defer stops.Wait()
	for _, w := range []worker.Worker{tasks, merges, control} {
		if err := w.Start(); err != nil {
			return fmt.Errorf("starting the worker: %w", err)
		}
		defer stops.Go(w.Stop)
	}
	c.logger.Info("worker is ready", "name", self.name, "threads", self.Threads, "pool_bytes", self.PoolBytes, "format_version", remote.FormatVersion)
	select {
	case <-ctx.Done():
		return nil
	case <-failed.Done():
		return context.Cause(failed)
	}
}

// An identity is how a worker names itself to Temporal. It holds the worker's size,
// so that Temporal's list of a queue's pollers is all the membership that planning needs.
type identity struct {
	name string
	remote.Capacity
}

const identityFormat = "%s threads=%d pool=%d"

func (i identity) String() string { return fmt.Sprintf(identityFormat, i.name, i.Threads, i.PoolBytes) }

// among returns the capacity of this worker and others, any of which must be able to run any task.
func (i identity) among(workers []identity) remote.Capacity {
	total := remote.Capacity{Slots: i.Threads, Threads: i.Threads, PoolBytes: i.PoolBytes}
	for _, w := range workers {
		if w.name == i.name {
			continue
		}
		if total.Slots += w.Threads; w.PoolBytes/int64(w.Threads) < total.PoolBytes/int64(total.Threads) {
			total.Threads, total.PoolBytes = w.Threads, w.PoolBytes
		}
	}
	return total
}

// workers returns those that have lately asked for work.
func (c *Client) workers(ctx context.Context) (workers []identity, _ error) {
	const lately = 90 * time.Second // an idle worker asks once a minute
	queue, err := c.temporal.DescribeTaskQueue(ctx, c.queue, enums.TASK_QUEUE_TYPE_ACTIVITY)
	for _, poller := range queue.GetPollers() {
		var w identity
		_, err := fmt.Sscanf(poller.GetIdentity(), identityFormat, &w.name, &w.Threads, &w.PoolBytes)
		if err == nil && w.Threads > 0 && time.Since(poller.GetLastAccessTime().AsTime()) < lately {
			workers = append(workers, w)
		}
	}
	return workers, err
}
