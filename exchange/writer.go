package exchange

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

const (
	// maxDirectPartitions is where the two methods cross in BenchmarkWriters.
	maxDirectPartitions = 16
	// minArrayBytes is about the least that a buffer takes for each column.
	minArrayBytes = 8 << 10
	// maxRunRows keeps the column being sorted near the cache.
	maxRunRows = 64 << 10
)

// A Writer adds rows to an exchange, from one goroutine. They can be read once it is closed.
// After it fails to store some, every later call fails too.
type Writer struct {
	x       *Exchange
	direct  bool
	buffers []buffer            // one for each partition if direct, otherwise one
	targets memory.Array[int32] // unless direct, the partition of each buffered row
	order   memory.Array[int32]
	sketch  sketch
	err     error // of a write that may have left a buffer's columns uneven

	coders                  []columnCoder
	encoded                 vector.Batch
	converted, kept, picked *vector.Batch
	keys                    []*vector.Vector
	anyNull                 vector.Vector
	hashes                  []uint64
	partitions, rows        []int32
	starts                  []int32
}

// NewWriter returns a writer, which holds no memory until it is given rows.
func (x *Exchange) NewWriter() *Writer {
	columns := len(x.kinds)
	w := &Writer{x: x, converted: vector.NewBatch(columns), kept: vector.NewBatch(columns), picked: vector.NewBatch(columns)}
	w.direct = x.opts.Method == DirectMethod || x.opts.Method == AutoMethod && x.partitions <= maxDirectPartitions &&
		(x.partitions == 1 || x.partitions*columns*minArrayBytes <= x.opts.BufferBytes)
	w.buffers, w.coders = make([]buffer, 1), make([]columnCoder, columns)
	if w.direct {
		w.buffers = make([]buffer, x.partitions)
	}
	return w
}

// Write copies rec's rows to the partitions that their keys hash to.
func (w *Writer) Write(rec arrow.RecordBatch) error {
	if !rec.Schema().Equal(w.x.opts.Schema) {
		return fmt.Errorf("exchange: a batch has %s, but the exchange has %s", rec.Schema(), w.x.opts.Schema)
	}
	for from := 0; from < int(rec.NumRows()); from += vector.MaxRows {
		w.converted.Rows = min(vector.MaxRows, int(rec.NumRows())-from)
		for i, v := range w.converted.Columns {
			v.FromArrow(rec.Column(i), from, from+w.converted.Rows)
		}
		if err := w.WriteBatch(w.converted); err != nil {
			return err
		}
	}
	return nil
}

// WriteBatch is Write for rows that are in vectors already.
func (w *Writer) WriteBatch(b *vector.Batch) error {
	defer w.x.costs.partition.since(time.Now())
	opts := &w.x.opts
	w.keys = b.Pick(w.keys, opts.Keys)
	nulls := vector.AnyNull(&w.anyNull, w.keys, b.Rows)
	if nulls != nil {
		keyed := vector.Where(&w.rows, nulls, false)
		w.sketch.nullKeyRows += int64(b.Rows - len(keyed))
		if opts.NullKeys == DropNulls && len(keyed) < b.Rows {
			w.kept.Gather(b, keyed)
			b = w.kept
			w.keys = b.Pick(w.keys, opts.Keys)
		}
	}
	hashes := vector.Hash(&w.hashes, w.keys, b.Rows, opts.Seed)
	partitions, count := vector.Sized(&w.partitions, b.Rows), opts.Partitions
	for i, hash := range hashes {
		partitions[i] = int32(PartitionOf(hash, count))
	}
	if nulls != nil && opts.NullKeys == SetNullsApart {
		for i, null := range nulls {
			partitions[i] = max(partitions[i], int32(count*vector.Bit(null)))
		}
		hashes = vector.Compact(hashes, nulls, false)
	}
	if len(opts.Keys) > 0 {
		w.sketch.add(hashes)
	}
	return w.write(b, partitions)
}

// WriteTo copies each row of b to the partition that the caller chose for it.
func (w *Writer) WriteTo(b *vector.Batch, partitions []int32) error {
	defer w.x.costs.partition.since(time.Now())
	return w.write(b, partitions)
}

func (w *Writer) write(b *vector.Batch, partitions []int32) error {
	if w.err == nil && b.Rows > 0 {
		w.err = w.distribute(b, partitions)
	}
	return w.err
}

func (w *Writer) distribute(b *vector.Batch, partitions []int32) error {
	if err := b.AllowForCopies(w.x.opts.Memory, memory.SpillCopies); err != nil {
		return err
	}
	b, err := w.encode(b)
	if err != nil {
		return err
	}
	if len(w.buffers) == 1 {
		if !w.direct {
			at := len(w.targets.Items)
			if err := w.targets.Resize(w.x.opts.Memory, at+b.Rows); err != nil {
				return err
			}
			copy(w.targets.Items[at:], partitions)
		}
		return w.append(0, b)
	}
	rows, starts := vector.Sized(&w.rows, b.Rows), vector.Sized(&w.starts, len(w.buffers)+1)
	countingSort(rows, starts, partitions)
	for p := range w.buffers {
		picked := b
		if n := int(starts[p+1] - starts[p]); n == 0 {
			continue
		} else if n < b.Rows {
			picked = w.picked
			picked.Gather(b, rows[starts[p]:starts[p+1]])
		}
		if err := w.append(p, picked); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) append(i int, b *vector.Batch) error {
	buf := &w.buffers[i]
	if err := buf.append(w.x.opts.Memory, b); err != nil {
		return err
	}
	// Half, because a buffer's arrays grow by doubling.
	if buf.rows+b.Rows > maxRunRows || buf.bytes >= w.x.opts.BufferBytes/2/len(w.buffers) {
		return w.seal(i)
	}
	return nil
}

// seal turns a buffer into a run.
func (w *Writer) seal(i int) error {
	buf, mem := &w.buffers[i], w.x.opts.Memory
	if buf.rows == 0 {
		return nil
	}
	r := &run{first: i, starts: []int32{0, int32(buf.rows)}}
	var order []int32
	if !w.direct {
		var err error
		if order, err = w.order.Scratch(mem, buf.rows); err != nil {
			return err
		}
		r.starts = make([]int32, w.x.partitions+1)
		countingSort(order, r.starts, w.targets.Items)
		w.targets.Clear()
	}
	if err := buf.moveTo(r, mem, order); err != nil {
		return err
	}
	for i, kind := range w.x.kinds {
		if d := &w.x.dictionaries.columns[i]; kind != buf.columns[i].kind {
			r.columns[i].entries, r.columns[i].longest = d.snapshot()
		}
	}
	return w.x.add(r)
}

// countingSort lists the rows by partition, keeping their order within each, and notes where each partition starts.
func countingSort(order, starts, partitions []int32) {
	clear(starts)
	next := starts[1:]
	for _, p := range partitions {
		next[p]++
	}
	var total int32
	for p, count := range next {
		next[p] = total
		total += count
	}
	for row, p := range partitions {
		order[next[p]] = int32(row)
		next[p]++
	}
}

// Close hands the buffered rows to the exchange and frees the writer's memory, even if that fails.
func (w *Writer) Close() error {
	defer w.x.costs.partition.since(time.Now())
	mem := w.x.opts.Memory
	for i := range w.buffers {
		if w.err == nil {
			w.err = w.seal(i)
		}
		w.buffers[i].free(mem)
	}
	w.targets.Free(mem)
	w.order.Free(mem)
	w.x.mu.Lock()
	defer w.x.mu.Unlock()
	w.x.tally.sketch.merge(&w.sketch)
	w.sketch.reset()
	return w.err
}
