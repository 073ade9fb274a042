package function

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
	"unsafe"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// bytesOf views a string as bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// wordAt returns the first eight bytes of s.
func wordAt(s string) uint64 { return binary.LittleEndian.Uint64(bytesOf(s)) }

func isASCII(s string) bool {
	var all uint64
	if len(s) < 8 {
		for i := range len(s) {
			all |= uint64(s[i])
		}
		return all < utf8.RuneSelf
	}
	for all = wordAt(s[len(s)-8:]); len(s) > 8; s = s[8:] {
		all |= wordAt(s)
	}
	return all&highBits == 0
}

// characterCount counts the bytes that start a character.
func characterCount(s string) int64 {
	count := len(s)
	if isASCII(s) {
		return int64(count)
	}
	for ; len(s) >= 8; s = s[8:] {
		word := wordAt(s)
		count -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for i := range len(s) {
		if !utf8.RuneStart(s[i]) {
			count--
		}
	}
	return int64(count)
}

// offsetOf returns the bytes in the first n characters of s.
func offsetOf(s string, n int64) int {
	switch {
	case n >= int64(len(s)):
		return len(s)
	case n <= 0:
		return 0
	case n <= 8 && len(s) >= 8 && wordAt(s)&highBits == 0 || isASCII(s[:n]):
		return int(n)
	}
	for offset := range s {
		if n == 0 {
			return offset
		}
		n--
	}
	return len(s)
}

// offsetOfLast returns where the last n characters of s start.
func offsetOfLast(s string, n int64) int {
	if n >= int64(len(s)) {
		return 0
	}
	if start := len(s) - int(n); isASCII(s[start:]) {
		return start
	}
	return offsetOf(s, characterCount(s)-n)
}
