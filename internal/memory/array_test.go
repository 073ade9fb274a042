package memory

import (
	"errors"
	"slices"
	"testing"
)

func TestAnArrayKeepsItsItemsAsItGrowsOrFails(t *testing.T) {
	p := newTestPool(t, 64)
	a := newTestAccount(t, p)
	dirty := allocPages(t, a, 64)
	mark(dirty, 0xFF)
	a.Free(dirty)

	var array Array[int64]
	var want []int64
	var err error
	for err == nil {
		if err = array.Extend(a, len(want)+3); err == nil {
			array.Items[len(want)] = int64(len(want))
			want = append(want, int64(len(want)), 0, 0)
		}
	}
	if !errors.Is(err, ErrLimit) || len(want) < pageBytes || !slices.Equal(array.Items, want) {
		t.Errorf("%d items, want %d, after %v", len(array.Items), len(want), err)
	}
	// This fits only if the old items are freed first.
	if items, err := array.Scratch(a, 50*pageBytes/8); err != nil || len(items) != 50*pageBytes/8 {
		t.Errorf("%d scratch items: %v", len(items), err)
	}
	if array.Free(a); p.UsedBytes() != 0 {
		t.Errorf("%d bytes are still in use", p.UsedBytes())
	}
}

func TestAnArenaNeverMovesItsBytesAndReusesThem(t *testing.T) {
	p := newTestPool(t, 1<<12)
	a := newTestAccount(t, p)
	var arena Arena
	fill := func() (poolBytes int64) {
		var bufs [][]byte
		var total int64
		for i, size := range []int{0, 5, firstChunkBytes - 5, 1, 2 * maxChunkBytes, 0, 700} {
			buf, err := arena.Alloc(a, size)
			if err != nil || len(buf) != size {
				t.Fatalf("%d bytes for %d: %v", len(buf), size, err)
			}
			mark(buf, byte(i))
			bufs, total = append(bufs, buf), total+int64(size)
		}
		for i, buf := range bufs {
			if !isMarked(buf, byte(i)) || arena.UsedBytes() != total {
				t.Fatalf("allocation %d changed, or %d bytes were counted as %d", i, total, arena.UsedBytes())
			}
		}
		return p.UsedBytes()
	}
	first := fill()
	if arena.Clear(); fill() != first {
		t.Error("a cleared arena did not reuse its memory")
	}
	if arena.Free(a); p.UsedBytes() != 0 {
		t.Errorf("%d bytes are still in use", p.UsedBytes())
	}
}
