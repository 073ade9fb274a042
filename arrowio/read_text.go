package arrowio

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/shufsql/shufsql/internal/csvfile"
	"github.com/shufsql/shufsql/internal/jsonfile"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// openText returns the fields and rows of some CSV, JSON or Arrow files. It refuses an option that it does not know.
func openText(ctx context.Context, format plan.Format, files []storage.File, options map[string]plan.Option, zone *types.Zone, resources Resources) ([]plan.Field, Source, error) {
	return openWith(ctx, format, files, options, zone, &plainfile.Opener{Threads: resources.Threads, Memory: resources.Memory, TempFile: resources.TempFile})
}

func openWith(ctx context.Context, format plan.Format, files []storage.File, options map[string]plan.Option, zone *types.Zone, opener *plainfile.Opener) ([]plan.Field, Source, error) {
	if zone != nil && format == plan.CSV { // DuckDB reads JSON in UTC
		given := options
		options = map[string]plan.Option{"timezone": {Text: zone.String()}}
		maps.Copy(options, given)
	}
	switch format {
	case plan.CSV:
		t, err := csvfile.Open(ctx, files, options, opener)
		if err != nil {
			return nil, nil, err
		}
		return t.Fields, newTextSource(t, t.Parts), nil
	case plan.JSON:
		t, err := jsonfile.Open(ctx, files, options, opener)
		if err != nil {
			return nil, nil, err
		}
		return t.Fields, newTextSource(t, t.Parts), nil
	}
	if len(options) > 0 {
		return nil, nil, fmt.Errorf("read_arrow: the option %s is not supported", slices.Min(slices.Collect(maps.Keys(options))))
	}
	return openArrow(ctx, files, zone, opener)
}

// A textTable is surveyed text, whose cursors are of type C.
type textTable[C partReader] interface {
	CursorBytes(fields []int) int64
	NewCursor(ctx context.Context, fields []int, mem memory.Allocator) C
}

// A partReader is a Cursor that always starts at a part's first row, and is never asked for more rows than there are.
type partReader interface {
	Start(part int) error
	Next(maxRows int) (int, error)
	Column(i int, rows []int32) (*vector.Vector, error)
	Close()
}

type textSource[C partReader] struct {
	textTable[C]
	parts []Part
}

func newTextSource[C partReader](t textTable[C], parts []textfile.Part) Source {
	s := &textSource[C]{t, make([]Part, len(parts))}
	for i, part := range parts {
		s.parts[i] = Part{Rows: int64(part.Rows), File: part.File}
	}
	return s
}

func (s *textSource[C]) Parts() []Part { return s.parts }

func (s *textSource[C]) NewCursor(ctx context.Context, fields []int, mem memory.Allocator) Cursor {
	return &textCursor{partReader: s.textTable.NewCursor(ctx, fields, mem), countsOnly: len(fields) == 0}
}

type textCursor struct {
	partReader
	countsOnly bool // the survey has counted the rows, so the file need not be read
	left       int
}

func (c *textCursor) Start(part int, firstRow, endRow int64) error {
	c.left = int(endRow)
	if !c.countsOnly {
		if err := c.partReader.Start(part); err != nil {
			return err
		}
	}
	for skip := int(firstRow); skip > 0 && c.left > 0; {
		rows, err := c.Next(min(skip, vector.MaxRows))
		if err != nil {
			return err
		}
		skip -= rows
	}
	return nil
}

func (c *textCursor) Next(maxRows int) (rows int, err error) {
	if rows = min(maxRows, c.left); rows > 0 && !c.countsOnly {
		rows, err = c.partReader.Next(rows)
	}
	c.left -= rows
	return rows, err
}
