package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/shufsql/shufsql/internal/remote"
)

// A fake is an executor whose queries are a list of steps that do nothing. It holds its caller to package remote's rules.
type fake struct {
	steps []remote.Step
	// These, if they are set, can delay or fail a call.
	onTask    func(ctx context.Context, step, task, attempt int) error
	onAdvance func(ctx context.Context) error
	onMerge   func(ctx context.Context) error
	onRestore func(remote.LostError) (remote.Restored, error)

	mu        sync.Mutex
	position  map[int]int // in steps, from one, by a step's number
	finished  map[[3]int]bool
	committed map[int][]int // the attempts, by a step's number
	chain     []int         // the numbers of the steps that led to the result
	merges    []string
	removed   bool
}

func newFake(steps ...remote.Step) *fake {
	return &fake{steps: steps, position: map[int]int{}, finished: map[[3]int]bool{}, committed: map[int][]int{}}
}

func (f *fake) activities() *activities {
	return &activities{
		executor: f, name: "1@test", logger: slog.New(slog.DiscardHandler), metrics: newMetrics(nil, nil),
		capacity: func(context.Context) (remote.Capacity, error) { return remote.Capacity{Slots: 8, Threads: 1}, nil },
		remove: func(context.Context, string) error {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.removed = true
			return nil
		},
	}
}

func broken(format string, args ...any) error {
	return fmt.Errorf("%w: %s", remote.ErrFailed, fmt.Sprintf(format, args...))
}

func (f *fake) Advance(ctx context.Context, _ string, _ remote.Capacity, after, next int) (remote.Step, error) {
	if f.onAdvance != nil {
		if err := f.onAdvance(ctx); err != nil {
			return remote.Step{}, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.position[next] != 0 || slices.Contains(f.committed[after], 0) {
		return remote.Step{}, broken("step %d was used, or %d was not committed", next, after)
	}
	done := f.position[after]
	if f.position[next], f.chain = done+1, append(f.chain[:done], next); done == len(f.steps) {
		return remote.Step{Done: true}, nil
	}
	f.committed[next] = make([]int, f.steps[done].Tasks)
	return f.steps[done], nil
}

func (f *fake) RunTask(ctx context.Context, _ string, step, task, attempt int) (remote.Work, error) {
	if f.onTask != nil {
		if err := f.onTask(ctx, step, task, attempt); err != nil {
			return remote.Work{}, err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.finished[[3]int{step, task, attempt}] = true
	return remote.Work{RowsRead: 10}, nil
}

func (f *fake) Merge(ctx context.Context, _ string, step, first int, attempts []int) error {
	if f.onMerge != nil {
		return f.onMerge(ctx)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.merges = append(f.merges, fmt.Sprintf("%d:%d+%d", step, first, len(attempts)))
	return nil
}

func (f *fake) Commit(_ context.Context, _ string, step, first int, attempts []int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, attempt := range attempts {
		if !f.finished[[3]int{step, first + i, attempt}] || f.committed[step][first+i] != 0 {
			return broken("task %d is unfinished, or was committed", first+i)
		}
		f.committed[step][first+i] = attempt
	}
	return nil
}

func (f *fake) Restore(_ context.Context, _ string, lost remote.LostError) (remote.Restored, error) {
	return f.onRestore(lost)
}
