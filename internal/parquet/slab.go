package parquet

import (
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A slabReader holds some decoded rows and no page. It serves a scan of so many columns that a page of each
// would not fit in memory, at the price of decompressing a page again for each slab in it.
type slabReader struct {
	inner     Reader
	kind      types.Kind
	slabBytes int64

	group         *Group
	node          *Node
	slab          *rows.Store
	firstRow, row int64 // of the slab, and of the next batch
	window, out   vector.Vector
}

// NewSlabReader is NewReader for a reader that keeps about slabBytes between calls.
func NewSlabReader(t types.Type, slabBytes int64) Reader {
	return &slabReader{inner: NewReader(t), kind: t.Kind(), slabBytes: slabBytes}
}

func (s *slabReader) Reset(g *Group, node *Node) error {
	if s.slab == nil {
		s.slab = rows.NewStore(g.Scratch.Memory, []types.Kind{s.kind})
	}
	s.slab.Clear()
	s.group, s.node, s.firstRow, s.row = g, node, 0, 0
	return nil
}

func (s *slabReader) Available(most int) (int, error) {
	if s.row >= s.firstRow+int64(s.slab.Rows) {
		if err := s.fill(); err != nil {
			return 0, err
		}
	}
	return min(most, s.slab.Rows-int(s.row-s.firstRow)), nil
}

func (s *slabReader) fill() error {
	defer s.inner.Free()
	s.slab.Clear()
	s.firstRow = s.row
	if err := s.inner.Reset(s.group, s.node); err != nil {
		return err
	}
	const batchRows = 128
	for skipped := s.row; s.slab.Bytes() <= s.slabBytes && s.row+int64(s.slab.Rows) < s.group.rows; {
		if err := s.inner.Skip(skipped); err != nil {
			return err
		}
		n, err := s.inner.Available(int(min(batchRows, s.group.rows-s.row-int64(s.slab.Rows))))
		if err != nil {
			return err
		}
		v, err := s.inner.Read(n, vector.AllRows(n))
		if err == nil {
			err = s.slab.Append([]*vector.Vector{v}, vector.AllRows(n))
		}
		if err != nil {
			return err
		}
		skipped = int64(n)
	}
	return nil
}

func (s *slabReader) Read(n int, wanted []int32) (*vector.Vector, error) {
	at := int(s.row - s.firstRow)
	if s.window.Slice(s.slab.Columns[0], at, at+n); len(wanted) == n {
		return &s.window, nil
	}
	s.out.Gather(&s.window, wanted)
	return &s.out, nil
}

func (s *slabReader) Skip(n int64) error {
	s.row += n
	return nil
}

func (s *slabReader) Free() {
	if s.slab != nil {
		s.slab.Free()
	}
}
