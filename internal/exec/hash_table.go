package exec

import (
	"errors"
	"math"
	"math/bits"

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
	coded     []*codedColumn     // for each column of a shared table; nil for most
	ranks     *keyRanks          // if it is not nil, there is no directory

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

// slotsFor gives a table that fits in cache more slots, and so fewer rows that share one.
func slotsFor(rows int64) int {
	return int(max(rows, min(2*rows, 64<<10), 1))
}
