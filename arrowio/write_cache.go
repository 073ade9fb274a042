package arrowio

import "github.com/shufsql/shufsql/vector"

const (
	cachePlaceBits = 12
	// A cache is made once a result is this long, and judged once it is four times as long.
	cacheAfterValues = 1 << cachePlaceBits
	// cachedBytes is the size of a remembered spelling with, in the last byte, its length.
	cachedBytes = 24
)

// A spellingCache keeps the spellings of recent 64-bit values, for as long as most come again, as dates do.
type spellingCache struct {
	spell          speller
	recent         *[1 << cachePlaceBits]spelling
	values, misses int
	_              [64]byte // keeps the counters of two threads out of one cache line
}

type spelling struct {
	value int64
	text  [cachedBytes]byte
}

func (c *spellingCache) append(dst []byte, v *vector.Vector, row int) []byte {
	if c.values++; c.recent == nil {
		if c.values == cacheAfterValues {
			c.recent = new([1 << cachePlaceBits]spelling)
		}
		return c.spell(dst, v, row)
	}
	// Neighbouring values have neighbouring places.
	value, start := v.Ints[row], len(dst)
	place := &c.recent[(uint64(value)+uint64(value)>>cachePlaceBits*0x9E3779B97F4A7C15>>(64-cachePlaceBits))%(1<<cachePlaceBits)]
	if size := int(place.text[cachedBytes-1]); place.value == value && size > 0 && cap(dst)-start >= cachedBytes {
		*(*[cachedBytes]byte)(dst[start:cap(dst)]) = place.text
		return dst[:start+size]
	}
	if c.misses++; c.values > 4*cacheAfterValues && 2*c.misses > c.values {
		c.recent = nil
	}
	if dst = c.spell(dst, v, row); len(dst)-start < cachedBytes {
		place.value, place.text[cachedBytes-1] = value, uint8(copy(place.text[:], dst[start:]))
	}
	return dst
}
