package exec

import (
	"time"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A scan decodes a filter's columns only once a batch reaches that filter, and the other
// columns only for the rows that pass them all.
type scan struct {
	p      *Pipeline
	table  *arrowio.Table
	cursor arrowio.Cursor
	steps  []scanStep
	next   Consumer

	read     vector.Batch // whole columns, nil until decoded
	outputs  []int
	out      vector.Batch
	gathered []vector.Vector
}

type scanStep struct {
	columns []int
	test    eval.Selector
}

func (p *Pipeline) newScan(n *plan.Scan, next Consumer) *scan {
	s := &scan{p: p, table: p.env.Tables[n.Table.ID], next: next, outputs: plan.Positions(n.Read, n.Output)}
	pruned := *n
	if !p.env.Prune {
		pruned.Filters = nil
	}
	s.cursor = s.table.Scan(p.ctx, &pruned, p.mem)
	p.onClose(s.cursor.Close)
	s.read.Columns, s.out.Columns = make([]*vector.Vector, len(n.Read)), make([]*vector.Vector, len(n.Output))
	s.gathered = make([]vector.Vector, len(n.Output))
	for _, step := range p.compiler(n.Read).Steps(n.Filters) {
		s.steps = append(s.steps, scanStep{plan.Positions(n.Read, step.Inputs), step.Select})
	}
	for _, f := range n.KeyFilters {
		keys := plan.Positions(n.Read, f.Keys)
		s.steps = append(s.steps, scanStep{keys, p.newKeyTest(p.env.Shuffle(f.ID).filter, keys)})
	}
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
		start := time.Now()
		n, err := s.cursor.Next(s.p.env.BatchRows)
		if err != nil || n == 0 {
			return err
		}
		err = s.readBatch(n)
		s.p.RowsIn += int64(n)
		s.p.Scan += time.Since(start)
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
	s.read.Rows, s.out.Rows = n, 0
	rows := vector.AllRows(n)
	for _, step := range s.steps {
		for _, i := range step.columns {
			if s.read.Columns[i] != nil {
				continue
			}
			if s.read.Columns[i], err = s.cursor.Column(i, vector.AllRows(n)); err != nil {
				return err
			}
		}
		if rows, err = step.test(&s.read, rows); err != nil || len(rows) == 0 {
			return err
		}
	}
	for out, i := range s.outputs {
		v := s.read.Columns[i]
		if v == nil {
			if v, err = s.cursor.Column(i, rows); err != nil {
				return err
			}
		} else if len(rows) < n {
			s.gathered[out].Gather(v, rows)
			v = &s.gathered[out]
		}
		s.out.Columns[out] = v
	}
	s.out.Rows = len(rows)
	return nil
}
