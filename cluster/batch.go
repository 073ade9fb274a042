package cluster

import (
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/shufsql/shufsql/internal/job"
)

// A task is a straggler once all but the last quarter of its batch have ended, and none has for
// stragglerFactor times their median, or minPatience if that is longer. A workflow is not told when an activity starts,
// but a slot is freed only when a task ends, so whatever is running then has run for at least that long.
const (
	stragglerShare  = 4
	stragglerFactor = 2
	minPatience     = 2 * time.Second
)

// A batch is neighbouring tasks of a step, few enough for one workflow.
type batch struct {
	Query              query
	Step, First, Tasks int
	MergeTasks         int // in a group, or zero for no merging
}

type batchDone struct {
	Progress job.Progress
	Rewind   *rewind `json:",omitempty"`
}

// runBatch is the workflow of a batch that is only a part of its step.
func runBatch(ctx workflow.Context, b batch) (done batchDone, err error) {
	err = workflow.SetQueryHandler(ctx, statusQuery, func() (status, error) { return status{Progress: done.Progress}, nil })
	if err == nil {
		done.Rewind, err = b.run(ctx, &done.Progress)
	}
	return done, err
}

// A batchRun picks the attempt that counts at each task: the first to end.
type batchRun struct {
	batch
	progress *job.Progress
	events   workflow.Selector

	contexts []workflow.Context // of each task's attempts
	cancels  []workflow.CancelFunc
	winners  []int           // zero until the task has ended
	took     []time.Duration // by the winners
	lastEnd  time.Time
	merging  int

	waiting bool // for a timer
	back    *rewind
	err     error
}

// run runs, merges and commits the tasks, unless the query must go back.
func (b batch) run(ctx workflow.Context, progress *job.Progress) (*rewind, error) {
	if b.Tasks == 0 {
		return nil, nil
	}
	running, cancel := workflow.WithCancel(ctx)
	r := &batchRun{batch: b, progress: progress, events: workflow.NewSelector(ctx), winners: make([]int, b.Tasks)}
	for i := range b.Tasks {
		attempts, cancel := workflow.WithCancel(b.Query.activities(running, tasksSuffix))
		r.contexts, r.cancels = append(r.contexts, attempts), append(r.cancels, cancel)
		r.attempt(running, i, false)
	}
	r.awaitTasks(running)
	r.awaitMerges(running)
	cancel()
	if r.stopped() {
		return r.back, r.err
	}
	return nil, b.Query.callNearby(ctx, commitActivity, rangeCall{b.Query, b.Step, b.First, r.winners}, nil)
}

func (r *batchRun) stopped() bool { return r.err != nil || r.back != nil }

func (r *batchRun) awaitTasks(ctx workflow.Context) {
	for speculated := false; len(r.took) < r.Tasks && !r.stopped(); {
		switch left := r.Tasks - len(r.took); {
		case speculated || len(r.took) == 0 || left > max(r.Tasks/stragglerShare, 1):
		case r.outOfPatience(ctx):
			speculated = true
			for i, winner := range r.winners {
				if winner == 0 {
					r.attempt(ctx, i, true)
				}
			}
		}
		r.events.Select(ctx)
	}
}

// awaitMerges gives up on merges as it would on a straggler, since readers can do without them.
func (r *batchRun) awaitMerges(ctx workflow.Context) {
	for r.merging > 0 && !r.stopped() && ctx.Err() == nil && !r.outOfPatience(ctx) {
		r.events.Select(ctx)
	}
}

// outOfPatience reports whether nothing has ended for too long. If not, it sees that there is an event by then.
func (r *batchRun) outOfPatience(ctx workflow.Context) bool {
	if r.waiting {
		return false
	}
	slices.Sort(r.took)
	left := max(stragglerFactor*r.took[len(r.took)/2], minPatience) - workflow.Now(ctx).Sub(r.lastEnd)
	if r.waiting = left > 0; r.waiting {
		r.events.AddFuture(workflow.NewTimer(ctx, left), func(workflow.Future) { r.waiting = false })
	}
	return !r.waiting
}

func (r *batchRun) attempt(ctx workflow.Context, i int, speculative bool) {
	call := taskCall{r.Query, r.Step, r.First + i, speculative}
	r.events.AddFuture(workflow.ExecuteActivity(r.contexts[i], taskActivity, call), func(f workflow.Future) {
		if r.winners[i] != 0 {
			return
		}
		var done taskDone
		r.err = f.Get(ctx, &done)
		if r.back = done.Rewind; r.stopped() {
			return
		}
		r.cancels[i]()
		r.winners[i], r.took, r.lastEnd = done.Attempt, append(r.took, done.Took), workflow.Now(ctx)
		add(r.progress, job.Progress{TasksDone: 1, RowsRead: done.Work.RowsRead, SpilledBytes: done.Work.SpilledBytes})
		r.mergeAround(ctx, i)
	})
}

// mergeAround merges the group of a task, if that was the last of it to end.
func (r *batchRun) mergeAround(ctx workflow.Context, i int) {
	if r.MergeTasks == 0 {
		return
	}
	first := i - i%r.MergeTasks
	group := r.winners[first:min(first+r.MergeTasks, r.Tasks)]
	if len(group) < 2 || slices.Contains(group, 0) {
		return
	}
	r.merging++
	merge := workflow.ExecuteActivity(r.Query.activities(ctx, mergesSuffix), mergeActivity, rangeCall{r.Query, r.Step, r.First + first, group})
	r.events.AddFuture(merge, func(workflow.Future) { r.merging, r.lastEnd = r.merging-1, workflow.Now(ctx) })
}
