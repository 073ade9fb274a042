package exec

import (
	"slices"
	"time"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A scan decodes a test's columns only once a batch reaches that test, and for little more than the rows
// that do. The other columns are decoded only for the rows that pass them all.
type scan struct {
	p      *Pipeline
	table  *arrowio.Table
	cursor arrowio.Cursor
	tests  scanTests
	next   Consumer

	// read holds some of the batch's rows, whose positions are in held. A column is nil until it is decoded.
	read    vector.Batch
	held    []int32
	heldBuf []int32
	copies  [][2]vector.Vector // that each column moves between as rows are dropped

	outputs []int
	out     vector.Batch
}

func (p *Pipeline) newScan(n *plan.Scan, next Consumer) *scan {
	s := &scan{p: p, table: p.env.Tables[n.Table.ID], next: next, outputs: plan.Positions(n.Read, n.Output), tests: p.newScanTests(n)}
	pruned := *n
	for _, f := range n.KeyFilters {
		pruned.Filters = slices.Concat(pruned.Filters, p.env.Shuffle(f.ID).ranges.bounds(f.Keys))
	}
	if !p.env.Prune {
		pruned.Filters, pruned.Extremes = nil, nil
	}
	s.cursor = s.table.Scan(p.ctx, &pruned, p.mem)
	p.onClose(s.cursor.Close)
	s.read.Columns, s.copies = make([]*vector.Vector, len(n.Read)), make([][2]vector.Vector, len(n.Read))
	return s
}

func (s *scan) run(slice plan.Slice) error {
	span := slice.Source
	for part := span.First; part < span.End; part++ {
		end := span.EndRow
		if end == 0 {
			end = s.table.Parts()[part].Rows
		}
		if err := s.cursor.Start(part, span.FirstRow, end); err != nil {
			return err
		}
		if err := s.readPart(); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) readPart() error {
	for s.p.ctx.Err() == nil {
		start, stalled := time.Now(), s.p.mem.Stalled()
		n, err := s.cursor.Next(s.p.env.BatchRows)
		if err != nil || n == 0 {
			return err
		}
		err = s.readBatch(n)
		s.p.RowsIn += int64(n)
		s.p.env.RowsRead.Add(int64(n))
		s.p.Scan += time.Since(start) - (s.p.mem.Stalled() - stalled)
		if err == nil && s.out.Rows > 0 {
			err = s.next(&s.out)
		}
		if err != nil {
			return err
		}
	}
	return s.p.ctx.Err()
}

func (s *scan) readBatch(n int) (err error) {
	clear(s.read.Columns)
	s.read.Rows, s.held, s.out.Rows = n, vector.AllRows(n), 0
	rows := s.held
	for _, test := range s.tests.next() {
		if test.rests(len(rows)) {
			continue
		}
		start, tested := time.Now(), len(rows)
		if 3*len(rows) < s.read.Rows && slices.ContainsFunc(test.columns, func(i int) bool { return s.read.Columns[i] == nil }) {
			rows = s.keep(rows, nil)
		}
		if err := s.decode(test.columns); err != nil {
			return err
		}
		rows, err = test.test(&s.read, rows)
		if test.record(tested, len(rows), time.Since(start)); err != nil || len(rows) == 0 {
			return err
		}
	}
	if len(rows) < s.read.Rows {
		s.keep(rows, s.outputs)
	}
	err = s.decode(s.outputs)
	s.out.Columns, s.out.Rows = s.read.Pick(s.out.Columns, s.outputs), len(rows)
	return err
}

func (s *scan) decode(columns []int) (err error) {
	for _, i := range columns {
		if s.read.Columns[i] == nil && err == nil {
			s.read.Columns[i], err = s.cursor.Column(i, s.held)
		}
	}
	return err
}

// keep drops all but some rows from the given columns, or from all of them, and returns those rows' new positions.
func (s *scan) keep(rows []int32, columns []int) []int32 {
	move := func(i int) {
		if v := s.read.Columns[i]; v != nil {
			moved := &s.copies[i][vector.Bit(v == &s.copies[i][0])]
			moved.Gather(v, rows)
			s.read.Columns[i] = moved
		}
	}
	for _, i := range columns {
		move(i)
	}
	for i := 0; i < len(s.copies) && columns == nil; i++ {
		move(i)
	}
	vector.Gather(vector.Sized(&s.heldBuf, vector.MaxRows), s.held, rows)
	s.held, s.read.Rows = s.heldBuf[:len(rows)], len(rows)
	return vector.AllRows(len(rows))
}
