package arrowio

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/shufsql/shufsql/internal/ipcfile"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// Records is a table whose rows come from record readers of the host's. They pass through Arrow's IPC
// format a few batches at a time, so they are checked and typed exactly as an Arrow file's are.
type Records struct {
	Name   string
	Fields []plan.Field // from FieldsOf
	Parts  int
	Rows   int64 // an estimate
	// Open returns a reader with at least the columns that a scan reads, by name. The cursor releases it.
	Open func(ctx context.Context, scan *plan.Scan, part int) (array.RecordReader, error)
	// Call runs all that reaches the host's code.
	Call func(func() error) error
}

// FieldsOf returns the columns of a table with an Arrow schema.
func FieldsOf(schema *arrow.Schema) ([]plan.Field, error) {
	var encoded bytes.Buffer
	if err := ipc.NewWriter(&encoded, ipc.WithSchema(schema)).Close(); err != nil {
		return nil, err
	}
	file, err := openStream(context.Background(), encoded.Bytes(), memory.Heap{})
	if err != nil {
		return nil, err
	}
	for i, f := range file.Fields {
		if slices.ContainsFunc(file.Fields[:i], func(earlier plan.Field) bool { return strings.EqualFold(earlier.Name, f.Name) }) {
			return nil, fmt.Errorf("two columns are named %q", f.Name)
		}
	}
	return file.Fields, nil
}

func openStream(ctx context.Context, encoded []byte, mem memory.Allocator) (*ipcfile.File, error) {
	return ipcfile.Open(ctx, storage.Bytes("Arrow records", encoded), &plainfile.Opener{Threads: 1, Memory: mem})
}

// Table returns the table for one statement.
func (r *Records) Table() *Table {
	parts := slices.Repeat([]Part{{Rows: max(r.Rows/int64(r.Parts), 1), Estimated: true}}, r.Parts)
	return &Table{Name: r.Name, Fields: r.Fields, Rows: r.Rows, files: recordsScanner{r, parts}}
}

type recordsScanner struct {
	records *Records
	parts   []Part
}

func (s recordsScanner) Parts() []Part                 { return s.parts }
func (recordsScanner) scanBytes(scan *plan.Scan) int64 { return int64(len(scan.Fields)) << 16 }

func (s recordsScanner) scan(ctx context.Context, scan *plan.Scan, mem memory.Allocator) Cursor {
	return &recordsCursor{Records: s.records, ctx: ctx, scan: scan, mem: mem}
}

type recordsCursor struct {
	*Records
	ctx  context.Context
	scan *plan.Scan
	mem  memory.Allocator

	source    array.RecordReader // nil once it has ended
	record    arrow.RecordBatch  // its current one, until all of it is encoded
	firstRow  int64              // of what is left of that
	encoded   bytes.Buffer
	reader    *ipcfile.Reader // of encoded
	batches   []ipcfile.Batch
	nextBatch int
}

func (c *recordsCursor) Start(part int, _, _ int64) error {
	c.Close()
	return c.located(c.Call(func() error {
		source, err := c.Open(c.ctx, c.scan, part)
		if err == nil {
			c.source = source
		}
		return err
	}))
}

func (c *recordsCursor) located(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("table %q: %w", c.Name, err)
}

func (c *recordsCursor) Next(maxRows int) (rows int, err error) {
	for rows == 0 && err == nil {
		if c.reader != nil {
			if rows, err = c.reader.Next(maxRows); rows > 0 || err != nil {
				break
			}
		}
		switch {
		case c.nextBatch < len(c.batches):
			err = c.reader.Start(c.nextBatch, 0, c.batches[c.nextBatch].Rows)
			c.nextBatch++
		case c.source == nil:
			return 0, nil
		default:
			err = c.refill()
		}
	}
	return rows, c.located(err)
}

func (c *recordsCursor) refill() error {
	c.closeReader()
	c.encoded.Reset()
	if err := c.Call(c.encode); err != nil || c.encoded.Len() == 0 {
		return err
	}
	file, err := openStream(c.ctx, c.encoded.Bytes(), c.mem)
	if err != nil {
		return err
	}
	positions := make([]int, len(c.scan.Fields))
	for i, field := range c.scan.Fields {
		want := c.Fields[field]
		positions[i] = slices.IndexFunc(file.Fields, func(f plan.Field) bool { return f.Name == want.Name && f.Type == want.Type && f.Unreadable == "" })
		if positions[i] < 0 {
			return fmt.Errorf("its records have no column %q of type %s", want.Name, want.Type)
		}
	}
	c.reader, c.batches, c.nextBatch = file.NewReader(c.ctx, positions, c.mem), file.Batches, 0
	return nil
}

// encode takes a piece of a large record, or enough small ones to be worth a stream.
func (c *recordsCursor) encode() (err error) {
	const pieceBytes, mostPieces = 2 << 20, 16 // each piece repeats the record's dictionaries
	var w *ipc.Writer
	for rows := int64(0); rows < vector.MaxRows && c.encoded.Len() < pieceBytes && c.ctx.Err() == nil; {
		if c.record == nil {
			if !c.source.Next() {
				// A reader may take a cancellation for its end, and then its rows must not pass for all.
				err := cmp.Or(c.source.Err(), context.Cause(c.ctx))
				c.closeSource()
				return err
			}
			c.record, c.firstRow = c.source.RecordBatch(), 0
		}
		all := c.record.NumRows()
		end := min(c.firstRow+all/min(vector.RecordBytes(c.record)/pieceBytes+1, mostPieces)+1, all)
		piece := c.record.NewSlice(c.firstRow, end)
		if w == nil {
			w = ipc.NewWriter(&c.encoded, ipc.WithSchema(piece.Schema()))
			defer func() { err = cmp.Or(err, w.Close()) }()
		}
		err := w.Write(piece)
		if piece.Release(); err != nil {
			return err
		}
		if rows, c.firstRow = rows+end-c.firstRow, end; end == all {
			c.record = nil
		}
	}
	return context.Cause(c.ctx)
}

func (c *recordsCursor) Column(i int, rows []int32) (*vector.Vector, error) {
	v, err := c.reader.Column(i, rows)
	return v, c.located(err)
}

func (c *recordsCursor) closeReader() {
	if c.reader != nil {
		c.reader.Close()
	}
	c.reader, c.batches = nil, nil
}

func (c *recordsCursor) closeSource() {
	source := c.source
	if c.source, c.record = nil, nil; source != nil {
		source.Release()
	}
}

func (c *recordsCursor) Close() {
	c.closeReader()
	// A reader that is let go of early has nothing more to say.
	_ = c.Call(func() error { c.closeSource(); return nil })
}
