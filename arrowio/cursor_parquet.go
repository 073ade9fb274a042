package arrowio

import (
	"context"
	"fmt"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A parquetCursor decodes a column only when it is asked for, and only for the rows that are.
type parquetCursor struct {
	ctx     context.Context
	scanner *parquetScanner
	scan    *plan.Scan
	group   *parquet.Group
	columns []scannedColumn
	inSlabs bool
	ahead   *readAhead // nil until a part is remote

	part   int
	file   *parquetFile
	spans  []rowSpan // still to be read
	row    int64     // that the readers are at
	batch  int
	ranges []storage.Range
}

type scannedColumn struct {
	plan.Column
	node *parquet.Node // nil if the file does not store the column, or extremes stands for it
	// extremes is Bounded if the row group's least and greatest value are all that the scan needs.
	extremes plan.Stats
	reader   parquet.Reader
	made     vector.Vector
}

// A rowSpan is rows [first, end) of a row group.
type rowSpan struct{ first, end int64 }

func (s *parquetScanner) scan(ctx context.Context, scan *plan.Scan, mem memory.Allocator) Cursor {
	c := &parquetCursor{ctx: ctx, scanner: s, scan: scan, group: newGroup(mem), columns: make([]scannedColumn, len(scan.Read))}
	for i, column := range scan.Read {
		c.columns[i].reader = parquet.NewReader(column.Type)
	}
	return c
}

func (c *parquetCursor) Start(part int, firstRow, endRow int64) error {
	c.row, c.batch, c.spans = 0, 0, append(c.spans[:0], rowSpan{firstRow, endRow})
	if len(c.columns) == 0 {
		return nil
	}
	if err := c.moveTo(part); err != nil {
		return err
	}
	if err := c.prepare(); err != nil || len(c.spans) == 0 {
		return c.locate(-1, err)
	}
	for i := range c.columns {
		if column := &c.columns[i]; column.node != nil {
			if err := column.reader.Reset(c.group, column.node); err != nil {
				return c.locate(i, err)
			}
		}
	}
	return nil
}

func (c *parquetCursor) moveTo(part int) (err error) {
	c.part = part
	c.file, err = c.scanner.moveTo(c.ctx, c.group, part)
	for i, read := range c.scan.Read {
		column := &c.columns[i]
		column.Column, column.node, column.extremes = read, c.file.node(c.scan, i), plan.Stats{}
		if err == nil && column.node != nil && slices.Contains(c.scan.Extremes, read.ID) {
			if column.extremes = c.group.Extremes(column.node, read.Type); column.extremes.Bounded {
				column.node = nil
			}
		}
	}
	return err
}

// prepare narrows the cursor's one span to the rows that may pass its filters, and finds their pages.
func (c *parquetCursor) prepare() error {
	if c.file.remote {
		if c.ahead == nil {
			c.ahead = c.scanner.joinReadAhead(c.columns[0].ID)
		}
		if fetched := c.ahead.advance(c); fetched != nil {
			c.group.TakeFile(fetched)
			c.chooseReaders()
			return nil
		}
	}
	if err := c.prune(); err != nil || len(c.spans) == 0 {
		return err
	}
	first, end := c.spans[0].first, c.spans[len(c.spans)-1].end
	if first > 0 || len(c.spans) > 1 || c.file.remote && end < c.scanner.parts[c.part].Rows {
		if err := c.locatePages(); err != nil {
			return err
		}
	}
	if c.chooseReaders(); !c.file.remote || c.inSlabs {
		return nil
	}
	return c.group.Expect(c.pageRanges(first, end))
}

func (c *parquetCursor) locatePages() error {
	err := c.expectIndexes(c.columns)
	for i := 0; i < len(c.columns) && err == nil; i++ {
		if node := c.columns[i].node; node != nil {
			_, err = c.group.Locate(node)
		}
	}
	return err
}

// chooseReaders holds a page of each column if they fit in memory together, and otherwise a slab.
func (c *parquetCursor) chooseReaders() {
	most := c.scanner.resources.LimitBytes / 2
	inSlabs := len(c.columns) > 1 && heldBytes(c.group, c.file, c.scan, most) > most
	for i := 0; i < len(c.columns) && inSlabs != c.inSlabs; i++ {
		column := &c.columns[i]
		if column.reader.Free(); inSlabs {
			// A slab's arrays may be twice as large as its rows.
			column.reader = parquet.NewSlabReader(column.Type, most/3/int64(len(c.columns)))
		} else {
			column.reader = parquet.NewReader(column.Type)
		}
	}
	c.inSlabs = inSlabs
}

// pageRanges returns the parts of the file that hold some rows.
func (c *parquetCursor) pageRanges(firstRow, endRow int64) []storage.Range {
	c.ranges = c.ranges[:0]
	for i := range c.columns {
		if column := &c.columns[i]; column.node != nil {
			c.ranges = c.group.AppendRanges(c.ranges, column.node, column.Type, firstRow, endRow)
		}
	}
	return c.ranges
}

// expectIndexes fetches the page indexes of some columns of a remote file together.
func (c *parquetCursor) expectIndexes(columns []scannedColumn) error {
	if !c.file.remote {
		return nil
	}
	c.ranges = c.ranges[:0]
	for i := range columns {
		if node := columns[i].node; node != nil {
			c.ranges = c.group.AppendIndexRanges(c.ranges, node)
		}
	}
	return c.group.Expect(c.ranges)
}

func (c *parquetCursor) Next(maxRows int) (rows int, err error) {
	next := c.row + int64(c.batch)
	for len(c.spans) > 0 && max(next, c.spans[0].first) >= c.spans[0].end {
		c.spans = c.spans[1:]
	}
	if len(c.spans) == 0 {
		return 0, nil
	}
	next = max(next, c.spans[0].first)
	rows = int(min(c.spans[0].end-next, int64(maxRows)))
	for i := range c.columns {
		if column := &c.columns[i]; column.node != nil {
			if err = column.reader.Skip(next - c.row); err == nil {
				rows, err = column.reader.Available(rows)
			}
			if err != nil {
				return 0, c.locate(i, err)
			}
		}
	}
	c.row, c.batch = next, rows
	return rows, nil
}

func (c *parquetCursor) Column(i int, rows []int32) (*vector.Vector, error) {
	column := &c.columns[i]
	switch {
	case column.node != nil:
		v, err := column.reader.Read(c.batch, rows)
		return v, c.locate(i, err)
	case column.extremes.Bounded:
		if column.made.Fill(column.Type.Kind(), column.extremes.Max, len(rows)); c.row == 0 {
			column.made.SetValue(0, column.extremes.Min)
		}
	case c.scan.Fields[i] == c.scanner.rowNumbers:
		first := c.file.Groups[c.scanner.groups[c.part]].FirstRow + c.row
		column.made.Reset(types.IntKind, len(rows))
		for at, row := range rows {
			column.made.Ints[at] = first + int64(row)
		}
	default:
		column.made.Fill(column.Type.Kind(), types.Value{Null: true}, len(rows))
	}
	return &column.made, nil
}

// locate says where an error is: in a column, unless that is -1.
func (c *parquetCursor) locate(column int, err error) error {
	switch {
	case err == nil:
		return nil
	case column < 0:
		return fmt.Errorf("%s: row group %d: %w", c.file.Name(), c.scanner.groups[c.part], err)
	}
	return fmt.Errorf("%s: column %q, row group %d: %w", c.file.Name(), c.columns[column].Name, c.scanner.groups[c.part], err)
}

func (c *parquetCursor) Close() {
	if c.group.Close(); c.ahead != nil {
		c.ahead.leave()
		c.ahead = nil
	}
}
