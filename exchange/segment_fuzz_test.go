package exchange

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
)

// FuzzSegmentIndex checks that an index is refused or names only bytes before it. No mutation would
// pass the checksum, so it can be made to match.
func FuzzSegmentIndex(f *testing.F) {
	rig := newRig(f, f.TempDir(), 1<<30, Options{Keys: []int{0}, Partitions: 3})
	_, data := rig.spill(numbered(0, 6))
	rig.close()
	f.Add(data, true)
	f.Add(data[len(data)-footerBytes-3*entryBytes:], false)
	f.Add([]byte("12345678\xff\xff\xff\xff"+segmentMagic), true)
	f.Fuzz(func(t *testing.T, data []byte, matchChecksum bool) {
		if end := int64(len(data) - footerBytes); matchChecksum && end >= 0 {
			data = slices.Clone(data)
			start := max(end-entryBytes*int64(binary.LittleEndian.Uint32(data[end+8:])), 0)
			binary.LittleEndian.PutUint64(data[end:], xxh3.Hash(data[start:end]))
		}
		blocks, err := ReadIndex(bytes.NewReader(data), int64(len(data)))
		if err != nil && !errors.Is(err, ErrCorrupt) {
			t.Fatal(err)
		}
		end := int64(len(data) - footerBytes - len(blocks)*entryBytes)
		for i, b := range blocks {
			if b.Offset < 0 || b.Bytes <= 0 || b.Bytes > end-b.Offset || b.Rows == 0 || i > 0 && b.Partition < blocks[i-1].Partition {
				t.Fatalf("block %d is %+v, and the index starts at byte %d", i, b, end)
			}
		}
	})
}
