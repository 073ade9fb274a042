package eval

import (
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// undecided is the rows that no branch of a conditional has taken yet.
type undecided struct {
	rows  []int32 // in the batch
	slots []int32 // in the result
	taken []bool
}

func (u *undecided) reset(rows []int32) {
	u.rows = append(u.rows[:0], rows...)
	u.slots = append(u.slots[:0], vector.AllRows(len(rows))...)
}

// keep drops the rows whose flag is not want.
func (u *undecided) keep(flags []bool, want bool) {
	u.rows, u.slots = vector.Compact(u.rows, flags, want), vector.Compact(u.slots, flags, want)
}

// take drops some of the rows, out of a batch of batchRows, and returns their slots.
func (u *undecided) take(rows []int32, batchRows int, slots *[]int32) []int32 {
	taken := vector.Sized(&u.taken, batchRows)
	clear(taken)
	for _, row := range rows {
		taken[row] = true
	}
	if len(u.rows) == batchRows {
		// Rows and slots are the same, and still all of them.
		u.rows = vector.Where(&u.rows, taken, false)
		u.slots = append(u.slots[:0], u.rows...)
		return rows
	}
	takenSlots, kept, dropped := vector.Sized(slots, len(u.rows)), 0, 0
	open, openSlots := u.rows, u.slots[:len(u.rows)]
	for i, row := range open {
		slot, bit := openSlots[i], vector.Bit(taken[row])
		open[kept], openSlots[kept], takenSlots[dropped] = row, slot, slot
		kept += 1 - bit
		dropped += bit
	}
	u.rows, u.slots = u.rows[:kept], u.slots[:kept]
	return takenSlots[:dropped]
}

func (c Compiler) caseWhen(e *plan.Expr) Evaluator {
	var (
		conditions []Selector
		results    []Evaluator
		out        vector.Vector
		open       undecided
		slotBuf    []int32
	)
	for i := 0; i+1 < len(e.Args); i += 2 {
		conditions, results = append(conditions, c.Selector(e.Args[i])), append(results, c.Evaluator(e.Args[i+1]))
	}
	results = append(results, c.Evaluator(e.Args[len(e.Args)-1]))
	return func(b *vector.Batch, rows []int32) (_ *vector.Vector, err error) {
		out.Reset(e.Type.Kind(), len(rows))
		open.reset(rows)
		for i := 0; i < len(results) && len(open.rows) > 0; i++ {
			chosen, slots := open.rows, open.slots
			if i < len(conditions) {
				if chosen, err = conditions[i](b, open.rows); err != nil {
					return nil, err
				}
				if len(chosen) == 0 {
					continue
				} else if len(chosen) < len(rows) {
					slots = open.take(chosen, b.Rows, &slotBuf)
				}
			}
			if len(chosen) == len(rows) {
				return results[i](b, rows)
			}
			v, err := results[i](b, chosen)
			if err != nil {
				return nil, err
			}
			out.Scatter(v, slots)
		}
		return &out, nil
	}
}

func (c Compiler) coalesce(e *plan.Expr) Evaluator {
	var out vector.Vector
	var open undecided
	choices := c.evaluators(e.Args)
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		out.Reset(e.Type.Kind(), len(rows))
		open.reset(rows)
		for _, choice := range choices {
			v, err := choice(b, open.rows)
			if err != nil {
				return nil, err
			}
			if out.Scatter(v, open.slots); v.Nulls == nil {
				break
			}
			if open.keep(v.Nulls, true); len(open.rows) == 0 {
				break
			}
		}
		return &out, nil
	}
}

// connective evaluates AND or OR in three-valued logic.
func (c Compiler) connective(e *plan.Expr) Evaluator {
	var (
		out     vector.Vector
		open    undecided
		decided []bool
	)
	terms, decisive := c.evaluators(e.Args), int64(vector.Bit(e.Op == plan.Or))
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		out.Fill(types.IntKind, types.Value{Int: 1 - decisive}, len(rows))
		open.reset(rows)
		for i := 0; i < len(terms) && len(open.rows) > 0; i++ {
			v, err := terms[i](b, open.rows)
			if err != nil {
				return nil, err
			}
			flags, results := vector.Sized(&decided, len(open.rows)), out.Ints
			for j, slot := range open.slots {
				flags[j], results[slot] = v.Ints[j] == decisive, v.Ints[j]
			}
			// A NULL leaves its row open, and stands unless a later term decides.
			if v.Nulls != nil || out.Nulls != nil {
				nulls := out.MakeNulls()
				for j, slot := range open.slots {
					flags[j] = flags[j] && !v.IsNull(j)
					nulls[slot] = !flags[j] && (nulls[slot] || v.IsNull(j))
				}
			}
			open.keep(decided, false)
		}
		out.ZeroNulls()
		return &out, nil
	}
}
