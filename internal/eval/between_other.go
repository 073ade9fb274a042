//go:build !amd64

package eval

func selectBetween(selected []int32, values []int64, least int64, width uint64) int {
	return selectBetweenPortable(selected, values, 0, least, width)
}
