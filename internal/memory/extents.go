package memory

import (
	"cmp"
	"os"
	"slices"
)

var pageBytes = os.Getpagesize()

func roundToPages(size int) int { return (size + pageBytes - 1) / pageBytes * pageBytes }

// An extent is a run of whole pages in one mapped region.
type extent struct{ region, offset, size int }

func (e extent) precedes(next extent) bool {
	return e.region == next.region && e.offset+e.size == next.offset
}

// extents is a free list in address order, with neighbours merged.
type extents struct {
	list       []extent
	totalBytes int64
}

func (x *extents) add(e extent) {
	x.totalBytes += int64(e.size)
	i, _ := slices.BinarySearchFunc(x.list, e, func(a, b extent) int {
		return cmp.Or(a.region-b.region, a.offset-b.offset)
	})
	if i < len(x.list) && e.precedes(x.list[i]) {
		e.size += x.list[i].size
		x.list = slices.Delete(x.list, i, i+1)
	}
	if i > 0 && x.list[i-1].precedes(e) {
		x.list[i-1].size += e.size
		return
	}
	x.list = slices.Insert(x.list, i, e)
}

// take removes size bytes from the first extent that has them. Low addresses first keeps
// what is in use dense, and so within few huge pages.
func (x *extents) take(size int) (extent, bool) {
	i := slices.IndexFunc(x.list, func(e extent) bool { return e.size >= size })
	if i < 0 {
		return extent{}, false
	}
	e := &x.list[i]
	taken := extent{e.region, e.offset, size}
	e.offset += size
	x.shrink(i, size)
	return taken, true
}

// takeLast removes up to size bytes from the highest addresses.
func (x *extents) takeLast(size int) extent {
	last := len(x.list) - 1
	e := x.list[last]
	size = min(size, e.size)
	x.shrink(last, size)
	return extent{e.region, e.offset + e.size - size, size}
}

func (x *extents) shrink(i, size int) {
	x.totalBytes -= int64(size)
	if x.list[i].size -= size; x.list[i].size == 0 {
		x.list = slices.Delete(x.list, i, i+1)
	}
}
