package arrowio

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A fileScanner adds the columns that come from files' paths to those that the files store.
type fileScanner struct {
	stored  scanner // nil if there are no files
	files   []int   // the position among all that were listed, for each of stored's
	origins []origin
}

// An origin is where a field comes from. With neither, it is NULL.
type origin struct {
	stored int // or -1
	path   *pathColumn
}

func (s *fileScanner) Parts() []Part {
	if s.stored == nil {
		return nil
	}
	return s.stored.Parts()
}

// narrow returns a scan of the stored columns alone.
func (s *fileScanner) narrow(scan *plan.Scan) *plan.Scan {
	stored := &plan.Scan{Filters: scan.Filters, Members: scan.Members, Extremes: scan.Extremes}
	for i, field := range scan.Fields {
		if at := s.origins[field].stored; at >= 0 {
			stored.Read, stored.Fields = append(stored.Read, scan.Read[i]), append(stored.Fields, at)
		}
	}
	return stored
}

func (s *fileScanner) scanBytes(scan *plan.Scan) int64 {
	if s.stored == nil {
		return 0
	}
	return s.stored.scanBytes(s.narrow(scan))
}

func (s *fileScanner) filter(scan *plan.Scan) (f pathFilter) {
	for i, read := range scan.Read {
		if column := s.origins[scan.Fields[i]].path; column != nil {
			f.read, f.columns, f.condition = append(f.read, read), append(f.columns, column), plan.AllOf(scan.Filters)
		}
	}
	return f
}

func (s *fileScanner) scan(ctx context.Context, scan *plan.Scan, mem memory.Allocator) Cursor {
	if s.stored == nil {
		return &fileCursor{}
	}
	c := &fileCursor{scanner: s, stored: s.stored.scan(ctx, s.narrow(scan), mem), filter: s.filter(scan), file: -1}
	stored := 0
	for i, field := range scan.Fields {
		if from := s.origins[field]; from.stored >= 0 {
			c.positions, stored = append(c.positions, stored), stored+1
		} else {
			c.positions = append(c.positions, ^len(c.constants))
			c.constants = append(c.constants, constantColumn{kind: scan.Read[i].Type.Kind(), value: types.Value{Null: true}, path: from.path})
		}
	}
	return c
}

type fileCursor struct {
	scanner   *fileScanner
	stored    Cursor
	filter    pathFilter
	positions []int // in stored, or the complement of that in constants
	constants []constantColumn

	file     int
	excluded bool
}

func (c *fileCursor) Start(part int, firstRow, endRow int64) error {
	if file := c.scanner.files[c.scanner.Parts()[part].File]; file != c.file {
		c.file, c.excluded = file, !c.filter.mayHold(file)
		for i := range c.constants {
			if column := &c.constants[i]; column.path != nil {
				column.set(column.path.values[file])
			}
		}
	}
	if c.excluded {
		return nil
	}
	return c.stored.Start(part, firstRow, endRow)
}

func (c *fileCursor) Next(maxRows int) (int, error) {
	if c.excluded {
		return 0, nil
	}
	return c.stored.Next(maxRows)
}

func (c *fileCursor) Column(i int, rows []int32) (*vector.Vector, error) {
	if at := c.positions[i]; at < 0 {
		return c.constants[^at].repeated(len(rows)), nil
	}
	return c.stored.Column(c.positions[i], rows)
}

func (c *fileCursor) Close() {
	if c.stored != nil {
		c.stored.Close()
	}
}

// A constantColumn has one value throughout a file.
type constantColumn struct {
	kind  types.Kind
	path  *pathColumn
	value types.Value
	dict  *vector.Dictionary // of a string, so that what depends on it is computed once
	out   vector.Vector
}

func (c *constantColumn) set(value types.Value) {
	if value == c.value {
		return
	}
	if c.value, c.dict = value, nil; c.kind == types.StringKind && !value.Null {
		c.dict = &vector.Dictionary{Entries: []string{value.Str, ""}}
	}
}

func (c *constantColumn) repeated(rows int) *vector.Vector {
	if c.dict == nil {
		c.out.Fill(c.kind, c.value, rows)
	} else {
		c.out.ResetCodes(c.dict, rows)
		clear(c.out.Codes)
	}
	return &c.out
}

// A pathFilter is what a scan's filters say about paths. The zero pathFilter passes every file.
type pathFilter struct {
	condition *plan.Expr
	read      []plan.Column
	columns   []*pathColumn // for each of read
}

// mayHold reports whether a row of a file could pass.
func (f pathFilter) mayHold(file int) bool { return f.condition == nil || f.mayPass(f.condition, file) }

func (f pathFilter) mayPass(e *plan.Expr, file int) bool {
	switch {
	case e.Op == plan.And:
		return !slices.ContainsFunc(e.Args, func(term *plan.Expr) bool { return !f.mayPass(term, file) })
	case e.Op == plan.Or:
		return slices.ContainsFunc(e.Args, func(term *plan.Expr) bool { return f.mayPass(term, file) })
	case !e.Within(f.read):
		return true
	}
	value, err := eval.Constant(e.Rewrite(func(part *plan.Expr) *plan.Expr {
		if part.Op != plan.ColumnRef {
			return part
		}
		return plan.Const(part.Type, f.columns[plan.Position(f.read, part.Column)].values[file])
	}))
	// If a row reaches a condition that fails, the scan reports it.
	return err != nil || value.Int == 1
}
