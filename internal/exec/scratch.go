package exec

import (
	"reflect"
	"unsafe"

	"github.com/shufsql/shufsql/internal/memory"
)

// A scratch is a stack of temporary arrays in one buffer of the pool.
type scratch struct {
	buf  memory.Array[byte]
	used int
}

// reset empties the stack, and makes room for so many bytes.
func (s *scratch) reset(mem memory.Allocator, size int) error {
	s.used = 0
	_, err := s.buf.Scratch(mem, size)
	return err
}

// rewind frees all that was taken since used had this value.
func (s *scratch) rewind(used int) { s.used = used }

// take returns n items that hold anything. Should the buffer prove too small, they come from the heap.
func (s *scratch) take[T any](n int) []T {
	size := n * int(unsafe.Sizeof(*new(T)))
	if s.used+size > len(s.buf.Items) {
		return make([]T, n)
	}
	buf := s.buf.Items[s.used : s.used+size]
	if reflect.TypeFor[T]().Kind() == reflect.Slice {
		// The write barrier reads a pointer before overwriting it, so none may be garbage.
		clear(buf)
	}
	s.used += (size + 7) &^ 7
	return memory.Cast[T](buf)
}

// takeCopy returns a copy of some items.
func (s *scratch) takeCopy[T any](items []T) []T { return append(s.take[T](len(items))[:0], items...) }

// aligned returns as many items as fit in buf from its first multiple of 8 on.
func aligned[T any](buf []byte) []T {
	return memory.Cast[T](buf[-uintptr(unsafe.Pointer(unsafe.SliceData(buf)))&7:])
}
