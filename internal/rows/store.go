// Package rows keeps rows in pool memory, by column, for operators that outlast a batch.
package rows

import (
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Store is a growing table. It owns the text of the strings that Append adds.
type Store struct {
	// Batch views every row. Its vectors stay at the same addresses as the store grows.
	vector.Batch

	mem      memory.Allocator
	columns  []column
	rowBytes int64
	text     memory.Arena
	picked   vector.Vector
	window   vector.Vector
}

type column struct {
	kind    types.Kind
	words   memory.Array[int64] // two for each wide value
	strings memory.Array[string]
	nulls   memory.Array[bool] // empty until a NULL may arrive
	hasNull bool
}

// NewStore returns an empty store with columns of the given kinds.
func NewStore(mem memory.Allocator, kinds []types.Kind) *Store {
	s := &Store{Batch: *vector.NewBatch(len(kinds)), mem: mem, columns: make([]column, len(kinds))}
	for i, kind := range kinds {
		s.columns[i].kind = kind
		s.rowBytes += int64(kind.ValueBytes())
		s.columns[i].show(s.Columns[i])
	}
	return s
}

// Bytes returns the size of the rows held, without spare capacity.
func (s *Store) Bytes() int64 { return int64(s.Rows)*s.rowBytes + s.text.UsedBytes() }

// Resize sets the number of rows. New rows hold anything, and are not NULL.
func (s *Store) Resize(rows int) error {
	for i := range s.columns {
		if err := s.columns[i].resize(s.mem, rows); err != nil {
			return err
		}
		s.columns[i].show(s.Columns[i])
	}
	s.Rows = rows
	return nil
}

// Reserve makes room for so many rows in all.
func (s *Store) Reserve(rows int) error {
	present := s.Rows
	if err := s.Resize(max(rows, present)); err != nil {
		return err
	}
	return s.Resize(present)
}

// AllowNulls gives a column null flags.
func (s *Store) AllowNulls(column int) error {
	c := &s.columns[column]
	c.hasNull = true
	err := c.nulls.Extend(s.mem, s.Rows)
	c.show(s.Columns[column])
	return err
}

func (c *column) resize(mem memory.Allocator, rows int) error {
	if c.hasNull {
		if err := c.nulls.Extend(mem, rows); err != nil {
			return err
		}
		c.nulls.Items = c.nulls.Items[:rows]
	}
	if c.kind == types.StringKind {
		return c.strings.Resize(mem, rows)
	}
	return c.words.Resize(mem, rows*c.kind.ValueBytes()/8)
}

func (c *column) show(v *vector.Vector) {
	switch c.kind {
	case types.StringKind:
		v.SetStrings(c.strings.Items)
	case types.WideKind:
		v.SetWides(memory.Cast[types.Int128](c.words.Items))
	default:
		v.SetInts(c.kind, c.words.Items)
	}
	if c.hasNull {
		v.Nulls = c.nulls.Items
	}
}

// Append copies the given rows of columns, which are in ascending order, to the end of the store.
func (s *Store) Append(columns []*vector.Vector, rows []int32) error {
	return s.add(columns, rows, true)
}

// Adopt appends a batch whose strings point at pool memory that will outlast the rows, and does not copy that.
func (s *Store) Adopt(b *vector.Batch) error { return s.add(b.Columns, vector.AllRows(b.Rows), false) }

func (s *Store) add(columns []*vector.Vector, rows []int32, copyText bool) error {
	at := s.Rows
	if len(rows) == 0 {
		return nil
	}
	if err := s.Resize(at + len(rows)); err != nil {
		return err
	}
	for i, src := range columns {
		if len(rows) != src.Len() {
			s.picked.Gather(src, rows)
			src = &s.picked
		}
		if src.Nulls != nil && !s.columns[i].hasNull {
			if err := s.AllowNulls(i); err != nil {
				return err
			}
		}
		s.window.Slice(s.Columns[i], at, s.Rows)
		if src.Kind != types.StringKind || !copyText {
			Copy(&s.window, src)
		} else if err := s.copyText(&s.window, src); err != nil {
			return err
		}
	}
	return nil
}

// copyText never stores a pointer of src, which may be to the Go heap.
func (s *Store) copyText(dst, src *vector.Vector) error {
	text, err := s.text.Alloc(s.mem, src.TextBytes())
	if err != nil {
		return err
	}
	all, at, values := memory.String(text), 0, dst.Strings()
	for i, value := range src.Strings() {
		end := at + vector.CopyText(text[at:], value)
		values[i], at = all[at:end], end
	}
	copy(dst.Nulls, src.Nulls)
	return nil
}

// Copy writes the values of src over those of dst, which has null flags if src holds a NULL.
// Strings keep pointing at the text of src.
func Copy(dst, src *vector.Vector) {
	copy(dst.Ints, src.Ints)
	copy(dst.Wides, src.Wides)
	copy(dst.Strings(), src.Strings())
	if src.Nulls == nil {
		clear(dst.Nulls)
	}
	copy(dst.Nulls, src.Nulls)
}

// Clear empties the store and keeps its memory.
func (s *Store) Clear() {
	for i := range s.columns {
		c := &s.columns[i]
		c.words.Clear()
		c.strings.Clear()
		c.nulls.Clear()
		c.hasNull = false
		c.show(s.Columns[i])
	}
	s.text.Clear()
	s.Rows = 0
}

// Free empties the store and returns its memory.
func (s *Store) Free() {
	for i := range s.columns {
		c := &s.columns[i]
		c.words.Free(s.mem)
		c.strings.Free(s.mem)
		c.nulls.Free(s.mem)
	}
	s.text.Free(s.mem)
	s.Clear()
}
