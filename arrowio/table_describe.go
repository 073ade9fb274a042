package arrowio

import (
	"context"
	"iter"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A footerSource is rows that describe Parquet files, with a part for each file.
type footerSource struct {
	opener *parquet.Opener
	files  []storage.File
	parts  []Part
	table  parquet.Description
}

func describeParquet(opener *parquet.Opener, files []storage.File, what plan.Footer) ([]plan.Field, Source) {
	s := &footerSource{opener: opener, files: files, table: parquet.Describe(what)}
	for i := range files {
		const likelyRows = 100
		s.parts = append(s.parts, Part{Rows: likelyRows, Estimated: true, File: i})
	}
	return s.table.Fields, s
}

func (s *footerSource) Parts() []Part         { return s.parts }
func (*footerSource) CursorBytes([]int) int64 { return 0 }

func (s *footerSource) NewCursor(ctx context.Context, fields []int, _ memory.Allocator) Cursor {
	return &footerCursor{ctx: ctx, source: s, fields: fields, out: make([]vector.Vector, len(fields)), stop: func() {}}
}

type footerCursor struct {
	ctx    context.Context
	source *footerSource
	fields []int

	next func() ([]types.Value, error, bool)
	stop func()
	rows [][]types.Value
	out  []vector.Vector
}

func (c *footerCursor) Start(part int, _, _ int64) error {
	c.stop()
	c.next, c.stop = iter.Pull2(c.source.table.Rows(c.ctx, c.source.opener, c.source.files[part]))
	return nil
}

func (c *footerCursor) Next(maxRows int) (int, error) {
	const mostRows = 256
	for c.rows = c.rows[:0]; len(c.rows) < min(maxRows, mostRows); {
		row, err, more := c.next()
		if !more || err != nil {
			return len(c.rows), err
		}
		c.rows = append(c.rows, row)
	}
	return len(c.rows), nil
}

func (c *footerCursor) Column(i int, rows []int32) (*vector.Vector, error) {
	field := c.fields[i]
	c.out[i].Reset(c.source.table.Fields[field].Type.Kind(), len(rows))
	for at, row := range rows {
		c.out[i].SetValue(at, c.rows[row][field])
	}
	return &c.out[i], nil
}

func (c *footerCursor) Close() { c.stop() }
