package cluster

import (
	"encoding/json"
	"testing"
	"time"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/shufsql/shufsql/internal/remote"
)

// The most events that a call adds to a history: three of its own, and three for each workflow task that it causes.
const activityEvents, timerEvents, childEvents = 6, 6, 9

// A ledger counts what each workflow asks of Temporal, since the test environment keeps no history.
type ledger struct {
	interceptor.WorkerInterceptorBase
	accounts []*account
}

type account struct {
	interceptor.WorkflowInboundInterceptorBase
	events, calls, largestPayload int
}

type accountant struct {
	interceptor.WorkflowOutboundInterceptorBase
	*account
}

func (l *ledger) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	a := &account{}
	a.Next, l.accounts = next, append(l.accounts, a)
	return a
}

func (a *account) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return a.Next.Init(&accountant{interceptor.WorkflowOutboundInterceptorBase{Next: next}, a})
}

func (a *account) charge(events int, args []any) {
	payload, _ := json.Marshal(args) // as Temporal will, which reports any failure
	a.events, a.calls, a.largestPayload = a.events+events, a.calls+1, max(a.largestPayload, len(payload))
}

func (a *accountant) ExecuteActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	a.charge(activityEvents, args)
	return a.Next.ExecuteActivity(ctx, name, args...)
}

func (a *accountant) ExecuteLocalActivity(ctx workflow.Context, name string, args ...any) workflow.Future {
	a.charge(activityEvents, args)
	return a.Next.ExecuteLocalActivity(ctx, name, args...)
}

func (a *accountant) ExecuteChildWorkflow(ctx workflow.Context, name string, args ...any) workflow.ChildWorkflowFuture {
	a.charge(childEvents, args)
	return a.Next.ExecuteChildWorkflow(ctx, name, args...)
}

func (a *accountant) NewTimer(ctx workflow.Context, d time.Duration) workflow.Future {
	a.charge(timerEvents, nil)
	return a.Next.NewTimer(ctx, d)
}

func TestAHundredThousandTasksKeepWithinTemporalsLimits(t *testing.T) {
	tasks := 100_000
	if testing.Short() {
		tasks = 1200
	}
	f, l := newFake(remote.Step{Tasks: tasks, MergeTasks: 32}), &ledger{}
	env := f.environment().SetWorkerOptions(worker.Options{Interceptors: []interceptor.WorkerInterceptor{l}, DeadlockDetectionTimeout: time.Minute})
	end, err := finish(env, firstState)
	must(t, err)
	equal(t, end.Progress.TasksDone, tasks)
	equal(t, len(f.merges), (tasks+31)/32)
	var most account
	for _, a := range l.accounts {
		most.events, most.calls, most.largestPayload = max(most.events, a.events), max(most.calls, a.calls), max(most.largestPayload, a.largestPayload)
	}
	t.Logf("%d workflows, with at most %d events, %d calls, and %d bytes in a payload", len(l.accounts), most.events, most.calls, most.largestPayload)
	// A step may begin just short of renewal, and all of a workflow's calls could be pending at once.
	if most.events+renewalEvents > 51_200 || most.calls > 2000 || most.largestPayload > 2<<20 {
		t.Error("that passes a limit")
	}
}
