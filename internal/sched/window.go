package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
)

// maxWindowBounds is the most bounds whose four partitions each fit in an exchange.
const maxWindowBounds = exchange.MaxPartitions/4 - 1

// A windowCutter divides the rows of a window into pages.
type windowCutter struct {
	*query
	node     *plan.Window
	paging   aqe.Paging
	shuffles []*exec.Shuffle
	groups   int
}

// openWindow shuffles rows by their partition, cuts those of large partitions again by ranges of their order,
// and has each range summarised if the others need to know what it holds.
func (q *query) openWindow(ctx context.Context, n *plan.Window) (*fragment, error) {
	if n.Step == plan.KeepTop {
		f, err := q.open(ctx, n.Input)
		if err == nil {
			f.extend(n)
		}
		return f, err
	}
	var cost aqe.PageCost
	cost.Copies, cost.RowBytes = exec.WindowCost(n)
	all, err := q.shuffleForWindow(ctx, *n.Input.(*plan.Exchange), cost)
	if err != nil {
		return nil, err
	}
	w := *n
	w.Input = shuffled(all)
	c := &windowCutter{query: q, node: &w, paging: aqe.NewPaging(all.Measured.Rows, cost, q.Adaptive), shuffles: []*exec.Shuffle{all}}
	ranges, err := c.divideAll(ctx, all)
	if err != nil {
		return nil, err
	}
	pages := c.paging.Pages(ranges, c.boundaries)
	w.Pages = pages.List
	f := &fragment{
		node: &w, waves: []aqe.Wave{pages.Tasks(func(plan.Page) bool { return true }, exec.TalliedRows(&w), q.Adaptive)},
		decisions: []aqe.Decision{aqe.SaltWindow(pages, q.Adaptive)}, reads: c.shuffles,
	}
	if !slices.ContainsFunc(w.Pages, plan.Page.IsCut) {
		f.partitionings = [][]plan.Column{w.Partition}
	} else if exec.NeedsSummaries(&w) {
		summarize := w
		summarize.Step = plan.Summarize
		summaries, err := c.collect(ctx, &summarize, pages.Tasks(plan.Page.IsCut, 0, q.Adaptive))
		if err != nil {
			return nil, err
		}
		w.Summaries, f.reads = summaries.Node.ID, append(f.reads, summaries)
	}
	return f, nil
}

func (q *query) shuffleForWindow(ctx context.Context, x plan.Exchange, cost aqe.PageCost) (*exec.Shuffle, error) {
	if x.Route == plan.InOrder {
		_, err := q.openInOrder(ctx, &x)
		return q.env.Shuffle(x.ID), err
	}
	f, err := q.open(ctx, x.Input)
	if err != nil {
		return nil, err
	}
	// A hash table wants a quarter of a task's memory, where a page may take half.
	x.Partitions = q.fanOut(&x, x.MaxRows, (float64(cost.Copies)*x.RowBytes+float64(cost.RowBytes))/2)
	return q.write(ctx, f, x)
}

func (c *windowCutter) boundaries(r aqe.Range, n int) []int64 {
	return c.env.Shuffle(r.Exchange).Boundaries(r.Partition, n)
}

// collect runs one of the window's steps, and keeps its rows in one partition.
func (c *windowCutter) collect(ctx context.Context, step *plan.Window, wave aqe.Wave) (*exec.Shuffle, error) {
	return c.write(ctx, &fragment{node: step, waves: []aqe.Wave{wave}}, plan.Exchange{ID: c.newID()})
}

// divideAll returns the ranges of the first exchange, with those that overflow replaced by their parts.
func (c *windowCutter) divideAll(ctx context.Context, all *exec.Shuffle) (ranges []aqe.Range, err error) {
	if len(c.node.Keys()) == 0 {
		return []aqe.Range{{Size: all.Measured.Size, Exchange: all.Node.ID, Group: 1, Tied: true}}, nil
	}
	var large []aqe.Range
	for i, size := range all.Measured.Partitions {
		if r := (aqe.Range{Size: size, Exchange: all.Node.ID, Partition: i}); c.paging.Overflows(size) {
			large = append(large, r)
		} else {
			ranges = append(ranges, r)
		}
	}
	if len(large) == 0 {
		return ranges, nil
	}
	parts, err := c.divide(ctx, large...)
	return append(ranges, parts...), err
}

// divide returns the rows of some ranges of one exchange as ranges that do not overflow, or are tied.
// It always makes progress, since the rows that equal a bound are tied.
func (c *windowCutter) divide(ctx context.Context, large ...aqe.Range) (ranges []aqe.Range, err error) {
	s, err := c.partitionByRange(ctx, large)
	if err != nil {
		return nil, err
	}
	continued := s.DropBounds()
	for i, size := range s.Measured.Partitions {
		r := aqe.Range{Size: size, Exchange: s.Node.ID, Partition: i, Group: large[0].Group, Tied: i%4 == 2}
		if i%4 == 1 && !continued[i/4] {
			c.groups++
		}
		if r.Group == 0 && i%4 != 0 {
			r.Group = c.groups
		}
		ranges = append(ranges, r)
	}
	// Backward, so that positions hold. Group numbers are all given out by now.
	for i, r := range slices.Backward(slices.Clone(ranges)) {
		if !r.Tied && c.paging.Overflows(r.Size) {
			parts, err := c.divide(ctx, r)
			if err != nil {
				return nil, err
			}
			ranges = slices.Replace(ranges, i, i+1, parts...)
		}
	}
	return ranges, nil
}

// partitionByRange samples some ranges, and moves their rows to a new exchange.
func (c *windowCutter) partitionByRange(ctx context.Context, large []aqe.Range) (*exec.Shuffle, error) {
	from, keys := c.env.Shuffle(large[0].Exchange), c.node.Keys()
	var size exchange.Size
	for _, r := range large {
		size = size.Plus(r.Size)
	}
	count, wave := min(c.paging.Count(size), maxWindowBounds), aqe.RangeTasks(large, c.boundaries, c.Adaptive)
	sampled := shuffled(from)
	sampled.Kept = true
	sample, err := c.collect(ctx, &plan.Window{
		Input: sampled, Partition: c.node.Partition, Order: c.node.Order, Step: plan.SampleKeys, StrideBytes: exec.SampleStride(size.Bytes, count),
	}, wave)
	if err != nil {
		return nil, err
	}
	x := plan.Exchange{ID: c.newID(), Route: plan.ByRange, Order: keys, Ranks: &plan.Ranks{GroupKeys: len(c.node.Partition), Apart: true}, Rows: float64(size.Rows)}
	if x.Bounds, err = c.env.ChooseBounds(ctx, sample, keys, count); err != nil {
		return nil, err
	}
	x.Partitions = 4*len(x.Bounds.Rows) + 1
	s, err := c.write(ctx, &fragment{node: shuffled(from), waves: []aqe.Wave{wave}, reads: []*exec.Shuffle{sample}}, x)
	for _, r := range large {
		from.Release(exchange.Range{First: r.Partition, End: r.Partition + 1})
	}
	c.shuffles = append(c.shuffles, s)
	return s, err
}
