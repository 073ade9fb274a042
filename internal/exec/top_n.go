package exec

import (
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A topN keeps the first rows in an order. Once it has enough, a row must beat the last of them to be stored.
type topN struct {
	limit        int
	kept, spare  *rows.Store
	sorter       *rowSorter
	next         Consumer
	cutoff       []*vector.Vector // the keys of kept, once its first limit rows are sorted
	cutoffDigit  uint64
	keys         []*vector.Vector
	entries      []entry
	better       []int32
	trimmedBytes int64
	slackBytes   int64
	partial      bool
}

func (p *Pipeline) newTopN(n *plan.Sort, next Consumer) *topN {
	columns := n.Input.Columns()
	return &topN{
		limit: int(n.Limit), next: next, sorter: newRowSorter(p.mem, newOrder(columns, n.Keys), len(columns)),
		kept: rows.NewStore(p.mem, plan.Kinds(columns)), spare: rows.NewStore(p.mem, plan.Kinds(columns)),
		slackBytes: p.env.TaskBytes / 8, partial: n.Partial,
	}
}

func (t *topN) push(b *vector.Batch) error {
	better := vector.AllRows(b.Rows)
	if t.cutoff != nil {
		t.keys, better = b.Pick(t.keys, t.sorter.at), t.better[:0]
		for _, e := range leadingDigits(&t.entries, t.keys[0], t.sorter.keys[0]) {
			if e.digit < t.cutoffDigit || e.digit == t.cutoffDigit && t.sorter.compare(t.keys, int(e.row), t.cutoff, t.limit-1) < 0 {
				better = append(better, e.row)
			}
		}
		t.better = better
	}
	if err := t.kept.Append(b.Columns, better); err != nil {
		return err
	}
	if t.partial && t.kept.Bytes() > 3*t.slackBytes {
		// The rows are too large to keep, so the exchange takes them as candidates.
		return t.finish()
	}
	if t.kept.Rows < 2*t.limit+64 && (t.kept.Rows <= t.limit || t.kept.Bytes() < t.trimmedBytes+t.slackBytes) {
		return nil
	}
	t.spare.Clear()
	err := t.emit(func(b *vector.Batch) error { return t.spare.Append(b.Columns, vector.AllRows(b.Rows)) })
	if err != nil {
		return err
	}
	t.kept, t.spare = t.spare, t.kept
	t.cutoff, t.trimmedBytes = t.kept.Pick(t.cutoff, t.sorter.at), t.kept.Bytes()
	t.cutoffDigit = leadingDigits(&t.entries, t.cutoff[0], t.sorter.keys[0])[t.limit-1].digit
	return nil
}

func (t *topN) emit(next Consumer) error {
	entries, err := t.sorter.sort(&t.kept.Batch)
	if err != nil {
		return err
	}
	return t.sorter.emit(&t.kept.Batch, entries[:min(len(entries), t.limit)], next)
}

func (t *topN) finish() error {
	err := t.emit(t.next)
	t.kept.Clear()
	t.cutoff, t.trimmedBytes = nil, 0
	return err
}
