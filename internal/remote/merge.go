package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/vector"
)

const (
	// groupTasks is how many tasks' segments are merged into one, and so how many times fewer reads there are.
	groupTasks = 32
	// With few partitions there are few readers, whose reads are no more than a merge's own.
	leastMergedPartitions = 8
	// largeReadBytes is the size of a read whose time is more in its bytes than in its request.
	largeReadBytes = 512 << 10
)

func (s *stepRecord) mergeTasks() int {
	if len(s.Tasks) < groupTasks || s.Fragment.Partitions < leastMergedPartitions {
		return 0
	}
	return groupTasks
}

// Merge gathers each partition's blocks from finished attempts at the tasks from first on. Its errors may be ignored.
// Commit uses the merges that have ended by then, lie within its range, and are of the attempts that it was given.
func (w *Worker) Merge(ctx context.Context, query string, number, first int, attempts []int) error {
	return w.serve(ctx, query, number, func(q *served) error {
		err := q.merge(ctx, number, first, attempts)
		if err != nil && sanitized(ctx, err) == nil {
			// The query goes on, so this must not pass for the reason why it failed.
			w.options.Logger.WarnContext(ctx, "a merge failed", "query", query, "error", err)
			return public("a merge failed; the worker's log has more")
		}
		return err
	})
}

func (q *served) merge(ctx context.Context, number, first int, attempts []int) error {
	step, receipts, err := q.finished(ctx, number, first, attempts)
	if err != nil {
		return err
	}
	// The next stage will have about as many tasks, each of which reads its partitions of a segment at once.
	sources, readers := segmentsOf(receipts), min(step.Fragment.Partitions, len(step.Tasks))
	if len(sources) < 2 || bytesOf(sources)/int64(len(sources)*readers) >= largeReadBytes {
		return nil
	}
	var files []*exchange.File
	err = q.w.seated(ctx, q.w.seatsFor(step.Capacity), func() (err error) {
		env := q.newEnv(ctx, step.Capacity, q.w.pool, nil)
		defer func() { err = errors.Join(err, env.Close()) }()
		files, err = q.rewrite(env, step, sources)
		return err
	})
	if err != nil {
		return err
	}
	segments, err := q.push(ctx, fmt.Sprintf(mergedSegments, number, first), files)
	if err != nil {
		return err
	}
	return q.save(ctx, mergeName(number, first), mergeRecord{len(attempts), namesOf(sources), segments})
}

// rewrite returns the rows of some segments in fewer and larger blocks. Each partition keeps its order.
func (q *served) rewrite(env *exec.Env, step *stepRecord, sources []segmentRecord) ([]*exchange.File, error) {
	from, to := exec.Stub(*step.Fragment), exec.Stub(*step.Fragment)
	to.ID++
	in, err := env.OpenSealed(exec.Sealed{Node: from}, stored(sources))
	if err != nil {
		return nil, err
	}
	out, err := env.OpenOutput(to, q.w.disk)
	if err != nil {
		return nil, err
	}
	ranges := make([]exchange.Range, sources[0].Index.Partitions)
	for p := range ranges {
		ranges[p] = exchange.Range{First: p, End: p + 1}
	}
	in.Expect(ranges...)
	reader, writer := in.NewReader(exchange.Range{}), out.NewWriter()
	defer reader.Close()
	for i := 0; i < len(ranges) && err == nil; i++ {
		reader.Reset(ranges[i])
		err = copyTo(writer, i, reader)
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	return out.Export()
}

func copyTo(writer *exchange.Writer, partition int, reader *exchange.Reader) error {
	var partitions []int32
	for {
		b, err := reader.ReadBatch(nil)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			vector.Fill(vector.Sized(&partitions, b.Rows), int32(partition))
			err = writer.WriteTo(b, partitions)
		}
		if err != nil {
			return err
		}
	}
}

// merges returns those that start within a range of a step's tasks, by their first.
func (q *served) merges(ctx context.Context, step, first, end int) (map[int]*mergeRecord, error) {
	prefix := q.key(mergePrefix(step))
	keys, err := q.store.list(ctx, prefix, "")
	if err != nil {
		return nil, err
	}
	var starts []int
	for _, key := range keys {
		if start, err := strconv.Atoi(strings.TrimPrefix(key, prefix)); err == nil && first <= start && start < end {
			starts = append(starts, start)
		}
	}
	records := make([]*mergeRecord, len(starts))
	err = each(ctx, len(starts), func(ctx context.Context, i int) error {
		records[i], _ = load[mergeRecord](ctx, q.folder, mergeName(step, starts[i])) // one that cannot be read is done without
		return nil
	})
	merges := map[int]*mergeRecord{}
	for i, start := range starts {
		merges[start] = records[i]
	}
	return merges, err
}
