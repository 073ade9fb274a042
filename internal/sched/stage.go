package sched

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/vector"
)

// A stage runs a fragment's tasks. Each worker keeps one pipeline for all the tasks that it takes,
// so that buffers are reused and partial results combine across tasks.
type stage struct {
	q        *query
	fragment *fragment
	output   *orderedOutput // nil if the fragment's root takes the rows
	workers  []worker
	endTurn  func()

	mu     sync.Mutex
	record *profile.Stage
}

type worker struct {
	pipeline *exec.Pipeline
	task     int // its position among all of the stage's
	number   int
	output   time.Duration // spent handing rows over
}

func (q *query) newStage(id int, f *fragment) *stage {
	s := &stage{q: q, fragment: f, workers: make([]worker, q.threadsFor(f)), record: q.describe(id, f)}
	for i := range s.workers {
		s.workers[i].number = i
	}
	q.profile.Stages = append(q.profile.Stages, s.record)
	return s
}

// run runs the waves in turn, and then frees the stage's inputs.
func (s *stage) run(ctx context.Context, output *orderedOutput) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s.output, s.endTurn = output, func() {}
	tasks := len(slices.Concat(s.fragment.waves...))
	s.q.Meter.beginStage(tasks)
	// A stage of one task needs little, and so a small query never queues.
	if tasks > 1 {
		if s.endTurn, err = s.q.Admission.await(ctx); err != nil {
			return err
		}
	}
	defer s.endTurn()
	defer func() { err = errors.Join(err, s.close()) }()
	first := 0
	for number, wave := range s.fragment.waves {
		var taken atomic.Int64
		s.onWorkers(cancel, min(len(wave), len(s.workers)), func(w *worker) error {
			for i := int(taken.Add(1)) - 1; i < len(wave) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				w.task = first + i
				if err := s.runTask(ctx, w, plan.Task{Fragment: s.fragment.node, Slices: wave[i]}, number); err != nil {
					return err
				}
				s.q.Meter.endTask()
			}
			return nil
		})
		first += len(wave)
	}
	s.onWorkers(cancel, len(s.workers), func(w *worker) error {
		if w.pipeline == nil || !w.pipeline.Buffers() || ctx.Err() != nil {
			return ctx.Err()
		}
		return s.timed(w, profile.Task{Wave: len(s.fragment.waves), Flush: true}, w.pipeline.Flush)
	})
	return context.Cause(ctx)
}

// onWorkers runs f on the first n workers at once, and waits. The first error cancels the stage.
func (s *stage) onWorkers(cancel context.CancelCauseFunc, n int, f func(*worker) error) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			if err := guard.Run(func() error { return f(&s.workers[i]) }); err != nil {
				cancel(err)
			}
		})
	}
	group.Wait()
}

func (s *stage) runTask(ctx context.Context, w *worker, task plan.Task, wave int) error {
	if s.q.RoundTrip {
		data, err := task.Encode()
		if err != nil {
			return err
		}
		if task, err = plan.DecodeTask(data); err != nil {
			return err
		}
	}
	if w.pipeline == nil {
		w.pipeline = exec.NewPipeline(ctx, s.q.env, task.Fragment, func(b *vector.Batch) error {
			s.endTurn()
			defer func(start time.Time) { w.output += time.Since(start) }(time.Now())
			return s.output.put(ctx, w.task, b)
		})
	}
	err := s.timed(w, profile.Task{Wave: wave}, func() error { return w.pipeline.Run(task) })
	if err == nil && s.output != nil {
		s.output.end(w.task)
	}
	return err
}

func (s *stage) timed(w *worker, task profile.Task, run func() error) error {
	before, start := w.pipeline.Counters, s.q.history.seconds()
	err := run()
	after := w.pipeline.Counters
	task.RowsIn, task.BytesIn, task.RowsOut = after.RowsIn-before.RowsIn, after.BytesIn-before.BytesIn, after.RowsOut-before.RowsOut
	task.StartSeconds, task.Seconds, task.Worker = start, s.q.history.seconds()-start, w.number
	s.q.history.sample()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.Tasks = append(s.record.Tasks, task)
	return err
}

func (s *stage) close() (err error) {
	var counters []exec.Counters
	for _, w := range s.workers {
		if w.pipeline != nil {
			counters, err = append(counters, w.pipeline.Counters), errors.Join(err, w.pipeline.Close())
			s.record.Phases.Output += w.output.Seconds()
		}
	}
	s.q.recordCounters(s.record, counters)
	for _, input := range s.fragment.reads {
		err = errors.Join(err, input.Close())
		s.q.unshare(input.Node.ID)
	}
	return err
}
