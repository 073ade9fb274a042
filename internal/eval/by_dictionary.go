package eval

import (
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// onlyText returns the column of an expression that reads one string and nothing else.
func onlyText(e *plan.Expr) (plan.Column, bool) {
	inputs := plan.Inputs(e)
	if len(inputs) != 1 || inputs[0].Type.Kind() != types.StringKind || isVolatile(e) {
		return plan.Column{}, false
	}
	return inputs[0], true
}

// A dictionaryMemo decides when to work something out for each entry of a column's dictionary.
type dictionaryMemo struct {
	// start prepares for a dictionary, and add takes its entries from a position on. Either may decline.
	start func(entries int) bool
	add   func(from int, entries *vector.Batch) bool

	dict     *vector.Dictionary
	rowsSeen int
	done     bool
}

// covers reports whether the work has been done for the dictionary of v, of which so many rows are wanted.
func (m *dictionaryMemo) covers(v *vector.Vector, rows int) bool {
	if v.Dict != m.dict {
		m.dict, m.rowsSeen, m.done = v.Dict, 0, false
	}
	// Waiting until as many rows have come as there are entries at most doubles the work.
	if m.rowsSeen += rows; m.dict != nil && !m.done && m.rowsSeen >= len(m.dict.Entries) {
		if m.done = m.fill(); !m.done {
			m.rowsSeen = math.MinInt // no row need hold an entry that failed, so they go one by one
		}
	}
	return m.done
}

func (m *dictionaryMemo) fill() bool {
	all, batch, from := m.dict.Entries, vector.NewBatch(1), 0
	if !m.start(len(all)) {
		return false
	}
	for chunk := range slices.Chunk(all, max(min(vector.MaxTextBytes/max(m.dict.LongestEntry(), 1), vector.MaxRows), 1)) {
		batch.Rows = len(chunk)
		if batch.Columns[0].SetStrings(chunk); from+len(chunk) == len(all) {
			batch.Columns[0].MakeNulls()[len(chunk)-1] = true
		}
		if !m.add(from, batch) {
			return false
		}
		from += len(chunk)
	}
	return true
}

// selectByDictionary tests a condition on one string column once for each entry of its dictionary.
func (c Compiler) selectByDictionary(e *plan.Expr, input plan.Column) Selector {
	c.inMemo = true
	position, byRow := plan.Position(c.Columns, input.ID), c.Selector(e)
	c.Columns = []plan.Column{input}
	var (
		byEntry = c.Selector(e)
		passes  []bool
		buf     []int32
	)
	memo := dictionaryMemo{
		start: func(entries int) bool {
			clear(vector.Sized(&passes, entries))
			return true
		},
		add: func(from int, entries *vector.Batch) bool {
			matches, err := byEntry(entries, vector.AllRows(entries.Rows))
			for i := 0; err == nil && i < len(matches); i++ {
				passes[from+int(matches[i])] = true
			}
			return err == nil
		},
	}
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		v := b.Columns[position]
		if !memo.covers(v, len(rows)) {
			return byRow(b, rows)
		}
		return selectCodes(vector.Sized(&buf, len(rows)), rows, v.Codes, passes), nil
	}
}

func selectCodes(selected, rows, codes []int32, passes []bool) []int32 {
	n := 0
	for _, row := range rows {
		selected[n] = row
		n += vector.Bit(passes[codes[row]])
	}
	return selected[:n]
}

// These bound what byDictionary keeps.
const (
	maxMemoEntries   = 16 << 10
	maxMemoTextBytes = 512 << 10
)

// byDictionary evaluates an expression of one string column once for each entry of its dictionary.
// Strings come out as codes into a dictionary of the results.
func (c Compiler) byDictionary(e *plan.Expr, input plan.Column) Evaluator {
	c.inMemo = true
	position, byRow := plan.Position(c.Columns, input.ID), c.Evaluator(e)
	c.Columns = []plan.Column{input}
	var (
		byEntry, codesOf = c.Evaluator(e), column(position)
		results, out     vector.Vector
		dict             *vector.Dictionary
		text             memory.Arena
	)
	memo := dictionaryMemo{
		start: func(entries int) bool {
			if entries > maxMemoEntries {
				return false
			}
			results.Reset(e.Type.Kind(), entries)
			text.Clear()
			dict = nil
			return true
		},
		add: func(from int, entries *vector.Batch) bool {
			values, err := byEntry(entries, vector.AllRows(entries.Rows))
			if err != nil || int(text.UsedBytes())+values.TextBytes() > maxMemoTextBytes {
				return false
			}
			for i := range entries.Rows {
				value, err := keep(&text, c.Memory, values.Value(i))
				if err != nil {
					return false
				}
				results.SetValue(from+i, value)
			}
			return true
		},
	}
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		if !memo.covers(b.Columns[position], len(rows)) {
			return byRow(b, rows)
		}
		in, _ := codesOf(b, rows)
		if results.Kind != types.StringKind {
			out.Gather(&results, in.Codes)
		} else {
			if dict == nil {
				dict = &vector.Dictionary{Entries: append(slices.Clone(results.Strings()), "")}
			}
			out.ResetCodes(dict, len(rows))
			if copy(out.Codes, in.Codes); results.Nulls != nil {
				vector.Gather(out.MakeNulls(), results.Nulls, in.Codes)
			}
		}
		if !vector.AnySet(out.Nulls) {
			out.Nulls = nil
		}
		out.ZeroNulls()
		return &out, nil
	}
}
