// Package arrowio brings tables in and takes results out.
package arrowio

import (
	"context"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A Table is what the planner knows of some rows, and where to get them.
type Table struct {
	plan.Table
	Source Source

	files scanner  // stands in for Source
	set   *FileSet // if it is of files
}

// A Source is rows in parts, which cursors may read at once and more than once.
type Source interface {
	// Parts returns the parts in order of their rows. The caller must not change them.
	Parts() []Part
	// CursorBytes estimates the memory that a cursor over some fields takes.
	CursorBytes(fields []int) int64
	// NewCursor returns a cursor that takes its buffers from mem, and leaves them for mem's owner to free.
	NewCursor(ctx context.Context, fields []int, mem memory.Allocator) Cursor
}

// A Part is rows that can be read without reading others: a row group, or a stretch of a text file.
type Part struct {
	Rows int64
	// Estimated says that Rows is a guess, or that a later row is slow to reach, so that the part is always read whole.
	Estimated bool
	// File is the position of the part's file, in a source that was made of files.
	File int
}

// A Cursor reads some fields of a source in batches, from one goroutine.
type Cursor interface {
	// Start moves to rows [firstRow, endRow) of a part, or to all rows of an Estimated one.
	Start(part int, firstRow, endRow int64) error
	// Next moves to a batch of up to maxRows and returns its size, which is zero at the end of the part.
	Next(maxRows int) (int, error)
	// Column returns some rows, in ascending order, of the batch's i-th field. It is called at most once
	// a batch for each, so a column that is not asked for need not be decoded. The vector is valid until Next.
	Column(i int, rows []int32) (*vector.Vector, error)
	// Close releases the files that are open.
	Close()
}

// A scanner is a Source that makes use of all that a scan says.
type scanner interface {
	Parts() []Part
	scanBytes(scan *plan.Scan) int64
	scan(ctx context.Context, scan *plan.Scan, mem memory.Allocator) Cursor
}

type plainScanner struct{ Source }

func (s plainScanner) scanBytes(scan *plan.Scan) int64 {
	return s.CursorBytes(scan.Fields)
}

func (s plainScanner) scan(ctx context.Context, scan *plan.Scan, mem memory.Allocator) Cursor {
	return s.NewCursor(ctx, scan.Fields, mem)
}

func (t *Table) scanner() scanner {
	if t.files != nil {
		return t.files
	}
	return plainScanner{t.Source}
}

// Parts returns the parts in order of their rows. The caller must not change them.
func (t *Table) Parts() []Part { return t.scanner().Parts() }

// ScanBytes estimates the memory that a scan's cursor takes.
func (t *Table) ScanBytes(scan *plan.Scan) int64 {
	return t.scanner().scanBytes(scan)
}

// Scan returns a cursor over the columns that a scan reads. It may leave out rows that fail the scan's Filters, and
// keeps others that do. Its buffers come from mem, and are left for mem's owner to free after Close.
func (t *Table) Scan(ctx context.Context, scan *plan.Scan, mem memory.Allocator) Cursor {
	return t.scanner().scan(ctx, scan, mem)
}
