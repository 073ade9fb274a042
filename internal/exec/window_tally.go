package exec

import (
	"errors"
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A tallyFolder computes the aggregates that need a frame's values in order, by moving a tally from frame to frame.
//
// If a frame has more distinct values than fit in memory, the tally takes one band of them at a time, from the least
// up, and each band adds its part to every row's result. Over many pages that is a replay's job.
type tallyFolder struct {
	*windowFunction
	tally   tally
	results []tallyResult
	// The tally holds these parts of this partition, within this band. Either end of that may be open.
	held      heldFrame
	group     int64
	low, high *tallied
	// For a quantile of 64-bit values over short frames, a sorted list is quicker, and takes the tally's place.
	listed bool
	list   []int64
	// replayed is the latest replay, if there was one.
	replayed *replay
}

// A heldFrame is the positions in each part of one frame.
type heldFrame [3]struct{ start, end int64 }

// move makes it a row's frame, and reports the positions that leave (-1) and enter (1).
func (h *heldFrame) move(frame []reach, row int, report func(start, end, change int64) error) error {
	for i, part := range frame {
		old, start, end := &h[i], part.starts[row], part.ends[row]
		for _, step := range [...]struct{ start, end, change int64 }{
			{old.start, min(old.end, start), -1}, {max(old.start, end), old.end, -1},
			{start, min(end, old.start), 1}, {max(start, old.end), end, 1},
		} {
			if step.start < step.end {
				if err := report(step.start, step.end, step.change); err != nil {
					return err
				}
			}
		}
		old.start, old.end = start, end
	}
	return nil
}

const (
	// maxListedValues is about where moving a list's values costs as much as walking a tree.
	maxListedValues = 8 << 10
	// maxCachedValues is about where a tree's cache misses cost as much as a replay, and forcedValues is for forced spills.
	maxCachedValues, forcedValues = 32 << 10, 32
)

var errTallyFull = errors.New("the tally is full")

func needsTally(call plan.WindowCall) bool {
	return call.Func == plan.FrameAggregate && (call.Distinct || call.Sorted || call.Aggregate >= plan.Mode)
}

// TalliedRows returns the most rows that a task must tally before it can compute the first row of a page, if the
// query says. It is negative if that depends on the keys.
func TalliedRows(n *plan.Window) (most int64) {
	for _, call := range n.Calls {
		if !needsTally(call) {
			continue
		}
		var edges [2]int64
		for side, b := range [...]plan.Bound{call.Frame.Start, call.Frame.End} {
			switch {
			case b.Unit == plan.Unbounded:
				edges[side] = maxOffset * int64(2*side-1)
			case b.Unit != plan.ByRows || b.Offset.Column.ID != 0:
				return -1
			default:
				edges[side] = min(b.Offset.Value.Int, maxOffset) * int64(1-2*vector.Bit(b.Preceding))
			}
		}
		most = max(most, edges[1]-edges[0]+1)
	}
	return most
}

func newTallyFolder(f *windowFunction) *tallyFolder {
	p := f.w.p
	return &tallyFolder{
		windowFunction: f, group: -1,
		tally: tally{
			mem: p.mem, kind: f.Arg.Type.Kind(), sums: f.Aggregate == plan.Sum, modes: f.Aggregate == plan.Mode,
			maxBytes: p.env.TaskBytes / 3 / int64(len(f.w.calls)),
		},
	}
}

func (*tallyFolder) summarize(*vector.Vector) error { return nil }

// A tallyResult is one call's column. Its progress is, for a quantile, the rank still to go, and for the mode the highest count so far.
type tallyResult struct {
	out      *vector.Vector
	progress []int64
}

// sharesTally reports whether another call is this one, or a quantile of the same frames as this.
func (f *tallyFolder) sharesTally(other windowFunction) bool {
	return other.number == f.number ||
		f.Aggregate.IsQuantile() && other.Func == f.Func && other.Aggregate.IsQuantile() && other.Arg == f.Arg && other.Frame == f.Frame
}

// fold leaves the work to the last of the calls that share a tally.
func (f *tallyFolder) fold(out *vector.Vector, frame []reach, counts []int64) error {
	w := f.w
	if slices.ContainsFunc(w.calls[f.number+1:], f.sharesTally) {
		return nil
	}
	f.results = f.results[:0]
	for i, call := range w.calls {
		if !f.sharesTally(call) {
			continue
		}
		r := tallyResult{out: w.results.Columns[i], progress: w.scratch.take[int64](len(counts))}
		clear(r.out.Ints)
		clear(r.out.Wides)
		clear(r.out.Strings())
		clear(r.progress)
		for row := 0; f.Aggregate.IsQuantile() && row < len(counts); row++ {
			r.progress[row] = call.Fraction.Rank(call.Aggregate, counts[row])
		}
		f.results = append(f.results, r)
	}
	if f.replayed.covers(w.own.number) {
		return f.replayed.addResults()
	}
	if f.tally.maxValues = math.MaxInt32 - 1; f.mayReplay() {
		f.tally.maxValues = [...]int64{maxCachedValues, forcedValues}[vector.Bit(w.p.env.ForceSpill)]
	}
	listed := f.Aggregate.IsQuantile() && out.Ints != nil && slices.Max(counts) <= maxListedValues
	if f.low != nil || f.high != nil || listed != f.listed {
		f.low, f.high, f.group, f.listed = nil, nil, -1, listed
	}
	return f.foldBand(frame, 0)
}

// foldBand adds the present band's part to the results from a row on. If the band proves too wide, its halves go on from there.
func (f *tallyFolder) foldBand(frame []reach, row int) error {
	for row < f.w.rows() {
		err := f.moveTo(frame, row)
		if errors.Is(err, errTallyFull) {
			if f.mayReplay() {
				f.w.overflowed = f
				return err
			}
			middle, high := f.tally.cut(1, 2), f.high
			f.high = &middle
			err = f.foldBand(frame, row)
			f.low, f.high, f.group = &middle, high, -1
		} else if err == nil {
			for i := 0; i < len(f.results) && err == nil; i++ {
				err = f.addBand(f.results[i], row)
			}
			row++
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *tallyFolder) moveTo(frame []reach, row int) error {
	var leaving, staying int64
	for i, part := range frame {
		old := f.held[i]
		shared := max(min(old.end, part.ends[row])-max(old.start, part.starts[row]), 0)
		leaving, staying = leaving+old.end-old.start-shared, staying+shared
	}
	if group := f.w.groupStarts[row]; group != f.group || leaving > staying {
		f.group, f.held, f.list = group, heldFrame{}, f.list[:0]
		if err := f.tally.clear(); err != nil {
			return err
		}
	}
	err := f.held.move(frame, row, func(start, end, change int64) error {
		return f.eachRun(start, end, func(v *vector.Vector, from, to int) error { return f.count(v, from, to, change) })
	})
	if err != nil {
		f.group = -1
	}
	return err
}

// changeList adds or removes one value.
func (f *tallyFolder) changeList(value, change int64) {
	at := 0
	for n := len(f.list); n > 0; n /= 2 {
		half := (n + 1) / 2
		at += half & -vector.Bit(f.list[at+half-1] < value)
	}
	if change < 0 {
		f.list = f.list[:at+copy(f.list[at:], f.list[at+1:])]
		return
	}
	f.list = append(f.list, 0)
	copy(f.list[at+1:], f.list[at:])
	f.list[at] = value
}

func (f *tallyFolder) count(v *vector.Vector, from, to int, change int64) error {
	t := &f.tally
	for row := from; row < to; row++ {
		value := talliedOf(v, row)
		if v.IsNull(row) || f.low != nil && t.compare(value, *f.low) < 0 || f.high != nil && t.compare(value, *f.high) >= 0 {
			continue
		}
		if f.listed {
			f.changeList(int64(value.number.Lo), change)
			continue
		}
		if err := t.add(value, change); err != nil {
			return err
		}
		if t.isFull() {
			return errTallyFull
		}
	}
	if to-from > 1 {
		return f.w.p.ctx.Err()
	}
	return nil
}

func (f *tallyFolder) addBand(r tallyResult, row int) error {
	t := &f.tally
	switch total := t.node(t.root).total; {
	case len(f.list) > 0:
		r.out.Ints[row] = t.value(tallied{number: types.Wide(f.list[r.progress[row]])}).Int
	case total == 0:
	case f.Aggregate == plan.Concat:
		return f.appendBand(r.out, row)
	case !f.Aggregate.IsQuantile():
		value, count := f.bandPart()
		return f.addPart(r, row, row+1, value, count)
	default:
		rank := r.progress[row]
		if r.progress[row] -= total; rank >= 0 && rank < total {
			return f.addPart(r, row, row+1, t.value(t.at(t.ranked(rank, true))), 0)
		}
	}
	return nil
}

// bandPart returns what the tally adds to a count or a sum, or its commonest value and how often that comes.
func (f *tallyFolder) bandPart() (value types.Value, count int64) {
	t := &f.tally
	all := t.node(t.root)
	switch f.Aggregate {
	case plan.Count:
		return types.Value{Int: all.distinct}, 0
	case plan.Sum:
		return types.Value{Int: int64(all.sum.Lo), Wide: all.sum}, 0
	}
	return t.value(t.at(t.commonest())), all.mostCount
}

// addPart adds a band's part, or sets a quantile, for the rows from one up to another.
func (f *tallyFolder) addPart(r tallyResult, from, to int, value types.Value, count int64) error {
	t, out := &f.tally, r.out
	switch {
	case f.Aggregate == plan.Count:
		for row := from; row < to; row++ {
			out.Ints[row] += value.Int
		}
	case f.Aggregate == plan.Sum && t.kind == types.FloatKind:
		for row := from; row < to; row++ {
			out.Ints[row] = int64(t.plus(types.Wide(out.Ints[row]), types.Wide(value.Int)).Lo)
		}
	case f.Aggregate == plan.Sum:
		for row := from; row < to; row++ {
			if out.Wides[row] = t.plus(out.Wides[row], value.Wide); t.overflowed || !f.Output.Type.Holds(out.Wides[row]) {
				return errSumOverflow
			}
		}
	default:
		for row, fleeting := from, out.Kind == types.StringKind; row < to; row++ {
			if f.Aggregate == plan.Mode {
				if count <= r.progress[row] {
					continue
				}
				r.progress[row] = count
			}
			if fleeting {
				kept, err := f.w.keep(value.Str)
				if err != nil {
					return err
				}
				value.Str, fleeting = memory.String(kept), false
			}
			out.SetValue(row, value)
		}
	}
	return nil
}

// appendBand lengthens a row's result by the band's values, which are keyed.
func (f *tallyFolder) appendBand(out *vector.Vector, row int) error {
	t, result := &f.tally, &out.Strings()[row]
	each := func(do func(s string)) {
		do(*result)
		t.each(t.root, func(node int32) {
			_, value := function.SplitKeyed(t.at(node).text)
			do(value[1:])
			for repeats := t.node(node).count - 1; repeats > 0 && !f.Distinct; repeats-- {
				do(value[1:])
			}
		})
	}
	size := 0
	each(func(s string) { size += len(s) })
	text, err := f.allocResult(row, size)
	if err != nil {
		return err
	}
	rest := text
	each(func(s string) { rest = rest[copy(rest, s):] })
	*result = memory.String(text)
	return f.w.p.ctx.Err()
}
