package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/remote"
)

// heartbeatInterval is also how soon an activity hears that it was cancelled.
const heartbeatInterval = 500 * time.Millisecond

// An executor does a query's work. It is a remote.Worker.
type executor interface {
	Advance(ctx context.Context, query string, capacity remote.Capacity, after, next int) (remote.Step, error)
	RunTask(ctx context.Context, query string, step, task, attempt int) (remote.Work, error)
	Merge(ctx context.Context, query string, step, first int, attempts []int) error
	Commit(ctx context.Context, query string, step, first int, attempts []int) error
	Restore(ctx context.Context, query string, lost remote.LostError) (remote.Restored, error)
}

// activities are what a worker does for workflows.
type activities struct {
	executor
	capacity func(context.Context) (remote.Capacity, error) // of the cluster
	remove   func(ctx context.Context, query string) error

	name    string // of the worker
	logger  *slog.Logger
	metrics *metrics
	running sync.RWMutex // each activity holds a share, and the worker's end takes it all
}

// A registry is a Temporal worker, or the environment of a test.
type registry interface {
	worker.ActivityRegistry
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}

// none is the output of an activity that has none.
type none struct{}

func (a *activities) register(control, tasks, merges registry) {
	control.RegisterWorkflowWithOptions(runQuery, workflow.RegisterOptions{Name: queryWorkflow})
	control.RegisterWorkflowWithOptions(runBatch, workflow.RegisterOptions{Name: batchWorkflow})
	control.RegisterWorkflowWithOptions(restoreResult, workflow.RegisterOptions{Name: restoreWorkflow})

	a.serve(tasks, taskActivity, a.runTask)
	a.serve(merges, mergeActivity, func(ctx context.Context, c rangeCall) (none, error) {
		return none{}, a.Merge(ctx, c.Query.ID, c.Step, c.First, c.Attempts)
	})
	a.serve(control, measureActivity, func(ctx context.Context, _ query) (remote.Capacity, error) { return a.capacity(ctx) })
	a.serve(control, advanceActivity, func(ctx context.Context, c advanceCall) (next advanced, err error) {
		next.Rewind, err = a.despiteLosses(ctx, c.Query.ID, func() (err error) {
			next.Step, err = a.Advance(ctx, c.Query.ID, c.Capacity, c.After, c.Next)
			return err
		})
		return next, err
	})
	a.serve(control, commitActivity, func(ctx context.Context, c rangeCall) (none, error) {
		return none{}, a.Commit(ctx, c.Query.ID, c.Step, c.First, c.Attempts)
	})
	a.serve(control, restoreActivity, func(ctx context.Context, c restoreCall) (*rewind, error) { return a.restore(ctx, c.Query.ID, c.Lost) })
	a.serve(control, removeActivity, func(ctx context.Context, q query) (none, error) { return none{}, a.remove(ctx, q.ID) })
}

func (a *activities) runTask(ctx context.Context, c taskCall) (done taskDone, err error) {
	// Temporal's tries at the first activity have the odd numbers, and those at the speculative one the even.
	if done.Attempt = 2 * int(activity.GetInfo(ctx).Attempt); !c.Speculative {
		done.Attempt--
	}
	start := time.Now()
	done.Rewind, err = a.despiteLosses(ctx, c.Query.ID, func() (err error) {
		done.Work, err = a.RunTask(ctx, c.Query.ID, c.Step, c.Task, done.Attempt)
		return err
	})
	done.Took = time.Since(start)
	return done, err
}

// despiteLosses tries a call again each time that it has restored a segment which the call found lost.
// Doing so here, not in the workflow, keeps a history short however much is lost.
func (a *activities) despiteLosses(ctx context.Context, query string, call func() error) (*rewind, error) {
	restored := map[remote.LostError]bool{}
	for {
		err := call()
		lost, ok := errors.AsType[*remote.LostError](err)
		if !ok || restored[*lost] {
			return nil, err
		}
		restored[*lost] = true
		if back, err := a.restore(ctx, query, *lost); back != nil || err != nil {
			return back, err
		}
	}
}

// restore runs a segment's producer again, and first those of any of its inputs that are lost too.
func (a *activities) restore(ctx context.Context, query string, lost remote.LostError) (*rewind, error) {
	a.logger.Warn("restoring a lost segment", "query", query, "step", lost.Step, "task", lost.Task)
	a.metrics.restores.Inc()
	var outcome remote.Restored
	back, err := a.despiteLosses(ctx, query, func() (err error) {
		outcome, err = a.Restore(ctx, query, lost)
		return err
	})
	if back == nil && err == nil && !outcome.Same {
		back = &rewind{After: outcome.After}
	}
	return back, err
}

// serve registers an activity, with its heartbeats, log and metrics.
func (a *activities) serve[Call, Output any](r registry, name string, do func(context.Context, Call) (Output, error)) {
	r.RegisterActivityWithOptions(func(ctx context.Context, call Call) (output Output, err error) {
		if !a.running.TryRLock() {
			return output, a.forHistory(name, errStopping)
		}
		defer a.running.RUnlock()
		logger, start := a.logger.With("activity", name, "call", call, "try", activity.GetInfo(ctx).Attempt), time.Now()
		logger.Debug("activity began")
		err = whileBeating(ctx, func(ctx context.Context) (err error) { output, err = do(ctx, call); return err })
		outcome := "ok"
		switch {
		case err == nil:
		case ctx.Err() != nil:
			outcome, err = "cancelled", ctx.Err()
		default:
			logger.Warn("activity failed", "error", err)
			outcome, err = "failed", a.forHistory(name, err)
		}
		logger.Debug("activity ended", "outcome", outcome, "seconds", time.Since(start).Seconds())
		a.metrics.seconds.WithLabelValues(name, outcome).Observe(time.Since(start).Seconds())
		return output, err
	}, activity.RegisterOptions{Name: name})
}

var errStopping = errors.New("the worker is stopping")

// whileBeating does an activity's work, and cuts it short if the worker stops, so that another takes it at once.
func whileBeating(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ended := make(chan error)
	go func() { ended <- guard.Run(func() error { return work(ctx) }) }()
	beats := time.NewTicker(heartbeatInterval)
	defer beats.Stop()
	for stopping := activity.GetWorkerStopChannel(ctx); ; {
		select {
		case err := <-ended:
			return err
		case <-beats.C:
			activity.RecordHeartbeat(ctx)
		case <-stopping:
			cancel(errStopping)
			stopping = nil
		}
	}
}

// forHistory returns what Temporal may know of an error. Package remote words those that it knows, but another could quote a URL.
func (a *activities) forHistory(name string, err error) error {
	for _, known := range []error{remote.ErrFailed, remote.ErrVersion, remote.ErrGone} {
		if errors.Is(err, known) {
			return permanent(fmt.Errorf("worker %s: %w", a.name, err))
		}
	}
	message := fmt.Sprintf("the activity %q kept failing; the log of worker %s says why", name, a.name)
	return temporal.NewApplicationErrorWithOptions(message, "", temporal.ApplicationErrorOptions{NonRetryable: name == mergeActivity})
}
