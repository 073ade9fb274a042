package arrowio

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/ipcfile"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An arrowSource is Arrow IPC files whose columns are matched by name. Its parts are their record batches.
type arrowSource struct {
	fields []plan.Field
	files  []arrowFile
	parts  []Part
}

type arrowFile struct {
	*ipcfile.File
	positions []int // the file's field for each of the table's; missing or -1 where it has none
	firstPart int
}

func openArrow(ctx context.Context, files []storage.File, zone *types.Zone, opener *plainfile.Opener) ([]plan.Field, Source, error) {
	s := &arrowSource{files: make([]arrowFile, len(files))}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(opener.Threads, 1))
	for i, file := range files {
		group.Go(func() (err error) {
			s.files[i].File, err = ipcfile.Open(ctx, file, opener)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	columns := columnMatcher{zoned: zone != nil}
	for i := range s.files {
		f := &s.files[i]
		f.positions, f.firstPart = columns.match(f.Name(), f.Fields), len(s.parts)
		for _, batch := range f.Batches {
			// Each piece of a compressed batch would decompress all of it.
			s.parts = append(s.parts, Part{Rows: batch.Rows, Estimated: batch.CompressedBytes > 0, File: i})
		}
	}
	s.fields = columns.fields
	return s.fields, s, nil
}

func (s *arrowSource) Parts() []Part { return s.parts }

func (s *arrowSource) CursorBytes(fields []int) int64 {
	const windowBytes, usualRatio = 64 << 10, 4
	var largest int64
	for _, f := range s.files {
		for _, batch := range f.Batches {
			largest = max(largest, batch.CompressedBytes/int64(max(len(f.Fields), 1)))
		}
	}
	return int64(len(fields)) * (windowBytes + usualRatio*largest)
}

func (s *arrowSource) NewCursor(ctx context.Context, fields []int, mem memory.Allocator) Cursor {
	return &arrowCursor{
		ctx: ctx, mem: mem, source: s, fields: fields,
		vectors: make([]vector.Vector, len(fields)), wideners: map[narrowField]eval.Evaluator{},
	}
}

type arrowCursor struct {
	ctx     context.Context
	mem     memory.Allocator
	source  *arrowSource
	fields  []int
	vectors []vector.Vector

	file      *arrowFile
	positions []int // in the file, of each of fields
	reader    *ipcfile.Reader
	wideners  map[narrowField]eval.Evaluator
}

// A narrowField is one of a cursor's fields, and the type that it has in some file.
type narrowField struct {
	i   int
	typ types.Type
}

func (c *arrowCursor) Start(part int, firstRow, endRow int64) error {
	p := c.source.parts[part]
	if f := &c.source.files[p.File]; f != c.file {
		c.Close()
		c.file, c.positions = f, make([]int, len(c.fields))
		for i, field := range c.fields {
			if c.positions[i] = -1; field < len(f.positions) {
				c.positions[i] = f.positions[field]
			}
		}
		c.reader = f.NewReader(c.ctx, c.positions, c.mem)
	}
	if p.Estimated {
		firstRow, endRow = 0, p.Rows
	}
	return c.reader.Start(part-c.file.firstPart, firstRow, endRow)
}

func (c *arrowCursor) Next(maxRows int) (int, error) { return c.reader.Next(maxRows) }

func (c *arrowCursor) Column(i int, rows []int32) (*vector.Vector, error) {
	if c.positions[i] < 0 {
		c.vectors[i].Fill(c.source.fields[c.fields[i]].Type.Kind(), types.Value{Null: true}, len(rows))
		return &c.vectors[i], nil
	}
	v, err := c.reader.Column(i, rows)
	field, wide := narrowField{i, c.file.Fields[c.positions[i]].Type}, c.source.fields[c.fields[i]].Type
	if err != nil || wide.Contains(field.typ) {
		return v, err
	}
	if c.wideners[field] == nil {
		column := plan.Column{Type: field.typ}
		cast, err := function.Cast(column.Ref(), wide)
		if err != nil {
			return nil, err
		}
		c.wideners[field] = eval.Compiler{Columns: []plan.Column{column}, Memory: c.mem}.Evaluator(cast)
	}
	return c.wideners[field](&vector.Batch{Columns: []*vector.Vector{v}, Rows: len(rows)}, vector.AllRows(len(rows)))
}

func (c *arrowCursor) Close() {
	if c.reader != nil {
		c.reader.Close()
	}
	c.file, c.reader = nil, nil
}
