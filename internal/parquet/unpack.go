package parquet

import "encoding/binary"

// unpackPortable fills dst with the values of the given width in packed, from position first on,
// and returns the greatest.
func unpackPortable(dst []int32, packed []byte, first, width int) (greatest uint32) {
	mask, bit := uint64(1)<<width-1, uint(first*width)
	for i := range dst {
		value := uint32(bitsAt(packed, bit) & mask)
		dst[i], greatest = int32(value), max(greatest, value)
		bit += uint(width)
	}
	return greatest
}

// bitsAt returns at least 57 bits from a position on, with zeros past the end.
func bitsAt(packed []byte, bit uint) uint64 {
	if packed = packed[bit/8:]; len(packed) < 8 {
		var tail [8]byte
		copy(tail[:], packed)
		packed = tail[:]
	}
	return binary.LittleEndian.Uint64(packed) >> (bit % 8)
}
