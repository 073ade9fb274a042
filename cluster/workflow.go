package cluster

import (
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/internal/remote"
)

// Temporal allows a workflow 51,200 events, and 2,000 pending activities or children.
const (
	// batchTasks is the most tasks that one workflow runs for a step. A task takes up to six events.
	batchTasks = 500
	// mostChildren is the most batches that run at once.
	mostChildren = 500
	// renewalEvents is the length of history at which the next step continues as a new workflow.
	renewalEvents = 4000
	// mostRewinds ends a query whose store keeps losing what cannot be made again.
	mostRewinds = 10
)

// A queryState is where a query stands between two steps.
type queryState struct {
	Query    query
	Capacity remote.Capacity
	// After is the last step that was committed, and Next a number that no step has had.
	After, Next int
	Rewinds     int
	Progress    job.Progress
}

// A queryRun is one run of a query's workflow.
type queryRun struct {
	queryState
	children []string // the ids of those that are running
}

// runQuery is the workflow of a query. It returns the state in which Next is the step that holds the result.
func runQuery(ctx workflow.Context, state queryState) (queryState, error) {
	r := &queryRun{queryState: state}
	err := workflow.SetQueryHandler(ctx, statusQuery, func() (status, error) { return status{r.Progress, r.children}, nil })
	if err == nil {
		err = r.runSteps(ctx)
	}
	if ctx.Err() != nil {
		// The cancellation may have come from Temporal's own tools, which know nothing of the store.
		lasting, _ := workflow.NewDisconnectedContext(ctx)
		if err = r.Query.call(lasting, removeActivity, r.Query, nil); err == nil {
			err = ctx.Err()
		}
	}
	return r.queryState, err
}

func (r *queryRun) runSteps(ctx workflow.Context) error {
	if r.Capacity.Slots == 0 {
		if err := r.Query.call(ctx, measureActivity, r.Query, &r.Capacity); err != nil {
			return err
		}
	}
	for {
		var next advanced
		err := r.Query.callNearby(ctx, advanceActivity, advanceCall{r.Query, r.Capacity, r.After, r.Next}, &next)
		if err != nil || next.Step.Done {
			return err
		}
		back := next.Rewind
		if back == nil {
			if back, err = r.runStep(ctx, next.Step); err != nil {
				return err
			}
		}
		r.After, r.Next = r.Next, r.Next+1
		if back != nil {
			r.After, r.Rewinds = back.After, r.Rewinds+1
		}
		if r.Rewinds > mostRewinds {
			return permanent(fmt.Errorf("the query went back %d times for segments that were lost; see what removes or damages the store's objects", mostRewinds))
		}
		if info := workflow.GetInfo(ctx); info.GetCurrentHistoryLength() >= renewalEvents || info.GetContinueAsNewSuggested() {
			return workflow.NewContinueAsNewError(ctx, queryWorkflow, r.queryState)
		}
	}
}

// runStep runs and commits all of a step's tasks, unless the query must go back.
func (r *queryRun) runStep(ctx workflow.Context, step remote.Step) (*rewind, error) {
	if step.Stage != r.Progress.Stage {
		r.Progress.Stage, r.Progress.TasksDone, r.Progress.Tasks = step.Stage, 0, 0
	}
	r.Progress.Tasks += step.Tasks
	whole := batch{Query: r.Query, Step: r.Next, Tasks: step.Tasks, MergeTasks: min(step.MergeTasks, batchTasks)}
	if whole.Tasks <= batchTasks {
		return whole.run(ctx, &r.Progress)
	}
	return r.runChildren(ctx, whole)
}

// runChildren gives a large step to child workflows, enough at a time that the workers never wait for the next.
func (r *queryRun) runChildren(ctx workflow.Context, whole batch) (_ *rewind, err error) {
	ctx, cancel := workflow.WithCancel(ctx)
	defer func() { cancel(); r.children = nil }()
	size := batchTasks - batchTasks%max(whole.MergeTasks, 1)
	atOnce := min(r.Capacity.Slots/size+2, mostChildren)
	ended := workflow.NewSelector(ctx)
	var back *rewind
	for first := 0; err == nil && back == nil && (first < whole.Tasks || len(r.children) > 0); {
		if first >= whole.Tasks || len(r.children) == atOnce {
			ended.Select(ctx)
			continue
		}
		part, id := whole, fmt.Sprintf("%s/%d/%d", workflowID(r.Query.ID), whole.Step, first)
		part.First, part.Tasks = first, min(size, whole.Tasks-first)
		first, r.children = first+part.Tasks, append(r.children, id)
		child := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{WorkflowID: id, WorkflowTaskTimeout: r.Query.WorkerTimeout})
		ended.AddFuture(workflow.ExecuteChildWorkflow(child, batchWorkflow, part), func(f workflow.Future) {
			var done batchDone
			err = f.Get(ctx, &done)
			back, r.children = done.Rewind, slices.DeleteFunc(r.children, func(other string) bool { return other == id })
			add(&r.Progress, done.Progress)
		})
	}
	return back, err
}

// restoreResult is the workflow that a client starts when it finds a segment of the result lost.
func restoreResult(ctx workflow.Context, call restoreCall) error {
	var back *rewind
	if err := call.Query.call(ctx, restoreActivity, call, &back); err != nil || back == nil {
		return err
	}
	return permanent(errors.New("a part of the result was lost, and gave other rows when it was computed again; run the query again"))
}

// permanent returns an error that Temporal does not retry. Its text goes in the history.
func permanent(err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), "", nil)
}
