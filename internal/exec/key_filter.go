package exec

import (
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A keyFilter summarises a join's build keys. For one integer key in a narrow range, it has a bit for
// each value, and then a zero. Otherwise it is a Bloom filter with all of a key's bits in one word, and
// each partition owns a range of the words.
type keyFilter struct {
	words memory.Array[uint64]
	least int64
	width uint64 // zero in a Bloom filter
}

// ExactFilterBytes returns the size of an exact filter of the exchange's keys, or zero if there can be none.
func (s *Shuffle) ExactFilterBytes() int64 {
	return (s.ranges.single().width(1<<40) + 7) / 8
}

// HasFilter reports whether ShareFilter has been called.
func (s *Shuffle) HasFilter() bool { return s.sharing.Filter }

// A FilterShape describes an exact filter or a Bloom filter.
type FilterShape struct {
	Exact      bool
	BloomBytes int64
	// Unfiltered are the partitions, in order, whose every key a Bloom filter passes. They are not read.
	Unfiltered []int
}

// ShareFilter allocates the filter that Build tasks will fill from an exchange.
func (s *Shuffle) ShareFilter(shape FilterShape) error {
	if s.sharing.Filter, s.sharing.Shape = true, shape; s.plansOnly {
		return nil
	}
	if s.filter = new(keyFilter); !shape.Exact {
		wordsEach := int(shape.BloomBytes)/8/s.Node.Partitions + 1
		if err := s.filter.words.Extend(s.mem, wordsEach*s.Node.Partitions); err != nil {
			return err
		}
		for _, partition := range shape.Unfiltered {
			vector.Fill(s.filter.words.Items[partition*wordsEach:][:wordsEach], math.MaxUint64)
		}
		return nil
	}
	keys := s.ranges.single()
	s.filter.least, s.filter.width = keys.least, uint64(keys.greatest-keys.least)+1
	return s.filter.words.Extend(s.mem, int(s.filter.width/64)+1)
}

func filterWord(hash uint64, words int) uint64 {
	word, _ := bits.Mul64(hash, uint64(words))
	return word
}

func filterMask(hash uint64) uint64 { return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) }

func (p *Pipeline) newFilterBuilder(s *Shuffle) func(plan.Slice) error {
	reader, f, keyAt := p.newSpanReader(s), s.filter, plan.Positions(s.Node.Columns(), s.Node.Keys)
	reader.reader.Only(keyAt)
	var keys []*vector.Vector
	var hashes []uint64
	add := func(b *vector.Batch) error {
		if keys = b.Pick(keys, keyAt); f.width > 0 {
			f.addExactly(keys[0])
			return nil
		}
		for _, hash := range vector.Hash(&hashes, keys, b.Rows, p.env.Seed) {
			f.words.Items[filterWord(hash, len(f.words.Items))] |= filterMask(hash)
		}
		return nil
	}
	return func(slice plan.Slice) error {
		unread := slice.Source
		for _, skipped := range s.sharing.Shape.Unfiltered {
			if unread.First <= skipped && skipped < unread.End {
				if err := reader.read(plan.Span{First: unread.First, End: skipped}, add); err != nil {
					return err
				}
				unread.First = skipped + 1
			}
		}
		return reader.read(unread, add)
	}
}

func (f *keyFilter) addExactly(key *vector.Vector) {
	for i, v := range key.Ints {
		if bit := uint64(v - f.least); !key.IsNull(i) && atomic.LoadUint64(&f.words.Items[bit/64])>>(bit%64)&1 == 0 {
			atomic.OrUint64(&f.words.Items[bit/64], 1<<(bit%64))
		}
	}
}

// newKeyTest returns a scan's test of a filter. A NULL may pass, as the zero that it holds.
func (p *Pipeline) newKeyTest(f *keyFilter, keyAt []int) eval.Selector {
	var (
		keys           vector.Batch
		picked         = vector.NewBatch(len(keyAt))
		hashes, loaded []uint64
		buf            []int32
	)
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		var n int
		kept := vector.Sized(&buf, len(rows))
		if f.width > 0 {
			n = f.selectExactly(kept, rows, b.Columns[keyAt[0]].Ints)
		} else {
			keys.Columns = b.Pick(keys.Columns, keyAt)
			columns := keys.Columns
			if len(rows) < b.Rows {
				picked.Gather(&keys, rows)
				columns = picked.Columns
			}
			n = f.selectHashes(kept, rows, vector.Hash(&hashes, columns, len(rows), p.env.Seed), vector.Sized(&loaded, len(rows)))
		}
		p.FilterTested, p.FilterDropped = p.FilterTested+int64(len(rows)), p.FilterDropped+int64(len(rows)-n)
		return kept[:n], nil
	}
}

// bitOf returns a key's place in an exact filter, or that of the last zero if it is out of range. It does not branch.
func bitOf(key, least int64, width uint64) uint64 {
	bit := uint64(key - least)
	return bit ^ (bit^width)&-uint64(vector.Bit(bit > width))
}

func (f *keyFilter) selectExactly(kept, rows []int32, keys []int64) (n int) {
	words, least, width := f.words.Items, f.least, f.width
	for _, row := range rows {
		bit := bitOf(keys[row], least, width)
		kept[n] = row
		n += int(words[bit/64] >> (bit % 64) & 1)
	}
	return n
}

// selectHashes loads the words in a loop of its own, which is short enough for the misses of a large filter to overlap.
func (f *keyFilter) selectHashes(kept, rows []int32, hashes, loaded []uint64) (n int) {
	words, rows, loaded := f.words.Items, rows[:len(hashes)], loaded[:len(hashes)]
	for i, hash := range hashes {
		loaded[i] = words[filterWord(hash, len(words))]
	}
	for i, hash := range hashes {
		kept[n] = rows[i]
		n += vector.Bit(filterMask(hash)&^loaded[i] == 0)
	}
	return n
}
