package exec

import (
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

// ShareFilter allocates the filter that Build tasks will fill from an exchange: an exact one, or a Bloom filter of some size.
func (s *Shuffle) ShareFilter(exact bool, bloomBytes int64) error {
	if s.sharing.Filter, s.sharing.Exact, s.sharing.BloomBytes = true, exact, bloomBytes; s.plansOnly {
		return nil
	}
	if s.filter = new(keyFilter); !exact {
		return s.filter.words.Extend(s.mem, (int(bloomBytes)/8/s.Node.Partitions+1)*s.Node.Partitions)
	}
	keys := s.ranges.single()
	s.filter.least, s.filter.width = keys.least, uint64(keys.greatest-keys.least)+1
	return s.filter.words.Extend(s.mem, int(s.filter.width/64)+1)
}

func filterBits(hash uint64, words int) (word, mask uint64) {
	word, _ = bits.Mul64(hash, uint64(words))
	return word, 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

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
			word, mask := filterBits(hash, len(f.words.Items))
			f.words.Items[word] |= mask
		}
		return nil
	}
	return func(slice plan.Slice) error { return reader.read(slice.Source, add) }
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
		keys   vector.Batch
		picked = vector.NewBatch(len(keyAt))
		hashes []uint64
		buf    []int32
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
			n = f.selectHashes(kept, rows, vector.Hash(&hashes, columns, len(rows), p.env.Seed))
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

func (f *keyFilter) selectHashes(kept, rows []int32, hashes []uint64) (n int) {
	words, rows := f.words.Items, rows[:len(hashes)]
	for i, hash := range hashes {
		word, mask := filterBits(hash, len(words))
		kept[n] = rows[i]
		n += vector.Bit(words[word]&mask == mask)
	}
	return n
}
