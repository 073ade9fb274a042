package exec

import (
	"sync"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxCodedRows keeps encoding short beside a task, since other workers may wait for it.
const maxCodedRows = 256 << 10

// A codedColumn is the strings of a shared table, encoded by the first worker that asks.
type codedColumn struct {
	once    sync.Once
	entries []string // nil if the column has too many values
	codes   memory.Array[int32]
}

// codedColumn returns a column's codes, or nil if it has none. They only save time, so a lack of memory is no error.
func (t *hashTable) codedColumn(at int) *codedColumn {
	c, v := &t.coded[at], t.rows.Columns[at]
	if v.Kind != types.StringKind || v.Len() > maxCodedRows {
		return nil
	}
	c.once.Do(func() {
		if c.codes.Resize(t.mem, v.Len()) != nil {
			return
		}
		if c.entries = encode(c.codes.Items, v); c.entries == nil {
			c.codes.Free(t.mem)
		}
	})
	if c.entries == nil {
		return nil
	}
	return c
}

func encode(codes []int32, v *vector.Vector) (entries []string) {
	known := map[string]int32{}
	for row, s := range v.Strings() {
		code, seen := known[s]
		if !seen {
			if code = int32(len(entries)); code == vector.MaxRows-1 {
				return nil
			}
			known[s], entries = code, append(entries, s)
		}
		codes[row] = code
	}
	for row, null := range v.Nulls {
		if null {
			codes[row] = int32(len(entries))
		}
	}
	return append(entries, "")
}
