package exec

import (
	"cmp"
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

const (
	// maxCombinedGroups keeps a combiner's table near the cache.
	maxCombinedGroups = 60 << 10
	// sampleRows is how many rows choose the hot keys, and then how many judge them.
	sampleRows = 2048
	// firstPauseRows is how long combining first pauses. It doubles for each pause in a row.
	firstPauseRows = 512 << 10
	maxPauseRows   = 16 << 20
)

// A combiner pre-aggregates in a small table, which it empties when it is full.
//
// If a full table has not halved its rows, the combiner pauses: rows pass as they are.
// But the keys of the first rows of a pause stay in the table, so that a hot key, which is sure to be
// among them, still does not flood one partition.
type combiner struct {
	p        *Pipeline
	groups   *grouper
	next     Consumer
	maxBytes int64
	mayPause bool

	rows      int // since the table was emptied
	pauseRows int // zero unless paused
	lastPause int
	hits      int

	missed     []bool
	picks      []int32
	some, rest *vector.Batch
}

// newCombiner returns a combiner, one of several that share a task's memory.
func (p *Pipeline) newCombiner(n *plan.Aggregate, sharing int, next Consumer) Consumer {
	columns := len(n.Input.Columns())
	c := &combiner{
		p: p, groups: p.newGrouper(n), maxBytes: p.env.TaskBytes / 4 / int64(sharing),
		some: vector.NewBatch(columns), rest: vector.NewBatch(columns),
		next: func(b *vector.Batch) error {
			p.CombinerOut += int64(b.Rows)
			return next(b)
		},
	}
	if c.groups.grows {
		c.maxBytes = min(c.maxBytes, maxJoinedBytes)
	}
	// A lone value is a state for every aggregate but Moments.
	c.mayPause = !p.env.AlwaysCombine && !slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return call.Func == plan.Moments })
	if n.TakesRowsInOrder() {
		p.sliceEnds = append(p.sliceEnds, func() error { return cmp.Or(c.groups.emit(c.next), c.groups.clear(0)) })
	} else {
		p.flushes = append(p.flushes, func() error { return c.groups.emit(c.next) })
	}
	return c.push
}

func (c *combiner) push(b *vector.Batch) (err error) {
	c.p.CombinerIn += int64(b.Rows)
	switch sampled := c.rows - sampleRows; {
	case c.pauseRows == 0 || sampled < 0:
		err = c.groups.add(b)
	case sampled > 4*sampleRows && c.hits*200 < sampled:
		c.p.CombinerPassed += int64(b.Rows)
		err = c.groups.emitUngrouped(b, c.next)
	default:
		err = c.combineHotKeys(b)
	}
	if err != nil {
		return err
	}
	c.rows += b.Rows
	groups := c.groups.table.len()
	switch {
	case c.pauseRows > 0 && c.rows >= c.pauseRows:
		c.pauseRows = 0
	case groups < maxCombinedGroups && c.groups.bytes() < c.maxBytes:
		return nil
	case 2*groups > c.rows && c.mayPause:
		c.pauseRows = min(max(2*c.lastPause, firstPauseRows), maxPauseRows)
		c.lastPause, groups = c.pauseRows, 2*sampleRows
	default:
		c.lastPause = 0
	}
	c.rows, c.hits = 0, 0
	if err := c.groups.emit(c.next); err != nil {
		return err
	}
	return c.groups.clear(groups)
}

func (c *combiner) combineHotKeys(b *vector.Batch) error {
	g := c.groups
	g.keys = b.Pick(g.keys, g.keyAt)
	groups, missed := vector.Sized(&g.groups, b.Rows), vector.Sized(&c.missed, b.Rows)
	g.table.lookup(groups, g.keys)
	for i, group := range groups {
		missed[i] = group == absent
	}
	if hit := vector.Where(&c.picks, missed, false); len(hit) > 0 {
		c.hits += len(hit)
		c.some.Gather(b, hit)
		if err := g.update(vector.Compact(groups, missed, false), c.some); err != nil {
			return err
		}
		c.rest.Gather(b, vector.Where(&c.picks, missed, true))
		b = c.rest
	}
	if c.p.CombinerPassed += int64(b.Rows); b.Rows == 0 {
		return nil
	}
	return g.emitUngrouped(b, c.next)
}
