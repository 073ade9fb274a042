package memory

import (
	"reflect"
	"unsafe"
)

// Cast returns the memory of from as a slice of another element type.
func Cast[To, From any](from []From) []To {
	size := uintptr(len(from)) * unsafe.Sizeof(*new(From))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), size/unsafe.Sizeof(*new(To)))
}

// String returns buf as a string, without copying. It changes when buf does.
func String(buf []byte) string { return unsafe.String(unsafe.SliceData(buf), len(buf)) }

// An Array is a slice that grows in an Allocator's memory. The zero Array is empty.
// Every call must pass the same Allocator.
type Array[T any] struct {
	Items []T
	buf   []byte
}

// Reserve makes room for n items in all, keeping the present ones.
func (a *Array[T]) Reserve(mem Allocator, n int) error {
	if n <= cap(a.Items) {
		return nil
	}
	buf, err := mem.Alloc(max(n, 2*len(a.Items)) * int(unsafe.Sizeof(*new(T))))
	if err != nil {
		return err
	}
	buf = buf[:cap(buf)]
	kept := copy(buf, Cast[byte](a.Items))
	if kind := reflect.TypeFor[T]().Kind(); kind == reflect.String || kind == reflect.Slice {
		// The write barrier reads a pointer before overwriting it, so none may be garbage.
		clear(buf[kept:])
	}
	mem.Free(a.buf)
	a.buf, a.Items = buf, Cast[T](buf)[:len(a.Items)]
	return nil
}

// Resize sets the length to n. New items hold anything.
func (a *Array[T]) Resize(mem Allocator, n int) error {
	if err := a.Reserve(mem, n); err != nil {
		return err
	}
	a.Items = a.Items[:n]
	return nil
}

// Extend lengthens the array to n, if it is shorter, with zeros.
func (a *Array[T]) Extend(mem Allocator, n int) error {
	old := len(a.Items)
	if n <= old {
		return nil
	}
	if err := a.Resize(mem, n); err != nil {
		return err
	}
	clear(a.Items[old:])
	return nil
}

// Scratch returns n items that hold anything, dropping the present ones.
func (a *Array[T]) Scratch(mem Allocator, n int) ([]T, error) {
	if n > cap(a.Items) {
		a.Free(mem)
		// Slack, so that a series of slightly larger requests does not reallocate for each.
		if err := a.Reserve(mem, n+min(n/8, 1<<16)); err != nil {
			return nil, err
		}
	}
	a.Items = a.Items[:n]
	return a.Items, nil
}

// Clear empties the array and keeps its memory.
func (a *Array[T]) Clear() { a.Items = a.Items[:0] }

// Free empties the array and returns its memory.
func (a *Array[T]) Free(mem Allocator) {
	mem.Free(a.buf)
	*a = Array[T]{}
}

const (
	firstChunkBytes = 16 << 10
	maxChunkBytes   = 1 << 20
)

// An Arena holds text that is freed all at once. Its bytes never move. The zero Arena is empty.
type Arena struct {
	chunks    [][]byte
	opened    int // how many of chunks are in use
	rest      []byte
	usedBytes int64
}

// Alloc returns size bytes, valid until Clear or Free.
func (a *Arena) Alloc(mem Allocator, size int) ([]byte, error) {
	if size > len(a.rest) {
		if err := a.open(mem, size); err != nil {
			return nil, err
		}
	}
	buf := a.rest[:size:size]
	a.rest = a.rest[size:]
	a.usedBytes += int64(size)
	return buf, nil
}

func (a *Arena) open(mem Allocator, size int) error {
	if a.opened == len(a.chunks) {
		a.chunks = append(a.chunks, nil)
	}
	chunk := &a.chunks[a.opened]
	if len(*chunk) < size {
		mem.Free(*chunk)
		var err error
		if *chunk, err = mem.Alloc(max(size, min(firstChunkBytes+int(a.usedBytes), maxChunkBytes))); err != nil {
			return err
		}
	}
	a.rest = *chunk
	a.opened++
	return nil
}

// UsedBytes returns how much was allocated since the last Clear.
func (a *Arena) UsedBytes() int64 { return a.usedBytes }

// Clear empties the arena and keeps its memory.
func (a *Arena) Clear() { *a = Arena{chunks: a.chunks} }

// Free empties the arena and returns its memory.
func (a *Arena) Free(mem Allocator) {
	for _, chunk := range a.chunks {
		mem.Free(chunk)
	}
	*a = Arena{}
}
