package exec

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// NeedsSummaries reports whether the pages of a partition must know more of each other than their sizes.
func NeedsSummaries(n *plan.Window) bool {
	return summariesNeedOrder(n) || slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
		return call.Present.ID != 0 || call.Func == plan.FrameAggregate && call.Aggregate != plan.CountRows
	})
}

func summariesNeedOrder(n *plan.Window) bool {
	far := func(b plan.Bound) bool { return b.Unit >= plan.ByGroups && !b.IsCurrent() }
	return slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
		return call.Func == plan.DenseRank || far(call.Frame.Start) || far(call.Frame.End)
	})
}

// summarize emits the summary of a page, in the form that plan.SummaryAt describes.
func (w *windower) summarize(slice plan.Slice) error {
	if err := w.open(slice.Source.First); err != nil {
		return err
	}
	if err := w.resetScratch(); err != nil {
		return err
	}
	pg, out := w.own, w.out.Columns
	for i, c := range w.node.Columns() {
		out[i].Fill(c.Type.Kind(), types.Value{}, 1)
	}
	total := func(c *counter) int64 {
		defer w.scratch.rewind(w.scratch.used)
		return int64(c.prefixes(pg)[pg.len()])
	}
	out[0].Ints[0], out[1].Ints[0] = int64(pg.number), total(w.peers)
	for i := range w.calls {
		f := &w.calls[i]
		count := int64(pg.len())
		if f.counted != nil {
			count = total(f.counted)
		}
		out[plan.SummaryAt(i, plan.SummaryCount)].Ints[0] = count
		for side, b := range f.bounds() {
			if b.Unit == plan.ByValue {
				out[plan.SummaryAt(i, plan.SummaryLastStart+side)].SetValue(0, w.column(pg, b.Key).Value(pg.len()-1))
			}
		}
		if state := out[plan.SummaryAt(i, plan.SummaryState)]; count == 0 {
			state.MakeNulls()[0] = true
		} else if f.folder != nil {
			if err := f.folder.summarize(state); err != nil {
				return err
			}
		}
	}
	w.out.Rows = 1
	return w.next(w.out)
}

func (f *windowFunction) bounds() [2]plan.Bound { return [2]plan.Bound{f.Frame.Start, f.Frame.End} }

// eachSummary reads the summaries, which are in no order. The first column holds the numbers of their pages.
func (w *windower) eachSummary(next Consumer) error {
	// They are no part of what the task counts as its input.
	defer func(rows, bytes int64) { w.p.RowsIn, w.p.BytesIn = rows, bytes }(w.p.RowsIn, w.p.BytesIn)
	return w.summaries.read(plan.Span{End: 1}, next)
}

// readSummary reads one page's summary again.
func (w *windower) readSummary(page int, next Consumer) error {
	return w.summaries.read(plan.Span{End: 1, FirstRow: w.summaryRows[page], EndRow: w.summaryRows[page] + 1}, next)
}

// readSummaries keeps all of the summaries but the aggregates' states, which may be large.
func (w *windower) readSummaries() error {
	counters := map[int]*counter{1: w.peers}
	for i := range w.calls {
		if f := &w.calls[i]; f.counted != nil {
			counters[plan.SummaryAt(i, plan.SummaryCount)] = f.counted
		}
	}
	for _, c := range counters {
		c.before = make([]int64, len(w.starts))
	}
	var read int64
	w.summaryRows = make([]int64, len(w.starts))
	err := w.eachSummary(func(b *vector.Batch) error {
		for row, number := range b.Columns[0].Ints {
			w.summaryRows[number], read = read, read+1
			for at, c := range counters {
				c.before[number+1] = b.Columns[at].Ints[row]
			}
			for i := range w.calls {
				for side, bound := range w.calls[i].bounds() {
					if bound.Unit == plan.ByValue {
						keys := vector.Sized(&w.calls[i].lastKeys[side], len(w.starts))
						keys[number] = newRangeKey(b.Columns[plan.SummaryAt(i, plan.SummaryLastStart+side)], row, w.node.Order[0])
					}
				}
			}
		}
		return nil
	})
	for _, c := range counters {
		for number, count := range c.before[1:] {
			c.before[number+1] = c.before[number] + count
		}
	}
	return err
}
