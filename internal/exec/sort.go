package exec

import (
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

func (p *Pipeline) compileSort(n *plan.Sort, next Consumer) {
	input, readsExchange := n.Input.(*plan.Shuffled)
	if n.Limit > 0 {
		top := p.newTopN(n, next)
		if readsExchange {
			p.sliceEnds = append(p.sliceEnds, top.finish)
		} else {
			p.flushes = append(p.flushes, top.finish)
		}
		p.compile(n.Input, top.push)
		return
	}
	s := &spanSorter{
		p: p, node: n, next: next, rows: rows.NewStore(p.mem, plan.Kinds(input.Output)),
		sorter: newRowSorter(p.mem, newOrder(input.Output, n.Keys), len(input.Output)),
	}
	reader := p.newSpanReader(p.env.Shuffle(input.ID))
	p.source = func(slice plan.Slice) error { return s.run(reader, slice.Source, slice.Sorted) }
}

// A spanSorter sorts spans of an exchange. The sort as a whole is a sample sort: the exchange holds
// ranges of the keys, so sorted spans need no merging. A span too large for memory is cut into
// ranges again.
type spanSorter struct {
	p      *Pipeline
	node   *plan.Sort
	next   Consumer
	rows   *rows.Store
	text   memory.Arena
	sorter *rowSorter
}

// SortBytes returns the memory that sorting some rows takes.
func SortBytes(rows, bytes int64) int64 { return bytes + 32*rows }

func (s *spanSorter) run(r *spanReader, span plan.Span, sorted bool) error {
	size := r.shuffle.sizeOf(span)
	needed := SortBytes(size.Rows, size.Bytes)
	switch {
	case sorted || size.Rows == 1:
		return r.consume(span, s.next)
	case needed > s.p.env.TaskBytes:
		return s.divide(r, span, int(min(4*needed/s.p.env.TaskBytes, MaxBounds)))
	}
	s.rows.Clear()
	s.text.Clear()
	if err := s.rows.Reserve(int(size.Rows)); err != nil {
		return err
	}
	keeper := *r
	keeper.allocText = func(size int) ([]byte, error) { return s.text.Alloc(s.p.mem, size) }
	if err := keeper.consume(span, s.rows.Adopt); err != nil {
		return err
	}
	entries, err := s.sorter.sort(&s.rows.Batch)
	if err != nil {
		return err
	}
	return s.sorter.emit(&s.rows.Batch, entries, s.next)
}

// divide always makes progress, since the rows equal to a bound go to a partition that needs no sorting.
func (s *spanSorter) divide(r *spanReader, span plan.Span, count int) error {
	bounds, err := chooseBounds(r, span, s.node.Keys, count)
	if err != nil {
		return err
	}
	ranges := &plan.Exchange{Input: s.node.Input, Route: plan.ByRange, Order: s.node.Keys, Bounds: bounds, Partitions: 2*len(bounds.Rows) + 1}
	d, err := s.p.newDetour(ranges, 0)
	if err != nil {
		return err
	}
	if err := r.consume(span, d.write); err != nil {
		return err
	}
	return d.drain(func(r *spanReader, partition plan.Span) error { return s.run(r, partition, partition.First%2 == 1) })
}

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
}

func (p *Pipeline) newTopN(n *plan.Sort, next Consumer) *topN {
	columns := n.Input.Columns()
	return &topN{
		limit: int(n.Limit), next: next, sorter: newRowSorter(p.mem, newOrder(columns, n.Keys), len(columns)),
		kept: rows.NewStore(p.mem, plan.Kinds(columns)), spare: rows.NewStore(p.mem, plan.Kinds(columns)),
		slackBytes: p.env.TaskBytes / 8,
	}
}

func (t *topN) push(b *vector.Batch) error {
	better := vector.AllRows(b.Rows)
	if t.cutoff != nil {
		t.keys, better = b.Pick(t.keys, t.sorter.at), t.better[:0]
		for _, e := range t.sorter.leadingDigits(&t.entries, t.keys[0]) {
			if e.digit < t.cutoffDigit || e.digit == t.cutoffDigit && t.sorter.compare(t.keys, int(e.row), t.cutoff, t.limit-1) < 0 {
				better = append(better, e.row)
			}
		}
		t.better = better
	}
	if err := t.kept.Append(b.Columns, better); err != nil {
		return err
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
	t.cutoffDigit = t.sorter.leadingDigits(&t.entries, t.cutoff[0])[t.limit-1].digit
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
	t.cutoff = nil
	return err
}
