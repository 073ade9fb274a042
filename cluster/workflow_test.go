package cluster

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/internal/remote"
)

var firstState = queryState{Query: query{ID: "q", WorkerTimeout: time.Hour}, Next: 1}

func (f *fake) environment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment().SetTestTimeout(time.Minute).SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	f.activities().register(env, env, env)
	return env
}

func finish(env *testsuite.TestWorkflowEnvironment, state queryState) (end queryState, err error) {
	env.ExecuteWorkflow(queryWorkflow, state)
	if err = env.GetWorkflowError(); err == nil {
		err = env.GetWorkflowResult(&end)
	}
	return end, err
}

func (f *fake) succeed(t *testing.T) queryState {
	t.Helper()
	end, err := finish(f.environment(), firstState)
	must(t, err)
	return end
}

func (f *fake) fail(t *testing.T, want string) error {
	t.Helper()
	_, err := finish(f.environment(), firstState)
	if err == nil || !strings.Contains(explain(err).Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
	return err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestStepsRunInTurnAndMerge(t *testing.T) {
	f := newFake(remote.Step{Stage: 1, Tasks: 8, MergeTasks: 3}, remote.Step{Stage: 2}, remote.Step{Stage: 3, Tasks: 2}, remote.Step{Stage: 3, Tasks: 1})
	end := f.succeed(t)
	equal(t, end.Next, 5)
	equal(t, end.Progress, job.Progress{Stage: 3, TasksDone: 3, Tasks: 3, RowsRead: 110})
	equal(t, slices.Sorted(slices.Values(f.merges)), []string{"1:0+3", "1:3+3", "1:6+2"})
}

func TestARetryIsTheAttemptThatCounts(t *testing.T) {
	f := newFake(remote.Step{Tasks: 1})
	f.onTask = func(_ context.Context, _, _, attempt int) error {
		if attempt == 1 {
			panic("a bug")
		}
		return nil
	}
	f.succeed(t)
	equal(t, f.committed[1], []int{3})
}

func TestAStragglerGetsASecondAttempt(t *testing.T) {
	t.Parallel()
	f := newFake(remote.Step{Tasks: 4})
	f.onTask = func(ctx context.Context, _, task, attempt int) error {
		if task == 2 && attempt == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	}
	equal(t, f.succeed(t).Progress.RowsRead, 40)
	equal(t, f.committed[1], []int{1, 1, 2, 1})
}

func TestSlowPlanningGoesToTheQueue(t *testing.T) {
	t.Parallel()
	f := newFake()
	f.onAdvance = func(ctx context.Context) error {
		if activity.GetInfo(ctx).IsLocalActivity {
			<-ctx.Done()
		}
		return ctx.Err()
	}
	equal(t, f.succeed(t).Next, 1)
}

func TestMergingIsBestEffort(t *testing.T) {
	t.Parallel()
	for _, merge := range []func(context.Context) error{
		func(context.Context) error { return errors.New("no room") },
		func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
	} {
		f := newFake(remote.Step{Tasks: 2, MergeTasks: 2})
		f.onMerge = merge
		f.succeed(t)
		equal(t, f.committed[1], []int{1, 1})
	}
}

func TestLostSegmentsAreRestoredInputsFirst(t *testing.T) {
	f := newFake(remote.Step{Tasks: 2}, remote.Step{Tasks: 2}, remote.Step{Tasks: 1})
	var restored []int
	f.onTask = func(_ context.Context, step, _, _ int) error {
		if step == 3 && len(restored) < 2 {
			return &remote.LostError{Step: 2, Task: 1}
		}
		return nil
	}
	f.onRestore = func(lost remote.LostError) (remote.Restored, error) {
		if lost.Step == 2 && len(restored) == 0 {
			return remote.Restored{}, &remote.LostError{Step: 1}
		}
		restored = append(restored, lost.Step)
		return remote.Restored{Same: true}, nil
	}
	f.succeed(t)
	equal(t, restored, []int{1, 2})
	equal(t, f.chain, []int{1, 2, 3, 4})
}

func TestOtherRowsFromARestorationVoidLaterSteps(t *testing.T) {
	for _, tasks := range []int{2, batchTasks + 1} {
		f := newFake(remote.Step{Tasks: 1}, remote.Step{Tasks: 1}, remote.Step{Tasks: tasks})
		f.onTask = func(_ context.Context, step, task, _ int) error {
			if step == 3 && task == 1 {
				return &remote.LostError{Step: 2}
			}
			return nil
		}
		f.onRestore = func(remote.LostError) (remote.Restored, error) { return remote.Restored{After: 1}, nil }
		f.succeed(t)
		equal(t, f.chain, []int{1, 4, 5, 6})
	}
}

func TestEndlessLossesEndTheQuery(t *testing.T) {
	for same, want := range map[bool]string{true: "kept failing", false: "went back 10 times"} {
		f := newFake(remote.Step{Tasks: 1})
		f.onTask = func(context.Context, int, int, int) error { return &remote.LostError{} }
		f.onRestore = func(remote.LostError) (remote.Restored, error) { return remote.Restored{Same: same}, nil }
		_ = f.fail(t, want)
	}
}

func TestAResultIsRestoredOnlyWithTheSameRows(t *testing.T) {
	for _, same := range []bool{true, false} {
		f := newFake()
		f.onRestore = func(remote.LostError) (remote.Restored, error) { return remote.Restored{Same: same}, nil }
		env := f.environment()
		env.ExecuteWorkflow(restoreWorkflow, restoreCall{Query: firstState.Query})
		equal(t, env.GetWorkflowError() == nil, same)
	}
}

func TestOnlyUnknownFailuresAreRetriedAndHidden(t *testing.T) {
	for _, c := range []struct {
		cause error
		want  string
		tries int
	}{
		{remote.ErrFailed, "the query failed", 1},
		{remote.ErrVersion, "must be of one version", 1},
		{remote.ErrGone, "does not hold the query", 1},
		{errors.New("secret"), "the log of worker 1@test says why", mostTries},
	} {
		f, tries := newFake(remote.Step{Tasks: 1}), 0
		f.onTask = func(context.Context, int, int, int) error { tries++; return c.cause }
		equal(t, strings.Contains(f.fail(t, c.want).Error(), "secret"), false)
		equal(t, tries, c.tries)
	}
}

func TestCancellingRemovesTheObjects(t *testing.T) {
	for _, tasks := range []int{2, batchTasks + 1} {
		f := newFake(remote.Step{Tasks: tasks})
		env := f.environment()
		f.onTask = func(ctx context.Context, _, task, _ int) error {
			if task == 0 {
				env.CancelWorkflow()
				<-ctx.Done()
			}
			return ctx.Err()
		}
		_, err := finish(env, firstState)
		equal(t, explain(err), ErrCancelled)
		equal(t, f.removed, true)
	}
}

func TestALongHistoryContinuesAsNew(t *testing.T) {
	f := newFake(remote.Step{Tasks: 1}, remote.Step{Tasks: 1})
	env := f.environment()
	env.SetCurrentHistoryLength(renewalEvents)
	_, err := finish(env, firstState)
	renewal, ok := errors.AsType[*workflow.ContinueAsNewError](err)
	if !ok {
		t.Fatal(err)
	}
	var state queryState
	must(t, converter.GetDefaultDataConverter().FromPayloads(renewal.Input, &state))
	end, err := finish(f.environment(), state)
	must(t, err)
	equal(t, end.Progress.RowsRead, 20)
	equal(t, f.chain, []int{1, 2, 3})
}

func TestCapacityIsSummedAndFitsTheSmallestWorker(t *testing.T) {
	self := identity{"a", remote.Capacity{Threads: 4, PoolBytes: 400}}
	others := []identity{self, {"b", remote.Capacity{Threads: 8, PoolBytes: 600}}, {"c", remote.Capacity{Threads: 1, PoolBytes: 200}}}
	equal(t, self.among(others), remote.Capacity{Slots: 13, Threads: 8, PoolBytes: 600})
}
