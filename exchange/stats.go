package exchange

import (
	"slices"
	"sync/atomic"
	"time"
)

// Stats is what an exchange measured while it was written.
type Stats struct {
	Size
	Partitions   []Size // with SetNullsApart, the last is that of the NULL keys
	HasNulls     []bool // for each column
	NullKeyRows  int64  // including those dropped
	DistinctKeys int64  // estimated, to about 3%
	HotKeys      []HotKey
}

// A Size is some rows and the bytes that they take as vectors.
type Size struct {
	Rows, Bytes int64
}

// Plus returns the two sizes together.
func (s Size) Plus(other Size) Size { return Size{s.Rows + other.Rows, s.Bytes + other.Bytes} }

// A HotKey is a key that a sample of the rows held several times.
type HotKey struct {
	Hash uint64
	Rows int64 // estimated
}

// Costs is what an exchange has spent so far. A spill's time also counts in the call that forced it.
type Costs struct {
	SpilledRows, SpilledBytes        int64 // bytes as written, after compression
	Partition, Compress, Write, Read time.Duration
}

type stopwatch struct{ nanos atomic.Int64 }

func (s *stopwatch) since(start time.Time) { s.nanos.Add(int64(time.Since(start))) }

func (s *stopwatch) total() time.Duration { return time.Duration(s.nanos.Load()) }

type costs struct{ partition, compress, write, read stopwatch }

// A tally is the figures that an exchange's lock guards.
type tally struct {
	partitions []Size
	hasNulls   []bool
	sketch     sketch
	spilled    Size
	rowBytes   int
}

func (t *tally) addRun(r *run) {
	for partition := r.first; partition < r.end(); partition++ {
		s := r.spanOf(partition)
		text, _ := s.textBytes(nil)
		t.partitions[partition] = t.partitions[partition].Plus(Size{int64(s.rows()), int64(s.rows()*t.rowBytes + text)})
	}
	for i := range r.columns {
		t.hasNulls[i] = t.hasNulls[i] || r.columns[i].nulls != nil
	}
}

func (t *tally) addSegment(s *segment) {
	t.spilled.Bytes += s.fileBytes
	for _, b := range s.blocks {
		t.spilled.Rows += int64(b.Rows)
	}
}

// Stats returns the figures of the writers that have been closed.
func (x *Exchange) Stats() Stats {
	x.mu.Lock()
	defer x.mu.Unlock()
	t := &x.tally
	stats := Stats{
		Partitions:  slices.Clone(t.partitions),
		HasNulls:    slices.Clone(t.hasNulls),
		NullKeyRows: t.sketch.nullKeyRows,
		HotKeys:     t.sketch.hotKeys(),
	}
	for _, p := range t.partitions {
		stats.Size = stats.Plus(p)
	}
	stats.DistinctKeys = min(t.sketch.distinctKeys(), stats.Rows)
	return stats
}

// Costs returns what the exchange has spent. It still works after Close.
func (x *Exchange) Costs() Costs {
	x.mu.RLock()
	defer x.mu.RUnlock()
	c, spilled := &x.costs, x.tally.spilled
	return Costs{spilled.Rows, spilled.Bytes, c.partition.total(), c.compress.total(), c.write.total(), c.read.total()}
}
