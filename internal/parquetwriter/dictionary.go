package parquetwriter

import (
	"math"
	"math/bits"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// leastRepeats is how often the mean value must occur for a dictionary to pay.
	leastRepeats = 5
	// maxDictionaryBytes bounds what a reader holds for each column.
	maxDictionaryBytes = 1 << 20
)

// A dictionary is the distinct values of a chunk, and each value's position among them.
type dictionary struct {
	entries values
	codes   []uint16

	table  []uint16 // a position plus one, or zero
	hashes []uint64
	view   vector.Vector
}

// build reports whether the values have a dictionary that is worth writing. If they are integers, they lie in [least, greatest].
func (d *dictionary) build(v values, least, greatest int64) bool {
	d.entries.reset()
	most := min(v.len()/leastRepeats, math.MaxUint16)
	if most == 0 {
		return false
	}
	vector.Sized(&d.codes, v.len())
	clear(vector.Sized(&d.table, 2<<bits.Len(uint(most))))
	switch {
	case len(v.wides) > 0:
		return d.hashValues(&d.entries.wides, v.wides, most, d.view.SetWides)
	case len(v.strings) > 0 && d.indexFewStrings(v.strings, most):
		return textBytes(d.entries.strings) <= maxDictionaryBytes
	case len(v.strings) > 0:
		d.entries.reset()
		defer d.view.SetStrings(nil)
		return d.hashValues(&d.entries.strings, v.strings, most, d.view.SetStrings) && textBytes(d.entries.strings) <= maxDictionaryBytes
	case uint64(greatest-least) < uint64(len(d.table)):
		return d.indexInts(v.ints, least, most)
	}
	return d.hashValues(&d.entries.ints, v.ints, most, func(ints []int64) { d.view.SetInts(types.IntKind, ints) })
}

// indexInts serves integers so close together that each can have its own place in the table.
func (d *dictionary) indexInts(ints []int64, least int64, most int) bool {
	table, codes := d.table, d.codes[:len(ints)]
	for i, n := range ints {
		place := &table[n-least]
		if *place == 0 {
			if len(d.entries.ints) == most {
				return false
			}
			d.entries.ints = append(d.entries.ints, n)
			*place = uint16(len(d.entries.ints))
		}
		codes[i] = *place - 1
	}
	return true
}

// indexFewStrings serves a few strings that their lengths and three bytes tell apart, which spares hashing them.
func (d *dictionary) indexFewStrings(strings []string, most int) bool {
	const placeBits = 12
	var table [1 << placeBits]uint16
	codes, known := d.codes[:len(strings)], d.entries.strings
	defer func() { d.entries.strings = known }()
	for i, s := range strings {
		key := uint32(len(s))
		if s != "" {
			key = key<<24 | uint32(s[0])<<16 | uint32(s[len(s)/2])<<8 | uint32(s[len(s)-1])
		}
		place := &table[key*0x9E3779B1>>(32-placeBits)]
		if *place == 0 && len(known) < most {
			known = append(known, s)
			*place = uint16(len(known))
		} else if *place == 0 || known[*place-1] != s {
			return false
		}
		codes[i] = *place - 1
	}
	return true
}

func (d *dictionary) hashValues[T comparable](entries *[]T, all []T, most int, show func([]T)) bool {
	table, mask := d.table, uint64(len(d.table)-1)
	for from := 0; from < len(all); from += vector.MaxRows {
		batch := all[from:min(from+vector.MaxRows, len(all))]
		show(batch)
		known, codes := *entries, d.codes[from:][:len(batch)]
		for i, at := range vector.Hash(&d.hashes, []*vector.Vector{&d.view}, len(batch), 0) {
			for at &= mask; table[at] != 0 && known[table[at]-1] != batch[i]; {
				at = (at + 1) & mask
			}
			if table[at] == 0 {
				if len(known) == most {
					return false
				}
				known = append(known, batch[i])
				table[at] = uint16(len(known))
			}
			codes[i] = table[at] - 1
		}
		*entries = known
		// Among n of k values that are equally likely, about n²/2k repeat. Far fewer mean that k is over the limit.
		if seen := from + len(batch); seen <= most && (seen-len(known))*8*most < seen*seen {
			return false
		}
	}
	return true
}

func textBytes(strings []string) (total int) {
	for _, s := range strings {
		total += len(s)
	}
	return total
}
