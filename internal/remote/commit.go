package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/shufsql/shufsql/internal/exec"
)

// Commit makes finished attempts the ones that count, for the tasks from first on. A repeat must name the same.
func (w *Worker) Commit(ctx context.Context, query string, step, first int, attempts []int) error {
	return w.serve(ctx, query, step, func(q *served) error {
		record, receipts, err := q.finished(ctx, step, first, attempts)
		if err != nil {
			return err
		}
		c := &commit{End: first + len(attempts)}
		if failed := slices.IndexFunc(receipts, func(r *receipt) bool { return r.Failed }); failed >= 0 {
			c.End, c.Cut, receipts = first+failed, true, receipts[:failed]
		}
		if err := q.sum(ctx, c, record, receipts); err != nil {
			return err
		}
		var merges map[int]*mergeRecord
		if record.mergeTasks() > 0 {
			if merges, err = q.merges(ctx, step, first, c.End); err != nil {
				return err
			}
		}
		for i := 0; i < len(receipts); i += len(c.Pieces[len(c.Pieces)-1].Attempts) {
			p := piece{First: first + i, Attempts: attempts[i : i+1], Segments: receipts[i].Segments}
			if m := merges[p.First]; m != nil && i+m.Tasks <= len(receipts) && slices.Equal(m.Sources, namesOf(segmentsOf(receipts[i:i+m.Tasks]))) {
				p.Attempts, p.Segments, p.Merged = attempts[i:i+m.Tasks], m.Segments, true
			}
			c.Pieces = append(c.Pieces, p)
		}
		// A late repeat may have seen more merges. Their blocks would cut partitions at other rows than the next step was planned with.
		return q.write(ctx, commitName(step, first), c, keepExisting)
	})
}

// finished returns a step, and the receipts of attempts at its tasks from first on.
func (q *served) finished(ctx context.Context, number, first int, attempts []int) (*stepRecord, []*receipt, error) {
	step, err := q.step(ctx, number)
	if err != nil {
		return nil, nil, err
	}
	if first < 0 || len(attempts) == 0 || first+len(attempts) > len(step.Tasks) {
		return nil, nil, fmt.Errorf("internal error: step %d does not have %d tasks from %d on", number, len(attempts), first)
	}
	receipts, err := q.receipts(ctx, number, first, attempts)
	return step, receipts, err
}

// sum adds up what some attempts measured.
func (q *served) sum(ctx context.Context, c *commit, step *stepRecord, receipts []*receipt) error {
	env := q.newEnv(ctx, step.Capacity, q.w.pool, nil)
	total, err := env.OpenShuffle(exec.Stub(*step.Fragment))
	if err == nil {
		for _, r := range receipts {
			total.Absorb(r.Summary)
			c.Matches.Add(r.Matches)
			c.Efforts = append(c.Efforts, r.Effort)
		}
		c.Summary = total.Summary()
	}
	return errors.Join(err, env.Close())
}
