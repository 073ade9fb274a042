package exec

import (
	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// generate returns a source that computes each batch from the position of its first row.
func (p *Pipeline) generate(columns int, fill func(b *vector.Batch, first int64) error, next Consumer) func(plan.Slice) error {
	b := vector.NewBatch(columns)
	return func(s plan.Slice) error {
		for first := s.Source.FirstRow; first < s.Source.EndRow && p.ctx.Err() == nil; first += int64(b.Rows) {
			b.Rows = int(min(s.Source.EndRow-first, int64(p.env.BatchRows)))
			p.RowsIn += int64(b.Rows)
			p.env.RowsRead.Add(int64(b.Rows))
			if err := fill(b, first); err != nil {
				return err
			}
			if err := next(b); err != nil {
				return err
			}
		}
		return p.ctx.Err()
	}
}

func (p *Pipeline) newSeries(n *plan.Series, next Consumer) func(plan.Slice) error {
	return p.generate(1, func(b *vector.Batch, first int64) error {
		v := b.Columns[0]
		v.Reset(types.IntKind, b.Rows)
		for i := range v.Ints {
			v.Ints[i] = n.Start + (first+int64(i))*n.Step
		}
		return nil
	}, next)
}

func (p *Pipeline) newValues(n *plan.Values, next Consumer) func(plan.Slice) error {
	return p.generate(len(n.Output), func(b *vector.Batch, first int64) error { return fillValues(b, n, int(first)) }, next)
}

func fillValues(b *vector.Batch, n *plan.Values, first int) error {
	for i, v := range b.Columns {
		v.Reset(n.Output[i].Type.Kind(), b.Rows)
		for row := range b.Rows {
			value, err := eval.Constant(n.Rows[first+row][i])
			if err != nil {
				return err
			}
			v.SetValue(row, value)
		}
	}
	return nil
}
