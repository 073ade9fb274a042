package exec

import (
	"math"
	"math/bits"
	"sync"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A keyFilter summarises a join's build keys: a Bloom filter with all of a key's bits in one word,
// and the range of each 64-bit key. Each partition owns a range of the words.
type keyFilter struct {
	words memory.Array[uint64]

	mu     sync.Mutex
	ranges []KeyRange
}

// A KeyRange is the least and greatest value of a key. It is empty unless the key is of IntKind.
type KeyRange struct{ Least, Greatest int64 }

var emptyRange = KeyRange{math.MaxInt64, math.MinInt64}

// ShareFilter allocates the filter that Build tasks will fill from an exchange.
func (s *Shuffle) ShareFilter(sizeBytes int64) error {
	s.filter = &keyFilter{ranges: make([]KeyRange, len(s.Node.Keys))}
	vector.Fill(s.filter.ranges, emptyRange)
	return s.filter.words.Extend(s.mem, (int(sizeBytes)/8/s.Node.Partitions+1)*s.Node.Partitions)
}

// KeyRanges returns the range of each key, once the filter is built.
func (s *Shuffle) KeyRanges() []KeyRange { return s.filter.ranges }

func filterBits(hash uint64, words int) (word, mask uint64) {
	word, _ = bits.Mul64(hash, uint64(words))
	return word, 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63)
}

func (p *Pipeline) newFilterBuilder(s *Shuffle) func(plan.Slice) error {
	reader, f, keyAt := p.newSpanReader(s), s.filter, plan.Positions(s.Node.Columns(), s.Node.Keys)
	var keys []*vector.Vector
	var hashes []uint64
	add := func(b *vector.Batch) error {
		keys = b.Pick(keys, keyAt)
		for _, hash := range vector.Hash(&hashes, keys, b.Rows, p.env.Seed) {
			word, mask := filterBits(hash, len(f.words.Items))
			f.words.Items[word] |= mask
		}
		for i, key := range keys {
			if key.Kind == types.IntKind {
				f.widen(i, key.Ints)
			}
		}
		return nil
	}
	return func(slice plan.Slice) error { return reader.read(slice.Source, add) }
}

func (f *keyFilter) widen(key int, values []int64) {
	r := emptyRange
	for _, v := range values {
		r = KeyRange{min(r.Least, v), max(r.Greatest, v)}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ranges[key] = KeyRange{min(r.Least, f.ranges[key].Least), max(r.Greatest, f.ranges[key].Greatest)}
}

// newKeyTest returns a scan's test of a filter. It rests for a while whenever it drops under a third of its rows.
func (p *Pipeline) newKeyTest(f *keyFilter, keyAt []int) eval.Selector {
	const trialRows, restRows = 16 << 10, 512 << 10
	var (
		keys                    vector.Batch
		picked                  = vector.NewBatch(len(keyAt))
		hashes                  []uint64
		buf                     []int32
		tested, passed, resting int
	)
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		if resting -= len(rows); resting > 0 {
			return rows, nil
		}
		keys.Columns = b.Pick(keys.Columns, keyAt)
		columns := keys.Columns
		if len(rows) < b.Rows {
			picked.Gather(&keys, rows)
			columns = picked.Columns
		}
		kept, n, words := vector.Sized(&buf, len(rows)), 0, f.words.Items
		for i, hash := range vector.Hash(&hashes, columns, len(rows), p.env.Seed) {
			word, mask := filterBits(hash, len(words))
			kept[n] = rows[i]
			n += vector.Bit(words[word]&mask == mask)
		}
		p.FilterTested, p.FilterDropped = p.FilterTested+int64(len(rows)), p.FilterDropped+int64(len(rows)-n)
		if tested, passed = tested+len(rows), passed+n; tested >= trialRows {
			resting, tested, passed = restRows*vector.Bit(3*passed > 2*tested), 0, 0
		}
		return kept[:n], nil
	}
}
