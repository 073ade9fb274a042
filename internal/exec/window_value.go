package exec

import (
	"errors"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// rank computes the functions that number a row within its partition.
func (f *windowFunction) rank(out *vector.Vector) error {
	w := f.w
	starts, ends := w.groupStarts, w.groupEnds
	switch f.Func {
	case plan.RowNumber:
		for i, start := range starts {
			out.Ints[i] = w.position() + int64(i) - start + 1
		}
	case plan.Rank:
		for i, first := range w.runStarts(newPeers) {
			out.Ints[i] = first - starts[i] + 1
		}
	case plan.PercentRank:
		shares := out.Floats()
		for i, first := range w.runStarts(newPeers) {
			shares[i] = float64(first-starts[i]) / float64(max(ends[i]-starts[i]-1, 1))
		}
	case plan.CumeDist:
		shares := out.Floats()
		for i, end := range w.runEnds(newPeers) {
			shares[i] = float64(end-starts[i]) / float64(ends[i]-starts[i])
		}
	default:
		counts, err := w.peers.countAll(w.positions(1), starts)
		if err != nil {
			return err
		}
		for i := range out.Ints {
			out.Ints[i] = counts[0][i] - counts[1][i]
		}
	}
	return nil
}

var errNoBuckets = errors.New("the argument of ntile must be greater than zero")

// ntile deals each partition into buckets, of which the first few may hold one more row.
func (f *windowFunction) ntile(out *vector.Vector) error {
	w := f.w
	buckets := w.operand(f.N)
	for i, start := range w.groupStarts {
		if out.Nulls[i] = buckets.isNull(i); out.Nulls[i] {
			continue
		} else if buckets.at(i) < 1 {
			return errNoBuckets
		}
		rows, row := w.groupEnds[i]-start, w.position()+int64(i)-start
		size, larger := rows/buckets.at(i), rows%buckets.at(i)
		if row < larger*(size+1) {
			out.Ints[i] = row/(size+1) + 1
		} else {
			out.Ints[i] = (row-larger)/size + 1
		}
	}
	return nil
}

// shift computes lead and lag.
func (f *windowFunction) shift(out *vector.Vector) error {
	w := f.w
	distances, sign := w.operand(f.N), int64(1-2*vector.Bit(f.Func == plan.Lag))
	counts, err := f.counted.countAll(w.positions(0), w.positions(1), w.groupStarts, w.groupEnds)
	if err != nil {
		return err
	}
	targets, before, through, first, end := w.scratch.take[int64](w.rows()), counts[0], counts[1], counts[2], counts[3]
	for i := range targets {
		distance := sign * distances.at(i)
		if targets[i] = before[i] + distance; distance > 0 {
			targets[i] = through[i] + distance - 1
		}
		if distance == 0 || targets[i] < first[i] || targets[i] >= end[i] {
			targets[i] = -1
		}
	}
	if err := f.counted.find(targets); err != nil {
		return err
	}
	for i := range targets {
		if distances.at(i) == 0 && !distances.isNull(i) {
			targets[i] = w.position() + int64(i)
		}
	}
	if err := f.fetch(out, targets); err != nil || f.Default.Value.Null {
		return err
	}
	return f.fillDefaults(out, targets, distances)
}

func (f *windowFunction) fillDefaults(out *vector.Vector, targets []int64, distances operand) error {
	// The results are in the pool, and so may not point at the plan's text.
	w, value := f.w, f.Default.Value
	text, err := w.keep(value.Str)
	value.Str = memory.String(text)
	for i, target := range targets {
		if target < 0 && !distances.isNull(i) {
			if f.Default.Column.ID != 0 {
				value = w.column(w.own, f.Default.Column).Value(w.from + i)
			}
			out.SetValue(i, value)
		}
	}
	return err
}

// pick computes the functions that take the value of one row of their frame.
func (f *windowFunction) pick(out *vector.Vector) error {
	w := f.w
	if f.FillsForward() && f.counted != nil {
		return f.fillForward(out)
	}
	parts, err := f.frame()
	if err != nil {
		return err
	}
	// Wanted falls by the rows of each part, until it is within one.
	targets, wanted, places := w.scratch.take[int64](w.rows()), w.scratch.take[int64](w.rows()), w.operand(f.N)
	for i := range targets {
		targets[i], wanted[i] = -1, places.at(i)-1
	}
	used := w.scratch.used
	for _, part := range parts {
		counts, err := f.counted.countAll(part.starts, part.ends)
		if err != nil {
			return err
		}
		for i, first := range counts[0] {
			rows := counts[1][i] - first
			if f.Func == plan.LastValue && rows > 0 {
				targets[i] = first + rows - 1
			} else if f.Func == plan.QuantileValue && rows > 0 {
				targets[i] = first + f.Fraction.Rank(f.Aggregate, rows)
			} else if f.Func == plan.NthValue && wanted[i] >= 0 && wanted[i] < rows {
				targets[i] = first + wanted[i]
			}
			wanted[i] -= rows
		}
		w.scratch.rewind(used)
	}
	if err := f.counted.find(targets); err != nil {
		return err
	}
	return f.fetch(out, targets)
}

// fillForward is pick for the latest row so far that is not passed over, in one pass.
func (f *windowFunction) fillForward(out *vector.Vector) error {
	w, c := f.w, f.counted
	targets, carried := w.scratch.take[int64](w.own.len()), []int64{-1}
	if w.isCut() && c.countAt(w.own) > c.before[w.node.Pages[w.own.number].First] {
		carried[0] = c.countAt(w.own) - 1
		if err := c.find(carried); err != nil {
			return err
		}
	}
	latest, present := carried[0], w.own.values.Columns[c.column]
	for i, kind := range w.own.breaks.Items[:w.to] {
		// Either mask is all ones or all zeros, and -1 stands for no row.
		latest = max(latest|-int64(vector.Bit(kind == newGroup)), (w.own.start+int64(i))|-int64(vector.Bit(present.IsNull(i))))
		targets[i] = latest
	}
	return f.fetch(out, targets[w.from:w.to])
}

// fetch sets each row to the argument at a position, or to NULL if that is negative.
func (f *windowFunction) fetch(out *vector.Vector, positions []int64) error {
	w := f.w
	vector.Fill(out.Nulls, true)
	return w.visit(w.pagesOf(positions, w.starts), func(pg *page, requests []int32) error {
		v := pg.values.Columns[f.argAt]
		fetchRows(out.Nulls, v.Nulls, positions, pg.start, requests)
		switch v.Kind {
		case types.WideKind:
			fetchRows(out.Wides, v.Wides, positions, pg.start, requests)
		case types.StringKind:
			values := out.Strings()
			fetchRows(values, v.Strings(), positions, pg.start, requests)
			for n := 0; pg != w.own && n < len(requests); n++ {
				if i := requests[n]; n > 0 && positions[i] == positions[requests[n-1]] {
					values[i] = values[requests[n-1]]
				} else if kept, err := w.keep(values[i]); err != nil {
					return err
				} else {
					values[i] = memory.String(kept)
				}
			}
		default:
			fetchRows(out.Ints, v.Ints, positions, pg.start, requests)
		}
		return nil
	})
}

// fetchRows takes a nil src for zeros.
func fetchRows[T any](dst, src []T, positions []int64, start int64, requests []int32) {
	if src == nil {
		var zero T
		for _, i := range requests {
			dst[i] = zero
		}
		return
	}
	for _, i := range requests {
		dst[i] = src[positions[i]-start]
	}
}
