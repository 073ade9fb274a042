package sched

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
)

// A stage runs a fragment's tasks, wave by wave.
type stage struct {
	q        *query
	fragment *fragment
	output   *orderedOutput // nil if the fragment's root takes the rows

	mu       sync.Mutex
	record   *profile.Stage
	counters []exec.Counters // of the pipelines that were closed
}

// A backlog is the tasks of one wave, which workers take in order.
type backlog struct {
	tasks   aqe.Wave
	wave    int
	first   int // the position of its first task among all of the stage's
	taken   atomic.Int64
	emptied chan struct{}
}

func (b *backlog) take() (task int, ok bool) {
	taken := int(b.taken.Add(1))
	if taken == len(b.tasks) {
		close(b.emptied)
	}
	return taken - 1, taken <= len(b.tasks)
}

func (q *query) newStage(id int, f *fragment) *stage {
	s := &stage{q: q, fragment: f, record: q.describe(id, f)}
	q.profile.Stages = append(q.profile.Stages, s.record)
	return s
}

// run runs the waves in turn, and then frees the stage's inputs. The first error cancels the stage.
func (s *stage) run(ctx context.Context, output *orderedOutput) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer func() { err = errors.Join(err, s.close()) }()
	if s.q.remote != nil {
		return s.runRemotely()
	}
	s.output = output
	tasks := len(slices.Concat(s.fragment.waves...))
	s.q.Meter.beginStage(tasks)
	workers, seat := s.seating(tasks)
	first := 0
	for number, wave := range s.fragment.waves {
		b := &backlog{tasks: wave, wave: number, first: first, emptied: make(chan struct{})}
		work := func(i int) {
			w := &worker{stage: s, number: i, backlog: b, seat: seat}
			if err := guard.Run(func() error { return w.work(ctx) }); err != nil {
				cancel(err)
			}
		}
		var others sync.WaitGroup
		for i := 1; i < min(len(wave), workers); i++ {
			others.Go(func() { work(i) })
		}
		if len(wave) > 0 {
			work(0)
		}
		others.Wait()
		first += len(wave)
	}
	return context.Cause(ctx)
}

// seating returns how many workers the stage has, and the seat that each needs.
func (s *stage) seating(tasks int) (workers int, _ seat) {
	q, a, nodes := s.q, s.q.Admission, plan.Streamed(s.fragment.node)
	var inputBytes int64
	for _, input := range s.fragment.reads {
		inputBytes += input.Measured.Bytes
	}
	if tasks == 1 && !q.Alone && inputBytes <= q.Adaptive.TaskBytes/16 && pageBytes(nodes, q.env) <= a.pool.LimitBytes()/8/int64(a.small.seats) {
		return 1, seat{lane: &a.small, served: &q.served, width: 1}
	}
	if workers = 1; !q.Alone {
		workers = ThreadsFor(nodes, q.env, q.Threads, q.Adaptive.MemoryBytes)
	}
	// A stage has fewer workers than threads because each needs more than a thread's share.
	return workers, seat{lane: &a.large, served: &q.served, width: a.large.seats / workers}
}

func (s *stage) close() (err error) {
	s.q.recordCounters(s.record, s.counters)
	for _, input := range s.fragment.reads {
		err = errors.Join(err, input.Close())
		s.q.unshare(input.Node.ID)
	}
	return err
}
