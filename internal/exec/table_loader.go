package exec

import (
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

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
	l.place(t, &l.arrived.Batch, places)
	return nil
}

// loadRanked puts a span's rows in a table that has ranks.
func (l *tableLoader) loadRanked(t *hashTable, span plan.Span) error {
	var rows, places [vector.MaxRows]int32
	return l.reader.read(span, func(b *vector.Batch) error {
		l.place(t, b, places[:t.ranks.find(rows[:], places[:], b.Columns[l.keyAt[0]])])
		return nil
	})
}

func (l *tableLoader) place(t *hashTable, b *vector.Batch, places []int32) {
	for i, column := range t.rows.Columns {
		l.window.Slice(column, 0, column.Len())
		l.window.Scatter(b.Columns[i], places)
		if t.coded != nil && t.coded[i] != nil {
			t.coded[i].encode(b.Columns[i], places)
		}
	}
}
