package eval

import (
	"math"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Selector returns those of the rows for which a condition is true, in a buffer of its own.
type Selector func(b *vector.Batch, rows []int32) ([]int32, error)

// A Step is some conjuncts that are tested together.
type Step struct {
	Inputs []plan.Column
	Select Selector
}

// Steps compiles a conjunction into tests that run in turn. Bounds on one column become one test.
func (c Compiler) Steps(conjuncts []*plan.Expr) (steps []Step) {
	ranges := map[plan.ColumnID]*intRange{}
	for _, e := range conjuncts {
		id, r, ok := rangeOf(e)
		switch {
		case !ok:
			steps = append(steps, Step{plan.Inputs(e), c.Selector(e)})
		case ranges[id] != nil:
			*ranges[id] = intRange{max(r.least, ranges[id].least), min(r.greatest, ranges[id].greatest)}
		default:
			ranges[id] = &r
			steps = append(steps, Step{plan.Inputs(e), selectRange(plan.Position(c.Columns, id), &r)})
		}
	}
	return steps
}

// Selector compiles a condition.
func (c Compiler) Selector(e *plan.Expr) Selector {
	if c.needsPacer(e) {
		return c.pacedSelector(e)
	}
	if id, r, ok := rangeOf(e); ok {
		return selectRange(plan.Position(c.Columns, id), &r)
	}
	if !c.inMemo {
		if input, ok := onlyText(e); ok {
			return c.selectByDictionary(e, input)
		}
	}
	switch {
	case e.Op == plan.And:
		return selectAll(c.Steps(e.Args))
	case e.Op == plan.Or:
		return c.selectAny(e.Args)
	case e.Op.IsComparison() || e.Op == plan.In || e.Op == plan.IsNull || e.Op == plan.NotDistinct:
		return c.selectMatches(newMatcher(e))
	}
	var positions []int32
	return c.selectMatches([]*plan.Expr{e}, func(args []*vector.Vector) []int32 {
		return intRange{1, 1}.selectAll(&positions, args[0].Ints)
	})
}

func selectAll(steps []Step) Selector {
	return func(b *vector.Batch, rows []int32) (_ []int32, err error) {
		for i := 0; i < len(steps) && len(rows) > 0 && err == nil; i++ {
			rows, err = steps[i].Select(b, rows)
		}
		return rows, err
	}
}

func (c Compiler) selectAny(terms []*plan.Expr) Selector {
	var (
		selectors      []Selector
		passed         []bool
		open, selected []int32
	)
	for _, term := range terms {
		selectors = append(selectors, c.Selector(term))
	}
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		clear(vector.Sized(&passed, b.Rows))
		for _, selector := range selectors {
			remaining := selectFlagged(&open, rows, passed, false)
			if len(remaining) == 0 {
				break
			}
			matches, err := selector(b, remaining)
			if err != nil {
				return nil, err
			}
			for _, row := range matches {
				passed[row] = true
			}
		}
		return selectFlagged(&selected, rows, passed, true), nil
	}
}

// selectFlagged returns the rows whose flag is want. It may work in place.
func selectFlagged(buf *[]int32, rows []int32, flags []bool, want bool) []int32 {
	selected, n := vector.Sized(buf, len(rows)), 0
	for _, row := range rows {
		selected[n] = row
		n += vector.Bit(flags[row] == want)
	}
	return selected[:n]
}

func (c Compiler) selectMatches(operands []*plan.Expr, match matcher) Selector {
	evaluate := c.arguments(operands)
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		args, err := evaluate(b, rows)
		if err != nil {
			return nil, err
		}
		positions := match(args)
		if len(rows) < b.Rows {
			vector.Gather(positions, rows, positions)
		}
		return positions, nil
	}
}

// An intRange is the 64-bit values from least to greatest.
type intRange struct{ least, greatest int64 }

// rangeOf recognises a comparison of a 64-bit column with a constant.
func rangeOf(e *plan.Expr) (plan.ColumnID, intRange, bool) {
	if !e.Op.IsComparison() || e.Args[0].Bare().Op != plan.ColumnRef {
		return 0, intRange{}, false
	}
	r, ok := constantRange(e)
	return e.Args[0].Bare().Column, r, ok
}

// constantRange returns the 64-bit values for which a comparison with a constant holds.
func constantRange(e *plan.Expr) (r intRange, ok bool) {
	bound := e.Args[1]
	if bound.Op != plan.Constant || bound.Value.Null || bound.Type.Kind() != types.IntKind || e.Op == plan.NotEqual {
		return r, false
	}
	v := bound.Value.Int
	if v == math.MinInt64 || v == math.MaxInt64 {
		return r, false
	}
	r = intRange{math.MinInt64, math.MaxInt64}
	strict := int64(vector.Bit(!e.Op.Accepts(0)))
	if !e.Op.Accepts(-1) {
		r.least = v + strict
	}
	if !e.Op.Accepts(1) {
		r.greatest = v - strict
	}
	return r, true
}

func (r intRange) selectAll(buf *[]int32, values []int64) []int32 {
	selected := vector.Sized(buf, len(values))
	if r.least > r.greatest {
		return selected[:0]
	}
	return selected[:selectBetween(selected, values, r.least, uint64(r.greatest-r.least))]
}

func (r intRange) selectSome(buf *[]int32, values []int64, rows []int32) []int32 {
	if len(rows) == len(values) || r.least > r.greatest {
		return r.selectAll(buf, values)
	}
	selected, n, width := vector.Sized(buf, len(rows)), 0, uint64(r.greatest-r.least)
	for _, row := range rows {
		selected[n] = row
		n += vector.Bit(uint64(values[row]-r.least) <= width)
	}
	return selected[:n]
}

func selectRange(position int, r *intRange) Selector {
	var buf []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		v := b.Columns[position]
		return dropNulls(r.selectSome(&buf, v.Ints, rows), v), nil
	}
}

// dropNulls removes from rows, in place, those that are NULL in any of the vectors.
func dropNulls(rows []int32, vectors ...*vector.Vector) []int32 {
	for _, v := range vectors {
		if v.Nulls != nil {
			rows = selectFlagged(&rows, rows, v.Nulls, false)
		}
	}
	return rows
}
