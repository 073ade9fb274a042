package exec

import (
	"errors"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A tallyFolder computes the aggregates that need a frame's values in order, by moving a tally from frame to frame.
//
// If a frame has more distinct values than fit in memory, the tally takes one band of them at a time,
// from the least up, and each band adds its part to every row's result.
type tallyFolder struct {
	*windowFunction
	tally    tally
	maxBytes int64
	results  []tallyResult
	// The tally holds these parts of this partition, within this band. Either end of that may be open.
	held      [3]struct{ start, end int64 }
	group     int64
	low, high *tallied
	// For a quantile of 64-bit values over short frames, a sorted list is quicker, and takes the tally's place.
	listed bool
	list   []int64
}

// maxListedValues is about where moving a list's values costs as much as walking a tree.
const maxListedValues = 8 << 10

var errTallyFull = errors.New("the tally is full")

func newTallyFolder(f *windowFunction) *tallyFolder {
	p := f.w.p
	return &tallyFolder{
		windowFunction: f, group: -1, maxBytes: p.env.TaskBytes / 3 / int64(len(f.w.calls)),
		tally: tally{mem: p.mem, kind: f.Arg.Type.Kind(), sums: f.Aggregate == plan.Sum},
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
		r := tallyResult{w.results.Columns[i], take[int64](&w.scratch, len(counts))}
		clear(r.out.Ints)
		clear(r.out.Wides)
		clear(r.out.Strings())
		clear(r.progress)
		for row := 0; f.Aggregate.IsQuantile() && row < len(counts); row++ {
			r.progress[row] = call.Fraction.Rank(call.Aggregate, counts[row])
		}
		f.results = append(f.results, r)
	}
	listed := f.Aggregate.IsQuantile() && out.Ints != nil && slices.Max(counts) <= maxListedValues
	if f.low != nil || f.high != nil || listed != f.listed {
		f.low, f.high, f.group, f.listed = nil, nil, -1, listed
	}
	return f.foldBand(frame, 0)
}

// foldBand adds the present band's part to the results from a row on. If the band proves too wide, its halves go on from there.
func (f *tallyFolder) foldBand(frame []reach, row int) error {
	t := &f.tally
	for row < f.w.rows() {
		err := f.moveTo(frame, row)
		if errors.Is(err, errTallyFull) {
			if f.group = -1; t.liveBytes < f.maxBytes/2 {
				continue // mostly the text of values that have left
			}
			middle := t.at(t.ranked(t.node(t.root).distinct/2, false))
			middle.text = strings.Clone(middle.text)
			high := f.high
			f.high = &middle
			err = f.foldBand(frame, row)
			f.low, f.high, f.group = &middle, high, -1
		} else if err == nil {
			for i := 0; i < len(f.results) && err == nil; i++ {
				err = f.addBand(f.results[i].out, row, &f.results[i].progress[row])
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
		f.group, f.held, f.list = group, [3]struct{ start, end int64 }{}, f.list[:0]
		if err := f.tally.clear(); err != nil {
			return err
		}
	}
	for i, part := range frame {
		old, start, end := &f.held[i], part.starts[row], part.ends[row]
		for _, step := range [...]struct{ start, end, change int64 }{
			{old.start, min(old.end, start), -1}, {max(old.start, end), old.end, -1},
			{start, min(end, old.start), 1}, {max(start, old.end), end, 1},
		} {
			if step.start >= step.end {
				continue
			}
			if err := f.eachRun(step.start, step.end, func(v *vector.Vector, from, to int) error { return f.count(v, from, to, step.change) }); err != nil {
				f.group = -1
				return err
			}
		}
		old.start, old.end = start, end
	}
	return nil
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
		// One value cannot be halved, however large.
		if t.bytes() > f.maxBytes && (t.node(t.root).distinct > 1 || t.liveBytes < f.maxBytes/2) {
			return errTallyFull
		}
	}
	if to-from > 1 {
		return f.w.p.ctx.Err()
	}
	return nil
}

func (f *tallyFolder) addBand(out *vector.Vector, row int, progress *int64) error {
	t := &f.tally
	switch all := t.node(t.root); {
	case len(f.list) > 0:
		out.Ints[row] = t.value(tallied{number: types.Wide(f.list[*progress])}).Int
	case all.total == 0:
	case f.Aggregate == plan.Count:
		out.Ints[row] += all.distinct
	case f.Aggregate == plan.Sum && t.kind == types.FloatKind:
		out.Ints[row] = int64(t.plus(types.Wide(out.Ints[row]), all.sum).Lo)
	case f.Aggregate == plan.Sum:
		if out.Wides[row] = t.plus(out.Wides[row], all.sum); t.overflowed || !f.Output.Type.Holds(out.Wides[row]) {
			return errSumOverflow
		}
	case f.Aggregate == plan.Concat:
		return f.appendBand(out, row)
	case f.Aggregate == plan.Mode:
		if all.mostCount > *progress {
			*progress = all.mostCount
			return f.set(out, row, t.commonest())
		}
	default:
		rank := *progress
		if *progress -= all.total; rank >= 0 && rank < all.total {
			return f.set(out, row, t.ranked(rank, true))
		}
	}
	return nil
}

func (f *tallyFolder) set(out *vector.Vector, row int, node int32) error {
	value := f.tally.value(f.tally.at(node))
	if out.Kind == types.StringKind {
		kept, err := f.w.keep(value.Str)
		if err != nil {
			return err
		}
		value.Str = memory.String(kept)
	}
	out.SetValue(row, value)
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
