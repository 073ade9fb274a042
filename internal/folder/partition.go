package folder

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// In one pass the first keys get partitions of their own, and later ones share the rest by their hashes.
const ownPartitions, sharedPartitions = 1024, 32

// A partitioner chooses the partition of each row.
type partitioner struct {
	columns []plan.Column
	keys    []int
	seed    uint64

	folders []string         // of each partition that is a key's own
	byKey   map[string]int32 // the key's items

	vectors  []*vector.Vector
	key      []byte
	hashes   []uint64
	assigned []int32
}

func newPartitioner(columns []plan.Column, keys []int, seed uint64) *partitioner {
	p := &partitioner{columns: columns, keys: keys, seed: seed, byKey: map[string]int32{}}
	if len(keys) == 0 {
		p.folders = []string{""}
	}
	return p
}

func (p *partitioner) partitions() int {
	if len(p.keys) == 0 {
		return 1
	}
	return ownPartitions + sharedPartitions
}

func (p *partitioner) assign(b *vector.Batch) []int32 {
	assigned := vector.Sized(&p.assigned, b.Rows)
	if len(p.keys) == 0 {
		return assigned
	}
	p.vectors = b.Pick(p.vectors, p.keys)
	var hashes []uint64
	for row := range assigned {
		p.key = p.key[:0]
		for i, v := range p.vectors {
			p.key = v.AppendItems(p.key, p.columns[p.keys[i]].Type, row, row+1)
		}
		partition, known := p.byKey[string(p.key)]
		switch {
		case known:
		case len(p.folders) < ownPartitions:
			partition = int32(len(p.folders))
			p.byKey[string(p.key)], p.folders = partition, append(p.folders, p.folderOf(row))
		default:
			if hashes == nil {
				hashes = vector.Hash(&p.hashes, p.vectors, b.Rows, p.seed)
			}
			partition = int32(ownPartitions + exchange.PartitionOf(hashes[row], sharedPartitions))
		}
		assigned[row] = partition
	}
	return assigned
}

func (p *partitioner) folderOf(row int) string {
	names := make([]string, len(p.keys))
	for i, v := range p.vectors {
		column := p.columns[p.keys[i]]
		names[i] = escape(column.Name, strings.HasPrefix(column.Name, ".")) + "=" + spellKey(column.Type, v.Value(row))
	}
	return filepath.Join(names...)
}

const nullKey = "__HIVE_DEFAULT_PARTITION__"

func spellKey(t types.Type, v types.Value) string {
	if v.Null {
		return nullKey
	}
	// Readers take some words for NULL, and some file systems drop a last dot.
	text := t.Format(v)
	text = escape(text, text == nullKey || strings.EqualFold(text, "NULL"))
	if rest, ok := strings.CutSuffix(text, "."); ok {
		return rest + "%2E"
	}
	return text
}

// escape percent-encodes all but the bytes that mean nothing in a path, and perhaps the first even so.
func escape(text string, evenFirst bool) string {
	var escaped []byte
	for i, c := range []byte(text) {
		if (c|0x20-'a' < 26 || c-'0' < 10 || strings.IndexByte("-_.~", c) >= 0) && (i > 0 || !evenFirst) {
			escaped = append(escaped, c)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		}
	}
	return string(escaped)
}
