//go:build !amd64

package csvfile

func index(text []byte, delimiter, quote byte, base uint32, marks, lines []uint32) (markCount, lineCount int) {
	return indexPortable(text, delimiter, quote, base, marks, lines)
}
