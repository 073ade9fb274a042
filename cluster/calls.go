package cluster

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/internal/remote"
)

// This file is all that passes through Temporal, and so all that a history holds: names, ids and numbers.
// A change to it, or to the order of a workflow's calls, needs a new remote.FormatVersion.

const (
	queryWorkflow   = "shufsql.Query"
	batchWorkflow   = "shufsql.Batch"
	restoreWorkflow = "shufsql.RestoreResult"
	statusQuery     = "status"

	measureActivity = "measure"
	advanceActivity = "advance"
	taskActivity    = "task"
	mergeActivity   = "merge"
	commitActivity  = "commit"
	restoreActivity = "restore"
	removeActivity  = "remove"

	// Tasks and merges have queues of their own, so that neither they nor the planning wait behind another kind.
	tasksSuffix, mergesSuffix = "-tasks", "-merges"

	// mostTries and the back-off let an activity outlast two minutes of a store's outage.
	mostTries = 10
)

func workflowID(query string) string { return "shufsql/" + query }

// A query is what each of its workflows and activities knows of it.
type query struct {
	ID            string
	WorkerTimeout time.Duration
}

// activities returns a context for the query's activities on the queue with a suffix.
func (q query) activities(ctx workflow.Context, suffix string) workflow.Context {
	const unlimited = 365 * 24 * time.Hour // heartbeats tell a long task from a dead one
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: workflow.GetInfo(ctx).TaskQueueName + suffix, StartToCloseTimeout: unlimited, HeartbeatTimeout: q.WorkerTimeout,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 30 * time.Second, MaximumAttempts: mostTries},
	})
}

// call runs an activity that plans or keeps the books, and waits for it.
func (q query) call(ctx workflow.Context, activity string, input, output any) error {
	return workflow.ExecuteActivity(q.activities(ctx, ""), activity, input).Get(ctx, output)
}

// callNearby first gives an activity a moment on the workflow's own worker, which saves two trips through Temporal's queues.
// That try may be repeated with no record, so its outcome must follow from its input.
func (q query) callNearby(ctx workflow.Context, activity string, input, output any) error {
	nearby := workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		StartToCloseTimeout: minWorkerTimeout / 2, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	if workflow.ExecuteLocalActivity(nearby, activity, input).Get(ctx, output) == nil {
		return nil
	}
	return q.call(ctx, activity, input, output)
}

type advanceCall struct {
	Query       query
	Capacity    remote.Capacity
	After, Next int
}

type advanced struct {
	Step   remote.Step
	Rewind *rewind `json:",omitempty"`
}

// A rewind says that a lost segment came back with other rows, so that the steps after this one are void.
type rewind struct{ After int }

type taskCall struct {
	Query       query
	Step, Task  int
	Speculative bool `json:",omitempty"`
}

type taskDone struct {
	Attempt int
	Took    time.Duration
	Work    remote.Work
	Rewind  *rewind `json:",omitempty"`
}

// A rangeCall names the attempts that count at the tasks from First on.
type rangeCall struct {
	Query       query
	Step, First int
	Attempts    []int
}

type restoreCall struct {
	Query query
	Lost  remote.LostError
}

// A status is a workflow's answer to statusQuery. Its progress leaves out that of the running children.
type status struct {
	Progress job.Progress
	Children []string
}

func add(to *job.Progress, part job.Progress) {
	to.TasksDone += part.TasksDone
	to.RowsRead += part.RowsRead
	to.SpilledBytes += part.SpilledBytes
}
