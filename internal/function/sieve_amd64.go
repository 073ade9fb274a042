package function

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var canSift = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

//go:noescape
func siftAVX2(selected *int32, texts *string, rows int, part string) int

// sift returns the rows that may contain a part, which is not empty: those with its first, middle and last bytes in place.
func sift(selected []int32, texts []string, part string) []int32 {
	return selected[:siftAVX2(unsafe.SliceData(selected[:len(texts)]), unsafe.SliceData(texts), len(texts), part)]
}
