package parquetwriter

import (
	"encoding/binary"
	"slices"
)

// minRun is the shortest run worth ending a packed stretch for, which slows a reader too.
const minRun = 32

// appendHybrid appends numbers of width bits in Parquet's mix of runs and packed groups of eight.
func appendHybrid(dst []byte, numbers []uint16, width int) []byte {
	packedFrom := 0
	for at := 0; at+minRun <= len(numbers); {
		run := runLength(numbers[at:])
		if run < minRun {
			at += max(run&^7, 8)
			continue
		}
		dst = appendGroups(dst, numbers[packedFrom:at], width)
		dst = binary.AppendUvarint(dst, uint64(run)<<1)
		if dst = append(dst, byte(numbers[at])); width > 8 {
			dst = append(dst, byte(numbers[at]>>8))
		}
		at += run
		packedFrom = at
	}
	return appendGroups(dst, numbers[packedFrom:], width)
}

// runLength counts the first numbers that are equal, of at least eight. It may return 0 for fewer than eight.
func runLength(numbers []uint16) (n int) {
	x := numbers[0]
	if x != numbers[7] || x != numbers[3] {
		return 0
	}
	for same := [8]uint16{x, x, x, x, x, x, x, x}; n+8 <= len(numbers) && [8]uint16(numbers[n:]) == same; {
		n += 8
	}
	for n < len(numbers) && numbers[n] == x {
		n++
	}
	return n
}

func appendGroups(dst []byte, numbers []uint16, width int) []byte {
	if len(numbers) == 0 {
		return dst
	}
	return appendPacked(binary.AppendUvarint(dst, uint64(len(numbers)+7)/8<<1|1), numbers, width)
}

// appendPacked appends numbers from their low bits up, padded with zeros to a multiple of eight.
func appendPacked(dst []byte, numbers []uint16, width int) []byte {
	// Each group is stored as two whole words, whose excess the next overwrites.
	at := len(dst)
	end := at + (len(numbers)+7)/8*width
	dst = slices.Grow(dst, end-at+16)[:end+16]
	w := uint(width) & 31
	for ; at < end; at += width {
		var g [8]uint16
		if len(numbers) >= 8 {
			g, numbers = [8]uint16(numbers), numbers[8:]
		} else {
			copy(g[:], numbers)
		}
		low := uint64(g[0]) | uint64(g[1])<<w | (uint64(g[2])|uint64(g[3])<<w)<<(2*w)
		high := uint64(g[4]) | uint64(g[5])<<w | (uint64(g[6])|uint64(g[7])<<w)<<(2*w)
		binary.LittleEndian.PutUint64(dst[at:], low|high<<(4*w))
		binary.LittleEndian.PutUint64(dst[at+8:], high>>(64-4*w))
	}
	return dst[:end]
}
