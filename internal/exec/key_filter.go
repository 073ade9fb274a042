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

// ShareFilter allocates the filter that Build tasks will fill from an exchange.
// A Bloom filter takes sizeBytes, and an exact one may take spareBytes more.
func (s *Shuffle) ShareFilter(sizeBytes, spareBytes int64) error {
	keys := s.ranges.single()
	s.filter = &keyFilter{least: keys.least, width: uint64(keys.width(8 * (sizeBytes + spareBytes)))}
	if s.filter.width > 0 {
		return s.filter.words.Extend(s.mem, int(s.filter.width/64)+1)
	}
	return s.filter.words.Extend(s.mem, (int(sizeBytes)/8/s.Node.Partitions+1)*s.Node.Partitions)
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

func (f *keyFilter) selectExactly(kept, rows []int32, keys []int64) (n int) {
	words, least, width := f.words.Items, f.least, f.width
	for _, row := range rows {
		bit := uint64(keys[row] - least)
		bit ^= (bit ^ width) & -uint64(vector.Bit(bit > width)) // min, without a branch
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
