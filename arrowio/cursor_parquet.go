package arrowio

import (
	"context"
	"fmt"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

type parquetCursor struct {
	ctx     context.Context
	table   *parquetSource
	fields  []int
	columns []parquet.Column
	scratch parquet.Scratch
	absent  []vector.Vector

	part   *part
	file   *parquet.File
	handle storage.Reader
	left   int64 // rows, counting the current batch
	batch  int
}

// NewCursor returns a cursor that takes its buffers from mem, and leaves them for mem's owner to free.
func (t *parquetSource) NewCursor(ctx context.Context, fields []int, mem memory.Allocator) Cursor {
	return &parquetCursor{
		ctx: ctx, table: t, fields: fields, scratch: parquet.Scratch{Memory: mem},
		columns: make([]parquet.Column, len(fields)), absent: make([]vector.Vector, len(fields)),
	}
}

// Start moves to rows [firstRow, endRow) of a part.
func (c *parquetCursor) Start(part int, firstRow, endRow int64) (err error) {
	c.part, c.left, c.batch = &c.table.parts[part], endRow, 0
	if c.file != c.part.file && len(c.fields) > 0 {
		c.Close()
		if c.handle, err = c.part.file.Open(c.ctx); err != nil {
			return err
		}
		c.file = c.part.file
	}
	for i, field := range c.fields {
		if field := c.part.field(field); field >= 0 {
			if err := c.columns[i].Reset(&c.scratch, c.file, c.handle, c.part.rowGroup, field); err != nil {
				return c.locate(i, err)
			}
		}
	}
	for firstRow > 0 {
		skipped, err := c.Next(int(min(firstRow, 1<<30)))
		if err != nil || skipped == 0 {
			return err
		}
		firstRow -= int64(skipped)
	}
	return nil
}

// Next moves to a batch of up to maxRows and returns its size, which is zero at the end.
func (c *parquetCursor) Next(maxRows int) (int, error) {
	c.left -= int64(c.batch)
	rows := int(min(c.left, int64(maxRows)))
	for i := 0; i < len(c.columns) && rows > 0; i++ {
		if c.part.field(c.fields[i]) < 0 {
			continue
		}
		c.columns[i].Advance(c.batch)
		available, err := c.columns[i].Available()
		if err != nil {
			return 0, c.locate(i, err)
		}
		rows = min(rows, available)
	}
	c.batch = rows
	return rows, nil
}

// Column returns some rows, in ascending order, of the batch's i-th field. It may be called once a batch for each.
func (c *parquetCursor) Column(i int, rows []int32) (*vector.Vector, error) {
	if c.part.field(c.fields[i]) < 0 {
		c.absent[i].Fill(c.table.Fields[c.fields[i]].Type.Kind(), types.Value{Null: true}, len(rows))
		return &c.absent[i], nil
	}
	v, err := c.columns[i].Read(c.batch, rows)
	if err != nil {
		return nil, c.locate(i, err)
	}
	return v, nil
}

func (c *parquetCursor) locate(i int, err error) error {
	return fmt.Errorf("%s: column %q, row group %d: %w", c.part.file.Path, c.table.Fields[c.fields[i]].Name, c.part.rowGroup, err)
}

// Close closes the file that is open. It was only read, so that cannot lose anything.
func (c *parquetCursor) Close() {
	if c.handle != nil {
		c.handle.Close()
	}
	c.file, c.handle = nil, nil
}
