package eval

import "github.com/shufsql/shufsql/vector"

// selectBetween writes the positions of the values in [least, least+width] to selected, and returns how many there are.
func selectBetween(selected []int32, values []int64, least int64, width uint64) (n int) {
	for i, v := range values {
		selected[n] = int32(i)
		n += vector.Bit(uint64(v-least) <= width)
	}
	return n
}
