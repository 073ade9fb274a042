package eval

import "golang.org/x/sys/cpu"

// clearBits lists, for each byte, the positions of its zero bits.
var clearBits = func() (table [256][8]uint8) {
	for mask := range table {
		n := 0
		for bit := range uint8(8) {
			if mask>>bit&1 == 0 {
				table[mask][n] = bit
				n++
			}
		}
	}
	return table
}()

// selectGroupsBetween is selectBetween for groups of eight values. least and width have their sign bits
// flipped, since AVX2 compares only signed numbers.
//
//go:noescape
func selectGroupsBetween(selected *int32, values *int64, groups int, least, width uint64, table *[256][8]uint8) int

func selectBetween(selected []int32, values []int64, least int64, width uint64) (n int) {
	groups := 0
	if cpu.X86.HasAVX2 && len(values) >= 8 {
		groups = len(values) / 8
		n = selectGroupsBetween(&selected[:len(values)][0], &values[0], groups, uint64(least)^1<<63, width^1<<63, &clearBits)
	}
	return n + selectBetweenPortable(selected[n:], values, 8*groups, least, width)
}
