package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/internal/remote"
	"github.com/shufsql/shufsql/internal/storage"
)

// The default and the least QueryOptions.WorkerTimeout.
const (
	DefaultWorkerTimeout = 10 * time.Second
	minWorkerTimeout     = 2 * time.Second
)

// ErrCancelled is for a query that was cancelled by someone other than its reader.
var ErrCancelled = errors.New("the query was cancelled")

var errOutOfTouch = errors.New("cannot follow the query in Temporal")

// isOutOfReach reports whether an error is of the client's way to Temporal or the store. The query may be sound, and so is left alone.
func isOutOfReach(err error) bool {
	_, ofStore := errors.AsType[storage.TransientError](err)
	return ofStore || errors.Is(err, errOutOfTouch)
}

// QueryOptions say how an engine's queries run on a cluster. The zero value works.
type QueryOptions struct {
	// WorkerTimeout is how long a worker may be silent before its tasks go to others. It is at least two seconds.
	WorkerTimeout time.Duration
	// Started is told each query's id, once the query would outlive this process. Its context is the statement's.
	Started func(ctx context.Context, id string)
	// Keep is asked when a query has not failed, but its result will not be read to its end. Unless it returns true,
	// which leaves the query for shufsql.Engine.Attach, the query is cancelled and its objects are removed.
	Keep func(id string, reason error) bool
}

// Cluster returns the value for shufsql.Options.Cluster.
func (c *Client) Cluster(options QueryOptions) shufsql.Cluster {
	options.WorkerTimeout = max(cmp.Or(options.WorkerTimeout, DefaultWorkerTimeout), minWorkerTimeout)
	d := &driver{cluster: c, options: options}
	d.Client = &remote.Client{Store: c.store, Driver: d}
	return d
}

// A driver is the side of a query's workflow that starts it and waits for it.
type driver struct {
	*remote.Client
	cluster *Client
	options QueryOptions
}

// Submit starts the workflow too. Were that left to Drive, attaching to a query that Temporal
// has forgotten would run it again, over the first run's steps.
func (d *driver) Submit(ctx context.Context, j job.Job, env *exec.Env) (string, error) {
	id, err := d.Client.Submit(ctx, j, env)
	if err != nil {
		return "", err
	}
	if _, err := d.start(ctx, workflowID(id), queryWorkflow, queryState{Query: d.query(id), Next: 1}); err != nil {
		_ = d.cluster.abandon(context.WithoutCancel(ctx), id) // it would fail in the same way, or else a sweep does it
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf("starting the query in Temporal: %w", err))
	}
	if d.options.Started != nil {
		d.options.Started(ctx, id)
	}
	return id, nil
}

// Await adds to an error that the query is still there.
func (d *driver) Await(ctx context.Context, id string, env *exec.Env, report func(job.Progress), yield func(arrow.RecordBatch) error) (*shufsql.Profile, error) {
	profile, err := d.Client.Await(ctx, id, env, report, yield)
	if isOutOfReach(err) {
		err = fmt.Errorf("%w; query %s is left for attach, cancel or sweep", err, id)
	}
	return profile, err
}

func (d *driver) query(id string) query { return query{ID: id, WorkerTimeout: d.options.WorkerTimeout} }

func (d *driver) start(ctx context.Context, id, name string, input any) (client.WorkflowRun, error) {
	options := client.StartWorkflowOptions{ID: id, TaskQueue: d.cluster.queue, WorkflowTaskTimeout: d.options.WorkerTimeout}
	return d.cluster.temporal.ExecuteWorkflow(ctx, options, name, input)
}

// Drive implements remote.Driver.
func (d *driver) Drive(ctx context.Context, id string, report func(job.Progress)) (last int, err error) {
	following, stop := context.WithCancel(ctx)
	var followers sync.WaitGroup
	followers.Go(func() { d.follow(following, id, report) })
	followers.Go(func() { d.warnIfUnmanned(following) })
	var end queryState
	err = d.await(ctx, workflowID(id), &end)
	stop()
	followers.Wait()
	if err == nil {
		report(end.Progress)
	}
	return end.Next, err
}

// await waits for a workflow, through any outage of Temporal.
func (d *driver) await(ctx context.Context, id string, result any) error {
	for {
		err := d.cluster.temporal.GetWorkflow(ctx, id, "").Get(ctx, result)
		_, failed := errors.AsType[*temporal.WorkflowExecutionError](err)
		switch code := serviceerror.ToStatus(err).Code(); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case failed:
			return explain(err)
		case code == codes.NotFound:
			return fmt.Errorf("%w: it is in another namespace, or has outlived the namespace's retention", errOutOfTouch)
		case code != codes.Unavailable && code != codes.ResourceExhausted && code != codes.DeadlineExceeded && !errors.Is(err, context.DeadlineExceeded):
			return fmt.Errorf("%w: %w", errOutOfTouch, err)
		}
		d.cluster.logger.Warn("waiting for Temporal", "error", err)
		pause(ctx, time.Second)
	}
}

// explain finds the cause of a workflow's failure among Temporal's wrappings.
func explain(err error) error {
	if temporal.IsCanceledError(err) || temporal.IsTerminatedError(err) {
		return ErrCancelled
	}
	if temporal.IsTimeoutError(err) {
		return fmt.Errorf("a task was tried %d times, and its last worker went silent; if it ran out of memory, lower the workers' memory limit", mostTries)
	}
	if cause, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(cause.Message())
	}
	return err
}

// follow reports a query's progress until ctx ends. It skips a turn when no worker answers.
func (d *driver) follow(ctx context.Context, id string, report func(job.Progress)) {
	const interval = 500 * time.Millisecond
	ask := func(workflow string) (s status, ok bool) {
		answer, err := d.cluster.temporal.QueryWorkflow(ctx, workflow, "", statusQuery)
		ok = err == nil && answer.Get(&s) == nil
		return s, ok
	}
	for pause(ctx, interval) {
		whole, ok := ask(workflowID(id))
		for _, child := range whole.Children {
			part, _ := ask(child) // it may not have begun
			add(&whole.Progress, part.Progress)
		}
		if ok {
			report(whole.Progress)
		}
	}
}

func (d *driver) warnIfUnmanned(ctx context.Context) {
	const patience = 3 * time.Second
	if !pause(ctx, patience) {
		return
	}
	if workers, err := d.cluster.workers(ctx); err == nil && len(workers) == 0 {
		d.cluster.logger.Warn("the query waits for a worker to start", "task_queue", d.cluster.queue)
	}
}

// Restore implements remote.Driver.
func (d *driver) Restore(ctx context.Context, id string, lost remote.LostError) error {
	name := fmt.Sprintf("%s/restore/%d/%d", workflowID(id), lost.Step, lost.Task)
	if _, err := d.start(ctx, name, restoreWorkflow, restoreCall{d.query(id), lost}); err != nil {
		return fmt.Errorf("restoring the result in Temporal: %w", err)
	}
	return d.await(ctx, name, nil)
}

// Release implements remote.Driver.
func (d *driver) Release(ctx context.Context, id string, reason error) error {
	switch {
	case reason == nil:
		return d.Store.Remove(ctx, id)
	case isOutOfReach(reason), d.options.Keep != nil && !d.hasFailed(ctx, id) && d.options.Keep(id, reason):
		return nil
	}
	return d.cluster.abandon(ctx, id)
}

func (d *driver) hasFailed(ctx context.Context, id string) bool {
	ctx, cancel := context.WithTimeout(ctx, partingTimeout)
	defer cancel()
	described, err := d.cluster.temporal.DescribeWorkflow(ctx, workflowID(id), "")
	return err == nil && described.WorkflowCloseTime != nil && described.Status != enums.WORKFLOW_EXECUTION_STATUS_COMPLETED
}

// pause waits, and reports whether ctx still lasts.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
