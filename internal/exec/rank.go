package exec

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A census weighs the groups that a range exchange cuts. Each of them has a bound, so the task that sorts
// one range learns where its part of such a group starts, and how large the whole is, without seeing the rest.
type census struct {
	groups  order
	bounds  []*vector.Vector // their group keys
	count   int
	weights []boundWeights
}

// boundWeights is the weight of a bound's group in the range below it, at it, and in the range above it.
// A range that lies between two bounds of one group counts as below the second.
type boundWeights struct{ below, at, above atomic.Int64 }

func (w *boundWeights) add(sums [3]int64) {
	w.below.Add(sums[0])
	w.at.Add(sums[1])
	w.above.Add(sums[2])
}

func newCensus(n *plan.Exchange, bounds *vector.Batch) *census {
	keys := n.Ranks.GroupKeys
	return &census{
		groups: newOrder(n.Columns(), n.Order[:keys]), bounds: bounds.Columns[:keys],
		count: bounds.Rows, weights: make([]boundWeights, bounds.Rows),
	}
}

// newCounter returns a function, for one goroutine, that weighs a batch that has been routed.
func (c *census) newCounter(weightAt int) func(b *vector.Batch, partitions []int32) {
	var (
		keys               []*vector.Vector
		next, previous     []int32
		notNext, notBefore []bool
		sums               = make([][3]int64, c.count)
	)
	return func(b *vector.Batch, partitions []int32) {
		keys, next, previous = b.Pick(keys, c.groups.at), next[:0], previous[:0]
		for _, p := range partitions {
			next, previous = append(next, min(p/2, int32(c.count-1))), append(previous, max(p/2-1, 0))
		}
		markUnequalKeys(&notNext, keys, vector.AllRows(b.Rows), c.bounds, next)
		markUnequalKeys(&notBefore, keys, vector.AllRows(b.Rows), c.bounds, previous)
		for i, weight := range b.Columns[weightAt].Ints {
			if p := partitions[i]; !notNext[i] && next[i] == p/2 {
				sums[p/2][p%2] += weight
			} else if !notBefore[i] {
				sums[previous[i]][2] += weight
			}
		}
		for i, sum := range sums {
			if sum != [3]int64{} {
				c.weights[i].add(sum)
			}
		}
		clear(sums)
	}
}

// weigh returns the weight of a row's group before a partition, and in all. Both are zero if it has no bound.
func (c *census) weigh(keys []*vector.Vector, row, partition int) (before, total int64) {
	compare := func(bound int) int { return c.groups.compare(keys, row, c.bounds, bound) }
	for i, _ := sort.Find(c.count, compare); i < c.count && compare(i) == 0; i++ {
		w := &c.weights[i]
		for offset, weight := range []int64{w.below.Load(), w.at.Load(), w.above.Load()} {
			total += weight
			before += weight * int64(vector.Bit(2*i+offset < partition))
		}
	}
	return before, total
}

// A place is a partition of a range exchange.
type place struct {
	census    *census
	partition int
}

// A ranker flags the rows that hold quantiles.
type ranker struct {
	*plan.Ranks
	groupAt  []int
	weightAt int
	// places is where the rows being sorted came from: a partition of the stage's input, then one of each detour within it.
	places []place

	flags      *rows.Store
	flagged    vector.Batch
	keys       []*vector.Vector
	this, next []int32
	differs    []bool
}

func (p *Pipeline) newRanker(n *plan.Sort) *ranker {
	columns := n.Input.Columns()
	return &ranker{
		Ranks: n.Ranks, groupAt: newOrder(columns, n.Keys[:n.Ranks.GroupKeys]).at, weightAt: plan.Position(columns, n.Ranks.Weight.ID),
		flags: rows.NewStore(p.mem, make([]types.Kind, len(n.Ranks.Picks))),
	}
}

// weigh returns the weight of a row's group before the present place, and in all. The total is zero if no bound cuts it.
func (r *ranker) weigh(row int32) (before, total int64) {
	for _, at := range slices.Backward(r.places) {
		if at.census != nil {
			earlier, all := at.census.weigh(r.keys, int(row), at.partition)
			before, total = before+earlier, max(total, all)
		}
	}
	return before, total
}

func (r *ranker) withFlags(b *vector.Batch) (*vector.Batch, error) {
	r.keys = b.Pick(r.keys, r.groupAt)
	if err := r.flags.Resize(b.Rows); err != nil {
		return nil, err
	}
	for _, v := range r.flags.Columns {
		clear(v.Ints)
	}
	r.flagged.Columns, r.flagged.Rows = append(append(r.flagged.Columns[:0], b.Columns...), r.flags.Columns...), b.Rows
	return &r.flagged, nil
}

// flagEqual returns b with flags, where its whole partition is one value.
func (r *ranker) flagEqual(b *vector.Batch) (*vector.Batch, error) {
	flagged, err := r.withFlags(b)
	if err != nil {
		return nil, err
	}
	before, total := r.weigh(0)
	at := r.places[len(r.places)-1]
	weight := at.census.weights[at.partition/2].at.Load()
	for i, pick := range r.Picks {
		rank := pick.Fraction.Rank(pick.Func, total)
		vector.Fill(r.flags.Columns[i].Ints, int64(vector.Bit(before <= rank && rank < before+weight)))
	}
	return flagged, nil
}

// flagSorted returns b with flags, given the order of its rows.
func (r *ranker) flagSorted(b *vector.Batch, sorted []entry) (*vector.Batch, error) {
	flagged, err := r.withFlags(b)
	if err != nil || len(sorted) == 0 {
		return flagged, err
	}
	start, weights := 0, b.Columns[r.weightAt].Ints
	for from := 1; from < len(sorted); from += vector.MaxRows {
		r.this, r.next = r.this[:0], r.next[:0]
		for i := from; i < min(from+vector.MaxRows, len(sorted)); i++ {
			r.this, r.next = append(r.this, sorted[i-1].row), append(r.next, sorted[i].row)
		}
		markUnequalKeys(&r.differs, r.keys, r.this, r.keys, r.next)
		for i, differs := range r.differs {
			if differs {
				r.flagGroup(sorted[start:from+i], weights, start == 0)
				start = from + i
			}
		}
	}
	r.flagGroup(sorted[start:], weights, true)
	return flagged, nil
}

func (r *ranker) flagGroup(group []entry, weights []int64, mayBeCut bool) {
	var before, total int64
	if mayBeCut {
		before, total = r.weigh(group[0].row)
	}
	if total == 0 {
		for _, e := range group {
			total += weights[e.row]
		}
	}
	for i, pick := range r.Picks {
		left := pick.Fraction.Rank(pick.Func, total) - before
		for at := 0; at < len(group) && left >= 0; at++ {
			if left -= weights[group[at].row]; left < 0 {
				r.flags.Columns[i].Ints[group[at].row] = 1
			}
		}
	}
}

// MostBoundsInAGroup returns how many times the bounds of an exchange with Ranks cut the group that they cut most.
func (s *Shuffle) MostBoundsInAGroup() (most int) {
	c, run := s.census, 0
	for i := range c.count {
		if run++; i > 0 && c.groups.compare(c.bounds, i-1, c.bounds, i) != 0 {
			run = 1
		}
		most = max(most, run)
	}
	return most
}
