package exec

import (
	"math/bits"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// keyRanks finds the rows of a shared table whose one integer key never repeats. The rows are in the order of their keys,
// so a key's row is the number of bits before its own in an exact filter. That fits in cache where a directory
// would not, no key is compared, and probes that come in order read the rows in order.
type keyRanks struct {
	*keyFilter
	before memory.Array[int32] // for each word
}

// newKeyRanks returns nil unless the filter has a bit for each of the rows.
func newKeyRanks(mem memory.Allocator, f *keyFilter, rows int64) (*keyRanks, error) {
	if f == nil || f.width == 0 {
		return nil, nil
	}
	r, total := &keyRanks{keyFilter: f}, 0
	before, err := r.before.Scratch(mem, len(f.words.Items))
	if err != nil {
		return nil, err
	}
	for i, word := range f.words.Items {
		before[i] = int32(total)
		total += bits.OnesCount64(word)
	}
	if int64(total) != rows {
		r.before.Free(mem)
		return nil, nil
	}
	return r, nil
}

// find pairs the rows of key that have a match with the rows of the table, and returns how many do.
func (r *keyRanks) find(left, right []int32, key *vector.Vector) (n int) {
	words, least, width := r.words.Items, r.least, r.width
	before, right := r.before.Items[:len(words)], right[:len(left)]
	for row, v := range key.Ints {
		bit := bitOf(v, least, width)
		upToOwn := words[bit/64] << (^bit & 63)
		left[n], right[n] = int32(row), before[bit/64]+int32(bits.OnesCount64(upToOwn))-1
		n += int(upToOwn >> 63)
	}
	if key.Nulls == nil {
		return n
	}
	kept := 0
	for i, row := range left[:n] {
		left[kept], right[kept] = row, right[i]
		kept += 1 - vector.Bit(key.Nulls[row])
	}
	return kept
}
