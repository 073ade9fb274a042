package exec

import (
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A hashTable is a join's build rows, sorted by slot, so that the repeats of a hot key lie together
// and there are no chains to follow.
//
// Entry s+1 of the directory holds the end of slot s's rows in its upper half, and in its lower half a
// small Bloom filter of their hashes, which turns away most probes that have no match.
type hashTable struct {
	mem       memory.Allocator
	rows      *rows.Store
	keys      []*vector.Vector
	directory memory.Array[uint64]
	matched   memory.Array[bool] // kept only for a join that has right leftovers
	band      *bandIndex         // nil unless the join has inequalities
	coded     []codedColumn      // one for each column of a shared table

	// spread multiplies a hash to drop the bits that chose its partition. It is 1 in a shared table,
	// where each partition owns a range of slots and so can be built by itself.
	spread, slots uint64
	// direct says that one integer key, less least, is its own slot, so that no keys are hashed or compared.
	direct bool
	least  int64
}

func newHashTable(mem memory.Allocator, columns, keys []plan.Column, band plan.Band) *hashTable {
	t := &hashTable{mem: mem, band: newBandIndex(columns, band), rows: rows.NewStore(mem, plan.Kinds(columns)), spread: 1}
	t.keys = t.rows.Pick(nil, plan.Positions(columns, keys))
	return t
}

// allocate makes room for rows that are yet to be placed.
func (t *hashTable) allocate(rows int64, slots int, hasNulls []bool, tracksMatches bool) error {
	if rows > math.MaxInt32 {
		return errors.New("a join's hash table would have over 2^31 rows")
	}
	t.rows.Clear()
	t.matched.Clear()
	t.slots = uint64(slots)
	err := t.rows.Resize(int(rows))
	for column := 0; column < len(hasNulls) && err == nil; column++ {
		if hasNulls[column] {
			err = t.rows.AllowNulls(column)
		}
	}
	if err == nil && tracksMatches {
		err = t.matched.Extend(t.mem, int(rows))
	}
	if err == nil && t.band != nil {
		_, err = t.band.rows.Scratch(t.mem, int(rows))
	}
	if err == nil {
		_, err = t.directory.Scratch(t.mem, slots+1)
	}
	if err == nil {
		t.directory.Items[0] = 0
	}
	return err
}

// hash returns what slotOf takes for each row.
func (t *hashTable) hash(buf *[]uint64, keys []*vector.Vector, rows int, seed uint64) []uint64 {
	if !t.direct {
		return vector.Hash(buf, keys, rows, seed)
	}
	// The last slot is for all that are out of range.
	slots, least, last := vector.Sized(buf, rows), t.least, t.slots-1
	for i, v := range keys[0].Ints[:len(slots)] {
		slots[i] = min(uint64(v-least), last)
	}
	return slots
}

func (t *hashTable) slotOf(hash uint64) uint64 {
	if t.direct {
		return hash
	}
	slot, _ := bits.Mul64(hash*t.spread, t.slots)
	return slot
}

func tagOf(hash uint64) uint64 { return 1<<(hash&31) | 1<<(hash>>5&31) }

// A bucket is the build rows, from start to end, that a probe row has yet to be compared with.
type bucket struct{ row, start, end int32 }

// lookup returns the buckets of the rows that may have a match. It does not branch on what it loads,
// so that the cache misses of many rows overlap.
func (t *hashTable) lookup(buckets []bucket, hashes []uint64) []bucket {
	directory, n := t.directory.Items, 0
	if t.direct {
		for row, slot := range hashes {
			start, end := int32(directory[slot]>>32), int32(directory[slot+1]>>32)
			buckets[n] = bucket{int32(row), start, end}
			n += vector.Bit(start < end)
		}
		return buckets[:n]
	}
	for row, hash := range hashes {
		slot, _ := bits.Mul64(hash*t.spread, t.slots)
		tag := tagOf(hash)
		entry := directory[slot+1]
		buckets[n] = bucket{int32(row), int32(directory[slot] >> 32), int32(entry >> 32)}
		n += vector.Bit(entry&tag == tag)
	}
	return buckets[:n]
}

// A tableLoader places spans of an exchange in hash tables.
type tableLoader struct {
	reader  *spanReader
	seed    uint64
	keyAt   []int
	arrived *rows.Store // the span, in the order read
	// places is where each of those rows went in the table.
	places memory.Array[int32]

	keys           []*vector.Vector
	hashes         []uint64
	window         vector.Vector
	entries, spare memory.Array[entry]
}

// newTableLoader returns a loader that puts the rows' text in an arena, whose memory comes from textOwner.
func (p *Pipeline) newTableLoader(s *Shuffle, text *memory.Arena, textOwner memory.Allocator) *tableLoader {
	columns := s.Node.Columns()
	l := &tableLoader{
		reader: p.newSpanReader(s), seed: p.env.Seed,
		keyAt: plan.Positions(columns, s.Node.Keys), arrived: rows.NewStore(p.mem, plan.Kinds(columns)),
	}
	l.reader.allocText = func(size int) ([]byte, error) { return text.Alloc(textOwner, size) }
	return l
}

// load fills slots [firstSlot, endSlot) of t, and its rows from firstRow on.
func (l *tableLoader) load(t *hashTable, span plan.Span, firstRow int64, firstSlot, endSlot int) error {
	n := int(l.reader.shuffle.sizeOf(span).Rows)
	places, err := l.places.Scratch(l.reader.p.mem, n)
	if err != nil {
		return err
	}
	l.arrived.Clear()
	if err := l.arrived.Reserve(n); err != nil {
		return err
	}
	ends := t.directory.Items[1:]
	clear(ends[firstSlot:endSlot])
	err = l.reader.read(span, func(b *vector.Batch) error {
		l.keys = b.Pick(l.keys, l.keyAt)
		slots := places[l.arrived.Rows:][:b.Rows]
		for i, hash := range t.hash(&l.hashes, l.keys, b.Rows, l.seed) {
			slot := t.slotOf(hash)
			slots[i], ends[slot] = int32(slot), (ends[slot]+1<<32)|tagOf(hash)
		}
		return l.arrived.Adopt(b)
	})
	if err != nil {
		return err
	}
	// Counts become starts, and then ends as the rows are placed.
	start, largest := uint64(firstRow)<<32, uint64(0)
	for slot := firstSlot; slot < endSlot; slot++ {
		entry := ends[slot]
		ends[slot] = start | entry&math.MaxUint32
		start, largest = start+entry&^math.MaxUint32, max(largest, entry>>32)
	}
	if t.band != nil && largest > smallBucket {
		if err := l.placeInOrder(t, places, firstRow, ends[firstSlot:endSlot]); err != nil {
			return err
		}
	} else {
		for i, slot := range places {
			places[i] = int32(ends[slot] >> 32)
			ends[slot] += 1 << 32
		}
	}
	for i, column := range t.rows.Columns {
		l.window.Slice(column, 0, column.Len())
		l.window.Scatter(l.arrived.Columns[i], places)
	}
	return nil
}

// ShareTable allocates the table that Build tasks will fill from an exchange. Rows with NULL keys that
// were set apart stay out of it.
func (s *Shuffle) ShareTable(tracksMatches bool, band plan.Band, taskBytes int64) error {
	s.table = newHashTable(s.mem, s.Node.Columns(), s.Node.Keys, band)
	s.table.coded = make([]codedColumn, len(s.Node.Columns()))
	rows, partitions := s.sizeOf(plan.Span{End: s.Node.Partitions}).Rows, s.Node.Partitions
	slots, keys := (slotsFor(rows)/partitions+1)*partitions, s.ranges.single()
	hasNullKeys := slices.ContainsFunc(plan.Positions(s.Node.Columns(), s.Node.Keys), func(at int) bool { return s.Measured.HasNulls[at] })
	if width := keys.width(min(8*rows+4096, taskBytes/64)); width > 0 && rows <= maxDirectRows && s.Measured.Bytes < taskBytes/2 && !hasNullKeys {
		s.table.direct, s.table.least, slots = true, keys.least, int(width)+1
	}
	return s.table.allocate(rows, slots, s.Measured.HasNulls, tracksMatches)
}

// maxDirectRows is the most rows that one task places in a few milliseconds.
const maxDirectRows = 256 << 10

// HasDirectTable reports whether the shared table's slots do not follow the partitions, so that one slice must build it all.
func (s *Shuffle) HasDirectTable() bool { return s.table.direct }

// slotsFor gives a table that fits in cache more slots, and so fewer rows that share one.
func slotsFor(rows int64) int {
	return int(max(rows, min(2*rows, 64<<10), 1))
}

// newBuilder returns the source of a stage that fills a shared table or a key filter.
func (p *Pipeline) newBuilder(n *plan.Build) func(plan.Slice) error {
	s := p.env.Shuffle(n.Input.ID)
	if n.Filter {
		return p.newFilterBuilder(s)
	}
	loader, slotsEach := p.newTableLoader(s, new(memory.Arena), s.mem), int(s.table.slots)/s.Node.Partitions
	return func(slice plan.Slice) error {
		span := slice.Source
		end := span.End * slotsEach
		if span.End == s.Node.Partitions {
			end = int(s.table.slots)
		}
		err := loader.load(s.table, span, s.sizeOf(plan.Span{End: span.First}).Rows, span.First*slotsEach, end)
		s.Release(span.First, span.End)
		return err
	}
}
