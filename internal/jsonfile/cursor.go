package jsonfile

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Cursor reads some fields of a table, as an arrowio.Cursor does. It finds where their values are
// for a whole batch, and converts those that are asked for.
type Cursor struct {
	scanner
	table  *Table
	loader *textfile.Loader
	mem    memory.Allocator
	file   *file
	at     int // where the next record starts

	keys    keyTable
	slots   []int // the position among the cursor's fields of each key, or -1
	fields  []cursorField
	spans   []textfile.Span
	scratch memory.Array[byte]
}

type cursorField struct {
	encoder
	name   string
	values []textfile.Span // in each row of the batch
	vector vector.Vector
}

// CursorBytes estimates the memory that a cursor takes: a part, and its nested values, which may be larger.
func (t *Table) CursorBytes([]int) int64 { return 4 * t.LargestPartBytes() }

// NewCursor returns a cursor whose buffers come from mem.
func (t *Table) NewCursor(ctx context.Context, fields []int, mem memory.Allocator) *Cursor {
	c := &Cursor{table: t, loader: textfile.NewLoader(ctx, mem), mem: mem, fields: make([]cursorField, len(fields))}
	c.slots = slices.Repeat([]int{-1}, len(t.columns))
	for _, column := range t.columns {
		c.keys.add(column.key)
	}
	for i, field := range fields {
		c.slots[field] = i
		c.fields[i] = cursorField{Cursor: c, root: newPlace(&t.columns[field]), name: t.Fields[field].Name}
	}
	return c
}

// Start moves to the first row of a part.
func (c *Cursor) Start(part int) error {
	if err := c.loader.LoadPart(c.table.Table, part); err != nil {
		return err
	}
	c.start(&c.loader.Block)
	c.file, c.at = c.table.files[c.table.Parts[part].File], 0
	return nil
}

// Next moves to a batch of so many rows, which the part must have left.
func (c *Cursor) Next(rows int) (int, error) {
	for i := range c.fields {
		vector.Fill(vector.Sized(&c.fields[i].values, rows), textfile.Null)
	}
	for row := range rows {
		end := c.locate(row)
		if end == failed {
			return 0, c.err(c.at)
		}
		// The survey has checked what lies between records.
		for c.at = end; isSpace(c.text[c.at]) || c.text[c.at] == ',' && c.file.inArray; {
			c.at++
		}
	}
	return rows, nil
}

// locate notes where a record's values are, and returns its end.
func (c *Cursor) locate(row int) int {
	at := c.at
	if c.file.skipsBadLines() {
		if end, isBad := c.skipLine(at); isBad {
			return end
		}
	}
	switch {
	case !c.table.isSpread:
		return c.take(0, row, at)
	case c.text[at] == '{':
	case c.isNull(at) || c.table.IgnoreErrors:
		return c.skipValue(at)
	default:
		return c.fail(at, "the option columns needs each record to be an object, unless records = false")
	}
	// Unless keys may repeat, the rest of a line need not be read once all values are found.
	missing := len(c.fields)
	if !c.file.inLines || c.table.IgnoreErrors {
		missing = -1
	}
	for field := noMember; at != failed; {
		if missing == 0 {
			return c.endOfLine(at)
		}
		if at, field = c.nextMember(&c.keys, at, field); field == noMember {
			break
		}
		if field == unknownKey || c.slots[field] < 0 {
			at = c.skipValue(at)
			continue
		}
		if !c.fields[c.slots[field]].values[row].IsNull() && !c.table.IgnoreErrors {
			return c.fail(at, "this is the second value of its key in one object")
		}
		at, missing = c.take(c.slots[field], row, at), missing-1
	}
	return at
}

func (c *Cursor) take(slot, row, at int) int {
	end := c.skipValue(at)
	if slot < len(c.fields) {
		c.fields[slot].values[row] = textfile.Span{From: uint32(at), To: uint32(end)}
	}
	return end
}

func (c *Cursor) endOfLine(at int) int {
	c.depth = 0
	if size := bytes.IndexByte(c.block.Text[at:], '\n'); size >= 0 {
		return at + size
	}
	return len(c.block.Text)
}

// Column returns some rows of the batch's i-th field.
func (c *Cursor) Column(i int, rows []int32) (*vector.Vector, error) {
	f, spans := &c.fields[i], vector.Sized(&c.spans, len(rows))
	vector.Gather(spans, f.values, rows)
	var err error
	if f.root.decoder.Type.IsNested() {
		err = f.encodeAll(&f.vector, spans)
	} else {
		err = c.decodeAll(&f.root.decoder, &f.vector, spans)
	}
	if misfit := (*misfitError)(nil); errors.As(err, &misfit) {
		err = c.block.Errorf(misfit.at, "column %q: %q is not a value of type %s; choose another type with the option columns, or make it NULL with ignore_errors = true",
			f.name, misfit.value, misfit.want)
	}
	return &f.vector, err
}

// A misfitError is a value that is not of the type that the options give.
type misfitError struct {
	at    int
	value string
	want  types.Type
}

func (e *misfitError) Error() string { return e.value + " is not a value of type " + e.want.String() }

// decodeAll converts flat values. It rewrites strings in place, which can only shorten them.
func (c *Cursor) decodeAll(d *textfile.Decoder, v *vector.Vector, spans []textfile.Span) error {
	text, isJSON := c.text, d.Type == types.JSON
	for i, s := range spans {
		if s.IsNull() {
			continue
		}
		switch value := text[s.From:s.To]; {
		case value[0] == 'n' && c.isNull(int(s.From)):
			spans[i] = textfile.Null
		case value[0] == '"' && !isJSON:
			if value = value[1 : len(value)-1]; bytes.IndexByte(value, '\\') >= 0 {
				value = appendUnescaped(value[:0], value)
			}
			spans[i] = textfile.Span{From: s.From + 1, To: s.From + 1 + uint32(len(value))}
		case value[0] == '{' || value[0] == '[':
			spans[i].To = s.From + uint32(len(appendCompact(value[:0], value)))
		}
	}
	if isJSON {
		d = &textfile.Decoder{Type: types.Varchar} // it has been checked
	}
	if c.table.IgnoreErrors {
		nullMisfits(d, text, spans)
	}
	if bad := d.DecodeAll(v, text, spans); bad >= 0 {
		return &misfitError{int(spans[bad].From), textfile.Shorten(text[spans[bad].From:spans[bad].To]), d.Type}
	}
	return nil
}

func nullMisfits(d *textfile.Decoder, text []byte, spans []textfile.Span) {
	for i, s := range spans {
		if s.IsNull() {
			continue
		}
		if _, ok := d.Decode(text[s.From:s.To]); !ok {
			spans[i] = textfile.Null
		}
	}
}

// Close releases the file and the buffers.
func (c *Cursor) Close() {
	c.loader.Close()
	c.scratch.Free(c.mem)
	for i := range c.fields {
		c.fields[i].out.Free(c.mem)
	}
}
