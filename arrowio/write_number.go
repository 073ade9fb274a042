package arrowio

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	eightDigits = 100_000_000
	zeros       = 0x3030303030303030
)

// appendNumber appends n with a point before its last scale digits, which are at most 8. With shortest, it drops
// the zeros at the end but for one after the point. It stores digits eight at a time, and then keeps those it needs.
func appendNumber(dst []byte, n int64, scale int, shortest bool) []byte {
	const mostBytes = 48
	at := len(dst)
	dst = slices.Grow(dst, mostBytes)
	room, size := (*[mostBytes]byte)(dst[at:at+mostBytes]), 0
	rest := uint64(n)
	if n < 0 {
		room[0], size, rest = '-', 1, -rest
	}
	low := digitsOf(rest % eightDigits)
	if rest < eightDigits {
		// A whole part of no digits is a zero.
		room[size] = '0'
		skipped := min(bits.TrailingZeros64(low)/8, max(7-scale, 0))
		size += 8 - skipped + scale/8
		binary.LittleEndian.PutUint64(room[size-8+skipped:], low>>(8*skipped&63)|zeros)
	} else {
		size += putHighDigits(room[size:], rest/eightDigits) + 8
		binary.LittleEndian.PutUint64(room[size-8:], low|zeros)
	}
	if scale > 0 {
		fraction := low >> (8 * (8 - scale) & 63)
		size -= scale
		room[size] = '.'
		binary.LittleEndian.PutUint64(room[size+1:], fraction|zeros)
		if shortest {
			scale = (bits.Len64(fraction|1) + 7) / 8
		}
		size += 1 + scale
	}
	return dst[:at+size]
}

// putHighDigits writes n, which is not zero, and returns how many digits it has.
func putHighDigits(room []byte, n uint64) int {
	low := digitsOf(n % eightDigits)
	size, skipped := 0, bits.TrailingZeros64(low)/8
	if n >= eightDigits {
		size, skipped = putHighDigits(room, n/eightDigits), 0
	}
	binary.LittleEndian.PutUint64(room[size:], low>>(8*skipped&63)|zeros)
	return size + 8 - skipped
}

// digitsOf returns the eight digits of n, a byte each, with the first in the lowest. It halves
// the number three times, dividing all its parts at once by multiplying.
func digitsOf(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007F0000007F
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000F000F000F000F
	return tens | (twos-10*tens)<<8
}
