package remote

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// upload copies the columns that a scan reads to the store, as the table with an id.
func (q *query) upload(ctx context.Context, env *exec.Env, scan plan.Scan, id int) (record tableRecord, err error) {
	// No stage has a negative id.
	record.Rows = &plan.Exchange{Input: &plan.Values{Output: scan.Read}, ID: -1 - id}
	out, err := env.OpenOutput(record.Rows, env.Disk)
	if err != nil {
		return record, err
	}
	if !env.Prune {
		scan.Filters = nil
	}
	mem, table, writer := env.Memory.Child(), env.Tables[scan.Table.ID], out.NewWriter()
	defer mem.Close()
	cursor := table.Scan(ctx, &scan, mem)
	defer cursor.Close()
	b := vector.NewBatch(len(scan.Read))
	for i, part := range table.Parts() {
		var rows int64
		if err = cursor.Start(i, 0, part.Rows); err == nil {
			rows, err = copyPart(ctx, writer, cursor, b)
		}
		if err != nil {
			break
		}
		record.Parts = append(record.Parts, arrowio.Part{Rows: rows})
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		return record, err
	}
	files, err := out.Export()
	if err == nil {
		record.Segments, err = q.push(ctx, fmt.Sprintf(tableSegments, id), files)
	}
	return record, err
}

func copyPart(ctx context.Context, writer *exchange.Writer, cursor arrowio.Cursor, b *vector.Batch) (rows int64, err error) {
	for ctx.Err() == nil {
		if b.Rows, err = cursor.Next(vector.RowsFor(len(b.Columns))); err != nil || b.Rows == 0 {
			return rows, err
		}
		for i := range b.Columns {
			if b.Columns[i], err = cursor.Column(i, vector.AllRows(b.Rows)); err != nil {
				return 0, err
			}
		}
		if err := writer.WriteBatch(b); err != nil {
			return 0, err
		}
		rows += int64(b.Rows)
	}
	return 0, context.Cause(ctx)
}

// An uploaded is the source of one scan, whose parts follow each other in one partition. Without rows, it serves for planning.
type uploaded struct {
	parts []arrowio.Part
	rows  *exec.Shuffle
}

func (u *uploaded) Parts() []arrowio.Part { return u.parts }

func (*uploaded) CursorBytes([]int) int64 { return 0 }

func (u *uploaded) NewCursor(_ context.Context, fields []int, _ memory.Allocator) arrowio.Cursor {
	c := &uploadCursor{Reader: u.rows.NewReader(exchange.Range{}), starts: []int64{0}, picked: vector.NewBatch(len(fields))}
	for i, part := range u.parts {
		c.starts = append(c.starts, c.starts[i]+part.Rows)
	}
	return c
}

type uploadCursor struct {
	*exchange.Reader
	starts []int64 // the first row of each part

	read     *vector.Batch
	from, to int // the rows of read that are the cursor's batch
	view     vector.Vector
	picked   *vector.Batch
}

func (c *uploadCursor) Start(part int, firstRow, endRow int64) error {
	c.Reset(exchange.Range{End: 1, FirstRow: c.starts[part] + firstRow, EndRow: c.starts[part] + endRow})
	c.read = nil
	return nil
}

func (c *uploadCursor) Next(maxRows int) (_ int, err error) {
	if c.read == nil || c.to == c.read.Rows {
		if c.read, err = c.ReadBatch(nil); errors.Is(err, io.EOF) {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
		c.to = 0
	}
	c.from, c.to = c.to, min(c.to+maxRows, c.read.Rows)
	return c.to - c.from, nil
}

func (c *uploadCursor) Column(i int, rows []int32) (*vector.Vector, error) {
	c.view.Slice(c.read.Columns[i], c.from, c.to)
	c.picked.Columns[i].Gather(&c.view, rows)
	return c.picked.Columns[i], nil
}
