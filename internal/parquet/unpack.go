package parquet

import "encoding/binary"

// unpackPortable fills dst with the values of the given width in packed, from position first on,
// and returns the greatest.
func unpackPortable(dst []int32, packed []byte, first, width int) (greatest uint32) {
	mask, bit := uint64(1)<<width-1, uint(first*width)
	for i := range dst {
		var word uint64
		if at := int(bit / 8); at+8 <= len(packed) {
			word = binary.LittleEndian.Uint64(packed[at:])
		} else {
			var tail [8]byte
			copy(tail[:], packed[at:])
			word = binary.LittleEndian.Uint64(tail[:])
		}
		value := uint32(word >> (bit % 8) & mask)
		dst[i], greatest = int32(value), max(greatest, value)
		bit += uint(width)
	}
	return greatest
}
