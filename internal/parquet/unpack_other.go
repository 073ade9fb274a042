//go:build !amd64

package parquet

func unpack(dst []int32, packed []byte, first, width int) uint32 {
	return unpackPortable(dst, packed, first, width)
}

func spread(dst, values []int32, present []byte, fill int32) {
	spreadPortable(dst, values, present, fill)
}
