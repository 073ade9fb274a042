package remote

import (
	"context"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/sched"
)

// A query is what one process has read of a query's records. It is safe for concurrent use.
type query struct {
	folder
	job    *jobRecord
	copies copies

	steps      memo[int, *stepRecord]
	outputs    memo[int, *output]
	matches    memo[int, exec.Matches] // that each step starts from
	lostMerges sync.Map
	unmerged   memo[lostMerge, []*exchange.Stored]
}

// An output is what the tasks of a step made.
type output struct {
	commits  []*commit
	pieces   []piece
	segments [][]*exchange.Stored // of each piece
}

func openQuery(ctx context.Context, store *Store, id string) (*query, error) {
	q := &query{folder: folder{store, id}}
	_, err := submittedAt(id)
	if err == nil {
		q.job, err = load[jobRecord](ctx, q.folder, jobName)
	}
	if err == nil && q.job.Release != release() && q.job.Release != "" && release() != "" {
		err = public("the query is from shufsql %s and this program is %s: %w", q.job.Release, release(), ErrVersion)
	}
	return q, err
}

// release returns the version of this module that is linked, or nothing if the build does not say. Two releases
// may share a format and still plan or hash differently.
var release = sync.OnceValue(func() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range append([]*debug.Module{&build.Main}, build.Deps...) {
		if module.Path == "github.com/shufsql/shufsql" && module.Replace == nil && module.Version != "(devel)" {
			return module.Version
		}
	}
	return ""
})

func (q *query) step(ctx context.Context, number int) (*stepRecord, error) {
	return q.steps.get(ctx, number, func() (*stepRecord, error) { return load[stepRecord](ctx, q.folder, stepName(number)) })
}

// output returns that of a step whose tasks have all been committed.
func (q *query) output(ctx context.Context, number int) (*output, error) {
	return q.outputs.get(ctx, number, func() (*output, error) {
		step, err := q.step(ctx, number)
		if err != nil {
			return nil, err
		}
		out := new(output)
		for c := new(commit); !c.Cut && c.End < len(step.Tasks); {
			if c, err = load[commit](ctx, q.folder, commitName(number, c.End)); err != nil {
				return nil, err
			}
			out.commits, out.pieces = append(out.commits, c), append(out.pieces, c.Pieces...)
		}
		for _, p := range out.pieces {
			out.segments = append(out.segments, stored(p.Segments))
		}
		return out, nil
	})
}

// moveTo forgets the records of earlier steps that a step does not read, since their indexes can be large.
func (q *query) moveTo(number int, step *stepRecord) {
	read := map[int]bool{}
	for _, input := range step.Inputs {
		for _, earlier := range input.Steps {
			read[earlier] = true
		}
	}
	passed := func(other int) bool { return other < number && !read[other] }
	q.steps.forget(passed)
	q.outputs.forget(passed)
	q.matches.forget(passed)
	q.unmerged.forget(func(m lostMerge) bool { return passed(m.step) })
}

// segments returns those that hold the rows of some steps, in order.
func (q *query) segments(ctx context.Context, steps ...int) (all []*exchange.Stored, _ error) {
	for _, step := range steps {
		out, err := q.output(ctx, step)
		if err != nil {
			return nil, err
		}
		for i, p := range out.pieces {
			segments, merge := out.segments[i], lostMerge{step, p.First}
			if _, lost := q.lostMerges.Load(merge); lost && p.Merged {
				segments, err = q.unmerged.get(ctx, merge, func() ([]*exchange.Stored, error) {
					receipts, err := q.receipts(ctx, step, p.First, p.Attempts)
					return stored(segmentsOf(receipts)), err
				})
			}
			if err != nil {
				return nil, err
			}
			all = append(all, segments...)
		}
	}
	return all, nil
}

// receipts returns those of attempts at the tasks from first on.
func (q *query) receipts(ctx context.Context, step, first int, attempts []int) ([]*receipt, error) {
	receipts := make([]*receipt, len(attempts))
	err := each(ctx, len(attempts), func(ctx context.Context, i int) (err error) {
		receipts[i], err = load[receipt](ctx, q.folder, receiptName(step, first+i, attempts[i]))
		return err
	})
	if err != nil {
		return nil, err
	}
	return receipts, nil
}

func segmentsOf(receipts []*receipt) (segments []segmentRecord) {
	for _, r := range receipts {
		segments = append(segments, r.Segments...)
	}
	return slices.Clip(segments)
}

// openInput opens an exchange in env.
func (q *query) openInput(ctx context.Context, env *exec.Env, input inputRecord) (*exec.Shuffle, error) {
	segments, err := q.segments(ctx, input.Steps...)
	if err != nil {
		return nil, err
	}
	return env.OpenSealed(input.Sealed, segments)
}

func (c Capacity) budget() sched.Budget {
	return sched.Budget{Threads: c.Threads}.WithPool(c.PoolBytes)
}

// newEnv returns an env for a part of the query, which the caller closes. Its sizes are those that were planned for, and not
// this process's, so that a task writes the same bytes anywhere.
func (q *query) newEnv(ctx context.Context, capacity Capacity, pool *memory.Pool, spillDirs []string) *exec.Env {
	const maxWindowBytes = 64 << 20
	env := &exec.Env{
		Config: q.job.Config, Pool: pool, Memory: pool.NewAccount(), Disk: exchange.NewDisk(spillDirs, q.job.MaxSpillBytes),
		RowsRead: new(atomic.Int64), Fetch: q.fetcher(ctx),
	}
	budget := capacity.budget()
	env.TaskBytes, env.BufferBytes, env.WindowBytes, env.Repeatable = budget.TaskBytes, budget.BufferBytes, int(min(budget.TaskBytes/4, maxWindowBytes)), true
	return env
}
