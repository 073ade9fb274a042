package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A quantile selects one rank among each group's 64-bit values. It has no partial result, so its rows must fit in memory.
type quantile struct {
	*groupedValues
	call plan.AggregateCall
	// borrows says that another quantile of the same argument collects the values.
	borrows bool
}

// groupedValues are values, each with its group until they are arranged.
type groupedValues struct {
	states[int64]
	groups   memory.Array[int32]
	ends     memory.Array[int32] // of each group in arranged, or else its count
	arranged memory.Array[int64]

	ranks   []int64
	present []int32
}

func newQuantile(call plan.AggregateCall, earlier []groupedCall, mem memory.Allocator) *quantile {
	for _, c := range earlier {
		if other, ok := c.state.(*quantile); ok && c.Arg == call.Arg {
			return &quantile{other.groupedValues, call, true}
		}
	}
	return &quantile{&groupedValues{mem: mem}, call, false}
}

func (q *quantile) update(groups []int32, arg *vector.Vector, count int) error {
	if q.borrows {
		return nil
	}
	rows, values, at := vector.AllRows(len(groups)), arg.Ints, len(q.values.Items)
	if arg.Nulls != nil {
		rows = vector.Where(&q.present, arg.Nulls, false)
	}
	if arg.Kind == types.FloatKind {
		values = vector.FloatRanks(&q.ranks, values)
	}
	if err := cmp.Or(q.values.Resize(q.mem, at+len(rows)), q.groups.Resize(q.mem, at+len(rows)), q.ends.Extend(q.mem, count)); err != nil {
		return err
	}
	vector.Gather(q.values.Items[at:], values, rows)
	vector.Gather(q.groups.Items[at:], groups, rows)
	for _, group := range q.groups.Items[at:] {
		q.ends.Items[group]++
	}
	return nil
}

// arrange puts each group's values together.
func (v *groupedValues) arrange() error {
	arranged, err := v.arranged.Scratch(v.mem, len(v.values.Items))
	if err != nil {
		return err
	}
	next, start := v.ends.Items, int32(0)
	for group, count := range next {
		next[group], start = start, start+count
	}
	for i, group := range v.groups.Items {
		arranged[next[group]] = v.values.Items[i]
		next[group]++
	}
	v.values.Clear()
	v.groups.Clear()
	return nil
}

func (q *quantile) emit(out *vector.Vector, from, to int) error {
	if len(q.values.Items) > 0 {
		if err := q.arrange(); err != nil {
			return err
		}
	}
	start := int32(0)
	if from > 0 {
		start = q.ends.Items[from-1]
	}
	for i, end := range q.ends.Items[from:to] {
		if end > start {
			out.Ints[i] = selectRank(q.arranged.Items[start:end], int(q.call.Fraction.Rank(q.call.Func, int64(end-start))))
		}
		if start = end; out.Kind == types.FloatKind {
			out.Ints[i] = unrankFloat(out.Ints[i])
		}
	}
	return nil
}

func (v *groupedValues) clear() { v.states.clear(); v.groups.Clear(); v.ends.Clear() }

func (v *groupedValues) free() {
	v.states.free()
	v.groups.Free(v.mem)
	v.ends.Free(v.mem)
	v.arranged.Free(v.mem)
}

// selectRank returns the value that sorting would put at a position. It reorders values.
func selectRank(values []int64, rank int) int64 {
	for len(values) > 12 {
		draw := func(i int) int64 { return values[uint32(vector.Mix(uint64(len(values)+i)))%uint32(len(values))] }
		a, b, c := draw(0), draw(1), draw(2)
		pivot := max(min(a, b), min(max(a, b), c))
		below := moveBelow(values, pivot)
		if rank < below {
			values = values[:below]
			continue
		}
		if below == 0 {
			// The pivot is the least, and its repeats must go for there to be progress.
			if below = moveBelow(values, pivot+1); rank < below || pivot == math.MaxInt64 {
				return pivot
			}
		}
		values, rank = values[below:], rank-below
	}
	slices.Sort(values)
	return values[rank]
}

// moveBelow moves the values under a bound to the front, without branching, and returns how many there are.
func moveBelow(values []int64, bound int64) (n int) {
	for i, v := range values {
		values[i], values[n] = values[n], v
		n += vector.Bit(v < bound)
	}
	return n
}
