//go:build invariants

package memory

// poison overwrites freed memory, so that a use after free gives a wrong answer in tests.
func poison(buf []byte) {
	words := Cast[uint64](buf)
	for i := range words {
		words[i] = 0xA5A5A5A5A5A5A5A5
	}
}
