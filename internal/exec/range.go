package exec

import (
	"context"
	"errors"
	"math/bits"
	"sort"
	"strings"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// MaxBounds is the most bounds that a range exchange has.
	MaxBounds = 1024
	// sampleStrideBytes is the mean gap between the rows of a Sampled exchange's sample.
	sampleStrideBytes = 16 << 10
	samplesPerBound   = 32
)

// SampleStride returns the gap between the samples of so many bytes that are enough to choose count bounds from.
func SampleStride(bytes int64, count int) int64 { return bytes / int64(2*samplesPerBound*count) }

// A sampler picks rows with a chance that follows their size, so that ranges hold equal bytes. It always picks the first.
type sampler struct {
	strideBytes, skipBytes int64
	extraBytes             int64 // what each row weighs beyond its size
	draws                  uint64
	sizes                  []int64
	picked                 []int32
}

func (s *sampler) pick(b *vector.Batch) []int32 {
	sizes, fixed := vector.Sized(&s.sizes, b.Rows), s.extraBytes
	clear(sizes)
	for _, v := range b.Columns {
		fixed += int64(v.Kind.ValueBytes())
		for i, text := range v.Strings() {
			sizes[i] += int64(len(text))
		}
	}
	s.picked = s.picked[:0]
	for i, size := range sizes {
		if s.skipBytes -= fixed + size; s.skipBytes < 0 {
			s.draws++
			s.picked, s.skipBytes = append(s.picked, int32(i)), int64(vector.Mix(s.draws)%uint64(2*s.strideBytes+1))
		}
	}
	return s.picked
}

// newSamplingRouter writes the sample's keys alone. Its other columns are blank, so that wide rows are not held twice.
func newSamplingRouter(n *plan.Exchange, w *exchange.Writer) Consumer {
	columns, keys := n.Columns(), plan.KeyColumns(n.Order)
	s, sample := sampler{strideBytes: sampleStrideBytes}, vector.NewBatch(len(columns))
	var partitions []int32
	return func(b *vector.Batch) error {
		clear(vector.Sized(&partitions, b.Rows))
		if err := w.WriteTo(b, partitions); err != nil {
			return err
		}
		picked := s.pick(b)
		sample.Rows = len(picked)
		for i, v := range sample.Columns {
			if plan.Position(keys, columns[i].ID) >= 0 {
				v.Gather(b.Columns[i], picked)
			} else {
				v.Fill(b.Columns[i].Kind, types.Value{}, len(picked))
			}
		}
		vector.Fill(partitions, 1)
		return w.WriteTo(sample, partitions[:len(picked)])
	}
}

// ChooseBounds returns up to count keys that cut into even ranges the rows of which the last partition of s is a sample.
func (e *Env) ChooseBounds(ctx context.Context, s *Shuffle, keys []plan.SortKey, count int) (bounds *plan.Values, err error) {
	p := &Pipeline{ctx: ctx, env: e, mem: e.Memory.Child()}
	defer func() { err = errors.Join(err, p.Close()) }()
	// A row of the sample also stands for those that were passed over.
	return chooseBounds(p.newSpanReader(s), plan.Span{First: s.Node.Partitions - 1, End: s.Node.Partitions}, keys, count, sampleStrideBytes)
}

func chooseBounds(r *spanReader, span plan.Span, keys []plan.SortKey, count int, extraBytes int64) (*plan.Values, error) {
	p, bounds := r.p, &plan.Values{Output: plan.KeyColumns(keys)}
	sample, err := drawKeys(r, span, bounds.Output, int64(count)*samplesPerBound, extraBytes)
	if err != nil {
		return nil, err
	}
	defer sample.Free()
	sorter := newRowSorter(p.mem, newOrder(bounds.Output, keys), len(keys))
	defer sorter.entries.Free(p.mem)
	defer sorter.spare.Free(p.mem)
	entries, err := sorter.sort(&sample.Batch)
	// Bounds are part of the plan, on the Go heap, so long keys get fewer.
	count = int(min(int64(count), p.env.TaskBytes/4/(sample.Bytes()/int64(max(sample.Rows, 1))+1)+1))
	if keyBytes := sample.Bytes() / int64(max(sample.Rows, 1)); err == nil && keyBytes > vector.MaxTextBytes {
		err = p.mem.AllowForRow(keyBytes, memory.BoundCopies)
	}
	last := -1
	for i := 1; i <= count && len(entries) > 0; i++ {
		row := int(entries[i*len(entries)/(count+1)].row)
		if last >= 0 && sorter.compare(sample.Columns, last, sample.Columns, row) == 0 {
			continue
		}
		var bound []*plan.Expr
		for k, v := range sample.Columns {
			value := v.Value(row)
			value.Str = strings.Clone(value.Str)
			bound = append(bound, plan.Const(keys[k].Column.Type, value))
		}
		bounds.Rows, last = append(bounds.Rows, bound), row
	}
	return bounds, err
}

// drawKeys samples the keys of about wanted rows, or of fewer if the keys are long, so that they fit in memory.
func drawKeys(r *spanReader, span plan.Span, keys []plan.Column, wanted, extraBytes int64) (*rows.Store, error) {
	size, roomBytes := r.shuffle.sizeOf(span), r.p.env.TaskBytes/4
	wanted = min(wanted, roomBytes/(size.Bytes/max(size.Rows, 1)+1)+1)
	errFull, picker := errors.New("the sample is full"), newPicker(r.shuffle.Node.Columns(), keys)
	// Long rows are the likeliest to be drawn, so a few can fill a sample that the mean size says would fit.
	for ; ; wanted = (wanted + 3) / 4 {
		sample, s := rows.NewStore(r.p.mem, plan.Kinds(keys)), sampler{strideBytes: (size.Bytes + size.Rows*extraBytes) / wanted, extraBytes: extraBytes}
		err := r.read(span, func(b *vector.Batch) error {
			if wanted > 1 && sample.Bytes() > 2*roomBytes {
				return errFull
			}
			return sample.Append(picker.pick(b, vector.AllRows(b.Rows)).Columns, s.pick(b))
		})
		if err == nil {
			return sample, nil
		}
		if sample.Free(); !errors.Is(err, errFull) {
			return nil, err
		}
	}
}

// A rangeRouter finds each row's place among the bounds by the leading digit of one key after another,
// and compares whole rows only where a digit does not settle a key.
type rangeRouter struct {
	order
	bounds []*vector.Vector
	levels [][]boundDigit // for each key, those of each bound

	keys     []*vector.Vector
	entries  []entry
	open     []tie
	searches []search
}

type boundDigit struct {
	digit uint64
	// tieEnd is the end of the run of bounds that share this digit and all before it.
	tieEnd int32
	whole  bool
}

// A tie is the bounds that a row is level with so far.
type tie struct{ row, first, end int32 }

func newRangeRouter(s *Shuffle, w *exchange.Writer) Consumer {
	n, count := s.Node, s.bounds.Rows
	r := &rangeRouter{order: newOrder(n.Columns(), n.Order), bounds: s.bounds.Columns}
	for k, v := range r.bounds {
		level, entries := make([]boundDigit, count), leadingDigits(&r.entries, v, r.order.keys[k])
		for i := count - 1; i >= 0; i-- {
			level[i] = boundDigit{entries[i].digit, int32(i + 1), isWhole(v.Kind, r.order.keys[k], entries[i].digit)}
			if i+1 < count && level[i+1].digit == level[i].digit && (k == 0 || r.levels[k-1][i].tieEnd > int32(i+1)) {
				level[i].tieEnd = level[i+1].tieEnd
			}
		}
		r.levels = append(r.levels, level)
	}
	byGroup := func(*vector.Batch, []int32) {}
	if s.census != nil {
		byGroup = s.census.newCounter(plan.Position(n.Columns(), n.Ranks.Weight.ID))
	} else if n.Ranks != nil {
		byGroup = newFence(s).reroute
	}
	var partitions []int32
	return func(b *vector.Batch) error {
		r.route(b, vector.Sized(&partitions, b.Rows))
		byGroup(b, partitions)
		return w.WriteTo(b, partitions)
	}
}

func (r *rangeRouter) route(b *vector.Batch, partitions []int32) {
	r.keys = b.Pick(r.keys, r.at)
	open := vector.Sized(&r.open, b.Rows)
	for row := range open {
		open[row] = tie{int32(row), 0, int32(len(r.levels[0]))}
	}
	for k := 0; k < len(r.levels) && len(open) > 0; k++ {
		level, entries, still := r.levels[k], leadingDigits(&r.entries, r.keys[k], r.order.keys[k]), 0
		for i, s := range r.search(level, entries, open) {
			t, digit, at := open[i], s.digit, s.at
			bound := level[min(at, t.end-1)]
			tied := vector.Bit(bound.digit == digit)
			// A row that stays tied through the last key equals its bound.
			partitions[t.row], open[still] = 2*at+int32(tied), tie{t.row, at, bound.tieEnd}
			if tied > vector.Bit(bound.whole) {
				partitions[t.row], tied = r.settle(open[still]), 0
			}
			still += tied
		}
		open = open[:still]
	}
}

func (r *rangeRouter) settle(t tie) (partition int32) {
	at, equal := sort.Find(int(t.end-t.first), func(i int) int { return r.compare(r.keys, int(t.row), r.bounds, int(t.first)+i) })
	return 2*(t.first+int32(at)) + int32(vector.Bit(equal))
}

// A search is a row's way to the first bound of its tie whose digit is not below its own.
type search struct {
	digit   uint64
	at, end int32
}

// search takes one step of a binary search for all rows at a time, so that no load waits for the one before.
func (r *rangeRouter) search(level []boundDigit, entries []entry, open []tie) []search {
	searches, widths := vector.Sized(&r.searches, len(open)), int32(0)
	for i, t := range open {
		s := search{entries[t.row].digit, t.first, t.end}
		// The bounds within a hot key share its digit, and need no search.
		if first := &level[t.first]; first.tieEnd >= t.end {
			s.at += (t.end - t.first) & -int32(vector.Bit(first.digit < s.digit))
			s.end = s.at
		}
		searches[i], widths = s, widths|(s.end-s.at)
	}
	last := int32(len(level))
	for step := int32(1<<bits.Len32(uint32(widths))) / 2; step > 0; step /= 2 {
		for i := range searches {
			s := &searches[i]
			next := s.at + step
			s.at += step & -int32(vector.Bit(level[min(next, last)-1].digit < s.digit)&vector.Bit(next <= s.end))
		}
	}
	return searches
}
