package sched

import (
	"context"
	"errors"
	"time"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/vector"
)

// A worker runs tasks on one goroutine. It keeps one pipeline for as long as it keeps its seat,
// so that buffers are reused and partial results combine across tasks.
type worker struct {
	*stage
	number  int
	backlog *backlog
	seat    seat

	pipeline *exec.Pipeline
	memory   *memory.Account  // the pipeline's
	task     int              // its position among all of the stage's
	overflow *exchange.Writer // of the task's rows, once it has stopped waiting for the reader
	handing  time.Duration    // spent handing rows over
}

// work runs tasks until the backlog is empty, with a pause whenever it owes its seat or is far ahead of the reader.
func (w *worker) work(ctx context.Context) error {
	for ctx.Err() == nil && w.seat.take(ctx, w.backlog.emptied) {
		more, overflowed, err := w.sit(ctx)
		if err == nil && overflowed {
			err = w.output.awaitRead(ctx, w.task)
		}
		if err != nil || !more {
			return err
		}
	}
	return nil
}

// sit runs tasks through one pipeline, and then leaves the seat.
func (w *worker) sit(ctx context.Context) (more, overflowed bool, err error) {
	defer w.seat.leave()
	defer func() { err = errors.Join(err, w.closePipeline()) }()
	for {
		var i int
		if i, more = w.backlog.take(); !more {
			break
		}
		w.task = w.backlog.first + i
		if overflowed, err = w.runTask(ctx, plan.Task{Fragment: w.fragment.node, Slices: w.backlog.tasks[i]}); err != nil {
			return false, false, err
		}
		if overflowed || ctx.Err() != nil || w.seat.isOwed() {
			break
		}
	}
	if w.pipeline != nil && w.pipeline.Buffers() && ctx.Err() == nil {
		err = w.timed(profile.Task{Flush: true}, w.pipeline.Flush)
	}
	return more, overflowed, err
}

func (w *worker) runTask(ctx context.Context, task plan.Task) (overflowed bool, err error) {
	if w.q.RoundTrip {
		data, err := task.Encode()
		if err != nil {
			return false, err
		}
		if task, err = plan.DecodeTask(data); err != nil {
			return false, err
		}
	}
	if w.pipeline == nil {
		env := *w.q.env
		w.memory = env.Memory.Child()
		env.Memory = w.memory
		w.pipeline = exec.NewPipeline(ctx, &env, task.Fragment, func(b *vector.Batch) error { return w.put(ctx, b) })
	}
	err = w.timed(profile.Task{}, func() error { return w.pipeline.Run(task) })
	if overflowed = w.overflow != nil; overflowed {
		err, w.overflow = errors.Join(err, w.overflow.Close()), nil
	}
	if err != nil {
		return false, err
	}
	if w.q.Meter.endTask(); w.output != nil {
		w.output.end(w.task)
	}
	return overflowed, nil
}

func (w *worker) timed(task profile.Task, run func() error) error {
	before, start := w.pipeline.Counters, w.q.history.seconds()
	err := run()
	after := w.pipeline.Counters
	task.RowsIn, task.BytesIn, task.RowsOut = after.RowsIn-before.RowsIn, after.BytesIn-before.BytesIn, after.RowsOut-before.RowsOut
	task.StartSeconds, task.Seconds, task.Worker, task.Wave = start, w.q.history.seconds()-start, w.number, w.backlog.wave
	w.q.history.sample()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record.Tasks = append(w.record.Tasks, task)
	return err
}

func (w *worker) closePipeline() error {
	pipeline := w.pipeline
	if w.pipeline = nil; pipeline == nil {
		return nil
	}
	err := pipeline.Close()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.counters = append(w.counters, pipeline.Counters)
	w.record.Phases.Output, w.handing = w.record.Phases.Output+w.handing.Seconds(), 0
	return err
}

// put hands a batch of the result over.
func (w *worker) put(ctx context.Context, b *vector.Batch) error {
	defer func(start time.Time) { w.handing += time.Since(start) }(time.Now())
	if w.overflow == nil && !w.output.hasRoom(w.task) {
		if err := w.awaitReader(ctx); err != nil {
			return err
		}
	}
	if w.overflow != nil {
		return w.overflow.WriteBatch(b)
	}
	if err := b.AllowForCopies(w.memory, memory.ResultCopies); err != nil {
		return err
	}
	return w.output.put(w.task, b)
}

// awaitReader waits for room, but never makes another worker wait for the reader too. It either
// leaves its seat meanwhile, or, if it holds too much for that, opens an overflow to finish the task into.
func (w *worker) awaitReader(ctx context.Context) error {
	stalled := make(chan struct{})
	defer time.AfterFunc(quantum, func() { close(stalled) }).Stop()
	if room, err := w.output.awaitRoom(ctx, w.task, stalled); room || err != nil {
		return err
	}
	if room, err := w.output.awaitRoom(ctx, w.task, w.seat.lane.whenWanted()); room || err != nil {
		return err
	}
	heldBytes := w.memory.UsedBytes()
	if !w.q.Admission.park(heldBytes) {
		var err error
		w.overflow, err = w.output.openOverflow(w.task)
		return err
	}
	defer w.q.Admission.unpark(heldBytes)
	w.seat.leave()
	if _, err := w.output.awaitRoom(ctx, w.task, nil); err != nil || w.seat.take(ctx, nil) {
		return err
	}
	return context.Cause(ctx)
}
