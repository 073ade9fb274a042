package exec

import (
	"context"
	"errors"
	"sort"
	"strings"

	"github.com/shufsql/shufsql/exchange"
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

// A sampler picks rows with a chance that follows their size, so that ranges hold equal bytes. It always picks the first.
type sampler struct {
	strideBytes, skipBytes int64
	draws                  uint64
	sizes                  []int64
	picked                 []int32
}

func (s *sampler) pick(b *vector.Batch) []int32 {
	sizes, fixed := vector.Sized(&s.sizes, b.Rows), int64(0)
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
	columns, keys := n.Columns(), keyColumns(n.Order)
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

// ChooseBounds returns up to count keys that cut the rows of a Sampled exchange into even ranges.
func (e *Env) ChooseBounds(ctx context.Context, s *Shuffle, count int) (bounds *plan.Values, err error) {
	p := &Pipeline{ctx: ctx, env: e, mem: e.Memory.Child()}
	defer func() { err = errors.Join(err, p.Close()) }()
	return chooseBounds(p.newSpanReader(s), plan.Span{First: 1, End: 2}, s.Node.Order, count)
}

func chooseBounds(r *spanReader, span plan.Span, keys []plan.SortKey, count int) (*plan.Values, error) {
	p, bounds, size := r.p, &plan.Values{Output: keyColumns(keys)}, r.shuffle.sizeOf(span)
	sample, picker := rows.NewStore(p.mem, plan.Kinds(bounds.Output)), newPicker(r.shuffle.Node.Columns(), bounds.Output)
	defer sample.Free()
	// Long keys get a smaller sample, so that it fits in memory.
	wanted := min(int64(count)*samplesPerBound, p.env.TaskBytes/4/(size.Bytes/max(size.Rows, 1)+1)+1)
	s := sampler{strideBytes: size.Bytes / wanted}
	err := r.read(span, func(b *vector.Batch) error {
		return sample.Append(picker.pick(b, vector.AllRows(b.Rows)).Columns, s.pick(b))
	})
	if err != nil {
		return nil, err
	}
	sorter := newRowSorter(p.mem, newOrder(bounds.Output, keys), len(keys))
	defer sorter.entries.Free(p.mem)
	defer sorter.spare.Free(p.mem)
	entries, err := sorter.sort(&sample.Batch)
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

func newRangeRouter(n *plan.Exchange, w *exchange.Writer) Consumer {
	o, bounds := newOrder(n.Columns(), n.Order), vector.NewBatch(len(n.Order))
	bounds.Rows = len(n.Bounds.Rows)
	if err := fillValues(bounds, n.Bounds, 0); err != nil {
		return func(*vector.Batch) error { return err }
	}
	var (
		digits     = o.leadingDigits(new([]entry), bounds.Columns[0])
		keys       []*vector.Vector
		entries    []entry
		partitions []int32
	)
	return func(b *vector.Batch) error {
		keys = b.Pick(keys, o.at)
		vector.Sized(&partitions, b.Rows)
		for row, e := range o.leadingDigits(&entries, keys[0]) {
			at, equal := firstNotBelow(digits, e.digit), false
			if at < len(digits) && digits[at].digit == e.digit {
				var among int
				among, equal = sort.Find(len(digits)-at, func(i int) int {
					if digits[at+i].digit != e.digit {
						return -1
					}
					return o.compare(keys, row, bounds.Columns, at+i)
				})
				at += among
			}
			partitions[row] = int32(2*at + vector.Bit(equal))
		}
		return w.WriteTo(b, partitions)
	}
}

// firstNotBelow is a binary search without branches to mispredict.
func firstNotBelow(sorted []entry, digit uint64) (at int) {
	for n := len(sorted); n > 0; n /= 2 {
		half := (n + 1) / 2
		at += half & -vector.Bit(sorted[at+half-1].digit < digit)
	}
	return at
}
