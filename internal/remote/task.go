package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/sched"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/vector"
)

// RunTask runs one attempt at a task. Tries that may overlap should have different numbers.
func (w *Worker) RunTask(ctx context.Context, query string, step, task, attempt int) (work Work, _ error) {
	err := w.serve(ctx, query, step, func(q *served) error {
		record, err := q.step(ctx, step)
		if err != nil {
			return err
		}
		q.moveTo(step, record)
		t, err := q.runTask(ctx, step, task)
		if err != nil {
			return err
		}
		work = Work{RowsRead: t.rowsRead, SpilledBytes: t.Effort.Costs.SpilledBytes, PushedBytes: bytesOf(t.Segments)}
		return q.save(ctx, receiptName(step, task, attempt), t.receipt)
	})
	return work, err
}

// Restore runs a committed task again.
func (w *Worker) Restore(ctx context.Context, query string, lost LostError) (restored Restored, _ error) {
	err := w.serve(ctx, query, lost.Step, func(q *served) error {
		out, err := q.output(ctx, lost.Step)
		if err != nil {
			return err
		}
		at := slices.IndexFunc(out.pieces, func(p piece) bool { return p.First <= lost.Task && lost.Task < p.First+len(p.Attempts) })
		if at < 0 {
			return fmt.Errorf("internal error: task %d of step %d was never committed", lost.Task, lost.Step)
		}
		p := out.pieces[at]
		before, err := q.receipts(ctx, lost.Step, lost.Task, p.Attempts[lost.Task-p.First:][:1])
		if err != nil {
			return err
		}
		// Segments are named by their bytes, so the same rows have just replaced what was lost.
		t, err := q.runTask(ctx, lost.Step, lost.Task)
		if err == nil {
			restored = Restored{Same: slices.Equal(namesOf(t.Segments), namesOf(segmentsOf(before))), After: t.step.After}
		}
		return err
	})
	return restored, err
}

// A task is one run of a task in this process.
type task struct {
	receipt
	q      *served
	number int // of the step
	step   *stepRecord
	slices []plan.Slice
	nodes  []plan.Node // that the slices pass through

	env      *exec.Env
	releases []func()
	lane     int
	rowsRead int64
	files    []*exchange.File
}

// runTask runs a task, and pushes its segments.
func (q *served) runTask(ctx context.Context, number, index int) (*task, error) {
	step, err := q.step(ctx, number)
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(step.Tasks) {
		return nil, fmt.Errorf("internal error: step %d has no task %d", number, index)
	}
	t := &task{q: q, number: number, step: step, slices: step.Tasks[index]}
	for i, s := range t.slices {
		if i == 0 || !slices.Equal(s.Branches, t.slices[i-1].Branches) {
			t.nodes = append(t.nodes, s.Path(step.Fragment)...)
		}
	}
	var changes storage.Changes
	err = t.runSeated(changes.Watch(ctx))
	if changed := changes.Err(); changed != nil {
		for _, file := range t.files {
			_ = file.Remove() // or else it goes with its Disk
		}
		return nil, changed
	}
	if err != nil && step.WantedRows > 0 && len(step.Tasks) > 1 && sanitized(ctx, err) == nil {
		t.receipt = receipt{Failed: true}
		return t, nil
	} else if err != nil {
		return nil, err
	}
	// Another task has the seat by now.
	start := time.Now()
	t.Segments, err = q.push(ctx, fmt.Sprintf(taskSegments, number, index), t.files)
	t.Effort.Costs.Write += time.Since(start)
	t.Effort.Task.Seconds += time.Since(start).Seconds()
	return t, err
}

func (t *task) runSeated(ctx context.Context) error {
	w := t.q.w
	files, err := t.q.openFiles(ctx, t.nodes)
	if err != nil {
		return err
	}
	threads := sched.ThreadsFor(t.nodes, &exec.Env{Tables: files}, w.budget.Threads, w.budget.PoolBytes)
	return w.seated(ctx, max(w.budget.Threads/threads, w.seatsFor(t.step.Capacity)), func() error {
		t.lane = <-w.lanes
		defer func() { w.lanes <- t.lane }()
		for {
			t.env = t.q.newEnv(ctx, t.step.Capacity, w.pool, w.options.SpillDirs)
			t.env.Tables = slices.Clone(files)
			err := t.run(ctx)
			lost, ok := errors.AsType[lostMerge](err)
			if !ok {
				return err
			}
			w.options.Logger.WarnContext(ctx, "reading unmerged segments instead", "query", t.q.id, "error", lost)
			t.q.lostMerges.Store(lost, true)
		}
	})
}

// run leaves the task's rows in files, and the rest of what it made in its receipt.
func (t *task) run(ctx context.Context) (err error) {
	t.receipt = receipt{Effort: effort{Process: t.q.w.process}}
	defer func() {
		err = errors.Join(err, t.env.Close())
		for _, release := range t.releases {
			release()
		}
		t.releases = nil
	}()
	if err := t.openInputs(ctx); err != nil {
		return err
	}
	start := since(t.q.job.Submitted)
	out, err := t.env.OpenOutput(t.step.Fragment, t.q.w.disk)
	if err != nil {
		return err
	}
	e := &t.Effort
	if e.Counters, err = t.pipe(ctx, out); err != nil {
		return err
	}
	if t.Summary = out.Summary(); t.step.HasLater {
		t.Matches = t.env.Matches()
	}
	during := out.Costs()
	if t.files, err = out.Export(); err != nil {
		return err
	}
	e.Costs, e.Task, t.rowsRead = out.Costs(), t.profiled(start, e.Counters), t.env.RowsRead.Load()
	e.Costs.Partition, e.Costs.SpilledBytes = max(during.Partition-during.Compress-during.Write, 0), t.env.Disk.WrittenBytes()
	e.PeakBytes += t.env.Memory.PeakBytes()
	e.Task.Wave = t.step.Wave
	return nil
}

func (t *task) profiled(startSeconds float64, c exec.Counters) profile.Task {
	return profile.Task{
		RowsIn: c.RowsIn, BytesIn: c.BytesIn, RowsOut: c.RowsOut, Worker: t.lane,
		StartSeconds: startSeconds, Seconds: max(since(t.q.job.Submitted)-startSeconds, 0),
	}
}

// errEnough stops a task that has made all the rows that are wanted.
var errEnough = errors.New("the limit is met")

// pipe pushes the slices through the fragment.
func (t *task) pipe(ctx context.Context, out *exec.Shuffle) (_ exec.Counters, err error) {
	var fragment plan.Node = t.step.Fragment
	var limited exec.Consumer
	if wanted := t.step.WantedRows; wanted > 0 {
		writer := out.NewWriter()
		defer func() { err = errors.Join(err, writer.Close()) }()
		fragment, limited = t.step.Fragment.Input, func(b *vector.Batch) error {
			wanted -= int64(b.Rows)
			if err := writer.WriteBatch(b); err != nil || wanted > 0 {
				return err
			}
			return errEnough
		}
	}
	pipeline := exec.NewPipeline(ctx, t.env, fragment, limited)
	defer func() { err = errors.Join(err, pipeline.Close()) }()
	if err = pipeline.Run(plan.Task{Slices: t.slices}); err == nil {
		err = pipeline.Flush()
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	// Some operators end early and quietly once ctx does, and such rows must never count.
	return pipeline.Counters, errors.Join(err, ctx.Err())
}
