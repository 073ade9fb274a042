package temp

import (
	"context"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// partRows makes parts about the size of row groups, so that they are shared out among tasks alike.
const partRows = 64 << 10

// A Snapshot is an arrowio.Source of the rows that a table had at one time.
type Snapshot struct {
	columns   []Column
	stretches []stretch // one for each part; the tail's has no store
	parts     []arrowio.Part
	tail      looseRows
}

func newSnapshot(columns []Column, stretches []stretch, tail looseRows) *Snapshot {
	s := &Snapshot{columns: columns, tail: tail}
	for _, whole := range append(stretches, stretch{rows: int64(len(tail.values) / len(columns))}) {
		for first := int64(0); first < whole.rows; first += partRows {
			part := stretch{whole.store, whole.firstRow + first, min(whole.rows-first, partRows)}
			s.stretches, s.parts = append(s.stretches, part), append(s.parts, arrowio.Part{Rows: part.rows})
		}
	}
	return s
}

// Parts implements arrowio.Source.
func (s *Snapshot) Parts() []arrowio.Part { return s.parts }

// CursorBytes implements arrowio.Source.
func (*Snapshot) CursorBytes([]int) int64 { return 2 * vector.MaxTextBytes }

// NewCursor implements arrowio.Source.
func (s *Snapshot) NewCursor(_ context.Context, fields []int, _ memory.Allocator) arrowio.Cursor {
	return &cursor{snapshot: s, fields: fields, loose: vector.NewBatch(len(s.columns)), picked: make([]vector.Vector, len(fields))}
}

type cursor struct {
	snapshot    *Snapshot
	fields      []int
	store       *Store
	reader      *exchange.Reader // of store
	row, endRow int64            // those that have yet to be loaded

	loose    *vector.Batch
	loaded   *vector.Batch
	from, to int // the current batch within loaded
	shifted  []int32
	picked   []vector.Vector
}

func (c *cursor) Start(part int, firstRow, endRow int64) error {
	s := c.snapshot.stretches[part]
	c.row, c.endRow, c.loaded = s.firstRow+firstRow, s.firstRow+endRow, nil
	if s.store != c.store {
		c.Close()
	}
	if c.store = s.store; c.store == nil {
		return nil
	}
	rows := exchange.Range{End: 1, FirstRow: c.row, EndRow: c.endRow}
	if c.reader == nil {
		c.reader = c.store.NewReader(rows)
		c.reader.Only(c.fields)
	}
	c.reader.Reset(rows)
	return nil
}

func (c *cursor) Next(maxRows int) (int, error) {
	if c.loaded == nil || c.to == c.loaded.Rows {
		if c.row == c.endRow {
			return 0, nil
		}
		if err := c.load(); err != nil {
			return 0, err
		}
		c.row, c.to = c.row+int64(c.loaded.Rows), 0
	}
	c.from, c.to = c.to, min(c.to+maxRows, c.loaded.Rows)
	return c.to - c.from, nil
}

func (c *cursor) load() (err error) {
	end := min(c.row+vector.MaxRows, c.endRow)
	switch c.loaded = c.loose; {
	case len(c.fields) == 0:
		c.loose.Rows = int(end - c.row)
	case c.store == nil:
		c.snapshot.tail.load(c.loose, c.snapshot.columns, int(c.row), int(end))
	default:
		c.loaded, err = c.reader.ReadBatch(nil)
	}
	return err
}

func (c *cursor) Column(i int, rows []int32) (*vector.Vector, error) {
	v, picked := c.loaded.Columns[c.fields[i]], &c.picked[i]
	if len(rows) == c.to-c.from {
		picked.Slice(v, c.from, c.to)
		return picked, nil
	}
	shifted := vector.Sized(&c.shifted, len(rows))
	for at, row := range rows {
		shifted[at] = row + int32(c.from)
	}
	picked.Gather(v, shifted)
	return picked, nil
}

func (c *cursor) Close() {
	if c.reader != nil {
		c.reader.Close()
	}
	c.store, c.reader = nil, nil
}
