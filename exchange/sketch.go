package exchange

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/shufsql/shufsql/vector"
)

const (
	registerBits = 10
	maxSample    = 8192
	// minHotSamples keeps chance repeats from being called hot.
	minHotSamples = 6
	maxHotKeys    = 256
)

// A sketch summarises key hashes: HyperLogLog registers to count them, and a sample to find the frequent ones.
type sketch struct {
	nullKeyRows int64
	registers   [1 << registerBits]uint8

	sample     []uint64
	strideBits int // one row in 2^strideBits is sampled
	skip       int // rows to pass before the next
	draws      uint64
}

// samples lends writers the room for theirs, which would otherwise be most of a short query's garbage.
var samples = sync.Pool{New: func() any { return new([maxSample]uint64) }}

func (s *sketch) add(hashes []uint64) {
	if s.sample == nil {
		s.sample = samples.Get().(*[maxSample]uint64)[:0]
	}
	for _, hash := range hashes {
		register := &s.registers[hash>>(64-registerBits)]
		if rank := uint8(bits.TrailingZeros64(hash) + 1); rank > *register {
			*register = rank
		}
	}
	for s.skip < len(hashes) {
		s.sample = append(s.sample, hashes[s.skip])
		if len(s.sample) >= maxSample {
			s.thin()
		}
		// Gaps vary about the stride, so that a periodic input cannot hide a key.
		s.draws++
		s.skip += 1 + int(vector.Mix(s.draws)%(2<<s.strideBits-1))
	}
	s.skip -= len(hashes)
}

// reset empties a sketch that has only been added to.
func (s *sketch) reset() {
	if s.sample != nil {
		samples.Put((*[maxSample]uint64)(s.sample[:maxSample]))
	}
	*s = sketch{}
}

// thin halves the sample and doubles the stride.
func (s *sketch) thin() {
	for i := range len(s.sample) / 2 {
		s.sample[i] = s.sample[2*i+int(vector.Mix(uint64(i)+s.draws)&1)]
	}
	s.sample = s.sample[:len(s.sample)/2]
	s.strideBits++
}

func (s *sketch) merge(other *sketch) {
	s.nullKeyRows += other.nullKeyRows
	for i, rank := range other.registers {
		s.registers[i] = max(s.registers[i], rank)
	}
	for other.strideBits < s.strideBits {
		other.thin()
	}
	for s.strideBits < other.strideBits {
		s.thin()
	}
	if s.sample = append(s.sample, other.sample...); len(s.sample) > 2*maxSample {
		s.thin()
	}
}

func (s *sketch) distinctKeys() int64 {
	const m = 1 << registerBits
	var sum, empty float64
	for _, rank := range s.registers {
		sum += 1 / float64(uint64(1)<<min(rank, 63))
		empty += float64(vector.Bit(rank == 0))
	}
	estimate := 0.7213 / (1 + 1.079/m) * m * m / sum
	if estimate < 2.5*m && empty > 0 {
		estimate = m * math.Log(m/empty)
	}
	return int64(math.Round(estimate))
}

// hotKeys returns the most frequent keys, hottest first.
func (s *sketch) hotKeys() (hot []HotKey) {
	// Only a hash whose low bits are frequent need be counted in full.
	var lowCounts [2 * maxSample]uint16
	for _, hash := range s.sample {
		lowCounts[hash%uint64(len(lowCounts))]++
	}
	counts := map[uint64]int64{}
	for _, hash := range s.sample {
		if lowCounts[hash%uint64(len(lowCounts))] >= minHotSamples {
			counts[hash]++
		}
	}
	for hash, count := range counts {
		if count >= minHotSamples {
			hot = append(hot, HotKey{Hash: hash, Rows: count << s.strideBits})
		}
	}
	slices.SortFunc(hot, func(a, b HotKey) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Hash, b.Hash)) })
	return hot[:min(len(hot), maxHotKeys)]
}
