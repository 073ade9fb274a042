package csvfile

import (
	"context"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Cursor reads some fields of a table, as an arrowio.Cursor does.
type Cursor struct {
	table    *Table
	fields   []int
	loader   *textfile.Loader
	splitter splitter
	vectors  []vector.Vector
}

// CursorBytes estimates the memory that a cursor takes: a part, and an index with room for a mark at each byte.
func (t *Table) CursorBytes([]int) int64 { return t.LargestPartBytes() + 8*windowBytes }

// NewCursor returns a cursor whose buffers come from mem.
func (t *Table) NewCursor(ctx context.Context, fields []int, mem memory.Allocator) *Cursor {
	return &Cursor{
		table: t, fields: fields, loader: textfile.NewLoader(ctx, mem), splitter: splitter{mem: mem},
		vectors: make([]vector.Vector, len(fields)),
	}
}

// Start moves to the first row of a part.
func (c *Cursor) Start(part int) error {
	c.splitter.start(c.table.files[c.table.Parts[part].File], &c.loader.Block, 0)
	return c.loader.LoadPart(c.table.Table, part)
}

// Next moves to a batch of up to maxRows, of which the part must have some left, and returns its size.
func (c *Cursor) Next(maxRows int) (int, error) {
	err := c.splitter.next(maxRows, len(c.loader.Text))
	if err == nil && len(c.splitter.rows) == 0 {
		err = c.loader.File().ChangedError()
	}
	return len(c.splitter.rows), err
}

// Column returns some rows of the batch's i-th field.
func (c *Cursor) Column(i int, rows []int32) (*vector.Vector, error) {
	v, field, positions := &c.vectors[i], c.fields[i], c.splitter.file.positions
	column := &c.table.columns[field]
	if field >= len(positions) || positions[field] < 0 {
		v.Fill(column.decoder.Type.Kind(), types.Value{Null: true}, len(rows))
		return v, nil
	}
	spans := c.splitter.column(int(positions[field]), rows)
	if column.decoder.Type.Kind() == types.StringKind {
		c.splitter.unescapeAll(spans)
	}
	if bad := column.decoder.DecodeAll(v, c.loader.Text, spans); bad >= 0 {
		s := spans[bad]
		return nil, c.loader.Errorf(int(s.From), "column %q: %q is not a value of type %s; choose another type with the option types, "+
			"name a spelling of NULL with nullstr, or drop such rows with ignore_errors = true",
			column.name, textfile.Shorten(c.loader.Text[s.From:s.To]), column.decoder.Type)
	}
	return v, nil
}

// Close releases the file and the buffers.
func (c *Cursor) Close() {
	c.loader.Close()
	c.splitter.free()
}
