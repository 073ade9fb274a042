package remote

import (
	"context"
	"errors"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/planner/plan"
)

// openInputs gives the task's env all that its nodes name.
func (t *task) openInputs(ctx context.Context) error {
	if err := t.q.openUploads(t.env, t.nodes); err != nil {
		return err
	}
	earlier, err := t.earlierMatches(ctx)
	if err != nil {
		return err
	}
	t.q.w.cache.evict(func(e *entry) bool {
		key, isBuilt := e.key.(builtKey)
		return isBuilt && key.query == t.q.id && key.stage != t.stage()
	})
	for id, use := range plan.Uses(t.nodes) {
		s, err := t.q.openInput(ctx, t.env, t.step.Inputs[id])
		if err == nil && use != (plan.Use{}) {
			err = t.borrow(ctx, s, use, earlier)
		}
		if err != nil {
			return err
		}
	}
	for _, slice := range t.slices {
		for _, read := range slice.Reads(t.step.Fragment) {
			s := t.env.Shuffle(read.Exchange)
			if s.Expect(exchange.Range(read.Span)); read.Matched {
				err = errors.Join(err, s.ResumeMatches(read.Span.First, earlier))
			}
		}
	}
	return err
}

// earlierMatches returns those of the stage's steps before this one.
func (t *task) earlierMatches(ctx context.Context) (exec.Matches, error) {
	return t.q.matches.get(ctx, t.number, func() (matches exec.Matches, _ error) {
		for _, number := range t.step.Earlier {
			out, err := t.q.output(ctx, number)
			if err != nil {
				return nil, err
			}
			for _, c := range out.commits {
				matches.Add(c.Matches)
			}
		}
		return matches, nil
	})
}

// stage returns the number of the stage's first step.
func (t *task) stage() int {
	if len(t.step.Earlier) > 0 {
		return t.step.Earlier[0]
	}
	return t.number
}

// A built is an exchange's filter and table, which a worker's tasks of one stage share.
type built struct {
	env     *exec.Env
	shuffle *exec.Shuffle
}

type builtKey struct {
	query           string
	stage, exchange int
	table           bool
}

func (b *built) heldBytes() int64 { return b.env.Memory.UsedBytes() }

func (b *built) close() { _ = b.env.Close() } // which has no files to fail on

// borrow gives s its filter or table, and builds them if no other task of this worker has.
func (t *task) borrow(ctx context.Context, s *exec.Shuffle, use plan.Use, earlier exec.Matches) error {
	id := s.Node.ID
	b, release, err := acquire(ctx, &t.q.w.cache, builtKey{t.q.id, t.stage(), id, use.Table}, func() (*built, error) { return t.build(ctx, id, use) })
	if err != nil {
		return err
	}
	t.releases, t.Effort.PeakBytes = append(t.releases, release), t.Effort.PeakBytes+b.heldBytes()
	return s.Borrow(b.shuffle, earlier)
}

func (t *task) build(ctx context.Context, id int, use plan.Use) (*built, error) {
	b, input := &built{env: t.q.newEnv(ctx, t.step.Capacity, t.q.w.pool, t.q.w.options.SpillDirs)}, t.step.Inputs[id]
	sharing, start := input.Sealed.Sharing, since(t.q.job.Submitted)
	sharing.Table = use.Table
	record := func(filter bool, counters exec.Counters) {
		t.Effort.Builds = append(t.Effort.Builds, build{shared{id, filter}, t.profiled(start, counters)})
		start = since(t.q.job.Submitted)
	}
	err := guard.Run(func() (err error) {
		if b.shuffle, err = t.q.openInput(ctx, b.env, input); err != nil {
			return err
		}
		return b.env.Build(ctx, b.shuffle, sharing, record)
	})
	if err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}
