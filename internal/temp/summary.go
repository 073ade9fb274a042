package temp

import (
	"math"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A summary is what the planner's estimates need to know of some rows.
type summary struct {
	rows    int64
	columns []columnSummary
}

type columnSummary struct {
	least, greatest int64 // of IntKind values
	textBytes       int64
}

func newSummary(columns []Column) summary {
	s := summary{columns: make([]columnSummary, len(columns))}
	vector.Fill(s.columns, columnSummary{least: math.MaxInt64, greatest: math.MinInt64})
	return s
}

func (s *summary) add(b *vector.Batch) {
	s.rows += int64(b.Rows)
	for i, v := range b.Columns {
		c := s.columns[i]
		c.textBytes += int64(v.TextBytes())
		if v.Kind == types.IntKind {
			for row, n := range v.Ints {
				if !v.IsNull(row) {
					c.least, c.greatest = min(c.least, n), max(c.greatest, n)
				}
			}
		}
		s.columns[i] = c
	}
}

func (s *summary) merge(other summary) {
	s.rows += other.rows
	for i, o := range other.columns {
		c := s.columns[i]
		s.columns[i] = columnSummary{min(c.least, o.least), max(c.greatest, o.greatest), c.textBytes + o.textBytes}
	}
}

func (s *summary) stats(column int) plan.Stats {
	c := s.columns[column]
	if c.least > c.greatest {
		return plan.Stats{TextBytes: c.textBytes / max(s.rows, 1)}
	}
	return plan.Stats{Bounded: true, Min: types.Value{Int: c.least}, Max: types.Value{Int: c.greatest}}
}
