//go:build !amd64

package parquet

func decodeSnappy(_, _ []byte) bool { return false }
