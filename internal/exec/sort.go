package exec

import (
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

func (p *Pipeline) compileSort(n *plan.Sort, next Consumer) {
	if n.Limit > 0 {
		top := p.newTopN(n, next)
		if n.Partial {
			p.flushes = append(p.flushes, top.finish)
		} else {
			p.sliceEnds = append(p.sliceEnds, top.finish)
		}
		p.compile(n.Input, top.push)
		return
	}
	input := n.Input.(*plan.Shuffled)
	s := &spanSorter{
		p: p, node: n, next: next, rows: rows.NewStore(p.mem, plan.Kinds(input.Output)),
		sorter: newRowSorter(p.mem, newOrder(input.Output, n.Keys), len(n.Columns())),
	}
	if n.Ranks != nil {
		s.ranker = p.newRanker(n)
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
	ranker *ranker // nil unless quantiles are flagged
}

// SortBytes returns the memory that sorting some rows takes.
func SortBytes(rows, bytes int64) int64 { return bytes + 32*rows }

func (s *spanSorter) run(r *spanReader, span plan.Span, sorted bool) error {
	size := r.shuffle.sizeOf(span)
	needed := SortBytes(size.Rows, size.Bytes)
	if ranker := s.ranker; ranker != nil {
		ranker.places = append(ranker.places, place{r.shuffle.census, span.First})
		defer func() { ranker.places = ranker.places[:len(ranker.places)-1] }()
	}
	switch {
	case sorted:
		return r.consume(span, s.emitEqual)
	case needed > s.p.env.TaskBytes && size.Rows > 1:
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
	b := &s.rows.Batch
	entries, err := s.sorter.sort(b)
	if err == nil && s.ranker != nil {
		b, err = s.ranker.flagSorted(b, entries)
	}
	if err != nil {
		return err
	}
	return s.sorter.emit(b, entries, s.next)
}

// emitEqual passes on rows whose keys are all equal.
func (s *spanSorter) emitEqual(b *vector.Batch) (err error) {
	if s.ranker != nil {
		if b, err = s.ranker.flagEqual(b); err != nil {
			return err
		}
	}
	return s.next(b)
}

// divide always makes progress, since the rows equal to a bound go to a partition that needs no sorting.
func (s *spanSorter) divide(r *spanReader, span plan.Span, count int) error {
	bounds, err := chooseBounds(r, span, s.node.Keys, count, 0)
	if err != nil {
		return err
	}
	ranges := &plan.Exchange{Input: s.node.Input, Route: plan.ByRange, Order: s.node.Keys, Ranks: s.node.Ranks, Bounds: bounds, Partitions: 2*len(bounds.Rows) + 1}
	d, err := s.p.newDetour(ranges, 0)
	if err != nil {
		return err
	}
	if err := r.consume(span, d.write); err != nil {
		return err
	}
	// The bounds are on the Go heap, and long ones would pile up as the ranges are cut again.
	bounds.Rows, d.bounds, d.write = nil, nil, nil
	return d.drain(func(r *spanReader, partition plan.Span) error { return s.run(r, partition, partition.First%2 == 1) })
}
