package eval

import "github.com/shufsql/shufsql/vector"

// selectBetweenPortable writes the positions of the values in [least, least+width] to selected, and returns
// how many there are. It starts at position from.
func selectBetweenPortable(selected []int32, values []int64, from int, least int64, width uint64) (n int) {
	for i, v := range values[from:] {
		selected[n] = int32(from + i)
		n += vector.Bit(uint64(v-least) <= width)
	}
	return n
}
