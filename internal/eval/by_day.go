package eval

import (
	"math"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// cachedDays is a power of two that covers the dates of most tables: 22 years.
const cachedDays = 8192

// onlyDate returns the column of a 64-bit expression that reads one date and nothing else.
func onlyDate(e *plan.Expr) (plan.Column, bool) {
	inputs := plan.Inputs(e)
	if len(inputs) != 1 || inputs[0].Type != types.Date || e.Type.Kind() != types.IntKind || isVolatile(e) {
		return plan.Column{}, false
	}
	return inputs[0], true
}

// byDay remembers a function of a date for each day, since calendars are slow and tables have few days.
func (c Compiler) byDay(e *plan.Expr, date plan.Column) Evaluator {
	type memo struct{ day, value int64 }
	var (
		dates  = c.Evaluator(date.Ref())
		memos  []memo
		out    vector.Vector
		missed []int32
		unseen = vector.NewBatch(1)
	)
	c.Columns, c.inMemo = []plan.Column{date}, true
	compute := c.Evaluator(e)
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		days, err := dates(b, rows)
		if err != nil {
			return nil, err
		}
		if memos == nil {
			vector.Fill(vector.Sized(&memos, cachedDays), memo{day: math.MinInt64})
		}
		out.Reset(types.IntKind, len(rows))
		n := 0
		vector.Sized(&missed, len(rows))
		for i, day := range days.Ints {
			m := memos[day&(cachedDays-1)]
			out.Ints[i], missed[n] = m.value, int32(i)
			n += vector.Bit(m.day != day) | vector.Bit(days.IsNull(i))
		}
		if n == 0 {
			return &out, nil
		}
		unseen.Gather(&vector.Batch{Columns: []*vector.Vector{days}}, missed[:n])
		values, err := compute(unseen, vector.AllRows(n))
		if err != nil {
			return nil, err
		}
		out.Scatter(values, missed[:n])
		for i, day := range unseen.Columns[0].Ints {
			if !values.IsNull(i) && !unseen.Columns[0].IsNull(i) {
				memos[day&(cachedDays-1)] = memo{day, values.Ints[i]}
			}
		}
		return &out, nil
	}
}
