package parquet

import (
	"encoding/binary"
	"math"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/cespare/xxhash/v2"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/types"
)

const (
	bloomBlockBytes = 32
	// bloomHeadBytes holds a header and the whole of a small filter.
	bloomHeadBytes = 1 << 10
)

// bloomSalts pick one bit in each word of a block.
var bloomSalts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// MayContain reports whether a node's Bloom filter allows any of some values of a type. It does if there is no filter.
func (g *Group) MayContain(node *Node, as types.Type, values []types.Value) (bool, error) {
	l := node.leaf
	if l == nil || !l.verbatim || !as.Contains(l.typ) {
		return true, nil
	}
	c := g.chunk(l)
	head := storage.Range{Offset: c.bloomOffset.value, Size: min(bloomHeadBytes, g.file.Size()-c.bloomOffset.value)}
	if !g.holds(head) || c.elsewhere {
		return true, nil
	}
	data, err := g.read(head, &g.Scratch.stored)
	if err != nil {
		return true, err
	}
	headerBytes, size := parseBloomHeader(data)
	if size%bloomBlockBytes != 0 || !g.holds(storage.Range{Offset: head.Offset + headerBytes, Size: size}) {
		return true, nil
	}
	for _, v := range values {
		hash, known := l.hash(v)
		if !known {
			return true, nil
		}
		var block [len(bloomSalts)]uint32
		at := headerBytes + int64(hash>>32*uint64(size/bloomBlockBytes)>>32)*bloomBlockBytes
		if at+bloomBlockBytes <= head.Size {
			copy(memory.Cast[byte](block[:]), data[at:])
		} else if _, err := g.handle.ReadAt(memory.Cast[byte](block[:]), head.Offset+at); err != nil {
			return true, err
		}
		found := uint32(1)
		for i, salt := range bloomSalts {
			found &= block[i] >> (uint32(hash) * salt >> 27)
		}
		if found == 1 {
			return true, nil
		}
	}
	return false, nil
}

// parseBloomHeader gives a size of zero unless the filter is of split blocks, hashed by xxHash and not compressed.
func parseBloomHeader(data []byte) (headerBytes, size int64) {
	r, usual := structIn(data), 0
	r.fields(func(id int) {
		if id == 1 {
			size = int64(r.size())
		} else if id <= 4 {
			r.fields(func(member int) {
				if member == 1 {
					usual++
				}
			})
		}
	})
	if r.failed || usual != 3 {
		return 0, 0
	}
	return int64(r.at), size
}

// hash returns the hash of a value's PLAIN encoding, if it has just one.
func (l *leaf) hash(v types.Value) (uint64, bool) {
	bits := v.Exact().Lo
	switch {
	case l.typ == types.UUID:
		id := v.UUID()
		return xxhash.Sum64(id[:]), true
	case l.holdsBytes():
		return xxhash.Sum64String(v.Str), true
	case l.physical == pq.Types.Boolean || l.typ.IsFloat() && (v.Float() == 0 || math.IsNaN(v.Float())):
		return 0, false
	case l.physical == pq.Types.Float:
		bits = uint64(math.Float32bits(float32(v.Float())))
	}
	return xxhash.Sum64(binary.LittleEndian.AppendUint64(nil, bits)[:l.plain.valueBytes]), true
}
