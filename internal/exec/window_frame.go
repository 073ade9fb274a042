package exec

import (
	"errors"
	"slices"
	"sort"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxOffset is further than any partition reaches, and safe to add to a position.
const maxOffset = 1 << 60

var errFrameOffset = errors.New("the offset of a window's frame must be neither NULL nor negative")

// runPages returns the pages that the own page's first and last partition, or group of peers, may reach over.
func (w *windower) runPages(kind rowBreak) (first, end int) {
	if own := w.node.Pages[w.own.number]; kind == newGroup {
		return own.First, own.End
	}
	return w.tiedPages(w.own.number)
}

// runStarts returns where each row's partition, or group of peers, starts.
func (w *windower) runStarts(kind rowBreak) []int64 {
	starts, breaks := w.scratch.take[int64](w.rows()), w.own.breaks.Items
	first, _ := w.runPages(kind)
	start, position := w.starts[first], w.position()
	for row := w.from - 1; row > 0; row-- {
		if breaks[row] >= kind {
			start = w.own.start + int64(row)
			break
		}
	}
	for i, b := range breaks[w.from:w.to] {
		if b >= kind {
			start = position + int64(i)
		}
		starts[i] = start
	}
	return starts
}

// runEnds returns where each row's partition, or group of peers, ends.
func (w *windower) runEnds(kind rowBreak) []int64 {
	ends, breaks := w.scratch.take[int64](w.rows()), w.own.breaks.Items
	_, endPage := w.runPages(kind)
	end, position := w.starts[endPage], w.position()
	if after := slices.IndexFunc(breaks[w.to:], func(b rowBreak) bool { return b >= kind }); after >= 0 {
		end = w.own.start + int64(w.to+after)
	}
	breaks = breaks[w.from:w.to]
	for i := len(breaks) - 1; i >= 0; i-- {
		if ends[i] = end; breaks[i] >= kind {
			end = position + int64(i)
		}
	}
	return ends
}

// positions returns each row's own position, plus a step.
func (w *windower) positions(step int64) []int64 {
	positions, first := w.scratch.take[int64](w.rows()), w.position()+step
	for i := range positions {
		positions[i] = first + int64(i)
	}
	return positions
}

// An operand is an integer for each row.
type operand struct {
	values []int64
	nulls  []bool
	mask   int // of a row's number: zero for a constant
}

func (w *windower) operand(o plan.Operand) operand {
	if o.Column.ID == 0 {
		return operand{values: []int64{o.Value.Int}, nulls: []bool{o.Value.Null}}
	}
	var v vector.Vector
	v.Slice(w.column(w.own, o.Column), w.from, w.to)
	return operand{v.Ints, v.Nulls, -1}
}

func (o operand) at(row int) int64    { return min(max(o.values[row&o.mask], -maxOffset), maxOffset) }
func (o operand) isNull(row int) bool { return o.nulls != nil && o.nulls[row&o.mask] }

// A reach is, for each row, the positions from its start up to its end. No start is after its end.
type reach struct{ starts, ends []int64 }

// frame returns each row's frame, in up to three parts. The caller must not change them.
func (f *windowFunction) frame() ([]reach, error) {
	w := f.w
	starts, err := f.bound(f.Frame.Start, 0)
	if err != nil {
		return nil, err
	}
	ends, err := f.bound(f.Frame.End, 1)
	if err != nil {
		return nil, err
	}
	if f.Frame.Start.Unit != plan.Unbounded && f.Frame.End.Unit != plan.Unbounded {
		for i, start := range starts {
			ends[i] = max(ends[i], start)
		}
	}
	if f.Frame.Exclude == plan.ExcludeNothing {
		return []reach{{starts, ends}}, nil
	}
	within := func(positions []int64) []int64 {
		for i, position := range positions {
			positions[i] = min(max(position, starts[i]), ends[i])
		}
		return positions
	}
	if f.Frame.Exclude == plan.ExcludeCurrent {
		return []reach{{starts, within(w.positions(0))}, {within(w.positions(1)), ends}}, nil
	}
	parts := []reach{{starts, within(w.runStarts(newPeers))}, {within(w.runEnds(newPeers)), ends}}
	if f.Frame.Exclude == plan.ExcludeTies {
		parts = slices.Insert(parts, 1, reach{within(w.positions(0)), within(w.positions(1))})
	}
	return parts, nil
}

// bound returns where each row's frame starts if side is 0, and where it ends if side is 1.
func (f *windowFunction) bound(b plan.Bound, side int) ([]int64, error) {
	w := f.w
	switch {
	case b.Unit == plan.Unbounded:
		return [...][]int64{w.groupStarts, w.groupEnds}[side], nil
	case b.Unit == plan.ByValue:
		return f.boundByValue(b, side)
	case b.IsCurrent() && b.Unit == plan.ByRows:
		return w.positions(int64(side)), nil
	case b.IsCurrent() && side == 0:
		return w.runStarts(newPeers), nil
	case b.IsCurrent():
		return w.runEnds(newPeers), nil
	}
	offsets, sign := w.operand(b.Offset), int64(1-2*vector.Bit(b.Preceding))
	if vector.AnySet(offsets.nulls) || slices.Min(offsets.values) < 0 {
		return nil, errFrameOffset
	}
	// A row is a group of one.
	var groups *counter
	if b.Unit == plan.ByGroups {
		groups = w.peers
	}
	bounds := w.positions(1)
	defer w.scratch.rewind(w.scratch.used)
	counts, err := groups.countAll(bounds, w.groupStarts, w.groupEnds)
	if err != nil {
		return nil, err
	}
	pastEnd := w.scratch.take[bool](len(bounds))
	for i := range bounds {
		bounds[i] = max(counts[0][i]-1+int64(side)+sign*offsets.at(i), counts[1][i])
		if pastEnd[i] = bounds[i] >= counts[2][i]; pastEnd[i] {
			bounds[i] = -1
		}
	}
	err = groups.find(bounds)
	for i, past := range pastEnd {
		if past {
			bounds[i] = w.groupEnds[i]
		}
	}
	return bounds, err
}

// A rangeKey is a number or a time, in a form that rises along a window's order.
type rangeKey struct {
	side  int64 // zero unless it is NULL
	value types.Int128
}

func newRangeKey(v *vector.Vector, row int, order plan.SortKey) (k rangeKey) {
	switch {
	case v.IsNull(row):
		return rangeKey{side: int64(1 - 2*vector.Bit(order.NullsFirst))}
	case v.Kind == types.IntKind:
		k.value = types.Wide(v.Ints[row])
	case v.Kind == types.FloatKind:
		k.value = types.Wide(types.FloatRank(v.Ints[row]))
	default:
		k.value = v.Wides[row]
	}
	if order.Descending {
		k.value = types.Int128{Lo: ^k.value.Lo, Hi: ^k.value.Hi}
	}
	return k
}

func (k rangeKey) less(other rangeKey) bool {
	return k.side < other.side || k.side == other.side && k.value.Less(other.value)
}

// boundByValue finds, for each row, the first whose key reaches a value or, on the side of the end, passes it.
func (f *windowFunction) boundByValue(b plan.Bound, side int) ([]int64, error) {
	w, order := f.w, f.w.node.Order[0]
	bounds := w.scratch.takeCopy(w.groupEnds)
	defer w.scratch.rewind(w.scratch.used)
	reaches := func(key, target rangeKey) bool { return target.less(key) || side == 0 && key == target }
	targets, pages := w.scratch.take[rangeKey](len(bounds)), w.scratch.take[int32](len(bounds))
	own, values, keys := w.node.Pages[w.own.number], w.column(w.own, b.Offset.Column), w.column(w.own, b.Key)
	number := w.own.number
	for i := range targets {
		key := newRangeKey(keys, w.from+i, order)
		target := newRangeKey(values, w.from+i, order)
		if key.side != target.side || b.Preceding && key.less(target) || !b.Preceding && target.less(key) {
			return nil, errFrameOffset
		}
		if own.IsCut() {
			last := f.lastKeys[side]
			number = own.First + searchFrom(number-own.First, own.End-own.First, func(at int) bool { return reaches(last[own.First+at], target) })
		}
		if targets[i], pages[i] = target, int32(number); number == own.End {
			pages[i] = noPage
		}
	}
	return bounds, w.visit(pages, func(pg *page, requests []int32) error {
		keys, row := w.column(pg, b.Key), 0
		for _, i := range requests {
			first, end := int(max(w.groupStarts[i]-pg.start, 0)), int(min(w.groupEnds[i]-pg.start, int64(pg.len())))
			row = first + searchFrom(row-first, end-first, func(at int) bool { return reaches(newRangeKey(keys, first+at, order), targets[i]) })
			bounds[i] = pg.start + int64(row)
		}
		return nil
	})
}

// searchFrom is sort.Search, but quick if the answer is at a guess or soon after.
func searchFrom(guess, n int, holds func(int) bool) int {
	low, high := min(max(guess, 0), n), n
	if low > 0 && holds(low-1) {
		low, high = 0, low-1
	}
	for step := 1; low+step <= high; step *= 2 {
		if holds(low + step - 1) {
			high = low + step - 1
			break
		}
		low += step
	}
	return low + sort.Search(high-low, func(at int) bool { return holds(low + at) })
}
