package exec

import (
	"sync"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxCodedValues is the most strings in the dictionary of a shared table's column.
const maxCodedValues = 20 << 10

// A codedColumn is the strings of a shared table as codes, so that a join gathers four bytes for each and the
// operators above it work once for each value. It only saves time, so it gives up if it lacks memory.
type codedColumn struct {
	mem      memory.Allocator
	rows     int
	maxBytes int64

	mu     sync.Mutex
	values *groupTable // nil once it has given up
	codes  memory.Array[int32]
	seen   int // rows
	sealed bool
	piece  vector.Vector
	groups []int32
}

// newCodedColumns returns one for each string column but the keys. Their dictionaries share maxBytes.
func newCodedColumns(mem memory.Allocator, x *plan.Exchange, rows int, maxBytes int64) []*codedColumn {
	columns := x.Columns()
	coded := make([]*codedColumn, len(columns))
	for i, c := range columns {
		if c.Type.Kind() == types.StringKind && plan.Position(x.Keys, c.ID) < 0 {
			coded[i] = &codedColumn{
				mem: mem, rows: rows, maxBytes: maxBytes / int64(len(columns)), values: newGroupTable(mem, []types.Kind{types.StringKind}, 0),
			}
		}
	}
	return coded
}

// encode takes strings that have been put in the given rows of the table.
func (c *codedColumn) encode(v *vector.Vector, places []int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for from := 0; from < len(places) && c.values != nil; from += len(c.groups) {
		to := min(from+vector.MaxRows, len(places))
		c.piece.Slice(v, from, to)
		if !c.assign() {
			c.giveUp()
			return
		}
		vector.Scatter(c.codes.Items, c.groups, places[from:to])
	}
}

// assign finds the codes of the piece, and reports whether the column is still worth encoding.
func (c *codedColumn) assign() bool {
	if int64(c.piece.TextBytes()) > c.maxBytes || c.values.assign(vector.Sized(&c.groups, c.piece.Len()), []*vector.Vector{&c.piece}) != nil {
		return false
	}
	// Rows arrive by the hash of their key, so few values would have repeated by now.
	c.seen += c.piece.Len()
	neverRepeats := c.rows > maxCodedValues && c.seen >= vector.MaxRows && c.values.len() > c.seen-c.seen/100
	return !neverRepeats && c.values.len() <= maxCodedValues && c.values.keys.Bytes() <= c.maxBytes && c.codes.Resize(c.mem, c.rows) == nil
}

func (c *codedColumn) giveUp() {
	c.values.free()
	c.codes.Free(c.mem)
	c.values = nil
}

// twin returns the encoded form of the table's column, or nil. A dictionary caches, and so each worker has its own.
func (c *codedColumn) twin(column *vector.Vector) *vector.Vector {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil {
		return nil
	}
	entries, sealed := c.values.keys, c.sealed
	if !sealed {
		if c.sealed = true; entries.Resize(entries.Rows+1) != nil {
			c.giveUp()
			return nil
		}
		entries.Columns[0].Strings()[entries.Rows-1] = ""
	}
	v := &vector.Vector{Kind: types.StringKind, Dict: &vector.Dictionary{Entries: entries.Columns[0].Strings()}, Codes: c.codes.Items, Nulls: column.Nulls}
	if !sealed {
		v.ZeroNulls()
	}
	return v
}
