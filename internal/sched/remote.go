package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
)

// A Remote has other processes run a query's tasks.
type Remote interface {
	// Run returns once the stage's exchange has absorbed the output of its tasks, in their order.
	// A stage whose root is a Build has none, since each process builds for itself.
	Run(RemoteStage) (exec.Counters, error)
	// Append adds the rows of one exchange to another.
	Append(all, more *exec.Shuffle)
	// Deliver takes the query's result, which is some rows of an exchange with one partition.
	Deliver(result *exec.Shuffle, firstRow, endRow int64)
}

// A RemoteStage is a stage that is ready to run.
type RemoteStage struct {
	Fragment plan.Node
	Waves    []aqe.Wave
	// WantedRows, unless it is zero, is how many of the first rows are enough.
	WantedRows int64
	Record     *profile.Stage
}

// Plan is Run for a query whose tasks run elsewhere. Given the same measurements, it asks for the same stages.
func Plan(ctx context.Context, root plan.Node, ids *plan.IDs, env *exec.Env, config Config, remote Remote) (*profile.Profile, error) {
	env.PlansOnly = true
	q := newQuery(root, ids, env, config)
	q.remote = remote
	q.history.stop()
	return q.finish(func() error {
		id, limit, n := cutLimit(root)
		s, err := q.collect(ctx, n, limit, plan.Exchange{ID: id})
		if err == nil {
			first, end := keptBy(limit, s.Measured.Rows)
			remote.Deliver(s, first, end)
		}
		return err
	})
}

func (s *stage) runRemotely() error {
	f := s.fragment
	counters, err := s.q.remote.Run(RemoteStage{f.node, f.waves, f.wantedRows, s.record})
	s.counters = []exec.Counters{counters}
	return err
}

// collect writes n's rows to one partition, in order, and at least all those that a limit keeps or skips.
func (q *query) collect(ctx context.Context, n plan.Node, limit *plan.Limit, x plan.Exchange) (*exec.Shuffle, error) {
	f, err := q.open(ctx, n)
	if err != nil {
		return nil, err
	}
	if limit.Count == 0 {
		f.waves = nil
	} else if limit.Count < plan.NoLimit && limit.Offset < plan.NoLimit {
		f.wantedRows = limit.Offset + limit.Count
	}
	if x.Partitions = 1; x.ID == 0 {
		x.ID = q.newID()
	}
	return q.write(ctx, f, x)
}

// keptBy returns which of so many rows a limit keeps.
func keptBy(limit *plan.Limit, rows int64) (first, end int64) {
	first = min(limit.Offset, rows)
	return first, first + min(limit.Count, rows-first)
}

// openInOrderRemotely is openInOrder. No one process sees all the rows, so a second stage drops those beyond the limit.
func (q *query) openInOrderRemotely(ctx context.Context, x plan.Exchange) (*fragment, error) {
	_, limit, n := cutLimit(&x)
	all := x
	if limit.Offset > 0 || limit.Count < plan.NoLimit {
		all.ID = 0
	}
	s, err := q.collect(ctx, n, limit, all)
	if err != nil {
		return nil, err
	}
	if all.ID == x.ID {
		return q.openShuffled(s), nil
	}
	first, end := keptBy(limit, s.Measured.Rows)
	f := q.openRows(shuffled(s), end-first)
	for _, task := range slices.Concat(f.waves...) {
		for i := range task {
			task[i].Source.FirstRow += first
			task[i].Source.EndRow += first
		}
	}
	f.reads, x.Partitions = []*exec.Shuffle{s}, 1
	if s, err = q.write(ctx, f, x); err != nil {
		return nil, err
	}
	return q.openShuffled(s), nil
}
